"""How a simulated vehicle moves along its line."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise

import numpy as np

from railsense.arrays import Floats
from railsense.recording.recording import RAILS

FIRST_PASS = datetime(2026, 3, 2, 9, 30, tzinfo=UTC)


@dataclass(frozen=True)
class Travel:
    """A vehicle's chainage, which changes linearly between these times and only ever one way."""

    time_s: Floats
    chainage_m: Floats

    @classmethod
    def steady(cls, speed: float, duration_s: float, *, start_m: float) -> "Travel":
        return cls(np.array([0, duration_s]), np.array([start_m, start_m + speed * duration_s]))

    @classmethod
    def between(
        cls,
        stops: Sequence[float],
        rng: np.random.Generator,
        *,
        speed: float,
        acceleration: float = 0.9,
        waits_s: tuple[float, float] = (10, 16),
        ends_s: float = 3.0,
    ) -> "Travel":
        """Go from stop to stop, a tenth above and below `speed`, and wait at each.

        `acceleration` holds both away from a stop and into one. The wait is `ends_s` at the first
        and the last stop, and drawn from `waits_s` at the others.
        """
        phase = rng.uniform(0, 2 * np.pi)
        times, places = [np.zeros(1)], [np.array(stops[:1])]
        for leg, (here, there) in enumerate(pairwise(stops)):
            chainage = np.linspace(here, there, round(4 * abs(there - here)) + 2)
            middles = (chainage[1:] + chainage[:-1]) / 2
            braking = np.sqrt(
                2 * acceleration * np.minimum(abs(middles - here), abs(middles - there))
            )
            cruising = speed * (1 + 0.1 * np.sin(middles / 50 + phase))
            steps_s = abs(np.diff(chainage)) / np.minimum(braking, cruising)
            wait_s = rng.uniform(*waits_s) if leg else ends_s
            times.append(times[-1][-1] + np.cumsum(np.r_[wait_s, steps_s]))
            places.append(chainage)
        return cls(
            np.concatenate([*times, times[-1][-1:] + ends_s]), np.concatenate([*places, stops[-1:]])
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
        """Return when the vehicle passes each place; NaN for places that it never reaches."""
        way = self.direction
        return np.interp(way * chainage_m, way * self.chainage_m, self.time_s, np.nan, np.nan)

    def channel_of(self, rail: str) -> int:
        """Return the microphone over a rail: 0 is the vehicle's left."""
        return RAILS[:: self.direction].index(rail)
