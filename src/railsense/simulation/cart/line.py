"""A stretch of railway with its faults, and how the cart moves along it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from railsense.arrays import Floats
from railsense.errors import RailsenseError, lookup
from railsense.recording.recording import RAILS

FAULTS = ("wheel_burn", "superelevation", "corrugation")
CROSSING = "crossing"
"""No fault, but it sounds like one: the asset that a scan should expect."""

ORIGIN = (47.0, 8.0)
METRES_PER_DEGREE = (111_171.0, 76_056.0)
"""Of latitude and of longitude, at the origin."""
ACCELERATION = 0.9
"""In m/s^2, both away from a stop and into one."""


@dataclass(frozen=True)
class Fault:
    """Something on the track. Rails are named facing increasing chainage.

    Superelevation is heard on both rails, and louder on `rail`; a crossing equally on both.
    """

    label: str
    rail: str
    start_m: float
    length_m: float = 0.0
    """A wheel burn or a crossing has none."""
    depth: float = 1.0
    """Scales the fault's amplitude; the labelled clips range from 0.4 to 2.5."""
    wavelength_m: float = 0.06
    """Of corrugation."""

    def __post_init__(self) -> None:
        lookup(dict.fromkeys((*FAULTS, CROSSING)), self.label, "fault")
        lookup(dict.fromkeys(RAILS), self.rail, "rail")
        if self.label in ("superelevation", "corrugation") and self.length_m <= 0:
            raise RailsenseError(f"{self.label} is a stretch of track; give it a length_m.")

    @property
    def rails(self) -> tuple[str, ...]:
        """The rails on which it is heard."""
        return RAILS if self.label in ("superelevation", CROSSING) else (self.rail,)

    def presence(self, chainage_m: Floats) -> Floats:
        """Return `depth` on the fault and 0 away from it, with edges a metre long."""
        inside = self.length_m / 2 - abs(chainage_m - self.start_m - self.length_m / 2)
        return self.depth * np.clip(inside + 0.5, 0, 1)


@dataclass(frozen=True)
class Line:
    """A winding single track."""

    length_m: float = 900.0
    faults: tuple[Fault, ...] = ()
    stations_m: tuple[float, ...] = ()
    """Where the cart stops, besides the two ends."""

    def course(self) -> tuple[Floats, Floats, Floats]:
        """Return chainage, latitude and longitude, about every five metres."""
        chainage = np.linspace(0, self.length_m, round(self.length_m / 5) + 2)
        heading = 0.9 + 0.7 * np.sin(chainage / 190)
        steps = np.diff(chainage, prepend=0)
        north, east = np.cumsum(steps * np.cos(heading)), np.cumsum(steps * np.sin(heading))
        return chainage, *shift(np.array(ORIGIN[0]), np.array(ORIGIN[1]), north, east)


def shift(
    latitude: Floats, longitude: Floats, north: Floats, east: Floats
) -> tuple[Floats, Floats]:
    """Move positions near the line by so many metres."""
    latitude = latitude + north / METRES_PER_DEGREE[0]
    narrowing = np.cos(np.radians(latitude)) / np.cos(np.radians(ORIGIN[0]))
    return latitude, longitude + east / (METRES_PER_DEGREE[1] * narrowing)


@dataclass(frozen=True)
class Ride:
    """The cart's chainage, which changes linearly between these times and only ever one way."""

    time_s: Floats
    chainage_m: Floats

    @classmethod
    def steady(cls, speed: float, duration_s: float, *, start_m: float) -> "Ride":
        return cls(np.array([0, duration_s]), np.array([start_m, start_m + speed * duration_s]))

    @classmethod
    def over(cls, line: Line, rng: np.random.Generator, *, speed: float, reverse: bool) -> "Ride":
        """Ride from end to end, a tenth above and below `speed`, and wait at every stop."""
        stops = sorted({0.0, *line.stations_m, line.length_m}, reverse=reverse)
        phase = rng.uniform(0, 2 * np.pi)
        times, places = [np.zeros(1)], [np.array(stops[:1])]
        for leg, (here, there) in enumerate(pairwise(stops)):
            chainage = np.linspace(here, there, round(4 * abs(there - here)) + 2)
            middles = (chainage[1:] + chainage[:-1]) / 2
            braking = np.sqrt(
                2 * ACCELERATION * np.minimum(abs(middles - here), abs(middles - there))
            )
            cruising = speed * (1 + 0.1 * np.sin(middles / 50 + phase))
            steps_s = abs(np.diff(chainage)) / np.minimum(braking, cruising)
            wait_s = rng.uniform(10, 16) if leg else 3.0
            times.append(times[-1][-1] + np.cumsum(np.r_[wait_s, steps_s]))
            places.append(chainage)
        return cls(
            np.concatenate([*times, times[-1][-1:] + 3]), np.concatenate([*places, stops[-1:]])
        )

    @property
    def duration_s(self) -> float:
        return float(self.time_s[-1])

    @property
    def direction(self) -> int:
        return 1 if self.chainage_m[-1] >= self.chainage_m[0] else -1

    def at(self, times: Floats) -> Floats:
        return np.interp(times, self.time_s, self.chainage_m)

    def speed_at(self, times: Floats) -> Floats:
        steps = np.searchsorted(self.time_s[1:-1], times)
        moved = self.chainage_m[steps + 1] - self.chainage_m[steps]
        return abs(moved) / (self.time_s[steps + 1] - self.time_s[steps])

    def time_at(self, chainage_m: Floats) -> Floats:
        """Return when the cart passes each place; NaN for places that it never reaches."""
        way = self.direction
        return np.interp(way * chainage_m, way * self.chainage_m, self.time_s, np.nan, np.nan)

    def channel_of(self, rail: str) -> int:
        """Return the microphone over a rail: 0 is the cart's left."""
        return RAILS[:: self.direction].index(rail)
