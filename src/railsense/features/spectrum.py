"""A window's mean spectrum."""

import numpy as np

from railsense.arrays import Floats
from railsense.features.bands import band_matrix, decibels, frame_power, in_bands


def log_spectrum(windows: Floats, *, segment: int, frames: int, bands: int, top: float) -> Floats:
    """Return Welch's mean power per bin in each band, in dB: shape (n, channels, bands).

    Windows have shape (n, channels, samples). The bands reach `top` times the rate.
    """
    power = np.add.reduce(frame_power(windows, segment, frames), axis=1, keepdims=True) / frames
    levels = decibels(in_bands(power, band_matrix(segment, bands, top)))
    return levels.reshape(*windows.shape[:2], bands)
