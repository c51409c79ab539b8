"""Timed observations of where a vehicle is and how fast it moves."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from railsense.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Fixes:
    """Float64 arrays of one length, with NaN for whatever a fix does not state."""

    time_s: Floats
    latitude: Floats
    longitude: Floats
    speed: Floats
    """Metres per second."""
    distance: Floats
    """An odometer's or a chainage column's reading, in metres."""

    @classmethod
    def of(
        cls,
        time_s: ArrayLike,
        *,
        latitude: ArrayLike = np.nan,
        longitude: ArrayLike = np.nan,
        speed: ArrayLike = np.nan,
        distance: ArrayLike = np.nan,
    ) -> "Fixes":
        """Build fixes from whichever quantities are known."""
        columns = np.broadcast_arrays(time_s, latitude, longitude, speed, distance)
        return cls(*(column.astype(np.float64) for column in columns))

    @classmethod
    def join(cls, parts: Iterable["Fixes"]) -> "Fixes":
        """Put parts end to end."""
        columns = zip(*(vars(part).values() for part in [cls.of([]), *parts]), strict=True)
        return cls(*map(np.concatenate, columns))

    def __len__(self) -> int:
        return len(self.time_s)

    def __getitem__(self, rows: Bools | Ints | slice) -> "Fixes":
        return Fixes(*(column[rows] for column in vars(self).values()))

    def shifted(self, seconds: float) -> "Fixes":
        """Return the same fixes on a clock that reads `seconds` more."""
        return replace(self, time_s=self.time_s + seconds)


def are_positions(latitude: Floats, longitude: Floats) -> Bools:
    """Mark the degrees that lie on Earth, but for 0, 0, which receivers write for no position."""
    on_earth = (np.abs(latitude) <= 90) & (np.abs(longitude) <= 360)
    return np.asarray(on_earth & ((latitude != 0) | (longitude != 0)))
