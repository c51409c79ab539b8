"""A stretch of a ride, cut at its halts into the runs and events that `matching` weighs."""

from functools import cached_property

import numpy as np

from railsense.arrays import Floats
from railsense.track.course import Anchor
from railsense.track.halts import SHORTEST_RUN_S
from railsense.track.matching import MOST, SIGNAL, WAYS, Hop, Landmarks, Odds, open_end
from railsense.track.pace import Pace

SURE = 0.9
"""The probability at which a halt is named."""
IN_TRAIN_M = 25.0
"""How far from a stop's point the sensor may halt."""
OVERRUN = 0.002
"""The odds that a ride went on well past the stop at which it is said to have ended."""


class Legs:
    """From one anchor to another, either of which may have no place."""

    def __init__(self, pace: Pace, start: Anchor, end: Anchor) -> None:
        spans = pace.spans[(pace.spans[:, 1] > start.time_s) & (pace.spans[:, 0] < end.time_s)]
        halts = spans.clip(start.time_s, end.time_s).tolist()
        first = [] if halts and halts[0][0] <= start.time_s + SHORTEST_RUN_S else [start]
        last = [] if halts and halts[-1][1] >= end.time_s - SHORTEST_RUN_S else [end]
        self._pace, self._moving = pace, (bool(first), bool(last))
        self._events = np.array(
            [[it.time_s] * 2 for it in first] + halts + [[it.time_s] * 2 for it in last]
        )
        self._speeds = np.r_[
            [it.speed for it in first], np.zeros(len(halts)), [it.speed for it in last]
        ]
        self._unplaced = np.isnan(
            np.r_[[it.metres for it in first], np.zeros(len(halts)), [it.metres for it in last]]
        )

    @cached_property
    def runs(self) -> list[Hop]:
        runs = []
        for at, (start_s, end_s) in enumerate(self._events.ravel()[1:-1].reshape(-1, 2).tolist()):
            guess = self._pace.guess(start_s, end_s, self._speeds[at : at + 2])
            clipped = bool(self._unplaced[at : at + 2].any())
            runs.append(Hop(guess, self._pace.across(guess), clipped))
        return runs

    def pinned(self, line: Landmarks, event: int, known: Anchor, way: int) -> Floats:
        """Return the weights for an end of the ride whose place is known."""
        weights = np.zeros((len(self._events), 2, len(line.metres)))
        weights[event, int(way < 0), np.searchsorted(line.metres, known.metres)] = 1
        return weights

    def loose(self, line: Landmarks, named_m: Floats | None = None, *, begins: bool) -> Floats:
        """Return the weights for an end of the ride that is anywhere, or at one of `named_m`."""
        order = 1 if begins else -1
        weights, runs = np.zeros((len(self._events), 2, len(line.metres))), self.runs[::order]
        moving = self._moving[0 if begins else 1]
        if named_m is not None and len(named_m):
            weights[0] = named = np.isin(line.metres, named_m)
            if moving:  # the vehicle may just have been drawing in, or out
                weights[1] = named * (np.exp(-runs[0].guess.length_m / (2 * IN_TRAIN_M)) + OVERRUN)
        else:
            for event in range(moving, min(len(weights), MOST + 1)):
                weights[event] = open_end(runs[:event], line)[::-order]
                weights[event] *= 1 if moving or not event else SIGNAL
        return weights[::order]

    def anchors(self, odds: Odds, line: Landmarks, among: slice) -> list[Anchor]:
        """Return the arrival and the departure of each event whose stop is sure."""
        anchors: list[Anchor] = []
        for event in range(len(self._events))[among]:
            stop = int(odds.at[event].sum(axis=0).argmax())
            if (ways := odds.at[event, :, stop]).sum() < SURE:
                continue
            way, metres = int(WAYS[ways.argmax()]), float(line.metres[stop])
            if line.lap_m and anchors:
                metres = anchors[-1].metres + way * (
                    way * (metres - anchors[-1].metres) % line.lap_m
                )
            error_m = IN_TRAIN_M * (3 if self._unplaced[event] else 1)
            rest = metres, error_m, self._speeds[event], way if ways.max() >= SURE else 0
            anchors += [Anchor(time_s, *rest) for time_s in np.unique(self._events[event])]
        for edge, inner in ((0, 1), (-1, -2)) if len(anchors) > 1 else ():
            if self._unplaced[edge] and anchors[edge].time_s == self._events[edge, 0]:
                anchors[edge] = self._cut_short(anchors[edge], anchors[inner])
        return anchors

    def _cut_short(self, edge: Anchor, inner: Anchor) -> Anchor:
        """Move an end of the recording off its stop, if there was no time to get there."""
        start, end = sorted([edge._replace(speed=np.nan), inner])
        guess = self._pace.guess(start.time_s, end.time_s, np.array([start.speed, end.speed]))
        short_m = abs(edge.metres - inner.metres) - guess.length_m
        if short_m < IN_TRAIN_M:
            return edge
        metres = edge.metres + np.sign(inner.metres - edge.metres) * short_m
        error_m = max(edge.error_m, guess.error_m)
        return edge._replace(metres=metres, error_m=error_m, speed=np.nan)
