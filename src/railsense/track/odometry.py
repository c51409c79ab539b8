"""Speed and distance as a vehicle or a receiver states them, and distance since the start."""

from dataclasses import dataclass

import numpy as np

from railsense.arrays import Floats
from railsense.track.series import SHORT_GAP_S, Series, bridged

TOP_SPEED = 120.0
"""In m/s. A faster reading is an error, and a faster odometer has been reset."""
BASE_S = 1.0
"""An odometer gives a speed over about this long."""

METRES, LEG = -2, -1
"""The last columns of a series that counts distance. A step of unknown length begins a new leg."""


def add_up(steps: Floats, so_far: Series) -> Floats:
    """Return METRES and LEG, shape (n, 2), after each step; NaN is a step of unknown length."""
    totals = np.column_stack([np.nan_to_num(steps), np.isnan(steps)]).cumsum(axis=0)
    return np.asarray(totals + (so_far.values[-1, METRES:] if len(so_far) else 0))


@dataclass(frozen=True)
class Origin:
    """What a series that counts distance read at time 0."""

    metres: float
    leg: float
    known: bool
    """False if the count began well after time 0 and in motion; `metres` is then its first."""

    @classmethod
    def of(cls, count: Series) -> "Origin":
        metres, leg = count.interpolate(np.zeros(1))[0, METRES:]
        if np.isfinite(metres):
            return cls(metres, round(leg), True)
        first, later = np.minimum(np.searchsorted(count.time, 0) + np.array([0, 3]), len(count) - 1)
        metres, leg = count.values[first, METRES:]
        speed = (count.values[later, METRES] - metres) / max(
            count.time[later] - count.time[first], BASE_S
        )
        if count.time[first] <= SHORT_GAP_S or speed == 0:
            return cls(metres - speed * count.time[first], leg, True)
        return cls(metres, leg, False)


class Speedometer:
    """Stated speeds, and the distance that they add up to."""

    def __init__(self) -> None:
        self.speeds = Series()
        self.travelled = Series(2)

    def add(self, time: Floats, speed: Floats) -> None:
        """Take in readings. The sign, which some vehicles give in reverse, is dropped."""
        held = len(self.speeds)
        self.speeds.append(
            *self.speeds.fresh(time, np.where(abs(speed) <= TOP_SPEED, abs(speed), np.nan))
        )
        time, speed = self.speeds.time, self.speeds.values[:, 0]
        if not held and len(time):
            self.travelled.append(time[:1], np.zeros((1, 2)))
        left = np.arange(max(held - 1, 0), len(time) - 1)
        mean = (speed[left] + speed[left + 1]) / 2
        steps = np.where(bridged(time, left), mean * (time[left + 1] - time[left]), np.nan)
        self.travelled.append(time[left + 1], add_up(steps, self.travelled))


class Odometer:
    """The readings of a distance column. It runs on through a gap, so it has one leg."""

    def __init__(self) -> None:
        self.readings = Series(2)

    def add(self, time: Floats, distance: Floats) -> None:
        time, distance = self.readings.fresh(time, distance)
        self.readings.append(time, np.column_stack([distance, np.zeros(len(time))]))

    def speeds(self, times: Floats) -> Floats:
        """Return the signed speed just before each time, from no later reading; NaN at a reset."""
        if len(self.readings) < 2:
            return np.full(len(times), np.nan)
        time, metres = self.readings.time, self.readings.values[:, METRES]
        last = np.maximum(np.searchsorted(time, times, "right") - 1, 0)
        first = np.maximum(np.searchsorted(time, time[last] - BASE_S, "right") - 1, 0)
        took_s = np.where(first < last, time[last] - time[first], np.nan)
        speed = (metres[last] - metres[first]) / took_s
        current = np.isfinite(self.readings.latest(times))
        return np.where(current & (abs(speed) <= TOP_SPEED), speed, np.nan)

    def directions(self, times: Floats) -> Floats:
        """Return the sign of the reading's change around each time."""
        time, metres = self.readings.time, self.readings.values[:, METRES]
        left = self.readings.step_at(times)
        around = np.searchsorted(time, time[left] + BASE_S).clip(max=len(time) - 1)
        return np.asarray(np.sign(metres[around] - metres[left]))
