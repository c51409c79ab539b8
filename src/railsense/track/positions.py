"""The position fixes that are worth keeping, as they come in."""

import math
from collections import deque

import numpy as np

from railsense.arrays import Floats
from railsense.track.fixes import Fixes, are_positions
from railsense.track.geodesy import length, to_points
from railsense.track.series import Series
from railsense.track.smoothing import ACCELERATION, CONTEXT, outliers, smooth
from railsense.track.units import METRES_PER_DEGREE

MIN_STEP_S = 0.75
"""Faster fixes add nothing, since a receiver's error changes slowly."""
REPEAT_S = 1.5
"""A logger repeats a position until the next one arrives; only a later repeat is news."""
APPROACH = 4
"""The fixes over which the speed before a repeat is measured."""


class Positions(Series):
    """Points, about one a second, without the repeats of a receiver that froze on the move."""

    def __init__(self) -> None:
        super().__init__(3)
        self._recent: deque[tuple[float, float, float]] = deque(maxlen=APPROACH)
        self._speed = math.nan

    def add(self, fixes: Fixes) -> tuple[int, Floats]:
        """Take in the positions that are later than those held.

        Return how many were kept, and the fixes' speeds with NaN for those of a frozen receiver.
        """
        known = np.flatnonzero(are_positions(fixes.latitude, fixes.longitude))
        known = known[np.argsort(fixes.time_s[known], kind="stable")]
        columns = np.stack([fixes.time_s, fixes.latitude, fixes.longitude, fixes.speed])[:, known]
        kept, speeds, recent = [], fixes.speed.copy(), self._recent
        for row, time_s, north, east, speed in zip(known.tolist(), *columns.tolist(), strict=True):
            since_s = time_s - recent[-1][0] if recent else math.inf
            repeats = bool(recent) and (north, east) == recent[-1][1:]
            news = since_s >= (REPEAT_S if repeats else MIN_STEP_S)
            if repeats and (news or speed == 0) and not self._could_stand():
                if speed in (0, self._speed):  # one that still changes is the vehicle's own
                    speeds[row] = math.nan
                continue
            self._speed = speed
            if news:
                kept.append((time_s, north, east))
                recent.append(kept[-1])
        if kept:
            time, latitude, longitude = np.array(kept).T
            self.append(time, to_points(latitude, longitude))
        return len(kept), speeds

    def trailing_speeds(self, count: int) -> tuple[Floats, Floats]:
        """Return times and speeds at the last `count` fixes, each from no later fix."""
        time, points = self.time[-count - CONTEXT :], self.values[-count - CONTEXT :]
        kept = ~outliers(time, points, trailing=True)
        smoothed = smooth(time[kept], points[kept], trailing=True)
        new = smoothed.time >= self.time[-count]
        return smoothed.time[new], length(smoothed.velocity[new])

    def _could_stand(self) -> bool:
        """Return whether the vehicle came up to the last fix slowly enough to have stopped."""
        (then, *there), (now, *here) = self._recent[0], self._recent[-1]
        east = ((here[1] - there[1] + 180) % 360 - 180) * math.cos(math.radians(here[0]))
        metres = METRES_PER_DEGREE * math.hypot(here[0] - there[0], east)
        return metres <= ACCELERATION / 2 * (now - then) ** 2
