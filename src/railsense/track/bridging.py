"""Places where no position tells: between two known ones, and from stop to stop."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from railsense.arrays import Floats
from railsense.track.course import Anchor, Waypoints
from railsense.track.legs import IN_TRAIN_M, SURE, Legs
from railsense.track.matching import Landmarks, weigh
from railsense.track.pace import Pace
from railsense.track.route import Route
from railsense.track.stops import Stations

SURE_UNAIDED = 0.995
"""With no known place to count from, one halt must be this sure before any is named."""
DRAWING_IN = 1.0
"""In m/s: the speed where a recording begins or ends on the move, but by a named stop."""
STRAIGHTENED = 0.03
"""The share by which curves between two stops may shift a place, where no route shows them."""
CURVE_STEP_M = 5.0
DETOUR_M = 300.0
"""A vehicle that seems to have run twice as far as two places are apart, and this much more, may
have been anywhere between them."""
MOST_ERROR_M = 250.0
"""Reckoning on from one known place ends when its error reaches this."""


@dataclass
class Bridges:
    """Fills in the times at which no position is known, and collects the `rows` for them."""

    pace: Pace
    stations: Stations | None = None
    route: Route | None = None
    straightened: bool = False
    rows: list[Waypoints] = field(default_factory=list)
    bounds: list[tuple[float, ...]] = field(default_factory=list)
    """From when to when the vehicle was within which two chainages."""
    doubtful: int = 0
    """How many halts of a `tour` may or may not have been at some stop."""
    turns: int = 0
    """How often a `tour` changed its direction."""

    def span(self, start: Anchor, end: Anchor) -> None:
        """Fill in an outage, by way of the stops at which the vehicle halted meanwhile."""
        way = 1 if end.metres >= start.metres else -1
        inner = self._stops_ahead(start, way)
        inner = inner[way * (end.metres - inner) > 2 * IN_TRAIN_M]
        anchors = [start, end]
        if len(inner) and len((legs := Legs(self.pace, start, end)).runs) > 1:
            line = self._line(np.sort(np.r_[start.metres, inner, end.metres]))
            first, last = (legs.pinned(line, at, it, way) for at, it in ((0, start), (-1, end)))
            odds = weigh(legs.runs, line, first, last, may_turn=False)
            anchors[1:1] = legs.anchors(odds, line, slice(1, -1))
        self._join(anchors)

    def lead(self, known: Anchor, until_s: float) -> None:
        """Fill in the time before the first position, or after the last, from stop to stop."""
        back = until_s < known.time_s
        ahead = self._stops_ahead(known, -known.direction if back else known.direction)
        anchors, free = [known], Anchor(until_s, np.nan, np.nan, np.nan)
        if len(ahead) and known.direction:
            legs = Legs(self.pace, *sorted([known, free]))
            line = self._line(np.sort([known.metres, *ahead]))
            pin = legs.pinned(line, -1 if back else 0, known, known.direction)
            loose = legs.loose(line, begins=back)
            odds = weigh(legs.runs, line, *((loose, pin) if back else (pin, loose)), may_turn=False)
            anchors += legs.anchors(odds, line, slice(-1) if back else slice(1, None))
        self._join(anchors := sorted(anchors))
        self._reckon(anchors[0 if back else -1], until_s)

    def tour(self, start_s: float, end_s: float, first_m: Floats, last_m: Floats) -> bool:
        """Place a whole ride by its halts as far as that is sure. Return whether it fits at all.

        `first_m` and `last_m` are the stops at which it may have begun and ended, if any are given.
        """
        assert self.stations is not None
        line = self._line(self.stations.metres, self.stations.lap_m)
        start = Anchor(start_s, np.nan, np.nan, DRAWING_IN if len(first_m) else np.nan)
        end = Anchor(end_s, np.nan, np.nan, DRAWING_IN if len(last_m) else np.nan)
        legs = Legs(self.pace, start, end)
        begins = legs.loose(line, first_m, begins=True)
        ends = legs.loose(line, last_m, begins=False)
        odds = weigh(legs.runs, line, begins, ends, may_turn=True)
        aided = len(first_m) + len(last_m) > 0
        # The user's word is doubted only on strong evidence. Without it, the ride must show which
        # of all the stops it began at, and that it was on this line.
        if odds.evidence < np.log(1 - SURE):
            return False
        stands_out = odds.evidence > np.log(2 * len(line.metres) / (1 - SURE_UNAIDED))
        if not aided and not (stands_out and odds.at.max() >= SURE_UNAIDED):
            return True
        if anchors := legs.anchors(odds, line, slice(None)):
            self._join(anchors)
            self._reckon(anchors[0], start_s)
            self._reckon(anchors[-1], end_s)
            ways = np.sign(np.diff([anchor.metres for anchor in anchors]))
            self.turns = int(np.count_nonzero(np.diff(ways[ways != 0])))
        at_a_stop = odds.at.sum(axis=1)[1:-1]
        unsure = (at_a_stop.max(axis=1) < SURE) & (at_a_stop.sum(axis=1) > 1 - SURE)
        self.doubtful = int(unsure.sum())
        return True

    def _stops_ahead(self, start: Anchor, way: int) -> Floats:
        if self.stations is None:
            return np.empty(0)
        ahead = way * (self.stations.metres - start.metres)
        ahead = np.sort(ahead % self.stations.lap_m if self.stations.lap_m else ahead)
        return np.asarray(start.metres + way * ahead[ahead > 2 * IN_TRAIN_M])

    def _line(self, metres: Floats, lap_m: float | None = None) -> Landmarks:
        if self.route is None:
            return Landmarks(metres, lap_m, straightened=self.straightened)
        first, end = (0, lap_m) if lap_m else (metres[0], metres[-1] + CURVE_STEP_M)
        marks = np.arange(first, end, CURVE_STEP_M)
        return Landmarks(metres, lap_m, (marks, self.route.curvature(marks)))

    def _join(self, anchors: list[Anchor]) -> None:
        for start, end in pairwise(anchors):
            self.rows.append(self._bridge(start, end))
            self.bounds.append((start.time_s, end.time_s, *sorted([start.metres, end.metres])))

    def _bridge(self, start: Anchor, end: Anchor) -> Waypoints:
        ends = Waypoints(*np.array([start[:3], end[:3]]).T)
        apart_m, speeds = abs(end.metres - start.metres), np.array([start.speed, end.speed])
        free_m = self.pace.guess(start.time_s, end.time_s, speeds).length_m
        turned = start.direction * end.direction < 0 and apart_m > IN_TRAIN_M and speeds.min() > 0
        too_long, too_short = free_m > 2 * apart_m + DETOUR_M, apart_m > 4 * free_m + DETOUR_M
        if turned or too_long or too_short:
            return Waypoints.merged([ends, Waypoints.unknown([ends.time.mean()])])
        guess = self.pace.guess(start.time_s, end.time_s, speeds, apart_m)
        shares = guess.shares
        middle_m = (guess.trust.shape + STRAIGHTENED * self.straightened) * apart_m
        middle_m += abs(guess.length_m - apart_m) / 4
        error = np.interp(shares, [0, 1], ends.error_m)
        error = np.hypot(error, 2 * middle_m * np.sqrt(shares * (1 - shares)))
        return Waypoints(guess.time, np.interp(shares, [0, 1], ends.metres), error)

    def _reckon(self, known: Anchor, until_s: float) -> None:
        """Count on from a known place, forward or back in time, while the error is bearable."""
        if until_s == known.time_s:
            return
        order = 1 if until_s > known.time_s else -1
        times, speeds = [known.time_s, until_s][::order], np.array([known.speed, np.nan])[::order]
        guess, way = self.pace.guess(times[0], times[1], speeds), order * known.direction
        gone = guess.metres if order > 0 else guess.length_m - guess.metres
        error = np.hypot(known.error_m, 2 * guess.trust.length * gone)
        next_m = abs(self._stops_ahead(known, way)[:1] - known.metres)
        least_m = (guess.length_m - IN_TRAIN_M) / (1 + 4 * guess.trust.length)
        if len(next_m) and least_m <= next_m[0]:  # it need not have passed the next stop
            gone = gone * min(next_m[0] / max(guess.length_m, 1), 1)
            self.bounds.append(
                (times[0], times[1], *sorted([known.metres, known.metres + way * next_m[0]]))
            )
        else:
            # With nothing ahead, nothing says that the vehicle kept to this line, or this way.
            error[error > (MOST_ERROR_M if len(next_m) else 2 * IN_TRAIN_M)] = np.nan
        metres = np.where(
            np.isnan(error) | ((gone > 0) & (way == 0)), np.nan, known.metres + way * gone
        )
        self.rows.append(Waypoints(guess.time, metres, error))
