"""What a phone or a logger makes of the floor's motion: how it lies, and what it adds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft
from scipy.spatial.transform import Rotation

from railsense.arrays import Floats, to_samples
from railsense.reading.units import ACCELERATION, GRAVITY, ROTATION
from railsense.recording.recording import AXES, Channel
from railsense.simulation.limits import check_range

RATES_HZ = (50, 2000)
SETTLING_S = 8.0
"""A phone that leaves out gravity takes a push that lasts this long for part of it."""
GYRO_NOISE, ROCKING = 0.001, 0.02
"""In rad/s, and in rad/s for each m/s^2 of shaking."""
HAND, HAND_S = 1.5, (0.5, 0.09)
"""A hand's rms in m/s^2, and the time from one of its moves to the next, and of its jerks."""
HAND_TILT, LIFT_S = 0.7, 0.8
"""How far a hand tilts the phone, in radians, and how long it takes to lift it."""


@dataclass(frozen=True)
class Sensor:
    """An accelerometer on the floor or a seat."""

    rate: float = 200.0
    gravity: bool = True
    """Without it, the sensor gives a phone's "linear acceleration", in which long pushes fade."""
    turned: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Degrees about the vehicle's x (ahead), y (left) and z (up), in that order."""
    gain: float = 1.0
    """Scales the shaking, as another seat does. Gravity and slow pushes stay as they are."""
    noise: float = 0.008
    """The rms on each axis at a standstill, in m/s^2."""
    hold: int = 1
    """How many rows in a row have the same values, as when an app asks faster than they come."""
    gyroscope: bool = False

    def __post_init__(self) -> None:
        check_range("--rate", self.rate, *RATES_HZ)
        check_range("hold", self.hold, 1, self.rate // 20)
        check_range("noise", self.noise, 0, 10)

    @property
    def fresh_rate(self) -> float:
        """How many new values come each second."""
        return self.rate / self.hold

    @property
    def channels(self) -> tuple[Channel, ...]:
        linear = (Channel(axis, ACCELERATION, self.gravity) for axis in AXES[:3])
        return (*linear, *(Channel(axis, ROTATION) for axis in AXES[3:] if self.gyroscope))

    def measure(
        self,
        shaking: Floats,
        push: Floats,
        yaw: Floats,
        handled: Sequence[tuple[float, float]],
        rng: np.random.Generator,
    ) -> Floats:
        """Return its channels, from motion in the vehicle's axes at `fresh_rate`."""
        rate = self.fresh_rate
        force = shaking + (push if self.gravity else _faded(push, rate))
        force[2] += GRAVITY * self.gravity
        turning = ROCKING * shaking[[1, 2, 0]]
        turning[2] += yaw
        motion = np.array([force, turning] if self.gyroscope else [force])
        for start_s, end_s in handled:
            _handle(motion[..., to_samples(start_s, rate) :], end_s - start_s, rate, rng)
        axes = Rotation.from_euler("xyz", self.turned, degrees=True).inv().as_matrix()
        noise = np.array([self.noise, GYRO_NOISE], np.float32)[: len(motion), None, None]
        seen = axes.astype(np.float32) @ motion + noise * rng.standard_normal(motion.shape, "f")
        return np.repeat(seen.reshape(-1, len(yaw)), self.hold, axis=1)


def _faded(push: Floats, rate: float) -> Floats:
    """Return what is left of a push after a first-order high-pass filter."""
    size = fft.next_fast_len(push.shape[1] + to_samples(8 * SETTLING_S, rate), real=True)
    turn = 2j * np.pi * SETTLING_S * fft.rfftfreq(size, 1 / rate)
    faded = fft.irfft(fft.rfft(push, size) * (turn / (1 + turn)), size)
    return np.asarray(faded[:, : push.shape[1]], np.float32)


def _handle(motion: Floats, length_s: float, rate: float, rng: np.random.Generator) -> None:
    """Pick the sensor up at the start of `motion`, and put it down facing another way.

    `motion` is the acceleration, then perhaps the rate of turn, with shape (1 or 2, 3, samples).
    """
    times = np.arange(min(to_samples(length_s, rate), motion.shape[2])) / rate

    def wandering(step_s: float) -> Floats:
        knots = np.arange(0, length_s + 2 * step_s, step_s)
        return np.array([np.interp(times, knots, rng.normal(0, 1.2, len(knots))) for _ in "xyz"])

    lifted = np.clip(np.minimum(times, length_s - times) / LIFT_S, 0, 1)
    heading = rng.choice([-1, 1]) * rng.uniform(0.5, 2.5)
    tilt = HAND_TILT * lifted * (np.array([[1], [0], [0]]) + 0.3 * wandering(1.0))
    tilt[2] += heading * times / length_s
    turns = Rotation.from_rotvec(tilt.T)
    inside, after = motion[..., : len(times)], motion[..., len(times) :]
    inside[0] += HAND * sum(wandering(step_s) for step_s in HAND_S) / np.sqrt(len(HAND_S))
    inside[:] = np.einsum("nji,sjn->sin", turns.as_matrix(), inside)
    inside[1:, :, 1:] += rate * (turns[:-1].inv() * turns[1:]).as_rotvec().T
    after[:] = Rotation.from_rotvec([0, 0, -heading]).as_matrix() @ after
