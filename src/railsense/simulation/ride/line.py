"""A line with its stops, curves, roughness and faults: all that is the same on every ride."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from railsense.arrays import Floats
from railsense.errors import RailsenseError, lookup
from railsense.simulation.geography import Course
from railsense.simulation.limits import check_range

USUAL_DB = {"impact": 22.0, "rough": 9.0, "corrugation": 9.0, "quiet": -12.0}
SHORTEST_LEG_M, LONGEST_LINE_M = 5.0, 200_000.0
GRAIN_M = 0.25
"""The step at which the track's unevenness is drawn."""
WEAR_M, WEAR_DB = 20.0, 1.5
"""Ordinary track is rougher here and smoother there: over what length, and by how much."""
CURVE_EVERY_M, CURVE_M, RADIUS_M, TRANSITION_M = 220.0, (50, 130), (170, 600), 20.0


@dataclass(frozen=True)
class Fault:
    """An `impact` at one place, or a stretch that is `rough`, `quiet` or bears `corrugation`."""

    kind: str
    start_m: float
    length_m: float = 0.0
    db: float | None = None
    """A stretch's level, or an impact's peak, over the vertical rms of ordinary track."""
    wavelength_m: float = 0.25
    """Of corrugation. A sensor misses it where speed / wavelength is over half of its rate."""

    def __post_init__(self) -> None:
        lookup(USUAL_DB, self.kind, "fault")
        if self.kind != "impact" and self.length_m <= 0:
            raise RailsenseError(f"{self.kind} is a stretch of track; give it a length_m.")
        check_range("wavelength_m", self.wavelength_m, 0.01, 25)

    @property
    def size_db(self) -> float:
        return USUAL_DB[self.kind] if self.db is None else self.db

    @property
    def end_m(self) -> float:
        return self.start_m + self.length_m

    def presence(self, chainage_m: Floats) -> Floats:
        """Return 1 on a stretch and 0 away from it, with edges two metres long."""
        inside: Floats = np.minimum(chainage_m - self.start_m, self.end_m - chainage_m)
        return np.clip(inside / 2 + 0.5, 0, 1)


@dataclass(frozen=True)
class Line:
    """A single track. Its `seed` fixes the curves, the unevenness and each joint's size."""

    stops_m: tuple[float, ...] = (0.0, 480.0, 1100.0, 1500.0)
    faults: tuple[Fault, ...] = ()
    joints_m: float | None = None
    """The length of a rail; None for welded track."""
    joints_db: float = 16.0
    """The peak at a usual joint over the vertical rms between joints."""
    seed: int = 0

    def __post_init__(self) -> None:
        if len(self.stops_m) < 2 or not np.diff(self.stops_m).min() >= SHORTEST_LEG_M:
            raise RailsenseError(
                f"stops_m needs two or more chainages, each {SHORTEST_LEG_M:g} m or more after "
                "the one before."
            )
        for end in self.stops_m[0], self.stops_m[-1]:
            check_range("a stop's chainage", end, 0, LONGEST_LINE_M)
        if self.joints_m is not None:
            check_range("joints_m", self.joints_m, 3, 1000)

    def worn(self, share: float, kind: str = "rough", *, db: float | None = None) -> "Line":
        """Return the line with a fault over that share of each leg, midway between its stops."""
        check_range("share", share, 0.01, 1)
        stretches = (
            Fault(kind, here + (there - here) * (1 - share) / 2, (there - here) * share, db)
            for here, there in pairwise(self.stops_m)
        )
        return replace(self, faults=(*self.faults, *stretches))

    def curvature(self, chainage_m: Floats) -> Floats:
        """Return 1 / radius, positive where the line turns left facing increasing chainage."""
        count = self._count(CURVE_EVERY_M)
        place, length, radius, side = self._draws("curves").random((count, 4)).T
        length = np.interp(length, (0, 1), CURVE_M)
        starts = CURVE_EVERY_M * np.arange(count) + place * (CURVE_EVERY_M - length)
        ends = starts + length
        knots = np.column_stack([starts, starts + TRANSITION_M, ends - TRANSITION_M, ends])
        tightest = np.sign(side - 0.5) / (RADIUS_M[0] * (RADIUS_M[1] / RADIUS_M[0]) ** radius)
        return np.interp(chainage_m, knots.ravel(), np.outer(tightest, [0, 1, 1, 0]).ravel())

    def course(self) -> Course:
        """Return the line on the map from chainage 0, with a point about every five metres."""
        chainage, step = np.linspace(0, self.stops_m[-1], self._count(5), retstep=True)
        return Course.of(chainage, heading=0.9 - np.cumsum(self.curvature(chainage)) * step)

    def unevenness(self, chainage_m: Floats) -> Floats:
        """Return the track's own shape, along, across and up: white noise, shape (3, places)."""
        return np.array([self._field(axis, GRAIN_M, chainage_m) for axis in "xyz"])

    def roughness(self, chainage_m: Floats) -> Floats:
        """Return how strongly each place shakes a vehicle; ordinary track is about 1."""
        decibels = WEAR_DB * self._field("wear", WEAR_M, chainage_m)
        for fault in self.faults:
            if fault.kind in ("rough", "quiet"):
                decibels += fault.size_db * fault.presence(chainage_m)
        return 10 ** (decibels / 20)

    def blows(self) -> tuple[Floats, Floats]:
        """Return the chainage of each joint and impact, and its peak over the usual rms."""
        impacts = [fault for fault in self.faults if fault.kind == "impact"]
        places, decibels = [it.start_m for it in impacts], [it.size_db for it in impacts]
        if self.joints_m is not None:
            count = self._count(self.joints_m)
            places += list(self.joints_m * (np.arange(count) + 0.5))
            decibels += list(self.joints_db + self._draws("joints").uniform(-2, 2, count))
        return np.array(places), 10 ** (np.array(decibels) / 20)

    def _field(self, name: str, step_m: float, chainage_m: Floats) -> Floats:
        values = self._draws(name).standard_normal(self._count(step_m))
        return np.interp(chainage_m, step_m * np.arange(len(values)), values)

    def _count(self, step_m: float) -> int:
        return int(self.stops_m[-1] / step_m) + 2

    def _draws(self, name: str) -> np.random.Generator:
        """Each property has draws of its own, so a longer line begins like a shorter one."""
        return np.random.default_rng([self.seed, *name.encode()])
