"""Chainage against time, and how far off it may be: the one form that every source ends in."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from railsense.arrays import Bools, Floats, Ints
from railsense.track.series import carried

TURNING_M = 10.0
"""The direction is that of the net movement over this far before and after a place."""
UNSEEN_ACCELERATION = 0.5
"""In m/s^2: by how much the speed may change between two rows without showing."""


class Anchor(NamedTuple):
    """A known place."""

    time_s: float
    metres: float
    error_m: float
    speed: float = 0.0
    direction: int = 0


@dataclass(frozen=True)
class Waypoints:
    """Places at rising times. Chainage changes evenly from one row to the next."""

    time: Floats
    metres: Floats
    """NaN where the place is unknown, as it then is on the way from and to the rows beside."""
    error_m: Floats

    @classmethod
    def unknown(cls, time: Iterable[float] = ()) -> "Waypoints":
        times = np.fromiter(time, np.float64)
        return cls(times, times * np.nan, times * np.nan)

    @classmethod
    def merged(cls, parts: Iterable["Waypoints"]) -> "Waypoints":
        """Return the rows of all parts in time order. At one time, the earlier part stands."""
        time, metres, error = np.hstack([list(vars(part).values()) for part in parts])
        time, rows = np.unique(time, return_index=True)
        return cls(time, metres[rows], error[rows])

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: Bools | Ints | slice) -> "Waypoints":
        return Waypoints(self.time[rows], self.metres[rows], self.error_m[rows])


@dataclass(frozen=True)
class Course:
    """Rows that can be read at any time. On a ring, their chainage runs on from lap to lap."""

    rows: Waypoints = field(default_factory=Waypoints.unknown)
    lap_m: float | None = None
    turning_m: float | None = TURNING_M
    """None for a count that only rises."""
    sparse: bool = False
    """Whether the vehicle may do anything between two rows, so that the error grows there."""

    def at(self, times: Floats) -> tuple[Floats, Floats]:
        """Return chainage, not yet cut to a lap, and its error; NaN where they are unknown."""
        rows = self.rows
        if not len(rows):
            return times * np.nan, times * np.nan
        metres, error = (
            np.interp(times, rows.time, it, np.nan, np.nan) for it in (rows.metres, rows.error_m)
        )
        if self.sparse:
            left = self._row_at(times)
            right = np.minimum(left + 1, len(rows) - 1)
            unseen = np.minimum(
                UNSEEN_ACCELERATION / 2 * (times - rows.time[left]) * (rows.time[right] - times),
                abs(rows.metres[right] - rows.metres[left]) / 2,
            )
            error = np.hypot(error, np.nan_to_num(unseen))
        return metres, np.where(np.isnan(metres), np.nan, error)

    def on_lap(self, metres: Floats, of: Floats) -> Floats:
        """Return chainage within the lap of the places `of`; what lies over the seam is cut off."""
        if self.lap_m is None:
            return metres
        return np.asarray(np.clip(metres - np.floor(of / self.lap_m) * self.lap_m, 0, self.lap_m))

    def reach(self, times: Floats) -> tuple[Floats, Floats]:
        """Return from when to when the place is known without a break, around each time."""
        if not len(self.rows):
            return times, times
        first, last = self._unbroken
        rows = self._row_at(times)
        return first[rows], last[rows]

    def directions(self, times: Floats) -> Ints:
        """Return +1 or -1, which a halt does not change; 0 if the vehicle never moves."""
        if self.turning_m is None or not len(self.rows):
            return np.ones(len(times), np.int8)
        return self._directions[self._row_at(times)]

    def _row_at(self, times: Floats) -> Ints:
        return np.maximum(np.searchsorted(self.rows.time, times, "right") - 1, 0)

    @cached_property
    def _unbroken(self) -> tuple[Floats, Floats]:
        pieces = np.cumsum(np.isnan(np.diff(self.rows.metres, prepend=0)))
        first, end = (np.searchsorted(pieces, pieces, side) for side in ("left", "right"))
        return self.rows.time[first], self.rows.time[end - 1]

    @cached_property
    def _directions(self) -> Ints:
        """For the step that each row begins."""
        steps = np.nan_to_num(np.diff(self.rows.metres, prepend=np.nan))
        net, gone = np.cumsum(steps), np.cumsum(abs(steps))
        middles, reach = (gone + np.r_[gone[1:], gone[-1]]) / 2, self.turning_m or 0
        moved = np.interp(middles + reach, gone, net) - np.interp(middles - reach, gone, net)
        return np.sign(carried(moved, abs(moved) > reach / 2)).astype(np.int8)
