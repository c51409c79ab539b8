"""What a ride feels like while it runs, in terms that another phone on another day shares."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from railsense.arrays import Floats
from railsense.history.rides import BANDS_HZ, TICK_S, Ride
from railsense.history.series import mean, runs
from railsense.recording.recording import RAILS

AHEAD, CURVES, SWAY, SIDE, LOUDNESS = range(5)
BANDS = slice(5, 5 + len(BANDS_HZ))
"""The columns of a signature. `SIDE` is the left channel's level over the right one's."""
LIKENESS = np.array([0.4, 0.7, 0.5, 0.5, 0.4, *[0.5] * len(BANDS_HZ)])
"""How each column must correlate between two passes. Days on a metro reach these or more."""
START_S = 5.0
"""So soon after a stop, a vehicle is too slow for a curve to push it sideways."""
LIMIT = 2.0
"""In standard deviations. A new fault must not pull its ride out of place."""


@dataclass(frozen=True)
class Signature:
    """A row for each running tick. Columns have unit variance, or are zero if not measured."""

    values: Floats

    @classmethod
    def of(cls, ride: Ride) -> Self:
        running = ~(ride.standing | ride.handled)
        values = np.zeros((running.sum(), len(LIKENESS)), np.float32)
        if ride.push is not None:
            ahead, left = _vehicle_push(ride, ride.push)[running].T
            values[:, AHEAD] = detail(ahead, 0.5, 15)
            values[:, CURVES] = detail(left, 1, 6)
            values[:, SWAY] = detail(left, 0.25, 1)
        levels = {name: it[running].astype(np.float32) for name, it in ride.levels.items()}
        bands = mean(np.array(list(levels.values())), axis=0)
        values[:, LOUDNESS] = detail(mean(bands, axis=1), 1.5, 30)
        values[:, BANDS] = np.column_stack([detail(band, 0.25, 2.5) for band in bands.T])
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
    from scipy.ndimage import gaussian_filter1d

    known = np.isfinite(values)
    if known.sum() < 2:
        return np.zeros(len(values))
    filled = np.interp(np.arange(len(values)), np.flatnonzero(known), values[known])
    fine, coarse = (
        gaussian_filter1d(filled, it / TICK_S, truncate=3) if it else filled
        for it in (finest_s, coarsest_s)
    )
    varying = np.where(known, fine - coarse, 0)
    if varying.std() < 1e-6:
        return np.zeros(len(values))
    limited = np.tanh(varying / varying.std() / limit)
    return np.asarray(limited / limited.std())


def _vehicle_push(ride: Ride, push: Floats) -> Floats:
    """Return the push ahead and to the left. Ahead is the way that the vehicle starts."""
    turned = np.full_like(push, np.nan)
    for first, last in runs(~ride.handled):
        level = np.nan_to_num(push[first:last]) @ np.array([1, 1j])
        legs = runs(~ride.standing[first:last])
        starts = np.array([_start(level, *leg) for leg in legs], complex)
        # Squares agree for a vehicle that changes ends. With no start, curves push the most.
        square = (starts**2).sum() or -((level - level.mean()) ** 2).sum()
        axis = np.exp(0.5j * np.angle(square))
        for (begin, end), start in zip(legs, starts, strict=True):
            leg = level[begin:end] / (axis if (start / axis).real >= 0 else -axis)
            turned[first + begin : first + end] = np.column_stack([leg.real, leg.imag])
    return turned


def _start(
    level: "np.ndarray[tuple[int], np.dtype[np.complex128]]", begin: int, end: int
) -> complex:
    """Return the push after the stop before a leg, less that before the stop after it."""
    ticks = min(round(START_S / TICK_S), (end - begin) // 2)
    leaving, arriving = level[begin : begin + ticks].sum(), level[end - ticks : end].sum()
    return complex(leaving * (begin > 0) - arriving * (end < len(level)))
