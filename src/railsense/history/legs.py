"""Cut a ride's places into legs: unbroken runs in one direction."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from railsense.arrays import Floats, runs_of

TURN_M = 50.0
"""A vehicle has turned back once it has lost this much ground. Less is noise, or shunting."""
SHORTEST_M = 20.0
FASTEST, JUMP_M = 120.0, 30.0
"""In m/s, and metres on top of that. A longer step is a jump, as over the seam of a ring."""


class Leg(NamedTuple):
    rows: slice
    direction: int
    places: Floats
    """Those of its rows, held where they would step back."""

    @property
    def ends(self) -> tuple[float, float]:
        """The lower one first."""
        low, high = self.places[[0, -1]][:: self.direction]
        return float(low), float(high)

    @property
    def length(self) -> float:
        return self.ends[1] - self.ends[0]

    def at(self, places: Floats, values: Floats) -> Floats:
        """Return a series of the ride at these places; NaN beyond the leg."""
        way = self.direction
        return np.interp(way * places, way * self.places, values[self.rows], np.nan, np.nan)

    def cells(self, size: float) -> slice:
        """Return the multiples of `size` that lie on it."""
        return slice(int(np.ceil(self.ends[0] / size)), int(self.ends[1] // size) + 1)


def find_legs(time_s: Floats, places: Floats) -> list[Leg]:
    joined = abs(np.diff(places)) <= FASTEST * np.diff(time_s) + JUMP_M
    legs = (leg for first, last in runs_of(joined) for leg in _turns(places, first, last + 1))
    return [leg for leg in legs if leg.length >= SHORTEST_M]


def _turns(places: Floats, first: int, last: int) -> Iterator[Leg]:
    gone = places[first:last] - places[first]
    far = np.flatnonzero(abs(gone) > TURN_M)
    way = -1 if gone[far[0] if len(far) else -1] < 0 else 1
    while True:
        ahead = way * places[first:last]
        reached = np.maximum.accumulate(ahead)
        back = np.flatnonzero(reached - ahead > TURN_M)
        count = int(ahead[: back[0]].argmax()) + 1 if len(back) else len(ahead)
        yield Leg(slice(first, first + count), way, way * reached[:count])
        if not len(back):
            return
        first, way = first + count - 1, -way
