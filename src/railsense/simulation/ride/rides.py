"""One ride over a line, with its truth."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

import numpy as np

from railsense.arrays import Bools, Floats, to_samples
from railsense.errors import RailsenseError, lookup
from railsense.recording.recording import Recording
from railsense.simulation.limits import check_range
from railsense.simulation.ride.body import VEHICLES, eased, shaking, stands, steering
from railsense.simulation.ride.line import Line
from railsense.simulation.ride.sensor import Sensor
from railsense.simulation.travel import FIRST_PASS, Travel
from railsense.track.fixes import Fixes
from railsense.track.units import KMH

STANDSTILL, HANDLING = "standstill", "handling"
MOST_SAMPLES = 10_000_000
ENDS_S = 8.0
"""The wait at the first and the last stop."""
RINGING_S = 0.3
GPS_NOISE_M = 3.0


@dataclass(frozen=True)
class Event:
    """A fault that the ride met, a `standstill`, or a `handling` of the sensor."""

    kind: str
    start_s: float
    end_s: float
    start_m: float
    end_m: float
    """Never less than `start_m`, whichever way the ride went."""
    db: float | None = None
    peak_s: float | None = None
    peak: float | None = None
    """When a fault shook the floor hardest up or down, and how hard, in m/s^2."""


@dataclass(frozen=True)
class Ride:
    """A recording, and the truth about it."""

    recording: Recording
    truth: tuple[Event, ...]
    fixes: Fixes = field(repr=False)
    """A GPS log. The recording carries it only if `gps` was asked for."""
    travel: Travel = field(repr=False)
    """The true chainage and speed: `travel.at(times)` and `travel.speed_at(times)`."""

    def events(self, *kinds: str) -> list[Event]:
        """Return the truth of these kinds, in time order."""
        return [event for event in self.truth if event.kind in kinds]

    def during(self, kind: str, times: Floats, *, margin_s: float = 0.0) -> Bools:
        """Return which times lie in an event of this kind, or within `margin_s` of one."""
        inside = np.zeros(np.shape(times), bool)
        for event in self.events(kind):
            inside |= (times >= event.start_s - margin_s) & (times <= event.end_s + margin_s)
        return inside


def simulate_ride(
    line: Line | None = None,
    sensor: Sensor | None = None,
    *,
    vehicle: str = "tram",
    speed_kmh: float | None = None,
    reverse: bool = False,
    stops_m: Sequence[float] | None = None,
    engine: float = 0.0,
    handled: Sequence[tuple[float, float]] = (),
    span_s: tuple[float, float] = (0.0, math.inf),
    gps: bool = False,
    start: datetime = FIRST_PASS,
    name: str = "ride",
    seed: int = 0,
) -> Ride:
    """Ride a `tram` or a `metro` from the line's first stop to its last, or in `reverse`.

    `stops_m` is where this ride stands, if not at the line's stops: leave some out, or add a halt
    at a signal. `engine` is the rms of an idling diesel in m/s^2; a bus has about 0.25. `handled`
    lists from when to when the sensor is in a hand. `span_s` keeps only that part of the ride, so
    that it may begin or end on the move. In both, a negative time counts from the end.
    """
    line, sensor, car = line or Line(), sensor or Sensor(), lookup(VEHICLES, vehicle, "vehicle")
    speed_kmh = car.speed_kmh if speed_kmh is None else speed_kmh
    check_range("speed_kmh", speed_kmh, 5, 120)
    stops = line.stops_m if stops_m is None else Line(tuple(sorted(stops_m))).stops_m
    check_range("the last of stops_m", stops[-1], 0, line.stops_m[-1])
    for_travel, for_body, for_sensor, for_gps = np.random.default_rng(seed).spawn(4)
    plan = Travel.between(
        sorted(stops, reverse=reverse),
        for_travel,
        speed=speed_kmh / KMH,
        acceleration=car.acceleration * for_travel.uniform(0.9, 1.1),
        waits_s=car.waits_s,
        ends_s=ENDS_S,
    )
    whole, rate = eased(plan), sensor.fresh_rate
    check_range("the ride's length in seconds", whole.duration_s, 0, MOST_SAMPLES / sensor.rate)
    first_s, last_s = _span(span_s, whole.duration_s)
    shaken = shaking(line, whole, car, for_body, rate=rate, engine=engine)
    shaken = sensor.gain * shaken[:, to_samples(first_s, rate) : to_samples(last_s, rate)]
    times = np.arange(shaken.shape[1]) / rate
    push, yaw = steering(line, whole, first_s + times)
    travel = _part(whole, first_s, last_s)
    in_hand = sorted(_span(span, travel.duration_s) for span in handled)
    samples = sensor.measure(shaken, push, yaw, in_hand, for_sensor)

    fixes = line.course().log(travel, for_gps, GPS_NOISE_M)
    recording = Recording.from_array(samples, sensor.rate, channels=sensor.channels, name=name)
    truth = [
        *(_event(STANDSTILL, travel, *span) for span in stands(travel)),
        *(_event(HANDLING, travel, *span) for span in in_hand),
        *_faults(line, travel, times, shaken[2]),
    ]
    return Ride(
        replace(recording, start=start, fixes=fixes if gps else None, picked=False),
        tuple(sorted(truth, key=lambda event: event.start_s)),
        fixes,
        travel,
    )


def _span(span_s: tuple[float, float], duration_s: float) -> tuple[float, float]:
    first_s, last_s = (np.clip(it + duration_s * (it < 0), 0, duration_s) for it in span_s)
    if not last_s - first_s >= 0.5:
        raise RailsenseError(f"{span_s} covers under half a second of a ride of {duration_s:g} s.")
    return float(first_s), float(last_s)


def _part(travel: Travel, first_s: float, last_s: float) -> Travel:
    inside = travel.time_s[(travel.time_s > first_s) & (travel.time_s < last_s)]
    times = np.r_[first_s, inside, last_s]
    return Travel(times - first_s, travel.at(times))


def _event(kind: str, travel: Travel, start_s: float, end_s: float) -> Event:
    places = np.sort(travel.at(np.array([start_s, end_s])))
    return Event(kind, *np.round([start_s, end_s, *places], 3).tolist())


def _faults(line: Line, travel: Travel, times: Floats, vertical: Floats) -> Iterator[Event]:
    least_m, most_m = np.sort(travel.chainage_m[[0, -1]])
    for fault in line.faults:
        if fault.end_m > least_m and fault.start_m < most_m:
            ends_m = np.clip([fault.start_m, fault.end_m], least_m, most_m)
            start_s, end_s = np.sort(travel.time_at(ends_m))
            first, last = np.searchsorted(times[:-1], [start_s, end_s + RINGING_S])
            first = max(first - 1, 0)  # a blow falls on the nearest sample
            worst = first + abs(vertical[first : last + 1]).argmax()
            peak_s, peak = np.round([times[worst], abs(vertical[worst])], 3).tolist()
            event = _event(fault.kind, travel, start_s, end_s)
            yield replace(event, db=fault.size_db, peak_s=peak_s, peak=peak)
