"""The signature of a whole line, for placing rides that have no positions."""

from typing import Self

import numpy as np

from railsense.arrays import Floats, runs_of
from railsense.history.legs import find_legs
from railsense.history.matching import match
from railsense.history.memo import Memo
from railsense.history.rides import Ride
from railsense.history.series import interpolate
from railsense.history.signatures import CURVES, Signature
from railsense.recording.ticks import TICK_S

STEP_M = 10.0 * TICK_S
"""How far a vehicle is taken to run in a tick where nothing measures that: 36 km/h."""
NEAR_END = 40
"""Ticks. A ride that loses the guide this near to its end has run beyond it."""
FOLDED = 0.25
"""A ride goes out and back if this share of it matches itself the other way."""


class Guide:
    """The running ticks of one ride towards higher places, lengthened by those that go further."""

    def __init__(self) -> None:
        self._values: Floats = np.empty((0, 0), np.float32)
        self._places: Floats = np.empty(0)
        self.surveyed = np.array([np.inf, -np.inf])
        """Between these two places, metres are chainage and not guessed."""

    def __bool__(self) -> bool:
        return bool(len(self._places))

    @classmethod
    def begun_by(cls, ride: Ride, memo: Memo) -> tuple[Self, Floats]:
        """Return a ride's own guide, and its places on that."""
        guide, running = cls(), ride.running
        guessed = STEP_M * running.cumsum()
        places = ride.chainage_m.copy() if ride.has_chainage else guessed.astype(float)
        turn = _turning_point(Signature.of(ride), memo) if ride.push is not None else None
        folds = turn is not None and np.nanmin(np.diff(places), initial=0) > -STEP_M / 2
        back = (running.cumsum() > (turn or 0)) & folds
        places[back] = np.nan
        guide.take_in(ride, places)
        if guide and np.isnan(places).any():
            places = np.where(np.isnan(places), guide.place(ride, memo), places)
        return guide, places

    def place(self, ride: Ride, memo: Memo) -> Floats:
        """Return the ride's places, NaN where it matches nothing, and take in what it adds."""
        running = ride.running
        rows = memo.call(match, Signature.of(ride).values, self._values)
        own = interpolate(rows, np.arange(len(self._places), dtype=float), self._places)
        steps = abs(np.diff(ride.chainage_m[running], prepend=np.nan))
        steps = np.nan_to_num(steps, nan=STEP_M)
        for order in slice(None), slice(None, None, -1):
            self._run_on(rows[order], own[order], steps[order])
        if np.isnan(own).all():
            return np.full(len(running), np.nan)
        places: Floats = own[(running.cumsum() - 1).clip(0)]
        self.take_in(ride, places)
        return places

    def _run_on(self, rows: Floats, places: Floats, steps: Floats) -> None:
        """Fill in the places that follow where a ride left the guide by one of its ends."""
        for first, last in runs_of(np.isnan(places)):
            if first > 1 and np.isfinite(rows[first - 2]):
                way = np.sign(rows[first - 1] - rows[first - 2])
                to_go = len(self._places) - rows[first - 1] if way > 0 else rows[first - 1]
                if to_go <= NEAR_END and last == len(places):
                    places[first:last] = places[first - 1] + way * steps[first:last].cumsum()

    def take_in(self, ride: Ride, places: Floats) -> None:
        """Add what a placed ride felt beyond the two ends."""
        legs = sorted(find_legs(ride.time_s, places), key=lambda leg: -leg.length)
        running = ride.running
        for leg in legs:
            low, high = self._places[[0, -1]] if self else (np.inf, np.inf)
            margin = NEAR_END * STEP_M
            if not ride.levels or (leg.ends[0] > low - margin and leg.ends[1] < high + margin):
                continue
            inside = np.zeros(len(running), bool)
            inside[leg.rows] = True
            felt = Signature(Signature.of(ride).values[inside[running]])
            at = leg.places[running[leg.rows]][:: leg.direction]
            self._add(felt if leg.direction > 0 else felt.turned(), at, low, high)
        if ride.has_chainage and legs:
            known = places[np.isfinite(ride.chainage_m) & np.isfinite(places)]
            self.surveyed = np.array(
                [known.min(initial=self.surveyed[0]), known.max(initial=self.surveyed[1])]
            )

    def _add(self, felt: Signature, at: Floats, low: float, high: float) -> None:
        if not self:
            self._values, self._places = felt.values, at
            return
        curves = np.interp(at, self._places, self._values[:, CURVES], 0, 0)
        values = (felt.mirrored() if curves @ felt.values[:, CURVES] < 0 else felt).values
        self._values = np.concatenate([values[at < low], self._values, values[at > high]])
        self._places = np.r_[at[at < low], self._places, at[at > high]]


def _turning_point(signature: Signature, memo: Memo) -> int | None:
    """Return the running tick at which a ride turns back, if it does."""
    rows = memo.call(_match_backwards, signature.values)
    known = np.flatnonzero(np.isfinite(rows))
    if len(known) < FOLDED * len(rows) or not len(known):
        return None
    nearest = known[abs(rows[known] - known).argmin()]
    return round(float(nearest + rows[nearest]) / 2)


def _match_backwards(values: Floats) -> Floats:
    return match(values, values, forwards=False)
