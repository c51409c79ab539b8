"""Placed rides as passes: one for each time that a ride went over the line."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from railsense.arrays import Floats, Ints
from railsense.history.legs import TURN_M, Leg, find_legs
from railsense.history.placing import Placed
from railsense.history.results import Pass
from railsense.history.rides import Ride
from railsense.history.series import covered, interpolate, union
from railsense.scanning.results import Finding
from railsense.track.rails import RAILS, rail_of


class Sighting(NamedTuple):
    """A finding or a change of level, with its place on a rail."""

    visit: int
    """The index of its pass."""
    rail: str
    start: float
    end: float
    peak: float | None
    error_m: float
    finding: Finding
    change_db: float | None = None
    """Only a change has it. Its `finding` is then no scan's."""

    @property
    def is_change(self) -> bool:
        return self.change_db is not None


@dataclass
class Traversal:
    """A pass, with what it takes to go between its times and its places."""

    visit: int
    ride: Ride
    legs: Sequence[Leg]
    """All in one direction, and over different track."""
    error_m: Floats
    channels: Mapping[str, str]
    """By rail."""
    assessed: Mapping[str, Floats] = field(default_factory=dict)
    sightings: list[Sighting] = field(default_factory=list)
    unplaced: int = 0

    @property
    def direction(self) -> int:
        return self.legs[0].direction

    def summary(self) -> Pass:
        ride, found = self.ride, sum(not it.is_change for it in self.sightings)
        return Pass(
            ride.name,
            ride.scan.path,
            ride.scan.start,
            self.direction,
            self.assessed,
            found + self.unplaced,
            self.unplaced,
            str(ride.folder) if ride.folder else None,
            ride.source,
        )

    def places(self) -> Floats:
        """Return the place of each of the ride's rows; NaN outside this pass."""
        places = np.full(len(self.ride.time_s), np.nan)
        for leg in self.legs:
            places[leg.rows] = leg.places
        return places

    def spans(self, times: Floats) -> Floats:
        """Return the places of stretches of time, shape (n, 2), each on its main leg."""
        spans, most = np.full(times.shape, np.nan), np.full(len(times), -1e-9)
        for leg in self.legs:
            own = self.ride.time_s[leg.rows]
            # Rows are the middles of ticks, so a leg lasts a little longer than they do.
            first, last = own[0] - (own[1] - own[0]) / 2, own[-1] + (own[-1] - own[-2]) / 2
            shared = np.minimum(times[:, 1], last) - np.maximum(times[:, 0], first)
            better = shared > most
            found = interpolate(times[better].clip(first, last), own, leg.places)
            spans[better], most[better] = np.sort(found), shared[better]
        return spans

    def times(self, spans: Floats) -> Floats:
        """Return when the pass went over stretches of the line, shape (n, 2); NaN if never."""
        times, most = np.full(spans.shape, np.nan), np.full(len(spans), -1e-9)
        for leg in self.legs:
            shared = np.minimum(spans[:, 1], leg.ends[1]) - np.maximum(spans[:, 0], leg.ends[0])
            better = shared > most
            found = leg.at(spans[better].clip(*leg.ends), self.ride.time_s)
            times[better], most[better] = np.sort(found), shared[better]
        return times

    def rows(self, times: Floats) -> Ints:
        return np.searchsorted(self.ride.time_s, times).clip(max=len(self.ride.time_s) - 1)

    def sight(self, findings: Sequence[Finding], changes: Sequence[float] = ()) -> list[Sighting]:
        """Return the findings that lie on this pass."""
        rails = {channel: rail for rail, channel in self.channels.items()}
        times = np.array([(it.start_s, it.end_s, it.peak_s) for it in findings], float)
        times = times.reshape(-1, 3)
        spans = self.spans(times[:, :2]).round(1)
        peaks = self.spans(times[:, [2, 2]])[:, 0].round(1)
        errors = self.error_m[self.rows(times[:, :2].mean(axis=1))]
        rows = zip(findings, spans.tolist(), peaks.tolist(), errors.tolist(), strict=True)
        return [
            Sighting(
                self.visit,
                rails[it.channel],
                *(start, end, None if math.isnan(peak) else peak, error_m),
                it,
                changes[at] if changes else None,
            )
            for at, (it, (start, end), peak, error_m) in enumerate(rows)
            if not math.isnan(start) and it.channel in rails
        ]


def rail_names(rides: Sequence[Ride]) -> dict[str, str]:
    """Name the channels that have no side. All phones feel one track, whatever their axes."""
    channels = dict.fromkeys(it for ride in rides for it in _channels(ride) if it not in RAILS)
    stacks = [it for it in channels if it != "mono"]
    alone = all(len(set(_channels(ride)) & set(stacks)) <= 1 for ride in rides)
    return {it: stacks[0] if alone and it in stacks else it for it in channels}


def _channels(ride: Ride) -> list[str]:
    return sorted({*ride.assessed, *ride.levels, *(it.channel for it in ride.scan.findings)})


def find_passes(placed: Sequence[Placed], names: Mapping[str, str]) -> list[Traversal]:
    runs: list[Traversal] = []
    for it in placed:
        ride = it.ride
        own: list[Traversal] = []
        for legs in _laps(find_legs(ride.time_s, it.places)):
            way = legs[0].direction
            channels = {rail_of(name, way) or names[name]: name for name in _channels(ride)}
            own.append(Traversal(len(runs) + len(own), ride, legs, it.error_m, channels))
        # A scan that could not place a finding knew better than its neighbouring windows.
        lost = ride.has_chainage and not it.by_signal
        left = [found for found in ride.scan.findings if found.start_m is not None or not lost]
        for run in own:
            run.assessed = {rail: _assessed(run, name) for rail, name in run.channels.items()}
            run.sightings = run.sight(left)
            taken = {id(seen.finding) for seen in run.sightings}
            left = [found for found in left if id(found) not in taken]
        if own:
            own[0].unplaced = len(ride.scan.findings) - sum(len(run.sightings) for run in own)
        runs += own
    return runs


def _laps(legs: Sequence[Leg]) -> list[list[Leg]]:
    """Begin another pass wherever a ride turns back, or comes to track that it has covered."""
    laps: list[list[Leg]] = []
    for leg in legs:
        done = union(np.array([it.ends for it in laps[-1]] if laps else []))
        again = covered(done, np.array([leg.ends]))[0] > 2 * TURN_M
        if laps and leg.direction == laps[-1][0].direction and not again:
            laps[-1].append(leg)
        else:
            laps.append([leg])
    return laps


def _assessed(run: Traversal, channel: str) -> Floats:
    times, found = run.ride.assessed.get(channel, np.empty((0, 2))), []
    for leg in run.legs:
        own = run.ride.time_s[leg.rows]
        inside = times[(times[:, 1] > own[0]) & (times[:, 0] < own[-1])]
        found.append(np.sort(np.interp(inside, own, leg.places)))
    return union(np.concatenate(found))
