"""The frequency of a clear spectral peak, from which a wavelength follows."""

import numpy as np

from railsense.arrays import Floats
from railsense.features.bands import frame_power, half_overlapping

PROMINENCE = 4.0
"""A clear peak has this many times the power of the octave on either side of it."""


def peak_frequency(window: Floats, rate: float, low_hz: float, high_hz: float) -> float:
    """Return the strongest frequency in a range, or NaN unless it is a clear peak.

    `window` is one channel's samples. The spectrum is the median over time, so that the ringing
    after an impact is no peak.
    """
    segment = 2 ** int(np.log2(len(window) / 3))
    frames = half_overlapping(len(window), segment)
    power = np.median(frame_power((window - window.mean())[None, None], segment, frames)[0], axis=0)
    first = max(3, int(low_hz / rate * segment))
    last = min(len(power) - 3, int(np.ceil(high_hz / rate * segment)))
    if first > last:
        return np.nan
    peak = first + int(power[first : last + 1].argmax())
    flanks = power[peak // 2 : peak - 1], power[peak + 2 : 2 * peak + 1]
    if power[peak] <= PROMINENCE * max(float(np.median(flank)) for flank in flanks):
        return np.nan
    reach = max(1, peak // 16)
    near = np.arange(peak - reach, min(peak + reach + 1, len(power)))
    return float(np.average(near, weights=power[near]) * rate / segment)
