"""Whole passes over a line, with GPS and truth."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial

import numpy as np

from railsense.recording.recording import RAILS, Recording, audio_channels
from railsense.simulation.cart.line import CROSSING, Fault, Line
from railsense.simulation.cart.sound import RATE, Conditions, listen
from railsense.simulation.travel import FIRST_PASS, Travel
from railsense.track.fixes import Fixes
from railsense.track.units import KMH

DEEPENING = 3.6
"""How many times deeper the growing corrugation is at the last visit than at the first."""


@dataclass(frozen=True)
class Sighting:
    """Where and when a pass met a fault, on one rail."""

    label: str
    rail: str
    channel: str
    start_m: float
    end_m: float
    start_s: float
    end_s: float
    depth: float


@dataclass(frozen=True)
class Pass:
    """A recording, the GPS fixes that it also carries, and the truth about it."""

    recording: Recording
    fixes: Fixes
    truth: tuple[Sighting, ...]
    travel: Travel


def simulate_pass(
    line: Line,
    *,
    reverse: bool = False,
    speed_kmh: float = 35.0,
    gps_noise_m: float = 3.0,
    start: datetime = FIRST_PASS,
    name: str = "pass",
    seed: int = 0,
) -> Pass:
    """Ride a line from end to end. The sound is made as it is read, so any length fits in memory.

    `gps_noise_m` is the standard deviation of each fix, both north and east.
    """
    rng = np.random.default_rng(seed)
    stops = sorted({0.0, *line.stations_m, line.length_m}, reverse=reverse)
    travel = Travel.between(stops, rng, speed=speed_kmh / KMH)
    fixes = line.course().log(travel, rng, gps_noise_m)
    blocks = partial(listen, travel, line.faults, Conditions.draw(rng), int(rng.integers(2**32)))
    recording = Recording(name, float(RATE), audio_channels(2), blocks, start=start, fixes=fixes)
    truth = (_sighting(travel, fault, rail) for fault in line.faults for rail in fault.rails)
    return Pass(recording, fixes, tuple(sorted(truth, key=lambda seen: seen.start_s)), travel)


def _sighting(travel: Travel, fault: Fault, rail: str) -> Sighting:
    ends_m = fault.start_m, fault.start_m + fault.length_m
    start_s, end_s = np.sort(travel.time_at(np.array(ends_m))).round(3).tolist()
    channel = RAILS[travel.channel_of(rail)]
    return Sighting(fault.label, rail, channel, *ends_m, start_s, end_s, fault.depth)


def ageing_line(visit: int, visits: int) -> Line:
    """Return the standard line as it is at one of its weekly visits, counted from 0.

    One corrugation deepens; halfway through the visits a wheel burn is ground out, and a second
    corrugation appears.
    """
    late = visit >= max(visits // 2, 1)
    depth = round(0.5 * DEEPENING ** (visit / max(visits - 1, 1)), 2)
    faults = (
        Fault("wheel_burn", "left", 110.0),
        Fault("corrugation", "right", 180.0, 50.0, depth=depth),
        Fault(CROSSING, "left", 310.0),
        Fault("superelevation", "left", 560.0, 70.0),
        Fault("corrugation", "left", 770.0, 40.0, wavelength_m=0.045)
        if late
        else Fault("wheel_burn", "right", 700.0),
    )
    return Line(900.0, faults, stations_m=(440.0,))
