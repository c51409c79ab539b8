"""Speed, distance and position columns to fixes."""

from collections.abc import Sequence

import numpy as np

from railsense.arrays import Floats
from railsense.reading.tables.names import LATITUDE, LONGITUDE, SPEED
from railsense.track.fixes import Fixes

FIXES_PER_SECOND = 10
NO_SPEED = -1.0
"""What phones report where they have none."""


def to_fixes(time_s: Floats, roles: Sequence[str], values: Floats) -> Fixes:
    """Make fixes of rows, without the values that stand for "unknown"."""
    columns = dict(zip(roles, np.where(np.isfinite(values), values, np.nan), strict=True))
    unknown = np.full(len(time_s), np.nan)
    latitude, longitude = columns.get(LATITUDE, unknown), columns.get(LONGITUDE, unknown)
    on_earth = (np.abs(latitude) <= 90) & (np.abs(longitude) <= 180)
    on_earth &= (latitude != 0) | (longitude != 0)
    columns[LATITUDE], columns[LONGITUDE] = np.where(on_earth, [latitude, longitude], np.nan)
    speed = columns.get(SPEED, unknown)
    columns[SPEED] = np.where(speed == NO_SPEED, np.nan, np.abs(speed))
    return Fixes.of(time_s, **columns)


class FixCollector:
    """Thins a table's rows to a few fixes a second, chosen by their place on the grid alone."""

    def __init__(self, roles: Sequence[str], rate: float) -> None:
        self._roles, self._rate = roles, rate
        self._slot = np.full(len(roles), -1.0)
        self._waiting: list[Floats] = []

    def push(self, at: Floats, values: Floats) -> None:
        """Take rows; `values` has shape (roles, rows). A column's first value in a slot counts."""
        if not self._roles:
            return
        slots = np.floor((at + 0.5) * FIXES_PER_SECOND / self._rate)
        slots = np.where(np.isfinite(values), slots, -1)
        reached = np.maximum.accumulate(np.hstack([self._slot[:, None], slots]), axis=1)
        first = (np.diff(reached) > 0).any(axis=0)
        self._slot = reached[:, -1].copy()
        if first.any():
            self._waiting.append(np.vstack([at[first] / self._rate, values[:, first]]))

    def take(self) -> Fixes | None:
        """Return the fixes since the last call."""
        if not self._waiting:
            return None
        rows, self._waiting = np.hstack(self._waiting), []
        return to_fixes(rows[0], self._roles, rows[1:])
