"""Random convolutions across channels, which hear how one axis leads or follows another."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from railsense.arrays import Floats

TAPS = 9
MIXED = 2.4
"""How many channels a filter mixes, on average, beside its main one."""


def fixed_noise(*shape: int) -> Floats:
    """Return uniform noise from −0.5 to 0.5 that is the same on any machine, in any year."""
    # NumPy promises that a bit generator's raw stream never changes; its distributions may.
    return np.asarray(np.random.PCG64(0).random_raw(shape) / 2.0**64 - 0.5)


def filter_energies(windows: Floats, *, filters: int, stride: int) -> Floats:
    """Return the log energy that fixed random filters pass, free of units and gain.

    Taps lie 1, `stride` and `stride`² samples apart. Windows (n, channels, samples) without an
    offset give (n, 3, filters).
    """
    count, channels, length = windows.shape
    unit = windows / (np.sqrt(np.vecdot(windows, windows) / length) + 1e-18)[..., None]
    energies = []
    for scale, weights in enumerate(_weights(channels, filters)):
        apart = stride**scale
        lagged = sliding_window_view(unit, length - (TAPS - 1) * apart, axis=-1)[:, :, ::apart]
        rows = lagged.reshape(count, channels * TAPS, -1)
        # A filter's energy is a quadratic form in the covariance of the lagged channels.
        covariance = rows @ rows.swapaxes(1, 2) / rows.shape[-1]
        energies.append(((covariance @ weights) * weights).sum(axis=1))
    return np.log(np.stack(energies, axis=1).clip(1e-6))


@lru_cache(maxsize=8)
def _weights(channels: int, filters: int) -> Floats:
    """Return (3, channels * TAPS, filters)."""
    taps, main, chance = fixed_noise(3, 3, channels, TAPS, filters)
    chance = chance[:, :, :1] + 0.5
    mixed = (taps - taps.mean(axis=2, keepdims=True)) * (chance < MIXED / channels)
    is_main = np.arange(channels)[:, None, None] == np.arange(filters) % channels
    return np.asarray((mixed + main * is_main).reshape(3, -1, filters), np.float32)
