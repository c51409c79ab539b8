"""Change the number of samples in a window."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from railsense.arrays import Floats
from railsense.features.frames import LANES, spans

SEAM = 256
"""Output samples on each side of a join that are mended. Further off, only a faint ringing at the
new Nyquist frequency differs."""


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
        _add_cosines(_cosine_terms(rows[some], length), out=result[some])
    return result.reshape(*windows.shape[:-1], length)


def resample_overlapping(windows: Floats, length: int, *, step: int) -> Floats:
    """Return what `resample` does, for little more than half of the work.

    Windows (n, channels, samples) are resampled in halves, and the join is mended. Where a window
    ends with the half that begins the one `step` further on, that half is resampled once. Still,
    a window's result depends on that window alone, to the last bit. Up to 0.48 of the lower rate,
    where the features' bands end, it differs from `resample`'s by less than -70 dB.
    """
    size, parts = windows.shape[-1], math.gcd(windows.shape[-1], length)
    if size == length or parts % 2 or (reach := -(-SEAM * parts // length)) > parts / 16:
        return resample(windows, length)
    halves = windows.reshape(-1, 2, size // 2)
    apart = step * windows.shape[1]
    is_new = np.ones(halves.shape[:2], bool)
    is_new[apart:, 0] = (halves[apart:, 0] != halves[:-apart, 1]).any(axis=-1)
    joined = np.empty((len(halves), 2, length // 2), np.float32)
    joined[is_new] = resample(halves[is_new], length // 2)
    for row in np.flatnonzero(~is_new[:, 0]):
        joined[row, 0] = joined[row - apart, 1]
    _mend(joined, halves, reach * size // parts, reach * length // parts)
    return joined.reshape(*windows.shape[:-1], length)


def _mend(joined: Floats, halves: Floats, taken: int, given: int) -> None:
    """Add what the samples next to each join lose by being resampled apart."""
    sides = np.stack([halves[:, 0, -taken:], halves[:, 1, :taken]], axis=1)
    together = resample(sides.reshape(-1, 2 * taken), 2 * given).reshape(-1, 2, given)
    lost = together - resample(sides, given)
    joined[:, 0, -given:] += lost[:, 0]
    joined[:, 1, :given] += lost[:, 1]


def _cosine_terms(rows: Floats, count: int) -> Floats:
    """Return the first `count` terms of the DCT-II, with zeros for any that it does not have."""
    size, evens = rows.shape[1], (rows.shape[1] + 1) // 2
    folded = np.empty((-(-len(rows) // LANES) * LANES, size), np.float32)
    folded[: len(rows), :evens] = rows[:, ::2]
    folded[: len(rows), evens:] = rows[:, 1::2][:, ::-1]
    folded[len(rows) :] = 0
    turned = np.fft.rfft(folded, norm="forward")[:, :count]
    turned *= _quarter_turn(size)[:count]
    if count <= size // 2 + 1:
        return turned.real
    upper, missing = -turned.imag[:, evens - 1 : 0 : -1], np.zeros((len(turned), count), np.float32)
    return np.hstack([turned.real, upper, missing[:, size:]])[:, :count]


def _add_cosines(terms: Floats, *, out: Floats) -> None:
    """Invert the DCT-II."""
    size, evens = terms.shape[1], (terms.shape[1] + 1) // 2
    spectrum = np.empty((len(terms), size // 2 + 1), np.complex64)
    spectrum.real = terms[:, : size // 2 + 1]
    spectrum.imag[:, 0] = 0
    spectrum.imag[:, 1:] = terms[:, : evens - 1 : -1]
    # With a norm that leaves the scale to us, NumPy would transform in float64, at half the speed.
    spectrum *= _quarter_turn(size, scale=size)
    folded = np.fft.irfft(np.conj(spectrum, out=spectrum), size)[: len(out)]
    out[:, ::2] = folded[:, :evens]
    out[:, 1::2] = folded[:, : evens - 1 : -1]


@lru_cache(maxsize=16)
def _quarter_turn(size: int, scale: int = 1) -> NDArray[np.complex64]:
    """Return the phase by which each bin of the folded signal differs from its cosine term."""
    phase = -np.pi / 2 / size * np.arange(size // 2 + 1)
    return np.asarray(scale * np.exp(1j * phase), np.complex64)
