"""A line's stops, and which of them a place lies between."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from railsense.arrays import Floats, Ints
from railsense.errors import RailsenseError, lookup
from railsense.track.assets import Asset
from railsense.track.geodesy import length, to_points
from railsense.track.route import Route
from railsense.track.trail import Trail

AT_STOP_M = 100.0
"""A station's point on a map may lie this far from its track, or from where a vehicle halts."""
DASH = " \N{EN DASH} "


@dataclass(frozen=True)
class Stops:
    """Two or more stops in the line's order. NaN stands for what the list does not give."""

    names: tuple[str, ...]
    stated_m: Floats
    points: Floats

    @classmethod
    def of(cls, places: Sequence[Asset]) -> "Stops":
        start, end, latitude, longitude = np.array(
            [(it.start_m, it.end_m, it.latitude, it.longitude) for it in places]
        ).T
        points = np.nan_to_num(to_points(latitude, longitude), nan=np.nan, posinf=np.nan)
        stops = cls(tuple(" ".join(it.name.split()) for it in places), (start + end) / 2, points)
        steps = np.diff(stops.spaced_m)
        if len(places) < 2:
            raise RailsenseError("lists one stop. List the line's stops in their order.")
        if len(set(stops.names)) < 2:
            raise RailsenseError("does not name its stops. Give them a column called name.")
        if np.isnan(steps).any():
            raise RailsenseError("gives some stops a chainage and others a position. Use one.")
        for at in np.flatnonzero(steps * np.sign(np.median(steps)) <= 0)[:1]:
            raise RailsenseError(
                f"{stops.names[at + 1]} does not lie beyond {stops.names[at]}. List each stop "
                "once, in the line's order."
            )
        return stops

    @property
    def has_chainage(self) -> bool:
        return bool(np.isfinite(self.stated_m).all())

    @property
    def has_positions(self) -> bool:
        return bool(np.isfinite(self.points).all())

    @property
    def spaced_m(self) -> Floats:
        """The list's own chainage: as it states it, else along straight lines from stop to stop."""
        if self.has_chainage:
            return self.stated_m
        return np.asarray(np.r_[0, np.cumsum(length(np.diff(self.points, axis=0)))])

    @property
    def digest(self) -> str:
        """Equal for lists that give the same chainage."""
        return hashlib.sha256(
            repr((self.names, self.spaced_m.round().tolist())).encode()
        ).hexdigest()[:16]

    def find(self, name: str) -> list[int]:
        """Return the stops of this name. Case, accents and a missing end of it do not matter."""
        for fits in (str.__eq__, str.startswith):
            found = [at for at, it in enumerate(self.names) if fits(plain(it), plain(name))]
            if len({self.names[at] for at in found}) == 1:
                return found
        return [lookup({it: at for at, it in enumerate(self.names)}, name, "stop")]

    def along(self, route: Route) -> Floats:
        """Return each stop's distance along a route; NaN for those that are off it."""
        onward = np.gradient(self.points, axis=0)
        metres = route.locate(self.points, onward, within_m=AT_STOP_M)[0]
        known = np.isfinite(metres)
        if route.lap_m:
            metres[known] = np.unwrap(metres[known], period=route.lap_m)
        return self._completed(metres, beyond=False)

    def beside(self, trail: Trail, chainage_m: Floats) -> Floats:
        """Return each stop's chainage on a trail. Those it missed are spaced as in the list."""
        metres, known = np.full(len(self.names), np.nan), np.isfinite(chainage_m)
        points, chainage_m = trail.points[known], chainage_m[known]
        for at, point in enumerate(self.points if known.any() else ()):
            away_m = length(points - point)
            if away_m.min() <= AT_STOP_M:
                metres[at] = chainage_m[(away_m <= away_m.min() + 1).argmax()]
        return self._completed(metres, beyond=True)

    def _completed(self, metres: Floats, *, beyond: bool) -> Floats:
        """Fill in the stops between those that have a chainage; all NaN if those are disordered."""
        known, spaced = np.isfinite(metres), abs(self.spaced_m - self.spaced_m[0])
        ways = np.unique(np.sign(np.diff(metres[known])))
        if len(ways) != 1:
            return metres * np.nan
        offsets = (metres - ways[0] * spaced)[known]
        outside = None if beyond else np.nan
        return np.asarray(
            ways[0] * spaced + np.interp(spaced, spaced[known], offsets, outside, outside)
        )


@dataclass(frozen=True)
class Stations:
    """Stops on a journey's own chainage, which rises through them."""

    names: tuple[str, ...]
    metres: Floats
    lap_m: float | None
    listed: Ints
    """Where each is in the list of `Stops`."""

    @classmethod
    def of(cls, stops: Stops, metres: Floats, lap_m: float | None = None) -> "Stations | None":
        """Return the stops that have a chainage, if two or more have."""
        metres = metres % lap_m if lap_m else metres
        listed = np.flatnonzero(np.isfinite(metres))
        listed = listed[np.unique(metres[listed].round(), return_index=True)[1]]
        names = tuple(stops.names[at] for at in listed)
        return cls(names, metres[listed], lap_m, listed) if len(listed) > 1 else None

    def around(self, low_m: float, high_m: float, direction: int) -> tuple[str, float] | None:
        """Name the stops around a stretch in the order of travel, and say how far back one is."""
        names, metres = list(self.names), self.metres
        if self.lap_m:
            metres = metres + self.lap_m * (low_m // self.lap_m + np.array([[-1], [0], [1]]))
            names, metres = 3 * names, metres.ravel()
        if not metres[0] - AT_STOP_M <= low_m <= high_m <= metres[-1] + AT_STOP_M:
            return None
        low = int(np.searchsorted(metres[1:-1], low_m, "right"))
        high = max(int(np.searchsorted(metres[:-1], high_m)), low + 1)
        left, reached = (high, low) if direction < 0 else (low, high)
        return names[left] + DASH + names[reached], float(metres[left])


def plain(name: str) -> str:
    """Return a name's words without case, accents and punctuation."""
    letters = (it for it in unicodedata.normalize("NFKD", name) if not unicodedata.combining(it))
    return " ".join(re.findall(r"[^\W_]+", "".join(letters).casefold()))
