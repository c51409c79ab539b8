"""How much of a waveform lies in a few blows."""

import numpy as np

from railsense.arrays import Floats

POWERS = np.array([2.0, 3, 4, 2])
"""Of the samples in each of the four sums. The last is no sum, but the largest square."""


def impulsiveness(windows: Floats) -> Floats:
    """Return kurtosis, skew and crest factor of the waveform and its slope: (n, channels, 6).

    Windows have shape (n, channels, samples) and no offset.
    """
    return shape_of(_unit_sums(windows)[0], windows.shape[-1])


def power_sums(rows: Floats) -> Floats:
    """Return, in float64, the four sums of each row and of its slope: (rows, 4, 2)."""
    sums, norms = _unit_sums(rows)
    return np.asarray(sums.swapaxes(0, 1) * norms[:, None, None] ** POWERS[:, None])


def shape_of(sums: Floats, length: int) -> Floats:
    """Return `impulsiveness` from the sums (4, ..., 2) of waves of unit length."""
    second, third, fourth, peak = sums[0] + 1e-12, sums[1], sums[2], sums[3]
    kurtosis, crest = length * fourth / second**2, length * peak / second
    skew = np.arcsinh(length**0.5 * third / second**1.5)
    return np.concatenate([np.log(kurtosis + 0.1), skew, np.log(crest + 0.1)], axis=-1)


def _unit_sums(waves: Floats) -> tuple[Floats, Floats]:
    """Return the sums (4, ..., 2) of waves that are scaled to unit length, and their lengths.

    At unit length, fourth powers fit float32 whatever the signal's scale.
    """
    norms = np.sqrt(np.vecdot(waves, waves)) + 1e-18
    unit = waves * (1 / norms)[..., None]
    sums = np.empty((4, *waves.shape[:-1], 2), np.float32)
    for at, wave in enumerate((unit, unit[..., 1:] - unit[..., :-1])):
        square = wave * wave
        sums[..., at] = (
            np.vecdot(wave, wave),
            np.vecdot(square, wave),
            np.vecdot(square, square),
            np.maximum.reduce(square, axis=-1),
        )
    return sums, norms
