"""The path that a vehicle's position fixes describe, and the distance travelled along it."""

from itertools import pairwise

import numpy as np

from railsense.arrays import Floats
from railsense.track.fixes import Fixes
from railsense.track.geodesy import dot, length, to_points, unit
from railsense.track.odometry import add_up
from railsense.track.series import Series, bridged
from railsense.track.smoothing import CONTEXT, Motion, estimate_motion

MIN_STEP_S = 0.75
"""Faster fixes add nothing, since a receiver's error changes slowly."""
REPEAT_S = 1.5
"""A logger repeats a position until the next one arrives; only a later repeat is news."""
SAME_PLACE_M, PAUSE_S = 20.0, 120.0
"""A log that resumes this near and this soon was only waiting for the vehicle to move."""
MAX_TURN, LONGEST_CHORD_M = np.radians(30), 2000.0
"""An outage is measured as an arc if the track leaves and rejoins so short a chord so gently."""
BLIND_CHORD_M = 200.0
"""The longest chord where a stop at one of its ends hides the heading."""
WANDER_M, WANDER_S = 15.0, 15.0
"""So small and short a move between two stops is the receiver's error drifting."""
LONGEST_REVISION = 2000
"""Fixes that one update looks at again, at most; it bounds the cost of a long stop."""

POINT, VELOCITY, SPEED = slice(0, 3), slice(3, 6), 6


class Trace:
    """Smoothed positions. Fixes may be added at any time; only the tail is worked out again."""

    def __init__(self) -> None:
        self._fixes = Series(3)
        self._rows = Series(9)
        self._last = (-np.inf, np.nan, np.nan)
        self._settled_s = -np.inf
        self._stale = False

    def __len__(self) -> int:
        return len(self._fixes)

    def add(self, fixes: Fixes) -> int:
        """Take in the positions that are later than those held, and return how many."""
        known = np.flatnonzero((abs(fixes.latitude) <= 90) & (abs(fixes.longitude) <= 360))
        known = known[(fixes.latitude[known] != 0) | (fixes.longitude[known] != 0)]
        known = known[np.argsort(fixes.time_s[known], kind="stable")]
        columns = (
            column[known].tolist() for column in (fixes.time_s, fixes.latitude, fixes.longitude)
        )
        kept = []
        for fix in zip(*columns, strict=True):
            if fix[0] - self._last[0] >= (REPEAT_S if fix[1:] == self._last[1:] else MIN_STEP_S):
                kept.append(fix)
                self._last = fix
        if kept:
            time, latitude, longitude = np.array(kept).T
            self._fixes.append(time, to_points(latitude, longitude))
            self._stale = True
        return len(kept)

    def trailing_speeds(self, count: int) -> tuple[Floats, Floats]:
        """Return times and speeds at the last `count` fixes, each from no later fix."""
        tail = slice(-count - CONTEXT, None)
        motion = estimate_motion(self._fixes.time[tail], self._fixes.values[tail], trailing=True)
        new = motion.time >= self._fixes.time[-count]
        return motion.time[new], length(motion.velocity[new])

    @property
    def rows(self) -> Series:
        """The path at each fix, in the columns POINT, VELOCITY, SPEED, METRES and LEG."""
        if self._stale:
            self._update()
        return self._rows

    def at(self, times: Floats) -> Floats:
        """Return the columns of `rows` at `times`; NaN through an outage."""
        rows = self.rows
        if len(rows) < 2:
            return rows.interpolate(times)
        left = rows.step_at(times)
        moved = length(rows.values[left + 1, POINT] - rows.values[left, POINT])
        paused = (moved <= SAME_PLACE_M) & (rows.time[left + 1] - rows.time[left] <= PAUSE_S)
        return rows.interpolate(times, also=paused)

    def is_stale(self, before_s: float) -> bool:
        """Return whether enough fixes lie before `before_s` to be worth releasing."""
        stale = int(np.searchsorted(self._fixes.time, before_s))
        return stale > 8 * CONTEXT + len(self) // 2

    def forget(self, before_s: float) -> None:
        """Release the fixes that times from `before_s` on do not need."""
        for series in (self.rows, self._fixes):
            series.drop_before(min(before_s, self._settled_s), spare=CONTEXT)

    def _update(self) -> None:
        fixes, rows = self._fixes, self._rows
        first = max(int(np.searchsorted(fixes.time, self._settled_s)) - CONTEXT, 0)
        motion = _pin_stops(estimate_motion(fixes.time[first:], fixes.values[first:]))
        rows.drop_after(self._settled_s)
        new = motion.time > self._settled_s
        travelled = add_up(_step_lengths(motion)[new], rows)
        columns = [
            motion.points[new],
            motion.velocity[new],
            length(motion.velocity[new]),
            travelled,
        ]
        rows.append(motion.time[new], np.column_stack(columns))
        self._settle()
        self._stale = False

    def _settle(self) -> None:
        """Note the last row that later fixes cannot change: one in motion, well before the end."""
        rows = self._rows
        old = slice(max(len(rows) - LONGEST_REVISION, 0), max(len(rows) - CONTEXT, 0))
        moving = rows.time[old][rows.values[old, SPEED] > 0]
        if len(moving):
            self._settled_s = moving[-1]
        elif old.start:
            self._settled_s = rows.time[old.start]


def _pin_stops(motion: Motion) -> Motion:
    """Put all fixes of a stop at their mean, so that jitter travels nowhere."""
    if not len(motion.time):
        return motion
    standing = length(motion.velocity) == 0
    for last, first in pairwise(np.flatnonzero(standing).tolist()):
        if first > last + 1 and motion.time[first] - motion.time[last] <= WANDER_S:
            standing[last + 1 : first] = (
                length(motion.points[last : first + 1] - motion.points[last]).max() <= WANDER_M
            )
    near = length(np.diff(motion.points, axis=0)) <= SAME_PLACE_M
    starts = np.flatnonzero(np.r_[True, ~(standing[1:] & standing[:-1] & near)])
    counts = np.diff(starts, append=len(standing))
    means = np.add.reduceat(motion.points, starts) / counts[:, None]
    return Motion(
        motion.time, np.repeat(means, counts, axis=0), motion.velocity * ~standing[:, None]
    )


def _step_lengths(motion: Motion) -> Floats:
    """Return the distance from the fix before to each fix; NaN where an outage hides it."""
    chords = np.diff(motion.points, axis=0)
    steps = length(chords)
    gaps = np.flatnonzero(~bridged(motion.time, np.arange(len(steps))))
    steps[gaps] = _arc_lengths(chords[gaps], motion.velocity[np.stack([gaps, gaps + 1])])
    return np.concatenate([[0.0], steps])[: len(motion.time)]


def _arc_lengths(chords: Floats, velocities: Floats) -> Floats:
    """Return the distance through outages, from velocities (2, n, 3) at their ends, or NaN."""
    straight_m, moving = length(chords), length(velocities) > 0
    turns = np.arccos(
        np.clip(dot(unit(velocities), unit(chords)), -1, 1), where=moving, out=0.0 * moving
    )
    short = straight_m <= np.where(moving.all(axis=0), LONGEST_CHORD_M, BLIND_CHORD_M)
    arcs = straight_m * (1 + (turns**2).sum(axis=0) / 12)
    waited = (straight_m <= SAME_PLACE_M) & ~moving.all(axis=0)
    gentle = short & (turns <= MAX_TURN).all(axis=0)
    return np.asarray(np.select([waited, gentle], [straight_m, arcs], np.nan))
