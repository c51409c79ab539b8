"""Tie rides together at the blows that several of them met, as a surveyor ties maps at landmarks.

Levels fit rides to each other to about a metre. A blow's time is known to a few milliseconds.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from railsense.arrays import Floats
from railsense.history.legs import find_legs
from railsense.history.rides import Ride
from railsense.scanning.results import IMPACT
from railsense.track.rails import rail_of

SAME_BLOW_M = 5.0
"""Blows on one rail are one if they lie this near each other, and all within twice that."""
REACH_S = 3.0
"""A tie fades out over so long, as the error of a fix does."""


def pin(rides: Sequence[Ride], places: Sequence[Floats], names: Mapping[str, str]) -> list[Floats]:
    """Return the places, moved so that each shared blow lies where most rides had it."""
    blows: dict[str, list[tuple[float, int, float]]] = defaultdict(list)
    for number, (ride, own) in enumerate(zip(rides, places, strict=True)):
        struck = [(it.channel, it.peak_s) for it in ride.scan.findings if it.kind == IMPACT]
        for leg in find_legs(ride.time_s, own) if struck else ():
            time_s = ride.time_s[leg.rows]
            found = np.interp(np.array([it[1] for it in struck], float), time_s, leg.places)
            for (channel, peak_s), place in zip(struck, found.tolist(), strict=True):
                if peak_s is not None and time_s[0] <= peak_s <= time_s[-1]:
                    rail = rail_of(channel, leg.direction) or names[channel]
                    blows[rail].append((place, number, peak_s))
    ties: list[list[tuple[float, float]]] = [[] for _ in rides]
    for on_rail in blows.values():
        table = np.array(sorted(on_rail))
        for same in np.split(table, np.flatnonzero(np.diff(table[:, 0]) > SAME_BLOW_M) + 1):
            is_once_each = len(same) > 1 and len(set(same[:, 1])) == len(same)
            if np.ptp(same[:, 0]) <= 2 * SAME_BLOW_M and is_once_each:
                usual = float(np.median(same[:, 0]))
                for place, number, peak_s in same.tolist():
                    ties[int(number)].append((peak_s, usual - place))
    return [places[at] + _shifts(ride, ties[at]) for at, ride in enumerate(rides)]


def _shifts(ride: Ride, ties: Sequence[tuple[float, float]]) -> Floats:
    total, weights = np.zeros((2, len(ride.time_s)))
    for peak_s, shift in ties:
        near = slice(*np.searchsorted(ride.time_s, [peak_s - REACH_S, peak_s + REACH_S]))
        weight = np.cos(np.pi / 2 * (ride.time_s[near] - peak_s) / REACH_S) ** 2
        total[near] += weight * shift
        weights[near] += weight
    return np.asarray(total / np.maximum(weights, 1))
