"""What the transforms share: checked arguments, and frames in blocks that stay in cache."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from numbers import Integral, Real
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from railsense.arrays import Complexes, Floats
from railsense.errors import RailsenseError

Rows = TypeVar("Rows", Floats, Complexes)

BLOCK_VALUES = 2**17
"""How many values stay in cache from one pass over them to the next. The memory of larger arrays
also goes back to the system after each block, which makes a lone MFCC three times as slow."""
BATCH_VALUES = 2**20
"""How many values are worth a call to a routine that makes a single pass."""
LANES = 4
"""NumPy's FFT takes this many rows at a time, in about the time that it needs for a lone one."""
UNBUFFERED = 512
"""With a buffer this small, NumPy windows frames where they lie and does not copy them first."""


def as_rows(samples: ArrayLike) -> tuple[Floats, tuple[int, ...]]:
    """Return the signal as contiguous float32 of shape (rows, time), and its leading shape."""
    signal = np.asarray(samples)
    if signal.dtype.kind not in "fiu":
        raise RailsenseError(f"samples must be real numbers, not {signal.dtype}.")
    if signal.ndim == 0 or signal.shape[-1] == 0:
        raise RailsenseError(f"no samples in shape {signal.shape}: time is the last axis.")
    rows = np.ascontiguousarray(signal, dtype=np.float32).reshape(-1, signal.shape[-1])
    return rows, signal.shape[:-1]


def check_hertz(**frequencies: float) -> None:
    """Refuse any frequency that is not a positive, finite number."""
    for name, value in frequencies.items():
        if not (isinstance(value, float | int | Real) and 0 < value < math.inf):
            raise RailsenseError(f"{name} must be a positive number of hertz, not {value!r}.")


def check_counts(**counts: int) -> None:
    """Refuse any count that is not a positive whole number."""
    for name, value in counts.items():
        if not (isinstance(value, int | Integral) and value > 0):
            raise RailsenseError(f"{name} must be a positive whole number, not {value!r}.")


def frame(rows: Floats, size: int, hop: int, count: int, start: int = 0) -> Floats:
    """View contiguous `rows` as (rows, count, size), with a frame every `hop` from `start`."""
    # Unlike `as_strided`, this checks its bounds, and it is many times quicker.
    item = rows.itemsize
    strides = (rows.shape[1] * item, hop * item, item)
    offset = start * item if len(rows) else 0
    return np.ndarray((len(rows), count, size), rows.dtype, rows.data, offset, strides)


def padded(rows: Floats, before: int, after: int) -> Floats:
    """Return a copy of `rows` with zeros at both ends."""
    end = before + rows.shape[1]
    result = np.empty((len(rows), end + after), np.float32)
    result[:, :before] = 0
    result[:, before:end] = rows
    result[:, end:] = 0
    return result


@lru_cache(maxsize=256)
def spans(
    count: int, values_each: int, limit: int = BLOCK_VALUES, *, multiple: int = 1
) -> tuple[slice, ...]:
    """Split `count` items into the fewest even spans of about `limit` values at most.

    All but the last hold a `multiple` of items.
    """
    pieces = max(1, -(-count * values_each // limit))
    step = multiple * max(1, -(-count // (pieces * multiple)))
    return tuple(slice(start, start + step) for start in range(0, count, step))


def blocks(frames: Floats) -> Iterator[tuple[slice, slice]]:
    """Index (rows, frames, size) in blocks: several short rows, or a part of a long one.

    A row is cut the same way in any company, so its result is the same to the last bit.
    """
    rows, count, size = frames.shape
    return product(spans(rows, count * size), spans(count, size, multiple=LANES))


def offsets(rows: Floats) -> Floats:
    """Return each row's mean, faster than `mean`. With `einsum`, it would depend on other rows."""
    size = rows.shape[-1]
    return np.asarray(np.vecdot(rows, np.ones(size, np.float32)) / np.float32(size))[..., None]


def fourier(frames: Floats) -> NDArray[np.complex64]:
    """Return DFT / size. Without a norm, NumPy would transform in float64, at half the speed."""
    spectra = np.fft.rfft(_filling_lanes(frames), norm="forward")[: len(frames)]
    return spectra.astype(np.complex64, copy=False)


def inverse_fourier(spectra: Complexes, size: int) -> Floats:
    """Return the frames whose DFT this is. With another norm, NumPy would work in float64."""
    return np.fft.irfft(_filling_lanes(spectra), size)[: len(spectra)]


def _filling_lanes(rows: Rows) -> Rows:
    """Make four of two or three rows, since four are transformed in less time than two."""
    is_short = rows.ndim == 2 and 1 < len(rows) < LANES
    return rows.take(range(LANES), axis=0, mode="clip") if is_short else rows


def power_spectra(frames: Floats, window: Floats, *, centred: bool = False) -> Floats:
    """Return |DFT / size|² of windowed frames: (rows, frames, size) gives (rows, frames, bins).

    With `centred`, each frame loses its mean first.
    """
    power = np.empty((*frames.shape[:2], len(window) // 2 + 1), np.float32)
    with np.errstate():  # Restores the buffer size.
        np.setbufsize(UNBUFFERED)
        for block in blocks(frames):
            tapered = (_centred(frames[block]) if centred else frames[block]) * window
            magnitude = np.abs(fourier(tapered), out=power[block])
            magnitude *= magnitude
    return power


def _centred(frames: Floats) -> Floats:
    # Taking off the first sample is exact, and leaves a mean too small to lose digits to gravity.
    centred = frames - frames[..., :1]
    centred -= np.einsum("...i->...", centred)[..., np.newaxis] / frames.shape[-1]
    return centred


def hann(size: int) -> Floats:
    """Return the periodic Hann window."""
    return np.hanning(size + 1)[:-1]
