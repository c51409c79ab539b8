"""One run of the railcar: from rest to top speed and back to rest, over patches of contaminant."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from railsense.arrays import Floats, to_samples
from railsense.errors import lookup
from railsense.reading.units import ACCELERATION, ROTATION
from railsense.recording.recording import AXES, Channel, Recording
from railsense.simulation.limits import check_range
from railsense.simulation.rig.dynamics import FRICTION, RATE, TOP_SPEED, Rails, measure
from railsense.track.fixes import Fixes

CHANNELS = tuple(Channel(axis, ACCELERATION, gravity=True) for axis in AXES[:3]) + tuple(
    Channel(axis, ROTATION) for axis in AXES[3:]
)
STRAIGHT_M = 5.0
REST_S, RAMP_S = 0.25, 0.9
LONGEST_M = 1000.0
MOST_AMOUNT = 10.0


@dataclass(frozen=True)
class Patch:
    """A stretch of rail that is clean, or bears water, oil or sand. By default, all of it."""

    label: str
    start_m: float = 0.0
    end_m: float = math.inf
    amount: float = 1.0
    """1 is the usual film of water or oil, or a dusting of sand that doubles the friction."""

    def __post_init__(self) -> None:
        lookup(FRICTION, self.label, "contaminant")
        check_range("amount", self.amount, 0, MOST_AMOUNT)


@dataclass(frozen=True)
class Run:
    samples: Floats
    """Shape (6, samples), at 1 kHz."""
    speed: Floats
    """Metres per second, at each sample."""

    @property
    def time_s(self) -> Floats:
        return np.arange(len(self.speed)) / RATE

    @property
    def distance_m(self) -> Floats:
        return np.cumsum(self.speed) / RATE

    @property
    def recording(self) -> Recording:
        """The run, ready to scan."""
        signal = Recording.from_array(self.samples, RATE, channels=CHANNELS, name="simulated run")
        return replace(signal, fixes=Fixes.of(self.time_s, speed=self.speed))


def simulate_run(
    patches: Sequence[Patch] = (),
    *,
    length_m: float = STRAIGHT_M,
    reverse: bool = False,
    seed: int = 0,
) -> Run:
    """Drive `length_m` over rail that is clean but for `patches`, measured from the start.

    With `reverse`, the car drives backwards, so its x and y axes point the other way.
    """
    check_range("length_m", length_m, STRAIGHT_M, LONGEST_M)
    rng = np.random.default_rng(seed)
    speed = _speed(length_m, TOP_SPEED * rng.uniform(0.97, 1.03))
    distance = np.cumsum(speed) / RATE
    cover = {label: np.zeros(len(speed)) for label in FRICTION}
    for patch in patches:
        cover[patch.label][(distance >= patch.start_m) & (distance < patch.end_m)] = patch.amount
    rails = Rails(cover["water"], cover["oil"], cover["sand"] * rng.lognormal(0, 0.1))
    return Run(measure(speed, rails, rng, reverse=reverse).astype(np.float32), speed)


def _speed(length_m: float, top: float) -> Floats:
    moving_s = length_m / top + RAMP_S
    time = np.arange(to_samples(moving_s + 2 * REST_S, RATE)) / RATE - REST_S
    ramp = np.clip(np.minimum(time, moving_s - time) / RAMP_S, 0, 1)
    speed: Floats = top * np.sin(np.pi / 2 * ramp) ** 2
    return speed
