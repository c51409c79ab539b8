"""A window's mean spectrum."""

from railsense.arrays import Floats
from railsense.features.bands import band_matrix, decibels, frame_power, in_bands


def log_spectrum(windows: Floats, *, segment: int, bands: int, top: float) -> Floats:
    """Return Welch's mean power per bin in each band, in dB: shape (n, channels, bands).

    Windows have shape (n, channels, samples) and no offset. The bands reach `top` times the rate.
    """
    power = frame_power(windows, segment).mean(axis=1)
    levels = decibels(in_bands(power[:, None], band_matrix(segment, bands, top)))
    return levels.reshape(*windows.shape[:2], bands)
