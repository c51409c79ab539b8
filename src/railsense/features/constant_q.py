"""The constant-Q transform, by librosa's definition.

It goes down an octave at a time, halving the rate, so that each octave is one product of short
frames with a matrix of wavelets.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from railsense.arrays import Floats
from railsense.errors import RailsenseError
from railsense.features import decimation
from railsense.features.frames import (
    BATCH_VALUES,
    as_rows,
    blocks,
    check_counts,
    check_hertz,
    frame,
    hann,
    padded,
    spans,
)

C1 = 440 * 2 ** (-45 / 12)
"""32.7 Hz."""
OCTAVES = 7
HANN_BANDWIDTH = 1.50018310546875
"""The window's equivalent noise bandwidth, in bins."""
SPARSITY = 0.01
"""The share of each wavelet's spectrum, weakest bins first, that is set to zero."""
FAINT = 0.25
"""A frame's energy over the signal's power; about 100 for white noise. Under this, nearly all of
the signal lies outside the bins, and what the short decimation filter lets by would show."""


@dataclass(frozen=True)
class Octave:
    """How to get some bins from the signal of the octave above."""

    bins: slice
    factor: int
    """By how much the rate is lowered first."""
    band: float
    """The highest frequency that the wavelets hear, as a fraction of the lowered rate."""
    hop: int
    kernel: Floats
    """Shape (frame size, 2 * bins): each wavelet's real and imaginary part."""


def cqt(
    samples: ArrayLike,
    rate: float,
    *,
    hop: int = 512,
    fmin: float | None = None,
    n_bins: int | None = None,
    bins_per_octave: int = 12,
) -> Floats:
    """Return constant-Q magnitudes, as `abs(librosa.cqt(...))` does.

    Shape (..., time) gives (..., bins, frames), with frame `i` centred on sample `i * hop`.
    `cqt_frequencies` gives the bins' frequencies, and says what `fmin` and `n_bins` default to.
    """
    rows, leading = as_rows(samples)
    check_counts(hop=hop)
    octaves = _octaves(rate, hop, fmin, n_bins, bins_per_octave)
    length = rows.shape[1]
    count = 1 + -(-length // octaves[0].factor) // octaves[0].hop
    magnitudes = np.empty((len(rows), count, octaves[0].bins.stop), np.float32)
    for some in spans(len(rows), length, BATCH_VALUES):
        _transform(rows[some], octaves, out=magnitudes[some], shortcut=True)
    heard = np.vecdot(magnitudes, magnitudes).mean(axis=1)
    for row in np.flatnonzero(heard < FAINT * np.vecdot(rows, rows) / length):
        alone = slice(row, row + 1)
        _transform(rows[alone], octaves, out=magnitudes[alone], shortcut=False)
    return magnitudes.reshape(*leading, *magnitudes.shape[1:]).swapaxes(-1, -2)


def cqt_frequencies(
    rate: float, *, fmin: float | None = None, n_bins: int | None = None, bins_per_octave: int = 12
) -> Floats:
    """Return the centre of each bin of `cqt`, in hertz.

    By default there are seven octaves from C1 (32.7 Hz), or as many whole octaves as the rate
    allows. Where that would be none, as for an IMU under 129 Hz, `fmin` moves down by octaves until
    one fits.
    """
    check_hertz(rate=rate)
    check_counts(bins_per_octave=bins_per_octave)
    if fmin is None:
        fmin = C1
        while n_bins is None and not cqt_bins(rate, fmin=fmin, bins_per_octave=bins_per_octave):
            fmin /= 2
    check_hertz(fmin=fmin)
    if n_bins is None:
        n_bins = cqt_bins(rate, fmin=fmin, bins_per_octave=bins_per_octave) or bins_per_octave
    check_counts(n_bins=n_bins)
    room = _room(rate, fmin, bins_per_octave)
    if n_bins > room:
        raise RailsenseError(
            f"{n_bins} CQT bins from {fmin:.4g} Hz reach above half the rate of {rate:g} Hz; "
            f"{room} fit. Lower n_bins or fmin."
        )
    return fmin * 2 ** (np.arange(n_bins) / bins_per_octave)


def cqt_bins(rate: float, *, fmin: float = C1, bins_per_octave: int = 12) -> int:
    """Return how many bins from `fmin` fit a rate, in whole octaves: from none to seven."""
    check_hertz(rate=rate, fmin=fmin)
    check_counts(bins_per_octave=bins_per_octave)
    return min(_room(rate, fmin, bins_per_octave) // bins_per_octave, OCTAVES) * bins_per_octave


def _quality(bins_per_octave: int) -> float:
    """Return Q: how many periods each wavelet spans."""
    return 1 / math.tanh(math.log(2) / bins_per_octave)


def _upper_edge(hertz: float, bins_per_octave: int) -> float:
    return hertz * (1 + HANN_BANDWIDTH / 2 / _quality(bins_per_octave))


def _room(rate: float, fmin: float, bins_per_octave: int) -> int:
    """Return how many bins lie wholly under half the rate."""
    octaves = math.log2(rate / 2 / _upper_edge(fmin, bins_per_octave))
    return max(0, math.floor(octaves * bins_per_octave) + 1)


def _transform(rows: Floats, octaves: list[Octave], *, out: Floats, shortcut: bool) -> None:
    """Write magnitudes of shape (rows, frames, bins)."""
    pad = max(max(decimation.padding(o.factor), len(o.kernel) + o.hop) for o in octaves)
    signal = padded(rows, pad, pad)
    parts = np.empty((*out.shape[:2], 2 * out.shape[2]), np.float32)
    for octave in octaves:
        if octave.factor > 1:
            short = shortcut and octave.band <= decimation.SHORT_BAND
            signal = decimation.decimate(signal, pad, octave.factor, shortcut=short)
        size = len(octave.kernel)
        frames = frame(signal, size, octave.hop, out.shape[1], start=pad - size // 2)
        columns = parts[..., 2 * octave.bins.start : 2 * octave.bins.stop]
        if size <= octave.hop:
            np.matmul(frames, octave.kernel, out=columns)
        else:
            for block in blocks(frames):
                np.matmul(frames[block].copy(), octave.kernel, out=columns[block])
    np.abs(parts.view(np.complex64), out=out)


@lru_cache(maxsize=16)
def _octaves(
    rate: float, hop: int, fmin: float | None, n_bins: int | None, bins_per_octave: int
) -> list[Octave]:
    """Plan the octaves from the top down, lowering the rate wherever librosa does."""
    hertz = cqt_frequencies(rate, fmin=fmin, n_bins=n_bins, bins_per_octave=bins_per_octave)
    tops = range(len(hertz), 0, -bins_per_octave)
    spare_octaves = math.ceil(math.log2(rate / 2 / _upper_edge(hertz[-1], bins_per_octave))) - 2
    spare_halvings = int(math.log2(math.gcd(hop, 2**30))) - len(tops) + 1
    factor = 2 ** max(0, min(spare_octaves, spare_halvings))
    octaves, lowered = [], 1
    for top in tops:
        lowered *= factor
        bins = slice(max(0, top - bins_per_octave), top)
        cycles = hertz[bins] * lowered / rate
        kernel = _kernel(cycles, _quality(bins_per_octave)) * math.sqrt(lowered)
        band = _upper_edge(cycles[-1], bins_per_octave)
        octaves.append(Octave(bins, factor, band, hop // lowered, kernel))
        factor = 1 if hop // lowered % 2 else 2
    return octaves


def _kernel(cycles: Floats, quality: float) -> Floats:
    """Return the wavelets at `cycles` per sample, as columns of real and imaginary parts."""
    lengths = quality / cycles
    size = 2 ** math.ceil(math.log2(lengths[0]))
    wavelets = np.zeros((len(cycles), size), np.complex128)
    for wavelet, frequency, length in zip(wavelets, cycles, lengths, strict=True):
        time = np.arange(-length // 2, length // 2)
        window = hann(len(time))
        start = (size - len(time)) // 2
        wave = np.exp(2j * np.pi * frequency * time)
        wavelet[start : start + len(time)] = wave * window / window.sum() * math.sqrt(length)
    spectra = _sparse(np.fft.fft(wavelets)[:, : size // 2 + 1])
    kernel = np.fft.fft(spectra, size) / size
    return np.ascontiguousarray(kernel.T, dtype=np.complex64).view(np.float32)


def _sparse(spectra: NDArray[np.complex128]) -> NDArray[np.complex128]:
    magnitudes = np.abs(spectra)
    ascending = np.sort(magnitudes)
    shares = np.cumsum(ascending, axis=1) / ascending.sum(axis=1, keepdims=True)
    least = np.take_along_axis(ascending, np.argmax(shares >= SPARSITY, axis=1, keepdims=True), 1)
    return np.where(magnitudes >= least, spectra, 0)
