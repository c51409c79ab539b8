"""Known joints, switches and crossings, and the findings that are to be expected at them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from railsense.track.geodesy import length, to_points

NEAR_M = 15.0
"""A finding whose centre is this near an asset is at it: GPS error plus half a window."""
SMEAR_M = 60.0
"""A finding that is this much longer than an asset is not explained by it."""
JOINTS, JOINTED_M = 3, 60.0
"""So many joints this near a place make it jointed track, whose ordinary blows are no findings."""

JOINT = re.compile(r"joint|weld|fishplate|\bi[rb]j")
CAUSES = (
    (JOINT, {"impact"}),
    (re.compile(r"lubricat|greas"), {"quiet"}),
    (re.compile(r"bridge|viaduct|tunnel|slab"), {"impact", "rough", "quiet"}),
)
"""The kinds of finding that an asset ordinarily causes, by the words that describe it."""
USUAL_CAUSES = {"impact", "rough"}
"""Those of a switch, a crossing or anything else."""


@dataclass(frozen=True)
class Asset:
    """A thing on the track, at a stretch of chainage or at a position; NaN for the other."""

    name: str
    start_m: float = np.nan
    end_m: float = np.nan
    latitude: float = np.nan
    longitude: float = np.nan
    type: str = ""
    """What it is, where the name does not say."""

    @property
    def description(self) -> str:
        return f"{self.name} {self.type}".casefold().replace("_", " ")

    def causes(self, kind: str | None) -> bool:
        """Return whether such an asset ordinarily causes this kind of finding."""
        kinds = next((it for words, it in CAUSES if words.search(self.description)), USUAL_CAUSES)
        return kind is None or kind in kinds

    def is_a(self, label: str) -> bool:
        """Return whether a model's label names this asset, as `rail_joint` does `joint 12`."""
        nouns = re.findall(r"[^\W\d_]{3,}", label.casefold())[-1:]
        return any(noun.removesuffix("s") in self.description for noun in nouns)


class Assets:
    """A list of assets that is quick to search."""

    def __init__(self, assets: Iterable[Asset] = ()) -> None:
        self.items = tuple(assets)
        places = [(a.start_m, a.end_m, a.latitude, a.longitude) for a in self.items]
        start, end, latitude, longitude = np.array(places, np.float64).reshape(-1, 4).T
        self._centres, self._lengths = (start + end) / 2, np.nan_to_num(abs(end - start))
        self._points = to_points(latitude, longitude) if np.isfinite(latitude).any() else None
        self._joints = np.array([bool(JOINT.search(a.description)) for a in self.items], bool)

    def __len__(self) -> int:
        return len(self.items)

    def out_of_reach(self, *, by_chainage: bool, by_position: bool) -> int:
        """Return how many cannot be found by a ride that has only these kinds of place."""
        return sum(
            not (by_chainage and np.isfinite(it.start_m))
            and not (by_position and np.isfinite(it.latitude))
            for it in self.items
        )

    def at(
        self,
        start_m: float,
        end_m: float,
        latitude: float,
        longitude: float,
        *,
        kind: str | None = None,
        label: str | None = None,
    ) -> str:
        """Name the nearest asset that explains a finding, or return "".

        The position is that of the finding's centre. NaN stands for what is unknown. `label` is
        what a model is sure that the finding is; then only an asset of that name explains it.
        """
        away_m = abs(self._centres - (start_m + end_m) / 2) - self._lengths / 2
        if self._points is not None and np.isfinite(latitude):
            centre = to_points(np.array([latitude]), np.array([longitude]))
            away_m = np.fmin(away_m, length(self._points - centre))
        too_long = abs(end_m - start_m) > self._lengths + SMEAR_M
        near = np.flatnonzero((away_m <= NEAR_M) & ~too_long)
        jointed = (self._joints & (away_m <= JOINTED_M)).sum() >= JOINTS
        for at in near[away_m[near].argsort(kind="stable")].tolist():
            asset = self.items[at]
            ordinary = asset.causes(kind) and not (jointed and self._joints[at])
            if asset.is_a(label) if label else ordinary:
                return str(asset.name)
        return ""
