"""What the cart's two microphones hear.

Rolling noise is the rail's roughness, read at speed / wavelength and shaped by the resonances of
wheel and track. It is made frame by frame from its spectrum, with engine and wind. Corrugation
and impacts are added in time, so that each lies exactly where the track has it.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft

from railsense.arrays import Floats, to_samples
from railsense.recording.recording import RAILS, Block
from railsense.simulation.cart.line import CROSSING, Fault
from railsense.simulation.travel import Travel
from railsense.track.units import KMH

RATE = 22_050
HOP, FRAMES = 1024, 128
"""Samples between frames, which overlap by half, and frames to a block."""
HZ = np.maximum(np.fft.rfftfreq(2 * HOP, 1 / RATE), 1).astype(np.float32)
TAPER = np.sin(np.pi * (np.arange(2 * HOP) + 0.5) / (2 * HOP)).astype(np.float32)

NOMINAL_SPEED = 35 / KMH
ROUGHNESS_M, ROUGHNESS_DB = (0.001, 0.004, 0.016, 0.063, 0.25, 1.0), (-16, -10.4, -6.8, 0.9, 13, 20)
"""The limit of ISO 3095 in dB re 1 um, continued at both ends."""
RESONANCES = ((90, 1.0, 1.0), (480, 2.0, 3.0), (1000, 4.0, 6.0), (2100, 7.0, 9.0), (3700, 9.0, 8.0))
"""Frequency, sharpness and gain: sleeper, rail, pinned-pinned and two wheel modes."""
SLEEPERS_M, JOINTS_M, WHEELBASE_M = 0.6, 13.0, 1.2
LEVEL = 0.002
"""Full scale per unit of roughness; it leaves headroom for the deepest wheel burn."""
CROSSTALK = 0.025
LOADED, UNLOADED = 5.0, 3.6
"""By how much superelevation raises the low band, on its own rail and on the other."""
HARMONICS = 5
"""Of corrugation, whose crests are sharper than its troughs."""

RINGS = {
    "joint": (0.03, ((1000, 0.004), (2100, 0.006), (3700, 0.005))),
    "wheel_burn": (0.07, ((140, 0.035), (310, 0.03), (480, 0.025), (1000, 0.015))),
    CROSSING: (0.09, ((90, 0.04), (480, 0.03), (1000, 0.03), (2100, 0.03))),
}
"""Each impact's amplitude, and its modes as frequency and decay time."""
RING_S = 0.2


@dataclass(frozen=True)
class Conditions:
    """What differs from run to run, whatever the track is like."""

    gain: Floats
    """Of each microphone, shape (2, 1)."""
    colour: Floats
    """Each mounting's response, shape (2, 1, frequencies)."""
    engine: Floats
    wind: Floats
    """Power spectra; that of wind is for the nominal speed."""

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "Conditions":
        def spread(decibels: float, *shape: int) -> Floats:
            return 10 ** (rng.uniform(-decibels, decibels, shape) / 20)

        knots = np.linspace(np.log(40), np.log(HZ[-1]), 6)
        colour = [[np.interp(np.log(HZ), knots, spread(1.5, len(knots)))] for _ in RAILS]
        firing_hz = rng.uniform(25, 45)
        comb = np.cos(np.pi * HZ / firing_hz) ** 8
        engine = (1.2 * spread(4)) ** 2 * (comb + 0.3) / (1 + (HZ / 250) ** 2) + 0.02**2
        wind = (4 * spread(5)) ** 2 / (1 + (HZ / 30) ** 3)
        parts = spread(3) * spread(1, 2, 1), np.array(colour), engine, wind
        return cls(*(part.astype(np.float32) for part in parts))


def listen(
    travel: Travel, faults: Sequence[Fault], conditions: Conditions, seed: int
) -> Iterator[Block]:
    """Yield the sound of a ride; the same seed gives the same sound."""
    rng, count = np.random.default_rng(seed), to_samples(travel.duration_s, RATE)
    impacts = _impacts(travel, faults, rng)
    tail = _noise_frames(travel, faults, conditions, np.zeros(1), rng)[:, :, HOP:]
    for start in range(0, count, FRAMES * HOP):
        size = min(FRAMES * HOP, count - start)
        centres_s = (start + HOP * np.arange(1, -(-size // HOP) + 1)) / RATE
        frames = _noise_frames(travel, faults, conditions, centres_s, rng)
        overlap, tail = np.concatenate([tail, frames[:, :-1, HOP:]], axis=1), frames[:, -1:, HOP:]
        sound = (frames[:, :, :HOP] + overlap).reshape(2, -1)[:, :size]
        local = _corrugation(travel, faults, start, size)
        _strike(local, start, impacts)
        yield Block(start, (sound + local + CROSSTALK * local[::-1]) * conditions.gain)


def _response(hz: Floats) -> Floats:
    """Return the sound that a unit of roughness makes at each frequency."""
    power = sum(gain**2 / (1 + (q * (hz / peak - peak / hz)) ** 2) for peak, q, gain in RESONANCES)
    return np.asarray(np.sqrt(power))


def _noise_frames(
    travel: Travel,
    faults: Sequence[Fault],
    conditions: Conditions,
    times: Floats,
    rng: np.random.Generator,
) -> Floats:
    """Return tapered frames of noise around `times`, shape (2, frames, 2 * HOP)."""
    chainage = travel.at(times)
    speeds, which = np.unique(travel.speed_at(times).round(1), return_inverse=True)
    pace = speeds[:, None] / NOMINAL_SPEED
    wavelengths = np.log(np.maximum(speeds[:, None], 0.01) / HZ)
    roughness = 10 ** (np.interp(wavelengths, np.log(ROUGHNESS_M), ROUGHNESS_DB) / 10)
    rolling = (roughness * pace * _response(HZ) ** 2 / (1 + HZ / 150)).astype(np.float32)
    sleepers = (1 + 0.25 * np.sin(2 * np.pi * chainage / SLEEPERS_M)).astype(np.float32)
    power = np.tile(rolling[which] * sleepers[:, None], (2, 1, 1))
    power += (conditions.engine + conditions.wind * pace**3).astype(np.float32)[which]
    for fault in faults:
        if fault.label == "superelevation" and (depth := fault.presence(chainage)).any():
            band = (np.minimum(10 * pace, 1) / (1 + np.log2(HZ / 128) ** 6))[which]
            for rail in RAILS:
                excess = depth[:, None] * (LOADED if rail == fault.rail else UNLOADED)
                power[travel.channel_of(rail)] *= 1 + excess**2 * band
    # Uniform real and imaginary parts are cheap, and a frame sums a thousand of them.
    white = (rng.random((*power.shape, 2), np.float32) - np.float32(0.5)).view(np.complex64)[..., 0]
    spectra = white * (np.sqrt(power) * conditions.colour)
    return np.asarray(fft.irfft(spectra, norm="ortho") * (TAPER * np.float32(20 * LEVEL)))


def _corrugation(travel: Travel, faults: Sequence[Fault], start: int, size: int) -> Floats:
    """Return the tones that corrugation makes in one block, shape (2, size)."""
    sound = np.zeros((2, size), np.float32)
    ends = np.sort(travel.at(np.array([start, start + size]) / RATE))
    for fault in faults:
        met = ends[0] <= fault.start_m + fault.length_m + 1 and ends[1] >= fault.start_m - 1
        if fault.label == "corrugation" and met:
            times = (start + np.arange(size)) / RATE
            chainage = travel.at(times)
            waves = (
                chainage + 0.01 * np.sin(chainage.astype(np.float32) / 1.7)
            ) / fault.wavelength_m
            phase = (2 * np.pi * (waves - np.floor(waves))).astype(np.float32)
            pace = np.interp(times, times[::HOP], travel.speed_at(times[::HOP])) / NOMINAL_SPEED
            tone = sum(np.sin(order * phase) / order**1.5 for order in range(1, HARMONICS + 1))
            sound[travel.channel_of(fault.rail)] += (
                8 * LEVEL * np.sqrt(pace) * fault.presence(chainage) * tone
            )
    return sound


@dataclass(frozen=True)
class Impact:
    sample: int
    channel: int
    kind: str
    strength: float
    pitch: float


def _impacts(travel: Travel, faults: Sequence[Fault], rng: np.random.Generator) -> list[Impact]:
    """List every blow of the two axles on joints, wheel burns and crossings, in time order."""
    first, last = np.sort(travel.chainage_m[[0, -1]]) // JOINTS_M
    spots = [
        ("joint", rail, JOINTS_M * (joint + 0.5), rng.uniform(0.6, 1.3))
        for joint in np.arange(first, last + 1)
        for rail in RAILS
    ]
    spots += [
        (f.label, rail, f.start_m, f.depth) for f in faults if f.label in RINGS for rail in f.rails
    ]
    impacts = []
    for kind, rail, chainage_m, depth in spots:
        times = travel.time_at(chainage_m + WHEELBASE_M * np.array([-0.5, 0.5]))
        times, pitch = times[np.isfinite(times)], rng.uniform(0.9, 1.1)
        for time_s, speed in zip(times, travel.speed_at(times), strict=True):
            strength = depth * speed / NOMINAL_SPEED
            impacts.append(
                Impact(to_samples(time_s, RATE), travel.channel_of(rail), kind, strength, pitch)
            )
    return sorted(impacts, key=lambda impact: impact.sample)


def _strike(sound: Floats, start: int, impacts: list[Impact]) -> None:
    """Add to the block that begins at `start` whatever rings during it."""
    span = to_samples(RING_S, RATE)
    first, last = (
        bisect_left(impacts, sample, key=lambda impact: impact.sample)
        for sample in (start - span, start + sound.shape[1])
    )
    for impact in impacts[first:last]:
        onset = impact.sample - start
        rows = slice(max(onset, 0), min(onset + span, sound.shape[1]))
        age_s = np.arange(rows.start - onset, rows.stop - onset, dtype=np.float32) / RATE
        amplitude, modes = RINGS[impact.kind]
        for hz, decay_s in modes:
            ring = np.sin(2 * np.pi * hz * impact.pitch * age_s) * np.exp(-age_s / decay_s)
            sound[impact.channel, rows] += amplitude * impact.strength * ring
