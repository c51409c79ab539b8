"""Each source of chainage as `Marks`: a route, a distance column, or a count of metres."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from railsense.arrays import Bools, Floats, Ints
from railsense.track.bridging import DETOUR_M
from railsense.track.course import TURNING_M, Anchor, Course, Waypoints
from railsense.track.geodesy import dot, unit
from railsense.track.halts import Halts
from railsense.track.odometry import JUMP_M, Odometer, Speedometer
from railsense.track.pace import MEASURED, Pace
from railsense.track.route import Route
from railsense.track.series import REACH_S, SHORT_GAP_S, bridged
from railsense.track.trail import SAME_PLACE_M, Trail

COLUMN_M = 2.0
"""The error that is put on a distance column."""
SHORTEST_SHUTTLE_M = 0.5
HELD = 0.03
"""The share by which a speed that is said to be constant may be off."""
STARTING_S = 5.0
"""What braking and starting may cost at a halt, in seconds at that speed."""
STRETCH = 1.5
"""Chainage jumps where it changes by this many times the way travelled, and `JUMP_M` more."""
FOR_EVER_S = 1e9
MAX_TURN = np.radians(30)
"""Track that leaves and rejoins the line through an outage so gently did not turn back in it."""
DEVIATIONS = 2.6
"""The standard deviations of an outage's length that cover nine in ten on a real bus ride."""
LOST_M = 1000.0
"""An outage whose length is more uncertain than this ends the count."""
LATE_M = 50.0
"""The most error that the way from the start to the first reading may add."""


@dataclass(frozen=True)
class Marks:
    """Chainage at the times of a source's readings. The other arrays are for the steps between."""

    rows: Waypoints
    speed: Floats
    hidden: Bools
    """Outages."""
    broken: Bools
    """Steps at which chainage jumps."""
    turning_m: float | None = TURNING_M

    def anchor(self, row: int) -> Anchor:
        """Return a row, with the direction that the steps in sight beside it show."""
        rows, way = self.rows, 1
        if self.turning_m is not None:
            first, end = np.searchsorted(self._pieces, self._pieces[row] + np.arange(2))
            way = Course(rows[first:end], None, self.turning_m).directions(rows.time[[row]])[0]
        return Anchor(
            rows.time[row], rows.metres[row], rows.error_m[row], self.speed[row], int(way)
        )

    @cached_property
    def _pieces(self) -> Ints:
        return np.asarray(np.r_[0, np.cumsum(self.hidden | self.broken)])


class Origin(NamedTuple):
    """What a count of metres stood at, at some time."""

    time_s: float = 0.0
    metres: float = 0.0
    variance: float = 0.0
    """Of the outages before it; infinite once the count is lost."""


@dataclass(frozen=True)
class Count:
    """The metres travelled by each reading, which only rise, and the variance that outages add."""

    time: Floats
    metres: Floats
    variance: Floats
    speed: Floats
    hidden: Bools

    @classmethod
    def along(cls, trail: Trail, pace: Pace) -> "Count":
        steps, errors = trail.steps_m.copy(), np.zeros(len(trail.jumps))
        for at in np.flatnonzero(trail.hidden).tolist():
            steps[at], errors[at] = _hidden_length(trail, at, pace)
        return cls._of(trail.time, steps, errors, trail.speed, trail.hidden)

    @classmethod
    def by(cls, meter: Speedometer, pace: Pace) -> "Count":
        time, speed = meter.time, meter.values[:, 0]
        steps = np.diff(time) * (speed[1:] + speed[:-1]) / 2
        errors, hidden = np.zeros(len(steps)), ~bridged(time, np.arange(len(steps)))
        for at in np.flatnonzero(hidden).tolist():
            guess = pace.guess(time[at], time[at + 1], speed[at : at + 2])
            steps[at], errors[at] = guess.length_m, guess.error_m
        return cls._of(time, steps, errors, speed, hidden)

    @classmethod
    def _of(
        cls, time: Floats, steps: Floats, errors: Floats, speed: Floats, hidden: Bools
    ) -> "Count":
        variance = np.cumsum(np.where(errors > LOST_M, np.inf, errors**2))
        return cls(time, np.r_[0, np.cumsum(steps)], np.r_[0, variance], speed, hidden)

    def since(self, origin: Origin, pace: Pace, *, binding: bool) -> "Count":
        """Return the count from the last reading before an origin, which then reads as that says.

        If the way from the origin to the next reading is unknown, the count is lost if the origin
        is `binding`, and else begins at that reading.
        """
        row = int(
            np.clip(np.searchsorted(self.time, origin.time_s, "right") - 1, 0, len(self.time) - 1)
        )
        ahead = self.time[row] < origin.time_s and row + 1 < len(self.time) and self.hidden[row]
        row += ahead
        metres, doubt = float(np.interp(origin.time_s, self.time, self.metres)), 0.0
        if (late_s := self.time[row] - origin.time_s) > 0:
            speed = np.nan_to_num(self.speed[row])
            guess = pace.guess(origin.time_s, self.time[row], np.array([np.nan, speed]))
            lead_m, error = guess.length_m, guess.error_m
            if guess.trust is not MEASURED and late_s <= SHORT_GAP_S:
                lead_m = speed * np.ptp(pace.halts.moving_s(guess.time[[0, -1]]))
                error = lead_m / 5
            elif error > LATE_M and guess.trust is not MEASURED:
                lead_m, error = 0, np.inf if binding else 0
            metres, doubt = self.metres[row] - lead_m, error**2
        added = np.diff(np.where(np.isinf(self.variance), np.nan, self.variance), prepend=0)
        return Count(
            self.time[row:],
            self.metres[row:] - metres + origin.metres,
            np.nan_to_num(
                np.r_[origin.variance + doubt, added[row + 1 :]], nan=np.inf, posinf=np.inf
            ).cumsum(),
            self.speed[row:],
            self.hidden[row:],
        )

    def origin_by(self, time_s: float) -> Origin:
        """Return the last reading by some time, to count on from once the earlier ones are gone."""
        row = max(int(np.searchsorted(self.time, time_s, "right")) - 1, 0)
        return Origin(self.time[row], self.metres[row], self.variance[row])

    def marks(self, error_m: Floats | float, folded: tuple[Floats, Floats] | None = None) -> Marks:
        """Return the count as chainage; `folded` is what `retracing.fold` made of it."""
        metres, first = folded or (self.metres, self.metres)
        rows = np.arange(len(first))
        rows = np.where(first < self.metres, np.searchsorted(self.metres[:-1], first), rows)
        error = np.hypot(error_m, np.sqrt(self.variance[rows]))
        broken = abs(np.diff(metres)) > STRETCH * np.diff(self.metres) + JUMP_M
        known = Waypoints(self.time, np.where(np.isfinite(error), metres, np.nan), error)
        return Marks(known, self.speed, self.hidden, broken, TURNING_M if folded else None)


def on_route(trail: Trail, route: Route) -> Marks:
    """Return the distance along a route. On a ring it runs on from lap to lap."""
    metres = route.locate(trail.points, trail.headings)[0]
    if route.lap_m:
        known = np.isfinite(metres)
        metres[known] = np.unwrap(metres[known], period=route.lap_m)
    broken = ~trail.hidden & (abs(np.diff(metres)) > STRETCH * trail.steps_m + JUMP_M)
    rows = Waypoints(trail.time, metres, np.full(len(trail), trail.error_m))
    return Marks(rows, trail.speed, trail.hidden & ~trail.jumps, broken | trail.jumps)


def by_column(odometer: Odometer) -> Marks:
    time, jumps = odometer.time, odometer.jumps
    before, after = odometer.speeds(time), odometer.speeds(time + REACH_S / 2)
    hidden = ~bridged(time, np.arange(len(jumps))) & ~jumps
    speed = np.where(np.r_[True, hidden | jumps], after, before)
    rows = Waypoints(time.copy(), odometer.metres.copy(), np.full(len(time), COLUMN_M))
    return Marks(rows, speed, hidden, jumps, SHORTEST_SHUTTLE_M)


def by_constant(speed: float, halts: Halts) -> Marks:
    """Return the metres at a constant speed, which counts only while the vehicle moves."""
    time = np.unique(np.r_[0, halts.edges, FOR_EVER_S])
    metres, none = speed * halts.moving_s(time), np.zeros(len(time) - 1, bool)
    error = COLUMN_M + HELD * metres + speed * STARTING_S * halts.count(time)
    return Marks(Waypoints(time, metres, error), np.full(len(time), speed), none, none, None)


def _hidden_length(trail: Trail, at: int, pace: Pace) -> tuple[float, float]:
    """Return the length of an outage and its error, from its shape on the map and from the pace."""
    ends, chord_m = slice(at, at + 2), trail.steps_m[at]
    if chord_m <= SAME_PLACE_M:  # wherever it went, it is back
        return chord_m, 0
    guess = pace.guess(trail.time[at], trail.time[at + 1], trail.speed[ends])
    if trail.jumps[at]:
        return chord_m, abs(chord_m - guess.length_m)
    chord = unit(trail.points[at + 1] - trail.points[at])
    turns = np.arccos(np.clip(dot(trail.headings[ends], chord), -1, 1))
    if turns.max() > MAX_TURN and guess.length_m > 2 * chord_m + DETOUR_M:
        return guess.length_m, np.inf
    # Bends that its two ends do not show are likelier in a long outage, and in winding track.
    bend = float((turns**2).sum()) / 12
    arc_m, arc_sd = chord_m * (1 + bend), chord_m * (0.01 + 1.5 * bend + min(chord_m / 2e4, 0.1))
    pace_sd = guess.trust.length * max(guess.length_m, chord_m)
    share = arc_sd**2 / (arc_sd**2 + pace_sd**2)
    length_m = max(arc_m + share * (guess.length_m - arc_m), chord_m)
    surprise = abs(guess.length_m - arc_m) / np.hypot(arc_sd, pace_sd)
    return length_m, DEVIATIONS * np.sqrt(share) * pace_sd * np.clip(surprise, 1, 2)
