"""What a ride feels like while it runs, in terms that another phone on another day shares."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from railsense.arrays import Bools, Complexes, Floats, runs_of
from railsense.history.rides import BANDS_HZ, Ride
from railsense.history.series import mean
from railsense.recording.recording import RAILS
from railsense.recording.ticks import TICK_S
from railsense.track.inertia import taken_for_gravity

AHEAD, CURVES, SWAY, SIDE, LOUDNESS = range(5)
BANDS = slice(5, 5 + len(BANDS_HZ))
"""The columns of a signature. `SIDE` is the left channel's level over the right one's."""
TEXTURE_S = 7.5
CREEPING_DB = (6.0, 9.0)
"""Between these depths under a ride's usual level, its texture fades out."""
START_S = 5.0
"""So soon after a stop, a vehicle is too slow for a curve to push it sideways."""
DRIFT_S = 40.0
"""Putting back what a phone has faded piles up its small errors, which are slower than this."""
LIMIT = 2.0
"""In standard deviations. A new fault must not pull its ride out of place."""


@dataclass(frozen=True)
class Signature:
    """A row for each running tick. Columns have unit variance, or are zero if not measured."""

    values: Floats

    @classmethod
    def of(cls, ride: Ride) -> Self:
        running = ride.running
        values = np.zeros((running.sum(), BANDS.stop), np.float32)
        if ride.push is not None:
            ahead, left = _vehicle_push(ride, ride.push)[running].T
            values[:, AHEAD] = detail(ahead, 0.5, 15)
            values[:, CURVES] = detail(left, 1, 6)
            values[:, SWAY] = detail(left, 0.25, 1)
        levels = {name: it[running].astype(np.float32) for name, it in ride.levels.items()}
        bands = mean(np.array(list(levels.values())), axis=0)
        values[:, LOUDNESS] = detail(mean(bands, axis=1), 1.5, 30)
        values[:, BANDS] = np.column_stack([_texture(band) for band in bands.T])
        if set(RAILS) <= set(levels):
            values[:, SIDE] = detail(mean(levels["left"] - levels["right"], axis=1), 0.25, 15)
        return cls(values)

    def turned(self) -> Self:
        """Return what a ride the other way would feel."""
        return type(self)(self._negated(AHEAD, CURVES, SWAY, SIDE)[::-1])

    def mirrored(self) -> Self:
        """Return what a sensor would feel that takes down for up."""
        return type(self)(self._negated(CURVES, SWAY))

    def _negated(self, *columns: int) -> Floats:
        values = self.values.copy()
        values[:, columns] *= -1
        return values


def detail(values: Floats, finest_s: float, coarsest_s: float, limit: float = LIMIT) -> Floats:
    """Return what varies between two scales of time, softly limited, with unit variance."""
    if np.isnan(values).all():
        return np.zeros(len(values))
    filled = _filled(values)
    varying = _smooth(filled, finest_s) - _smooth(filled, coarsest_s)
    return _limited(varying * np.isfinite(values), limit)


def _texture(level: Floats) -> Floats:
    """Return a level's detail without the ramps around stops, which all lines have alike."""
    from scipy.ndimage import median_filter

    filled = _filled(level)
    fine = _smooth(filled, TICK_S)
    slow = median_filter(fine, round(TEXTURE_S / TICK_S) | 1, mode="nearest")
    under_db = np.median(slow) - _smooth(filled, 1)
    varying = (fine - slow) * np.isfinite(level) * np.interp(under_db, CREEPING_DB, (1, 0))
    return _limited(varying - _smooth(varying, TEXTURE_S / 2), LIMIT)


def _filled(values: Floats) -> Floats:
    known = np.flatnonzero(np.isfinite(values))
    rows = np.arange(len(values))
    return np.interp(rows, known, values[known]) if len(known) else np.zeros(len(values))


def _smooth(values: Floats, sigma_s: float) -> Floats:
    from scipy.ndimage import gaussian_filter1d

    return gaussian_filter1d(values, sigma_s / TICK_S, truncate=3) if sigma_s else values


def _limited(varying: Floats, limit: float) -> Floats:
    if varying.std() < 1e-6:
        return np.zeros(len(varying))
    limited = np.tanh(varying / varying.std() / limit)
    return np.asarray(limited / limited.std())


def _vehicle_push(ride: Ride, push: Floats) -> Floats:
    """Return the push ahead and to the left. Ahead is the way that the vehicle starts."""
    turned = np.full_like(push, np.nan)
    for first, last in runs_of(~ride.handled):
        felt = np.nan_to_num(push[first:last]) @ np.array([1, 1j])
        felt = _unfaded(felt, ride.standing[first:last])
        legs = runs_of(~ride.standing[first:last])
        starts = np.array([_start(felt, *leg) for leg in legs], complex)
        # Squares agree for a vehicle that changes ends. With no start, curves push the most.
        square = (starts**2).sum() or -((felt - felt.mean()) ** 2).sum()
        axis = np.exp(0.5j * np.angle(square))
        for (begin, end), start in zip(legs, starts, strict=True):
            leg = felt[begin:end] / (axis if (start / axis).real >= 0 else -axis)
            turned[first + begin : first + end] = np.column_stack([leg.real, leg.imag])
    return turned


def _unfaded(push: Complexes, standing: Bools) -> Complexes:
    """Undo a phone's slow fading of steady pushes, which would tell forwards from backwards.

    In a recording that was turned end to end, the fading runs from its end.
    """
    if len(push) < 2:
        return push
    time_s, varying = TICK_S * np.arange(len(push)), push - push.mean()
    for order in slice(None), slice(None, None, -1):
        halts_s = TICK_S * runs_of(standing[order])
        lost = taken_for_gravity(time_s, varying[order], halts_s)[order]
        if lost.any():
            drift = _smooth(lost.real, DRIFT_S) + 1j * _smooth(lost.imag, DRIFT_S)
            return np.asarray(push + lost - drift)
    return push


def _start(push: Complexes, begin: int, end: int) -> complex:
    """Return the push after the stop before a leg, less that before the stop after it."""
    ticks = min(round(START_S / TICK_S), (end - begin) // 2)
    leaving, arriving = push[begin : begin + ticks].sum(), push[end - ticks : end].sum()
    return complex(leaving * (begin > 0) - arriving * (end < len(push)))
