"""Speed and distance as a vehicle or a receiver states them."""

import numpy as np

from railsense.arrays import Bools, Floats
from railsense.track.series import Series
from railsense.track.smoothing import ACCELERATION

TOP_SPEED = 120.0
"""In m/s. A faster reading is an error."""
BASE_S = 1.0
"""An odometer gives a speed over about this long."""
JUMP_M = 25.0
"""A reading this much further than the vehicle can have gone is a reset or a break in chainage."""


class Speedometer(Series):
    """Stated speeds."""

    def add(self, time: Floats, speed: Floats) -> None:
        """Take in readings. The sign, which some vehicles give in reverse, is dropped."""
        self.append(*self.fresh(time, np.where(abs(speed) <= TOP_SPEED, abs(speed), np.nan)))


class Odometer(Series):
    """The readings of a distance column, each with the number of jumps so far."""

    def __init__(self) -> None:
        super().__init__(2)
        self.at_start = np.nan
        """The reading at time 0, or the first one."""
        self._changes = np.empty((0, 2))
        """The time and reading of the last few changes. A coarse column repeats its readings."""

    def add(self, time: Floats, distance: Floats) -> None:
        time, distance = self.fresh(time, distance)
        last, jumps = self.values[-1] if len(self) else (np.nan, 0)
        changed = np.diff(distance, prepend=last) != 0
        changes = np.r_[self._changes, np.column_stack([time, distance])[changed]]
        jumped = np.zeros(len(time))
        jumped[changed] = _jumps(*changes.T)[len(self._changes) :]
        self._changes = changes[-3:]
        self.append(time, np.column_stack([distance, jumps + jumped.cumsum()]))
        if len(time) and np.isnan(self.at_start):
            self.at_start = float(np.interp(0, time, distance))

    @property
    def metres(self) -> Floats:
        return self.values[:, 0]

    @property
    def jumps(self) -> Bools:
        """For each step."""
        return np.diff(self.values[:, 1]) > 0

    def speeds(self, times: Floats) -> Floats:
        """Return the speed just before each time, from no later reading; NaN at a jump."""
        if len(self) < 2:
            return np.full(len(times), np.nan)
        last = np.maximum(np.searchsorted(self.time, times, "right") - 1, 0)
        first = np.maximum(np.searchsorted(self.time, self.time[last] - BASE_S, "right") - 1, 0)
        took_s = np.where(first < last, self.time[last] - self.time[first], np.nan)
        metres, jumps = abs(self.values[last] - self.values[first]).T
        current = np.isfinite(self.latest(times)) & (jumps == 0) & (metres <= TOP_SPEED * took_s)
        return np.where(current, metres / took_s, np.nan)


def _jumps(time: Floats, metres: Floats) -> Bools:
    """Mark the readings that the speed of the two steps before does not lead to."""
    took_s, moved_m = np.diff(time, prepend=np.nan), abs(np.diff(metres, prepend=np.nan))
    speeds = np.r_[np.nan, np.nan, moved_m / took_s]
    before = np.nan_to_num(np.fmin(speeds[:-2], speeds[1:-1]), nan=TOP_SPEED)
    likely = np.minimum(2 * before + ACCELERATION * took_s, TOP_SPEED)
    return np.asarray(moved_m > likely * took_s + JUMP_M)
