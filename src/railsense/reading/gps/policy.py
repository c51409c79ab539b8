"""The one policy for fixes, whether they come in a log, in an export or beside a signal."""

from collections.abc import Mapping, Sequence

import numpy as np

from railsense.arrays import Floats
from railsense.reading.gps.log import WORST_ERROR_M
from railsense.reading.tables import names
from railsense.track.fixes import Fixes, are_positions

WORST_HDOP = 10.0
FEWEST_SATELLITES = 3
NO_SPEED = -1.0
"""What phones report where they have none."""
FIXES_PER_SECOND = 10
"""The most that are taken from a signal's rows."""


def to_fixes(time_s: Floats, columns: Mapping[str, Floats]) -> Fixes:
    """Make a fix of each row, from columns by their role, with NaN for what cannot be trusted.

    A receiver that has lost its satellites often repeats its last position and speed, so both go.
    """
    unknown = np.full(len(time_s), np.nan)

    def column(role: str) -> Floats:
        return columns.get(role, unknown)

    def angle(role: str, parts: Sequence[str]) -> Floats:
        degrees = column(role)
        more = sum(columns[it] / 60**at for at, it in enumerate(parts, 1) if it in columns)
        return np.where(np.trunc(degrees) == degrees, degrees + np.copysign(more, degrees), degrees)

    latitude, longitude = to_decimal_degrees(
        angle(names.LATITUDE, names.LATITUDE_PARTS), angle(names.LONGITUDE, names.LONGITUDE_PARTS)
    )
    latitude = np.where(column(names.NORTH_SOUTH) < 0, -np.abs(latitude), latitude)
    longitude = np.where(column(names.EAST_WEST) < 0, -np.abs(longitude), longitude)
    lost = (column(names.SATELLITES) < FEWEST_SATELLITES) | (column(names.HAS_FIX) == 0)
    for role, worst in ((names.ACCURACY, WORST_ERROR_M), (names.HDOP, WORST_HDOP)):
        lost |= (column(role) < 0) | (column(role) > worst)
    placed = are_positions(latitude, longitude) & ~lost
    speed, distance = column(names.SPEED), column(names.DISTANCE)
    return Fixes.of(
        time_s,
        latitude=np.where(placed, latitude, np.nan),
        longitude=np.where(placed, longitude - 360 * (longitude > 180), np.nan),
        speed=np.where(lost | (speed == NO_SPEED) | np.isinf(speed), np.nan, np.abs(speed)),
        distance=np.where(np.isinf(distance), np.nan, distance),
    )


def located(time_s: Floats, columns: Mapping[str, Floats]) -> Fixes:
    """Return the fixes that have a time and a position."""
    fixes = to_fixes(time_s, columns)
    return fixes[np.isfinite(fixes.time_s + fixes.latitude)]


def to_decimal_degrees(latitude: Floats, longitude: Floats) -> tuple[Floats, Floats]:
    """Read 4730.5 as 47° 30.5', if most of the positions can be nothing else."""
    sizes = np.abs([latitude, longitude])
    sizes[sizes > 36_000] = np.nan
    degrees, minutes = np.divmod(sizes, 100)
    in_minutes = (
        ((sizes[0] > 90) | (sizes[1] > 360)) & (minutes < 60).all(axis=0) & (degrees[0] <= 90)
    )
    if 2 * np.count_nonzero(in_minutes) <= np.count_nonzero(sizes.sum(axis=0) > 0):
        return latitude, longitude
    north, east = np.copysign(degrees + minutes / 60, [latitude, longitude])
    return north, east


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
        (time_s, *values), self._waiting = np.hstack(self._waiting), []
        return to_fixes(time_s, dict(zip(self._roles, values, strict=True)))
