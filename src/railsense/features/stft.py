"""The short-time power spectrum of the contaminant paper."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from railsense.arrays import Floats
from railsense.errors import RailsenseError
from railsense.features.frames import as_rows, check_counts, check_hertz, frame, power_spectra


def spectrogram(
    samples: ArrayLike, rate: float, *, segment: int = 64, hop: int = 32, taper: float = 0.25
) -> Floats:
    """Return one-sided power density, in units² per hertz, as `scipy.signal.spectrogram` does.

    Each segment loses its mean and gets a Tukey window, of which the fraction `taper` slopes
    (1 is a Hann window). Shape (..., time) gives (..., segment // 2 + 1, frames), with a bin every
    `rate / segment` hertz. Samples after the last whole segment are not used.
    """
    rows, leading = as_rows(samples)
    check_hertz(rate=rate)
    check_counts(segment=segment, hop=hop)
    length = rows.shape[1]
    if not 2 <= segment <= length:
        raise RailsenseError(
            f"segment must be from 2 to the signal's length, {length} samples, not {segment}."
        )
    window, density = _weights(segment, taper, rate)
    frames = frame(rows, segment, hop, 1 + (length - segment) // hop)
    power = power_spectra(frames, window, centred=True)
    power *= density
    return power.reshape(*leading, *power.shape[1:]).swapaxes(-1, -2)


@lru_cache(maxsize=32)
def _weights(segment: int, taper: float, rate: float) -> tuple[Floats, Floats]:
    """Return the periodic Tukey window, and each bin's factor from power to one-sided density."""
    if not 0 <= taper <= 1:
        raise RailsenseError(f"taper must be from 0 to 1, not {taper!r}.")
    phase = np.arange(segment) / segment
    slope = np.minimum(2 * np.minimum(phase, 1 - phase) / taper, 1) if taper else np.ones(segment)
    window = np.sin(np.pi / 2 * slope) ** 2
    density = np.full(segment // 2 + 1, segment**2 / (rate * np.sum(window**2)))
    density[1 : (segment + 1) // 2] *= 2
    return window.astype(np.float32), density.astype(np.float32)
