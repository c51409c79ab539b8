"""Known joints, switches and crossings, at which a finding is to be expected."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from railsense.track.geodesy import length, to_points

NEAR_M = 15.0
"""A finding whose centre is this near an asset is at it: GPS error plus half a window."""
SMEAR_M = 60.0
"""A finding that is this much longer than an asset is not explained by it."""


@dataclass(frozen=True)
class Asset:
    """A thing on the track, at a stretch of chainage or at a position; NaN for the other."""

    name: str
    start_m: float = np.nan
    end_m: float = np.nan
    latitude: float = np.nan
    longitude: float = np.nan


class Assets:
    """A list of assets that is quick to search."""

    def __init__(self, assets: Iterable[Asset] = ()) -> None:
        self.items = tuple(assets)
        places = [(a.start_m, a.end_m, a.latitude, a.longitude) for a in self.items]
        start, end, latitude, longitude = np.array(places, np.float64).reshape(-1, 4).T
        self._centres, self._lengths = (start + end) / 2, np.nan_to_num(abs(end - start))
        self._points = to_points(latitude, longitude) if np.isfinite(latitude).any() else None

    def __len__(self) -> int:
        return len(self.items)

    def at(self, start_m: float, end_m: float, latitude: float, longitude: float) -> str:
        """Name the nearest asset that explains a finding, or return "".

        The position is that of the finding's centre. NaN stands for what is unknown.
        """
        away_m = abs(self._centres - (start_m + end_m) / 2) - self._lengths / 2
        if self._points is not None and np.isfinite(latitude):
            centre = to_points(np.array([latitude]), np.array([longitude]))
            away_m = np.fmin(away_m, length(self._points - centre))
        too_long = abs(end_m - start_m) > self._lengths + SMEAR_M
        near = np.flatnonzero((away_m <= NEAR_M) & ~too_long)
        return self.items[near[away_m[near].argmin()]].name if len(near) else ""
