"""How stacked channels move together, as matrix logarithms of their covariance.

The logarithm makes the Euclidean distance between two such matrices meaningful. It is taken of
correlations, so that units do not matter, and the channels' log powers are added to its diagonal.
Windows have shape (n, channels, samples) and no offset.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from railsense.arrays import Floats
from railsense.features.frames import fourier

NEIGHBOURS = 5
"""In bands, each channel is paired with this many after it: every pair of an IMU's six axes."""


def band_covariance(windows: Floats, *, bands: int, top: float) -> Floats:
    """Return it in bands of equal width, up to `top` times the rate: (n, bands, pairs)."""
    count, channels, length = windows.shape
    width = bins_per_band(length, bands, top)
    spectra = fourier(windows * _soft_edges(length))[..., 1 : 1 + bands * width]
    # Seen as real numbers, a spectrum's product with another is the real part of their cross power.
    parts = np.ascontiguousarray(spectra).view(np.float32).reshape(count, channels, bands, -1)
    first, second = np.nonzero(np.triu(np.tri(channels, k=NEIGHBOURS)))
    return _log_covariance(parts.swapaxes(1, 2), least=1e-3)[..., first, second]


def bins_per_band(length: int, bands: int, top: float) -> int:
    """Return the width of the bands of `band_covariance`."""
    return max(1, int(top * length) // bands)


def lag_covariance(windows: Floats, *, lags: int) -> Floats:
    """Return it between channels 0 to `lags` - 1 samples apart: (n, columns).

    This hears which axis leads and which follows, as a spectrum cannot.
    """
    count, channels, length = windows.shape
    lagged = sliding_window_view(windows, length - lags + 1, axis=-1)
    logarithm = _log_covariance(lagged.reshape(count, channels * lags, -1), least=1e-4)
    by_lag = logarithm.reshape(count, channels, lags, channels, lags)
    at_once, *apart = (by_lag.diagonal(lag, 2, 4).mean(axis=-1) for lag in range(lags))
    parts = [at_once[:, *np.triu_indices(channels)], *(it.reshape(count, -1) for it in apart)]
    return np.concatenate(parts, axis=1)


def _log_covariance(series: Floats, least: float) -> Floats:
    """Take (..., variables, observations). `least` is added to each eigenvalue."""
    covariance = series @ series.swapaxes(-1, -2) / series.shape[-1]
    power = covariance.diagonal(axis1=-2, axis2=-1) + 1e-30
    scale = np.sqrt(power)
    values, vectors = np.linalg.eigh(covariance / scale[..., None] / scale[..., None, :])
    logarithm = (vectors * np.log(values.clip(0) + least)[..., None, :]) @ vectors.swapaxes(-1, -2)
    diagonal = np.arange(series.shape[-2])
    logarithm[..., diagonal, diagonal] += np.log(power)
    return np.asarray(logarithm)


def _soft_edges(length: int) -> Floats:
    """Return a Tukey window that slopes over an eighth at each end."""
    phase = (np.arange(length, dtype=np.float32) + 0.5) / length
    return np.asarray(np.sin(np.pi / 2 * np.minimum(8 * np.minimum(phase, 1 - phase), 1)) ** 2)
