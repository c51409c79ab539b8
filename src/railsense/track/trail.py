"""The path that position fixes describe: where it stood, where it is hidden, where it jumps."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from railsense.arrays import Bools, Floats, Ints
from railsense.track.geodesy import length, unit
from railsense.track.series import REACH_S, Series, bridged, carried
from railsense.track.smoothing import ACCELERATION, CREEPING, NOISE_M, outliers, smooth

SAME_PLACE_M = 20.0
WAIT_M, PAUSE_S = 40.0, 120.0
"""A log that resumes this near and this soon was only waiting for the vehicle to move."""
WANDER_M, WANDER_S = 15.0, 15.0
"""So small and short a move between two stops is the receiver's error drifting."""
RECEIVER_M = 5.0
"""The error of a good receiver. It changes too slowly to show in the fixes."""
BASE = 3
"""The steps on each side of a jump that give the speed there."""

POINT, SPEED = slice(0, 3), 3


@dataclass(frozen=True)
class Trail:
    """Smoothed positions. Points and velocities have shape (n, 3); `jumps` has n - 1 steps."""

    time: Floats
    points: Floats
    velocity: Floats
    """Exactly zero at a standstill; NaN where too few fixes tell."""
    jumps: Bools
    """Steps that no vehicle could have made."""
    error_m: float

    @classmethod
    def through(cls, time: Floats, points: Floats) -> "Trail":
        """Estimate the path from fixes. Each row may depend on later fixes."""
        if len(time):
            kept = np.flatnonzero(~outliers(time, points))
            kept = kept[~_stale(time[kept], points[kept])]
            time, points = _fill_waits(time[kept], points[kept])
        if not len(time):
            return cls(time, points, points, np.zeros(0, bool), RECEIVER_M)
        jumps = _jumps(time, points)
        # Fixes on the two sides of a jump or an outage say nothing about each other.
        apart = np.r_[0, np.cumsum(jumps | ~bridged(time, np.arange(len(jumps))))]
        smoothed = smooth(time, points, pieces=apart)
        error_m = float(np.hypot(RECEIVER_M, np.median(smoothed.moved_m)))
        return cls(time, *_pin_stops(time, smoothed.points, smoothed.velocity), jumps, error_m)

    def __len__(self) -> int:
        return len(self.time)

    @cached_property
    def speed(self) -> Floats:
        return length(self.velocity)

    @cached_property
    def headings(self) -> Floats:
        """Unit vectors. A vehicle that stands keeps the heading that it had."""
        return unit(np.nan_to_num(carried(self.velocity, self.speed > 0)))

    @cached_property
    def steps_m(self) -> Floats:
        return length(np.diff(self.points, axis=0))

    @cached_property
    def hidden(self) -> Bools:
        """The steps that are outages or jumps."""
        return self.jumps | ~bridged(self.time, np.arange(len(self.jumps)))

    def from_row(self, row: int) -> "Trail":
        rows = self.time[row:], self.points[row:], self.velocity[row:]
        return Trail(*rows, self.jumps[row:], self.error_m)

    def at(self, times: Floats) -> Floats:
        """Return the columns POINT and SPEED at `times`; NaN where the path is hidden."""
        values = self._rows.interpolate(times)
        if self.jumps.any():
            left = self._rows.step_at(times)
            values[self.jumps[left] & (times != self.time[left])] = np.nan
        return values

    @cached_property
    def _rows(self) -> Series:
        rows = Series(4)
        rows.append(self.time, np.column_stack([self.points, self.speed]))
        return rows


def _reachable(time: Floats, points: Floats, left: Ints, right: Ints) -> Bools:
    """Return whether a vehicle can get from the rows `left` to `right`, at the speeds beside."""

    def speed(first: Ints, last: Ints) -> Floats:
        took_s = np.where(first < last, time[last] - time[first], np.nan)
        return np.asarray(length(points[last] - points[first]) / took_s)

    before = speed(np.maximum(left - BASE, 0), left)
    after = speed(right, np.minimum(right + BASE, len(time) - 1))
    took_s, mean = time[right] - time[left], (np.fmin(before, after) + np.fmax(before, after)) / 2
    reach_m = mean * took_s + ACCELERATION / 4 * took_s**2 + 3 * NOISE_M
    return np.asarray(~(length(points[right] - points[left]) > reach_m))


def _jumps(time: Floats, points: Floats) -> Bools:
    left = np.arange(len(time) - 1)
    return ~_reachable(time, points, left, left + 1)


def _stale(time: Floats, points: Floats) -> Bools:
    """Mark the fixes that a jump shows to be wrong: a place held until then, or a flight away."""
    stale = np.zeros(len(time), bool)
    starts = np.r_[0, np.flatnonzero(_jumps(time, points)) + 1, len(time)]
    for first, end in pairwise(starts[:-1].tolist()):
        away = np.flatnonzero(length(points[first:end] - points[end - 1]) > WANDER_M)
        stale[first + (away[-1] + 1 if len(away) else 0) + 1 : end] = True
    first, end = starts[1:-2], starts[2:-1]
    there_and_back = length(points[end] - points[first - 1]) < length(
        points[first] - points[first - 1]
    )
    briefer = end - first < np.maximum(first - starts[:-3], starts[3:] - end)
    flown = briefer & there_and_back & _reachable(time, points, first - 1, end)
    for flight in np.column_stack([first, end])[flown].tolist():
        stale[slice(*flight)] = True
    return stale


def _fill_waits(time: Floats, points: Floats) -> tuple[Floats, Floats]:
    """Add the fixes that a logger left out because the vehicle stood."""
    took_s, moved_m = np.diff(time), length(np.diff(points, axis=0))
    waits = (moved_m <= np.minimum(WAIT_M, CREEPING * took_s + RECEIVER_M)) & (took_s > REACH_S)
    waits &= took_s <= PAUSE_S
    if not waits.any():
        return time, points
    counts = np.where(waits, took_s, 1).astype(int)
    rows = np.r_[np.repeat(np.arange(len(counts)), counts), len(counts)]
    shares = (np.arange(len(rows)) - np.searchsorted(rows, rows)) / np.r_[counts, 1][rows]
    middles = np.r_[(points[1:] + points[:-1]) / 2, points[-1:]]
    filled = np.where(shares[:, None] > 0, middles[rows], points[rows])
    return time[rows] + shares * np.r_[took_s, 0][rows], filled


def _pin_stops(time: Floats, points: Floats, velocity: Floats) -> tuple[Floats, Floats]:
    """Put all fixes of a stop at their mean, so that jitter travels nowhere."""
    standing = length(velocity) == 0
    for last, first in pairwise(np.flatnonzero(standing).tolist()):
        if first > last + 1 and time[first] - time[last] <= WANDER_S:
            standing[last + 1 : first] = (
                length(points[last : first + 1] - points[last]).max() <= WANDER_M
            )
    near = length(np.diff(points, axis=0)) <= SAME_PLACE_M
    starts = np.flatnonzero(np.r_[True, ~(standing[1:] & standing[:-1] & near)])
    counts = np.diff(starts, append=len(standing))
    means = np.add.reduceat(points, starts) / counts[:, None]
    return np.repeat(means, counts, axis=0), np.where(standing[:, None], 0, velocity)
