"""What the IMU on a 1:20 railcar measures, given its speed and the state of the rails.

The masses, wheel, gearing, friction coefficients and sensor are the contaminant paper's. The
strengths of the vibration sources are assumed. Speed is prescribed, since on oil the real traction
could not reach it. Arrays have shape (samples,), or (6, samples) for ax, ay, az, gx, gy, gz.
"""

from dataclasses import dataclass

import numpy as np
from scipy.signal import iirpeak, lfilter
from scipy.spatial.transform import Rotation

from railsense.arrays import Floats
from railsense.reading.units import DEGREE, GRAVITY

RATE = 1000
TOP_SPEED = 1.5
WHEEL_RADIUS = 0.023
GEAR_RATIO = 19
BOUNCE_HZ = (7.3, 20.7)
"""The 2.76 kg body on one spring of 5.82 N/mm, and on eight."""
FRICTION = {"clean": 0.25, "water": 0.1, "oil": 0.01, "sand": 0.5}

COUNT = np.repeat([0.122e-3 * GRAVITY, 4.375e-3 * DEGREE], 3)[:, np.newaxis]
NOISE_DENSITY = np.repeat([90e-6 * GRAVITY, 7e-3 * DEGREE], 3)[:, np.newaxis]

# How strongly each source shakes each axis, in m/s^2 and rad/s. Friction acts along and across
# the rail, so it shows most in ax and ay; pitch and yaw are mostly the suspension's own motion.
COUPLING = {
    "ride": (0.10, 0.12, 0.45, 0.040, 0.050, 0.030),
    "roughness": (0.07, 0.07, 0.25, 0.006, 0.006, 0.006),
    "drive": (0.12, 0.08, 0.12, 0.004, 0.006, 0.004),
    "friction": (0.30, 0.24, 0.10, 0.008, 0.003, 0.003),
    "grit": (0.9, 0.8, 1.5, 0.040, 0.020, 0.015),
}
GRAINS_PER_METRE = 40
STICK_SLIP_HZ = 60
"""On clean rail at top speed."""
WATER_FILM, OIL_FILM = 0.28, 0.87
"""The share of the load that the usual amount bears."""
DRY_DAMPING, FILM_DAMPING = 0.04, 0.25


@dataclass(frozen=True)
class Rails:
    """The amount of each contaminant under the wheels at each sample: 0 is none, 1 the usual."""

    water: Floats
    oil: Floats
    sand: Floats


def measure(speed: Floats, rails: Rails, rng: np.random.Generator, *, reverse: bool) -> Floats:
    """Return one run's six axes. Gain, mounting, resonances and motor noise vary by run."""
    distance = np.cumsum(speed) / RATE
    film, friction = _contact(rails, rng)
    modes = rng.uniform(0.92, 1.08, 6) * (140, 95, 230, 110, 170, 125)

    def ringing(force: Floats) -> Floats:
        damped = _ring(force, modes, FILM_DAMPING) * np.sqrt(DRY_DAMPING / FILM_DAMPING)
        rung: Floats = (1 - film) * _ring(force, modes, DRY_DAMPING) + film * damped
        return rung

    pace = speed / TOP_SPEED
    sources = {
        "ride": pace * _ride(distance, rng),
        "roughness": pace * ringing(rng.standard_normal((6, len(speed)))),
        "drive": pace * _drive(distance, rng),
        "friction": ringing(_rubbing(pace, friction / FRICTION["clean"], rng)),
        "grit": ringing(_grit(speed, rails.sand, rng)),
    }
    motion = np.zeros((6, len(speed)))
    for name, source in sources.items():
        motion += np.array(COUPLING[name])[:, np.newaxis] * rng.lognormal(0, 0.15) * source
    motion[0] += np.gradient(speed) * RATE
    motion[2] += GRAVITY
    if reverse:
        motion[[0, 1, 3, 4]] *= -1
    return _sensor(motion, rng)


def _contact(rails: Rails, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Return the share of the load that a liquid film bears, and the friction coefficient.

    The wheel squeezes most water out, so wet rail is close to clean. More of a liquid bears more,
    but never more than all.
    """
    patchiness = 1 + 0.2 * _resonance(rng.standard_normal(len(rails.water)), 2, 0.7)
    water, oil = (
        np.clip((1 - (1 - film) ** (amount * rng.uniform(0.85, 1.15))) * patchiness, 0, 1)
        for film, amount in ((WATER_FILM, rails.water), (OIL_FILM, rails.oil))
    )
    friction = np.full(len(water), FRICTION["clean"] * rng.lognormal(0, 0.1))
    for name, share in ("water", water), ("oil", oil), ("sand", np.tanh(2 * rails.sand)):
        friction += share * (FRICTION[name] - friction)
    return np.maximum(water, oil), friction


def _resonance(force: Floats, hertz: float, damping: float) -> Floats:
    """Pass `force` through one mode, scaled so that white noise keeps its variance."""
    numerator, denominator = iirpeak(hertz, 1 / (2 * damping), fs=RATE)
    response: Floats = lfilter(numerator, denominator, force) / np.sqrt(numerator[0])
    return response


def _ring(force: Floats, modes: Floats, damping: float) -> Floats:
    """Each axis feels its force directly, and through one mode of the frame."""
    rung = [_resonance(axis, hertz, damping) for axis, hertz in zip(force, modes, strict=True)]
    return np.array(rung) + 0.5 * force


def _harmonics(turns: Floats, orders: Floats, rng: np.random.Generator) -> Floats:
    sizes = rng.rayleigh(0.5, (6, len(orders), 1))
    phases = rng.uniform(size=(6, len(orders), 1))
    waves = sizes * np.sin(2 * np.pi * (orders[:, np.newaxis] * turns + phases))
    total: Floats = waves.sum(axis=1)
    return total


def _ride(distance: Floats, rng: np.random.Generator) -> Floats:
    """The body on its springs, and wheels that are not quite round."""
    unevenness = rng.standard_normal((6, len(distance)))
    bounce = sum(_resonance(unevenness, hertz, 0.1) for hertz in BOUNCE_HZ) / 2
    return bounce + _harmonics(distance / (2 * np.pi * WHEEL_RADIUS), np.arange(1.0, 4), rng)


def _drive(distance: Floats, rng: np.random.Generator) -> Floats:
    """The motor shaft's first two orders."""
    turns = GEAR_RATIO * distance / (2 * np.pi * WHEEL_RADIUS)
    return rng.lognormal(0, 0.3) * _harmonics(turns, np.arange(1.0, 3), rng)


def _rubbing(pace: Floats, grip: Floats, rng: np.random.Generator) -> Floats:
    """Asperity noise, and the sawtooth of stick and slip; `grip` is 1 on clean rail.

    With more friction the wheel sticks for longer, and so slips less often and harder.
    """
    jitter = 1 + 0.3 * _resonance(rng.standard_normal(len(pace)), 30, 0.7)
    hertz = STICK_SLIP_HZ * rng.lognormal(0, 0.1) * pace * jitter / np.maximum(grip, 0.25)
    sawtooth = 2 * (np.cumsum(hertz) / RATE % 1) - 1
    force: Floats = grip * pace * (sawtooth + 0.6 * rng.standard_normal((6, len(pace))))
    return force


def _grit(speed: Floats, sand: Floats, rng: np.random.Generator) -> Floats:
    """Small impacts, at random along the rail, in proportion to the amount of sand."""
    grains = rng.poisson(GRAINS_PER_METRE * sand * speed / RATE)
    sizes = np.sqrt(grains) * rng.lognormal(0, 0.5, len(speed)) * speed / TOP_SPEED
    force: Floats = sizes * rng.standard_normal((6, len(speed)))
    return force


def _sensor(motion: Floats, rng: np.random.Generator) -> Floats:
    """An LSM6DS3, mounted a little askew: gain, offset, noise, and 16-bit counts."""
    mounting = Rotation.from_rotvec(rng.normal(0, 2 * DEGREE, 3)).as_matrix()
    seen = (mounting @ motion.reshape(2, 3, -1)).reshape(6, -1) * rng.normal(1, 0.02, (6, 1))
    seen += NOISE_DENSITY * np.sqrt(RATE / 2) * rng.standard_normal(motion.shape)
    counts = np.rint(seen / COUNT + rng.normal(0, 100, (6, 1)))
    measured: Floats = np.clip(counts, -(2**15), 2**15 - 1) * COUNT
    return measured
