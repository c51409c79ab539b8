"""The line's stops: where most passes stood, named as their findings name them."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from railsense.arrays import runs_of
from railsense.history.passes import Traversal
from railsense.track.stops import DASH

Stops: TypeAlias = tuple[tuple[str, float], ...]

NUMBERED = re.compile(r"(start|stop \d+)" + DASH)
"""How a scan counts the stops of one ride. Other rides begin elsewhere, or go the other way."""
PLATFORM_M = 80.0
"""Halts that lie this near to each other are at one stop."""
DWELL_S = 5.0
"""A shorter halt is at no stop."""


def is_named(between: str | None) -> bool:
    return bool(between and not NUMBERED.match(between))


def find_stops(passes: Sequence[Traversal]) -> Stops:
    """Return the name and place of each, in order. Those with no name are numbered."""
    halts = np.sort([place for run in passes for place in _halts(run)])
    reach = np.array([leg.ends for run in passes for leg in run.legs])
    places = []
    for near in np.split(halts, np.flatnonzero(np.diff(halts) > PLATFORM_M) + 1):
        if len(near):
            place = float(np.median(near))
            went_by = (reach[:, 0] - PLATFORM_M <= place) & (place <= reach[:, 1] + PLATFORM_M)
            if 2 * len(near) > went_by.sum():
                places.append(place)
    votes: list[Counter[str]] = [Counter() for _ in places]
    for run in passes:
        for seen in run.sightings:
            if is_named(between := seen.finding.between):
                after = bisect(places, (seen.start + seen.end) / 2)
                names = str(between).split(DASH, 1)[:: run.direction]
                for at, name in zip((after - 1, after), names, strict=False):
                    if 0 <= at < len(places):
                        votes[at][name] += 1
    return tuple(
        (max(names, key=names.__getitem__, default=f"stop {number}"), place)
        for number, (names, place) in enumerate(zip(votes, places, strict=True), 1)
    )


def _halts(run: Traversal) -> list[float]:
    time_s, places = run.ride.time_s, run.places()
    stood = (
        it for it in runs_of(run.ride.standing) if time_s[it[1] - 1] - time_s[it[0]] >= DWELL_S
    )
    return [
        float(np.nanmedian(places[first:last]))
        for first, last in stood
        if np.isfinite(places[first:last]).any()
    ]


def stops_around(place: float, stops: Stops) -> str | None:
    names = ["start", *(name for name, _ in stops), "end"]
    after = bisect([at for _, at in stops], place)
    return DASH.join(names[after : after + 2]) if stops else None
