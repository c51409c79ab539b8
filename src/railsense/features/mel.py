"""Mel spectrograms and their cepstral coefficients, by librosa's definitions."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from railsense.arrays import Floats
from railsense.errors import RailsenseError
from railsense.features.frames import (
    BATCH_VALUES,
    LANES,
    as_rows,
    check_counts,
    check_hertz,
    frame,
    hann,
    padded,
    power_spectra,
    spans,
)

# Slaney's scale is linear up to 1 kHz and logarithmic above.
BREAK_HZ, BREAK_MEL = 1000.0, 15.0
LOG_STEP = np.log(6.4) / 27

SILENCE = 1e-10
"""The least power that decibels express."""
DYNAMIC_RANGE = 1e-8
"""Power more than 80 dB under the loudest of its row counts as 80 dB under."""
BANDS_PER_GROUP = 8


def mfcc(
    samples: ArrayLike,
    rate: float,
    *,
    n_mfcc: int = 40,
    n_fft: int = 1024,
    hop: int = 512,
    n_mels: int = 128,
) -> Floats:
    """Return mel-frequency cepstral coefficients, as `librosa.feature.mfcc` does for each row.

    Shape (..., time) gives (..., n_mfcc, frames), with frame `i` centred on sample `i * hop`.
    """
    check_counts(n_mfcc=n_mfcc, n_mels=n_mels)
    if n_mfcc > n_mels:
        raise RailsenseError(f"n_mfcc ({n_mfcc}) cannot exceed n_mels ({n_mels}).")
    power = mel_spectrogram(samples, rate, n_fft=n_fft, hop=hop, n_mels=n_mels).swapaxes(-1, -2)
    floor = np.maximum(power.max(axis=(-2, -1), keepdims=True) * DYNAMIC_RANGE, SILENCE)
    if not (power.min(axis=(-2, -1), keepdims=True) >= floor).all():  # Looking is ten times faster.
        np.maximum(power, floor, out=power)
    cepstrum: Floats = np.log(power, out=power) @ _cepstrum_matrix(n_mels, n_mfcc)
    return cepstrum.swapaxes(-1, -2)


def mel_spectrogram(
    samples: ArrayLike, rate: float, *, n_fft: int = 1024, hop: int = 512, n_mels: int = 128
) -> Floats:
    """Return the power in each mel band, as `librosa.feature.melspectrogram` does.

    Shape (..., time) gives (..., n_mels, frames), with frame `i` centred on sample `i * hop`.
    """
    rows, leading = as_rows(samples)
    check_hertz(rate=rate)
    check_counts(n_fft=n_fft, hop=hop, n_mels=n_mels)
    window, groups = _filters(rate, n_fft, n_mels)
    count = 1 + (rows.shape[1] - n_fft % 2) // hop
    power = np.empty((len(rows), count, n_mels), np.float32)
    for some in spans(len(rows), count * n_fft, BATCH_VALUES):
        frames = frame(padded(rows[some], n_fft // 2, n_fft // 2), n_fft, hop, count)
        for part in spans(count, n_fft, BATCH_VALUES, multiple=LANES):
            spectra = power_spectra(frames[:, part], window)
            for bins, bands, weights in groups:
                np.matmul(spectra[..., bins], weights, out=power[some, part, bands])
    return power.reshape(*leading, count, n_mels).swapaxes(-1, -2)


def mel_frequencies(rate: float, *, n_mels: int = 128) -> Floats:
    """Return the centre of each mel band, in hertz."""
    check_hertz(rate=rate)
    check_counts(n_mels=n_mels)
    return _corners(rate, n_mels)[1:-1]


def _corners(rate: float, n_mels: int) -> Floats:
    """Return where the bands' triangles start, peak and end: even mels from 0 to half the rate."""
    top = rate / 2 / BREAK_HZ
    mels = np.linspace(0, BREAK_MEL * min(top, 1) + np.log(max(top, 1)) / LOG_STEP, n_mels + 2)
    above = np.exp(LOG_STEP * (mels - BREAK_MEL))
    return BREAK_HZ * np.where(mels < BREAK_MEL, mels / BREAK_MEL, above)


@lru_cache(maxsize=32)
def _filters(
    rate: float, n_fft: int, n_mels: int
) -> tuple[Floats, list[tuple[slice, slice, Floats]]]:
    """Return the window, and the mel matrix as the few blocks of it that are not zero.

    A block weighs a slice of the bins into a slice of the bands.
    """
    corners = _corners(rate, n_mels)
    low, peak, high = corners[:-2], corners[1:-1], corners[2:]
    hertz = np.fft.rfftfreq(n_fft, 1 / rate)[:, np.newaxis]
    triangles = np.minimum((hertz - low) / (peak - low), (high - hertz) / (high - peak))
    matrix = (np.maximum(triangles, 0) * 2 / (high - low) * n_fft**2).astype(np.float32)
    groups = []
    for bands in spans(n_mels, 1, BANDS_PER_GROUP):
        bins = slice(*np.searchsorted(hertz[:, 0], [low[bands][0], high[bands][-1]]))
        groups.append((bins, bands, matrix[bins, bands].copy()))
    return hann(n_fft).astype(np.float32), groups


@lru_cache(maxsize=32)
def _cepstrum_matrix(n_mels: int, n_mfcc: int) -> Floats:
    """Return the orthonormal DCT-II, scaled to take natural logarithms for decibels."""
    cosines = np.cos(np.pi / n_mels * np.outer(np.arange(n_mels) + 0.5, np.arange(n_mfcc)))
    matrix: Floats = cosines / np.linalg.norm(cosines, axis=0) * 10 / np.log(10)
    return matrix.astype(np.float32)
