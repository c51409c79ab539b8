"""Timed observations of where a vehicle is and how fast it moves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from railsense.arrays import Bools, Floats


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
    def join(cls, parts: Sequence["Fixes"]) -> "Fixes":
        """Put one or more parts end to end."""
        return cls(*map(np.concatenate, zip(*(vars(it).values() for it in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.time_s)

    def __getitem__(self, rows: Bools | slice) -> "Fixes":
        return Fixes(*(column[rows] for column in vars(self).values()))

    def shifted(self, seconds: float) -> "Fixes":
        """Return the same fixes on a clock that reads `seconds` more."""
        return replace(self, time_s=self.time_s + seconds)
