"""The weightings of EN 12299, by which passengers feel vibration."""

import numpy as np

from railsense.arrays import Complexes, Floats

BAND_HZ = (0.4, 100.0)
BUTTERWORTH = 2**-0.5


def vertical_weighting(hz: Floats) -> Complexes:
    """Return the response of Wb at some frequencies."""
    s = 1j * np.asarray(hz, np.float64)
    step = _quadratic(s / 2.5, 0.8) / _quadratic(s / 4, 0.8)
    return np.asarray(0.4 * _band(s) * _transition(s, 16) * step)


def level_weighting(hz: Floats) -> Complexes:
    """Return the response of Wd, which holds along and across the track."""
    s = 1j * np.asarray(hz, np.float64)
    return np.asarray(_band(s) * _transition(s, 2))


def _band(s: Complexes) -> Complexes:
    low, high = (s / corner for corner in BAND_HZ)
    return np.asarray(low**2 / _quadratic(low, BUTTERWORTH) / _quadratic(high, BUTTERWORTH))


def _transition(s: Complexes, corner_hz: float) -> Complexes:
    """Above the corner, people feel velocity rather than acceleration."""
    return (1 + s / corner_hz) / _quadratic(s / corner_hz, 0.63)


def _quadratic(s: Complexes, quality: float) -> Complexes:
    return s**2 + s / quality + 1
