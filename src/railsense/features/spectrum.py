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
)

NEIGHBOURS = 5
"""Each channel is paired with this many after it: every pair of an IMU's six axes."""


def log_spectrum(windows: Floats, *, segment: int, bands: int, top: float) -> Floats:
    """Return Welch's mean power per bin in each band, in dB: shape (n, channels, bands)."""
    power = frame_power(windows, segment).mean(axis=1)
    levels = decibels(in_bands(power[:, None], band_matrix(segment, bands, top)))
    return levels.reshape(*windows.shape[:2], bands)


def band_covariance(windows: Floats, *, bands: int, top: float) -> Floats:
    """Return how channels vary together in bands of equal width: (n, bands, channels + pairs).

    First come the channels' log powers, then the matrix logarithm of their correlations, which
    does not depend on units or gain. The logarithm makes distances between such matrices Euclidean.
    """
    count, channels, length = windows.shape
    width = max(1, int(top * length) // bands)
    spectra = np.fft.rfft(windows * _soft_edges(length), norm="forward")[..., 1 : 1 + bands * width]
    # Seen as real numbers, a spectrum's product with another is the real part of their cross power.
    parts = np.ascontiguousarray(spectra).view(np.float32).reshape(count, channels, bands, -1)
    covariance = parts.swapaxes(1, 2) @ parts.transpose(0, 2, 3, 1)
    power = covariance.diagonal(axis1=-2, axis2=-1) + 1e-30
    scale = np.sqrt(power)
    values, vectors = np.linalg.eigh(covariance / scale[..., None] / scale[..., None, :])
    logarithm = (vectors * np.log(values + 1e-3)[..., None, :]) @ vectors.swapaxes(-1, -2)
    first, second = np.nonzero(np.triu(np.tri(channels, k=NEIGHBOURS), 1))
    own = np.log(power) + logarithm.diagonal(axis1=-2, axis2=-1)
    return np.concatenate([own, logarithm[..., first, second]], axis=-1)


def _soft_edges(length: int) -> Floats:
    """Return a Tukey window that slopes over an eighth at each end."""
    phase = (np.arange(length, dtype=np.float32) + 0.5) / length
    return np.sin(np.pi / 2 * np.minimum(8 * np.minimum(phase, 1 - phase), 1)) ** 2
