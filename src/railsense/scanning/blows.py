"""Single blows: peaks that stand out from the ride, from their surroundings and from its joints."""

import math
from collections import deque
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from railsense.recording.motion import State
from railsense.recording.ticks import TICK_S
from railsense.scanning.gauge import Reading

ORDINARY_DB = 8.0
"""A blow's peak is this far over that of an ordinary tick."""
SURROUNDINGS_DB = 3.5
"""And this far over those of the seconds around it, or it is only part of a rough stretch."""
LONGEST, PLATEAU_DB = 7, 1.5
"""Nor do so many ticks around it, or most of those on one side, come this close to it."""
JOINTS_DB = 3.5
"""And this far over what strikes regularly just before it, or just after."""
RIDE_DB = 2.0
"""And this far over what strikes every few seconds on the whole ride."""

APART = round(1 / TICK_S)
"""Peaks within so many ticks are one blow, met by one axle after another."""
NEAR = round(2.5 / TICK_S)
CLEAR_OF_STOPS = round(2 / TICK_S)
BEAT, BEATS = round(4 / TICK_S), 4
REACH = APART + BEAT * BEATS
"""How many ticks on either side decide a blow."""


class Blow(NamedTuple):
    reading: Reading
    strangeness: float
    """Above 1."""


class BlowFinder:
    """Takes one channel's readings in turn, and reports each blow `REACH` ticks after it."""

    def __init__(self, sensitivity: float) -> None:
        self._extra_db = -20 * math.log10(sensitivity) / 2 if sensitivity else math.inf
        self._recent: list[Reading] = []
        self._suspects: deque[int] = deque()

    def take(self, readings: Sequence[Reading]) -> list[Blow]:
        for reading in readings:
            if min(reading.peak_db - ORDINARY_DB, reading.beat_db - RIDE_DB) > self._extra_db:
                self._suspects.append(len(self._recent))
            self._recent.append(reading)
        blows = self._decide(len(self._recent) - REACH)
        if (spent := len(self._recent) - 2 * REACH) > BEAT:
            del self._recent[:spent]
            self._suspects = deque(at - spent for at in self._suspects)
        return blows

    def close(self) -> list[Blow]:
        """End the current piece."""
        blows = self._decide(len(self._recent))
        self._recent.clear()
        return blows

    def _decide(self, before: int) -> list[Blow]:
        blows = []
        while self._suspects and self._suspects[0] < before:
            at = self._suspects.popleft()
            if (spare_db := self._spare_db(at) - self._extra_db) > 0:
                blows.append(Blow(self._recent[at], 10 ** (spare_db / 20)))
        return blows

    def _spare_db(self, at: int) -> float:
        """Return by how much a peak meets the hardest of the conditions."""
        own = self._recent[at]
        rivals = self._recent[max(0, at - APART) : at + APART + 1]
        rivals = [it for it in rivals if abs(it.peak_s - own.peak_s) <= APART * TICK_S]
        is_top = max(rivals, key=lambda it: it.peak) is own
        near = self._recent[max(0, at - CLEAR_OF_STOPS) : at + CLEAR_OF_STOPS + 1]
        if not is_top or any(it.state in (State.STANDING, State.HANDLED) for it in near):
            return -math.inf
        before = (at - APART - BEAT * (count + 1) for count in range(BEATS))
        after = (at + APART + 1 + BEAT * count for count in range(BEATS))
        regular = max(self._regular(list(side)) for side in (before, after))
        around = median(self._peaks(at - NEAR, at + NEAR + 1))
        flanks = (median(self._peaks(*it) or [0]) for it in ((at - NEAR, at), (at + 1, at + NEAR)))
        plateau = sorted(self._peaks(at - NEAR, at + NEAR + 1))[-LONGEST:][0]
        return min(
            _over_db(own.peak, max(plateau, *flanks)) - PLATEAU_DB,
            own.peak_db - ORDINARY_DB,
            own.beat_db - RIDE_DB,
            _over_db(own.peak, around) - SURROUNDINGS_DB,
            _over_db(own.peak, regular) - JOINTS_DB,
        )

    def _regular(self, starts: Sequence[int]) -> float:
        """Return the peak that all but one of some beats reach."""
        return sorted(max(self._peaks(start, start + BEAT), default=0) for start in starts)[1]

    def _peaks(self, first: int, last: int) -> list[float]:
        return [it.peak for it in self._recent[max(first, 0) : max(last, 0)] if it.peak >= 0]


def _over_db(peak: float, other: float) -> float:
    return 20 * math.log10(peak / other) if other else math.inf
