"""A window's mean spectrum, and how its channels move together.

Windows have shape (n, channels, samples) and no offset. `top` is the highest frequency that is
used, as a share of the rate.
"""

import numpy as np

from railsense.arrays import Floats
from railsense.features.bands import (
    band_matrix,
    decibels,
    frame_power,
    in_bands,
    segments,
    taper,
)

NEIGHBOURS = 5
"""Each channel is paired with this many after it: every pair of an IMU's six axes."""


def log_spectrum(windows: Floats, *, segment: int, bands: int, top: float) -> Floats:
    """Return Welch's mean power per bin in each band, in dB: shape (n, channels, bands)."""
    power = frame_power(windows, segment).mean(axis=1)
    levels = decibels(in_bands(power[:, None], band_matrix(segment, bands, top)))
    return levels.reshape(*windows.shape[:2], bands)


def coherency(windows: Floats, *, segment: int, bands: int, top: float) -> Floats:
    """Return the cross-channel covariance in each band, scaled to be free of units and gain.

    The shape is (n, bands, 2 * pairs): the parts in phase, then those in quadrature.
    """
    count, channels, _ = windows.shape
    matrix = band_matrix(segment, bands, top)
    spectra = np.fft.rfft(segments(windows, segment) * taper(segment), norm="forward")
    by_bin = spectra[..., : len(matrix)].reshape(count, channels, -1, len(matrix))
    by_bin = by_bin.transpose(0, 3, 1, 2)
    cross = (by_bin @ by_bin.conj().swapaxes(-1, -2)).reshape(count, len(matrix), -1)
    covariance = (matrix.T @ cross).reshape(count, bands, channels, channels)
    scale = np.sqrt(covariance.real.diagonal(axis1=-2, axis2=-1)) + 1e-18
    first, second = np.nonzero(np.triu(np.tri(channels, k=NEIGHBOURS), 1))
    pairs = covariance[..., first, second] / (scale[..., first] * scale[..., second])
    return np.concatenate([pairs.real, pairs.imag], axis=-1)
