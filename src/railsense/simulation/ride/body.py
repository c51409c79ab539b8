"""How the floor of a tram or a metro moves. Its axes are x ahead, y to the left and z up.

The levels and spectra follow recordings of Bratislava's trams and of Paris line 4. Each source is
a force in time, which is shaped by the car's modes in one Fourier transform of the whole ride.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import fft

from railsense.arrays import Floats, runs_of, to_samples
from railsense.simulation.ride.line import GRAIN_M, Line
from railsense.simulation.travel import Travel
from railsense.track.units import KMH

Modes = tuple[tuple[float, float, float], ...]
"""Each mode's frequency, sharpness and gain. A gain is in m/s^2 per root hertz."""


@dataclass(frozen=True)
class Vehicle:
    speed_kmh: float
    """Its usual speed, at which the gains hold."""
    acceleration: float
    waits_s: tuple[float, float]
    sway: tuple[Modes, Modes, Modes]
    """How the track's unevenness moves each axis, alike on every ride."""
    rumble: Modes
    """Vertical noise from the wheels, new on every ride."""


VEHICLES = {
    "tram": Vehicle(
        45.0,
        1.25,
        (13, 25),
        (
            ((1.0, 1.0, 0.03), (12, 1.0, 0.012)),
            ((1.8, 1.5, 0.12), (7, 1.0, 0.02)),
            ((1.7, 2.0, 0.18), (10, 1.5, 0.035)),
        ),
        ((24, 0.7, 0.018), (90, 1.5, 0.012), (200, 2.0, 0.012)),
    ),
    "metro": Vehicle(
        50.0,
        1.0,
        (18, 32),
        (
            ((1.0, 1.0, 0.04), (6, 1.5, 0.04)),
            ((0.9, 1.0, 0.09), (6, 1.0, 0.03)),
            ((1.2, 1.5, 0.14), (8, 2.0, 0.09)),
        ),
        ((18, 0.7, 0.018), (80, 1.0, 0.005)),
    ),
}
BLOW: Modes = ((2, 1.5, 1.5), (11, 2.0, 2.0), (22, 3.0, 1.5), (70, 3.0, 0.6), (190, 3.0, 0.3))
BLOW_BY_AXIS = np.array([[0.2], [0.35], [1.0]], np.float32)
RUMBLE_BY_AXIS = np.array([[0.5], [0.5], [1.0]], np.float32)
WHEELBASE_M, SECOND_AXLE = 1.9, 0.5
DOORS_S, DOORS = 3.0, 0.15
"""Doors knock this long after a stop and before a departure, with this peak in m/s^2."""
ENGINE_HZ, ENGINE_ORDERS = 10.5, {1: 0.2, 2: 1.0, 3: 0.7, 4: 0.15}
ENGINE_RUMBLE: Modes = ((2, 1.0, 0.05), (10, 1.5, 0.1))
"""For each m/s^2 of the engine's tones, as on an idling bus."""
LOWEST_RATE = 200
"""Shaking is worked out at least this often, so that the track's short waves do not alias."""
PLAN_RATE, JERK_S = 20, 1.0
"""The rate at which travel is planned, and the time in which a push builds up."""


def eased(travel: Travel) -> Travel:
    """Return the same travel with pushes that build up, on an even grid of times."""
    times = np.arange(to_samples(travel.duration_s, PLAN_RATE) + 1) / PLAN_RATE
    places = travel.at(times)
    taper = np.hanning(to_samples(JERK_S, PLAN_RATE) + 3)
    steps = np.convolve(np.diff(places), taper / taper.sum(), "same")
    return Travel(times, places[0] + np.r_[0, np.cumsum(steps)])


def stands(travel: Travel) -> Floats:
    """Return the start and end of each standstill, shape (standstills, 2)."""
    return travel.time_s[runs_of(np.diff(travel.chainage_m) == 0)]


def steering(line: Line, travel: Travel, times: Floats) -> tuple[Floats, Floats]:
    """Return the slow push of motors, brakes and curves, shape (3, samples), and the yaw rate."""
    speed = abs(np.gradient(travel.chainage_m, travel.time_s))
    yaw = speed * travel.direction * line.curvature(travel.chainage_m)
    planned = np.gradient(speed, travel.time_s), speed * yaw, 0 * speed, yaw
    *push, yaw = (np.interp(times, travel.time_s, it).astype(np.float32) for it in planned)
    return np.array(push), yaw


def shaking(
    line: Line,
    travel: Travel,
    vehicle: Vehicle,
    rng: np.random.Generator,
    *,
    rate: float,
    engine: float,
) -> Floats:
    """Return the vibration at `rate`, shape (3, samples). `engine` is an rms in m/s^2."""
    step, band_hz = math.ceil(LOWEST_RATE / rate), rate / 2
    rate *= step
    times = np.arange(to_samples(travel.duration_s, rate)) / rate
    size = fft.next_fast_len(len(times), real=True)
    hertz = np.maximum(fft.rfftfreq(size, 1 / rate), 1e-3).astype(np.float32)
    band = 1 / np.sqrt(1 + (hertz / np.float32(0.8 * band_hz)).astype(float) ** 16)
    band = band.astype(np.float32)

    def spectrum(force: Floats) -> Floats:
        return np.asarray(fft.rfft(force.astype(np.float32, copy=False), size))

    def white() -> Floats:
        """Noise of unit power per hertz."""
        return rng.standard_normal((3, len(times)), np.float32) * np.float32(np.sqrt(rate / 2))

    sway = np.array([_response(modes, hertz) for modes in vehicle.sway]) * band
    rumble = _response(vehicle.rumble, hertz) * band * RUMBLE_BY_AXIS
    knock = _response(BLOW, hertz) * band
    knock /= abs(fft.irfft(knock, size)[::step]).max()

    usual_speed = vehicle.speed_kmh / KMH
    speed = np.interp(times, travel.time_s, abs(np.gradient(travel.chainage_m, travel.time_s)))
    chainage, pace = travel.at(times), speed / usual_speed
    strength = (pace * line.roughness(chainage)).astype(np.float32)
    # Unevenness passes `speed / GRAIN_M` times a second, which spreads its power that thinly.
    track = line.unevenness(chainage) * (strength * np.sqrt(speed / GRAIN_M / 2))
    track[:2] *= travel.direction
    reach = np.sinc(hertz * GRAIN_M / usual_speed) ** 4
    usual = np.sqrt((abs(sway[2]) ** 2 * reach + abs(rumble[2]) ** 2).sum() * rate / size)

    total = spectrum(track) * sway + spectrum(white() * strength) * rumble
    knocks = np.zeros(len(times))
    knocks[::step] = _knocks(line, travel, rate / step, usual * pace[::step])
    total += spectrum(knocks) * knock * BLOW_BY_AXIS
    tones = usual * pace * _corrugation(line, chainage, speed, rate)
    if engine:
        tones += engine * _engine(times, pace, rng)
        total += spectrum(white()) * (engine * _response(ENGINE_RUMBLE, hertz) * band)
    total += spectrum(tones) * band * BLOW_BY_AXIS
    return np.asarray(fft.irfft(total, size)[:, : len(times) : step], np.float32)


def _response(modes: Modes, hertz: Floats) -> Floats:
    """Return the complex response of some resonances, each of which rings after its cause."""
    each = (gain / (1 + 1j * q * (hertz / peak - peak / hertz)) for peak, q, gain in modes)
    return np.asarray(sum(each))


def _knocks(line: Line, travel: Travel, rate: float, usual: Floats) -> Floats:
    """Return a pulse for each axle at each joint and impact, and for the doors at each stop."""
    force = np.zeros(len(usual))
    places, sizes = line.blows()
    for behind_m, share in (0.0, 1.0), (WHEELBASE_M, SECOND_AXLE):
        samples = np.rint(travel.time_at(places + travel.direction * behind_m) * rate)
        met = samples < len(force)
        at = samples[met].astype(int)
        np.add.at(force, at, share * sizes[met] * usual[at])
    doors_s = stands(travel)[1:-1] + np.array([DOORS_S, -DOORS_S])
    force[np.rint(doors_s.ravel() * rate).astype(int)] += DOORS
    return force


def _corrugation(line: Line, chainage: Floats, speed: Floats, rate: float) -> Floats:
    """Return the tones that lift an rms of 1 by each corrugation's decibels."""
    tones = np.zeros(len(chainage))
    for fault in line.faults:
        if fault.kind == "corrugation":
            presence = fault.presence(chainage) * (speed / fault.wavelength_m < rate / 2)
            on = np.flatnonzero(presence)
            waves = chainage[on] / fault.wavelength_m + 0.3 * np.sin(chainage[on] / 1.7)
            size = np.sqrt(2 * max(10 ** (fault.size_db / 10) - 1, 0))
            tones[on] += size * presence[on] * np.sin(2 * np.pi * waves)
    return tones


def _engine(times: Floats, pace: Floats, rng: np.random.Generator) -> Floats:
    """Return a diesel's tones with an rms of 1. It idles at a stop, and turns faster on the way."""
    turns = np.cumsum(ENGINE_HZ * rng.uniform(0.95, 1.05) * (1 + pace)) * (times[1] - times[0])
    tones = sum(size * np.sin(2 * np.pi * order * turns) for order, size in ENGINE_ORDERS.items())
    return np.asarray(tones / np.sqrt(sum(size**2 for size in ENGINE_ORDERS.values()) / 2))
