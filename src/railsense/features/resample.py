"""Change the number of samples in a window."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from railsense.arrays import Floats
from railsense.features.frames import LANES, fourier, inverse_fourier, spans


def resample(windows: Floats, length: int) -> Floats:
    """Return each window (time last) as `length` samples over the same duration.

    Cutting a cosine transform is a perfect low-pass filter that needs no sample from outside the
    window. So it adds no delay, keeps the band up to the new Nyquist frequency, and does not ring
    at the edges under an offset such as gravity.

    The transforms are Makhoul's, from one FFT each. SciPy has them too, but it is slow to import
    and too large for a computer on board.
    """
    if windows.shape[-1] == length:
        return windows
    rows = windows.reshape(-1, windows.shape[-1])
    result = np.empty((len(rows), length), np.float32)
    for some in spans(len(rows), rows.shape[1], multiple=LANES):
        add_cosines(cosine_terms(rows[some], length), length, out=result[some])
    return result.reshape(*windows.shape[:-1], length)


def cosine_terms(rows: Floats, count: int) -> Floats:
    """Return the first `count` terms of each row's DCT-II, or all that it has."""
    size, evens = rows.shape[1], (rows.shape[1] + 1) // 2
    folded = np.empty(rows.shape, np.float32)
    folded[:, :evens] = rows[:, ::2]
    folded[:, evens:] = rows[:, 1::2][:, ::-1]
    turned = fourier(folded)[:, :count]
    turned *= _quarter_turn(size)[:count]
    if count <= size // 2 + 1:
        return turned.real
    return np.hstack([turned.real, -turned.imag[:, evens - 1 : 0 : -1]])[:, :count]


def add_cosines(terms: Floats, size: int, *, out: Floats | None = None) -> Floats:
    """Invert the DCT-II into rows of `size` samples. Further terms are cut, missing ones zero."""
    evens, lower = (size + 1) // 2, terms[:, : size // 2 + 1]
    upper = terms[:, evens:size][:, ::-1]
    spectrum = np.zeros((len(terms), size // 2 + 1), np.complex64)
    spectrum.real[:, : lower.shape[1]] = lower
    spectrum.imag[:, spectrum.shape[1] - upper.shape[1] :] = upper
    spectrum *= _quarter_turn(size, scale=size)
    folded = inverse_fourier(np.conj(spectrum, out=spectrum), size)
    rows = np.empty((len(terms), size), np.float32) if out is None else out
    rows[:, ::2] = folded[:, :evens]
    rows[:, 1::2] = folded[:, : evens - 1 : -1]
    return rows


@lru_cache(maxsize=16)
def _quarter_turn(size: int, scale: int = 1) -> NDArray[np.complex64]:
    """Return the phase by which each bin of the folded signal differs from its cosine term."""
    phase = np.arange(size // 2 + 1, dtype=np.float32) * np.float32(-np.pi / 2 / size)
    return np.asarray(scale * (np.cos(phase) + 1j * np.sin(phase)), np.complex64)
