"""Spectra of frames that lie alike in both halves of a window.

A scan's windows overlap by half. So the frames in one window's first half are those in an earlier
window's second half, and are transformed once. A window's result still depends on that window
alone: spectra are copied only where the samples are the same to the last bit.
"""

import numpy as np
from numpy.typing import NDArray

from railsense.arrays import Floats
from railsense.features.frames import blocks, fourier, frame, offsets

MOST_APART = 16
"""How many rows back the earlier window is sought; other rails and channels lie between."""
OFFSET_BINS = np.array([0.5, -0.25], np.float32)
"""The whole spectrum of an offset of 1 under a Hann window."""


def frames_in(length: int, segment: int, per_half: int) -> int:
    """Return how many frames fit a window, if `per_half` of them start in its first half."""
    half = length // 2
    return per_half + (length - half - segment) // (half // per_half) + 1


def shared_power(rows: Floats, hann: Floats, frames: int, per_half: int) -> Floats:
    """Return power spectra, (rows, frames, bins), as if each row had lost its offset."""
    size, half = len(hann), rows.shape[1] // 2
    hop = half // per_half
    power = np.empty((len(rows), frames, size // 2 + 1), np.float32)
    lowest = np.empty((len(rows), frames, len(OFFSET_BINS)), np.complex64)
    early, late = frame(rows, size, hop, per_half), np.s_[:, per_half:]
    _transform(frame(rows, size, hop, frames - per_half, half), hann, power[late], lowest[late])
    apart, start, end = _repeated(rows, half)
    first, last = -(-start // hop), (end - size) // hop + 1
    rests: list[tuple[slice, slice]] = [np.s_[:, :per_half]]
    if first < last:
        for values in power, lowest:
            values[apart:, first:last] = values[:-apart, per_half + first : per_half + last]
        rests = [np.s_[:apart, :per_half], np.s_[apart:, :first], np.s_[apart:, last:per_half]]
    for rest in rests:
        _transform(early[rest], hann, power[rest], lowest[rest])
    power[..., : len(OFFSET_BINS)] = np.abs(lowest - offsets(rows)[:, None] * OFFSET_BINS) ** 2
    return power


def _repeated(rows: Floats, half: int) -> tuple[int, int, int]:
    """Find the stretch of every first half that repeats the second half of a row before it.

    Return how many rows before, and the stretch's start and end. Resampling may have left
    the samples near a half's ends different.
    """
    middle = half // 2
    for apart in range(1, min(MOST_APART + 1, len(rows))):
        if (rows[apart:, middle] == rows[:-apart, half + middle]).all():
            differ = np.flatnonzero((rows[apart:, :half] != rows[:-apart, half : 2 * half]).any(0))
            before, after = differ[differ < middle], differ[differ > middle]
            return apart, int(before.max(initial=-1)) + 1, int(after.min(initial=half))
    return 0, 0, 0


def _transform(frames: Floats, hann: Floats, power: Floats, lowest: NDArray[np.complex64]) -> None:
    """Fill in the frames' power, and the bins that an offset reaches."""
    for block in blocks(frames):
        spectra = fourier(frames[block] * hann)
        lowest[block] = spectra[..., : len(OFFSET_BINS)]
        magnitude = np.abs(spectra)
        np.multiply(magnitude, magnitude, out=power[block])
