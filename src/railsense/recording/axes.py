"""The vehicle's axes, found in the signal of a sensor that may lie any way."""

from collections.abc import Sequence

import numpy as np

from railsense.arrays import Floats
from railsense.features.frames import offsets
from railsense.recording.recording import AXES, Channel

ACCELEROMETER, GYROSCOPE = AXES[:3], AXES[3:]
FLAT_PUSH = 0.15
"""In m/s^2. Without gravity a sensor is taken to lie flat, until pushes this strong deny it."""
HARDEST_PUSH = 1.5
"""In m/s^2: about the most that braking or a curve gives. A hand gives more, and counts no more."""


def triple(channels: Sequence[Channel], names: Sequence[str]) -> list[int]:
    """Return where the three axes of a sensor are among some channels; nothing unless all are."""
    where = {channel.name: at for at, channel in enumerate(channels)}
    return [where[name] for name in names] if set(names) <= set(where) else []


def unit(vectors: Floats) -> Floats:
    """Scale vectors (..., 3) to length 1. One of no length points along z."""
    vectors = vectors + np.array([0, 0, 1e-12], vectors.dtype)
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def push_spread(pushes: Floats) -> Floats:
    """Return each push's (n, 3) part in the spread that `up_from_spread` takes: (n, 3, 3)."""
    size = np.linalg.norm(pushes, axis=-1, keepdims=True)
    limited = np.nan_to_num(pushes * HARDEST_PUSH / np.maximum(size, HARDEST_PUSH))
    return np.asarray(limited[:, :, None] * limited[:, None, :], np.float64)


def up_from_spread(spread: Floats) -> Floats:
    """Return the vertical of a sensor that leaves gravity out, from its mean `push_spread`.

    Braking and curves push a vehicle in the level plane, so up is where it is pushed least. Its
    sign is a guess: towards z.
    """
    up = np.linalg.eigh(spread + np.diag([FLAT_PUSH**2, FLAT_PUSH**2, 0]))[1][..., 0]
    return np.asarray(np.where(up[..., 2:] < 0, -up, up))


def vertical(means: Floats, *, gravity: bool) -> Floats:
    """Return which way is up, from the means (n, 3) of a sensor that lay one way throughout."""
    return unit(np.median(means, axis=0)) if gravity else up_from_spread(push_spread(means).mean(0))


def level_plane(up: Floats) -> Floats:
    """Return two level axes (..., 2, 3). Seen from above, the second is left of the first."""
    near = np.where(np.abs(up[..., :1]) < 0.8, np.eye(3)[0], np.eye(3)[1])
    first = unit(near - up * (near * up).sum(axis=-1, keepdims=True))
    return np.stack([first, np.cross(up, first)], axis=-2)


def upright(windows: Floats, channels: Sequence[Channel]) -> Floats:
    """Turn windows (n, channels, samples) so that the way the sensor lies makes no difference.

    z is then along each window's gravity, and x the level direction in which it shakes most.
    """
    linear, turning = triple(channels, ACCELEROMETER), triple(channels, GYROSCOPE)
    samples = np.take(windows, linear, axis=1)
    mean = offsets(samples)
    samples -= mean
    up = unit(mean[..., 0].astype(np.float64))
    plane = level_plane(up)
    spread = plane @ (samples @ samples.swapaxes(1, 2)) @ plane.swapaxes(1, 2)
    level = (np.linalg.eigh(spread)[1].swapaxes(1, 2)[:, ::-1] @ plane).astype(np.float32)
    shaking = level @ samples
    level *= np.where(np.vecdot(shaking * shaking, shaking) < 0, -1, 1)[..., None]
    rotation = np.concatenate([level, up[:, None]], axis=1, dtype=np.float32)
    turned = windows.copy()
    for sensor in filter(None, (linear, turning)):
        turned[:, sensor] = rotation @ np.take(windows, sensor, axis=1)
    return turned
