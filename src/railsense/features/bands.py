"""Power in bands that are evenly spaced at low frequencies and logarithmic above."""

from functools import lru_cache

import numpy as np

from railsense.arrays import Floats
from railsense.features.frames import frame, hann, power_spectra

KNEE_BINS = 12.0
"""The bin about which the spacing turns from even to logarithmic."""
DEPTH = 1e-8
"""Levels stop 80 dB below a window's loudest, so that digital silence stays finite."""
TINY = np.finfo(np.float32).tiny


def band_corners(segment: int, count: int, top: float, knee: float = KNEE_BINS) -> Floats:
    """Return, in bins, where `count` bands start, peak and end. `top` is a share of the rate."""
    first, last = np.log1p(np.array([0.5, top * segment]) / knee)
    return np.asarray(knee * np.expm1(np.linspace(first, last, count + 2)))


@lru_cache(maxsize=64)
def band_matrix(segment: int, count: int, top: float, knee: float = KNEE_BINS) -> Floats:
    """Return weights of shape (bins, bands) that average a spectrum over triangular bands."""
    corners = band_corners(segment, count, top, knee)
    peak = corners[1:-1]
    low, high = np.minimum(corners[:-2], peak - 1), np.maximum(corners[2:], peak + 1)
    bins = np.arange(min(segment // 2 + 1, int(high[-1]) + 1))[:, None]
    weights = np.minimum((bins - low) / (peak - low), (high - bins) / (high - peak)).clip(0)
    return np.asarray(weights / weights.sum(axis=0), np.float32)


def in_bands(spectra: Floats, matrix: Floats) -> Floats:
    """Average (..., bins) into (..., bands)."""
    return spectra[..., : len(matrix)] @ matrix


@lru_cache(maxsize=32)
def taper(segment: int) -> Floats:
    """Return a Hann window as float32."""
    return hann(segment).astype(np.float32)


def half_overlapping(length: int, segment: int) -> int:
    """Return how many frames fit a window if they overlap by about half."""
    return round(2 * (length - segment) / segment) + 1


def frame_power(windows: Floats, segment: int, frames: int) -> Floats:
    """Return power spectra of frames that are spread from end to end of windows with no offset.

    Windows (n, channels, samples) give (n x channels, frames, bins).
    """
    length = windows.shape[-1]
    hop = (length - segment) // max(frames - 1, 1)
    return power_spectra(frame(windows.reshape(-1, length), segment, hop, frames), taper(segment))


def decibels(power: Floats) -> Floats:
    """Return levels for power of shape (rows, ...), each row with a floor of its own."""
    loudest = np.maximum.reduce(power, axis=tuple(range(1, power.ndim)), keepdims=True)
    levels: Floats = np.log10(power + (DEPTH * loudest + TINY))
    levels *= 10
    return levels
