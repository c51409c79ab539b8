"""Lower a rate by a whole factor with matrix products, for the octaves of the CQT.

librosa does this with soxr's "HQ" filter, which spans 195 output samples. In the band that the CQT
keeps, a filter a twelfth as long gives the same values, except at the signal's two ends: there the
long filter's ringing is cut off, which spreads into every band. So the short filter runs over the
whole signal, and fades into the long one at each end.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from railsense.arrays import Floats
from railsense.features.frames import frame

STEP = 16
"""Output samples from each row of a matrix product."""
FADE = 48
"""Output samples over which the long filter fades into the short one."""


@dataclass(frozen=True)
class LowPass:
    """A Kaiser-windowed sinc, measured in output samples."""

    cutoff: float
    """As a fraction of the output's Nyquist frequency."""
    beta: float
    reach: float
    """Half the filter's length."""

    def matrix(self, factor: int, outputs: int, margin: int) -> Floats:
        """Return the weights from inputs to `outputs`, with `margin` outputs' worth each side."""
        inputs = np.arange((outputs + 2 * margin) * factor)
        lag = inputs / factor - margin
        taper = np.i0(self.beta * np.sqrt(np.maximum(1 - (lag / self.reach) ** 2, 0)))
        taps = np.sinc(self.cutoff * lag) * taper * (np.abs(lag) < self.reach)
        shifts = inputs[:, np.newaxis] - factor * np.arange(outputs)
        weights: Floats = (taps / taps.sum())[shifts]
        return weights.astype(np.float32)


LONG = LowPass(cutoff=0.95687183, beta=13.04, reach=97.25)
"""Fitted to soxr's impulse response, which it follows to 1e-7."""
SHORT = LowPass(cutoff=1.0, beta=13, reach=8)
SHORT_BAND = 0.25
"""The highest frequency that `SHORT` leaves alone, as a fraction of the output rate."""
MARGIN = math.ceil(LONG.reach)


def padding(factor: int) -> int:
    """Return how many zeros `decimate` needs before and after a signal."""
    return (MARGIN + STEP) * factor


def decimate(rows: Floats, pad: int, factor: int, *, shortcut: bool) -> Floats:
    """Return one sample in `factor`; with `shortcut`, true only up to `SHORT_BAND`.

    `rows` and the result have shape (rows, time), with `pad` zeros at both ends.
    """
    length = -(-(rows.shape[1] - 2 * pad) // factor)
    result = np.empty((len(rows), length + 2 * pad), np.float32)
    shortcut = shortcut and length >= 2 * FADE
    weights = _weights(SHORT if shortcut else LONG, factor)
    size, hop, steps = len(weights), STEP * factor, -(-length // STEP)
    frames = frame(rows, size, hop, steps, start=pad - (size - hop) // 2)
    outputs = frame(result, STEP, STEP, steps, start=pad)
    # BLAS cannot read frames that overlap, but every so many of them do not.
    stride = -(-size // hop)
    for first in range(min(stride, steps)):
        np.matmul(frames[:, first::stride], weights, out=outputs[:, first::stride])
    if shortcut:
        head, tail = _end_corrections(factor)
        end, tail_start = pad + length, pad + (length - FADE - MARGIN) * factor
        before = frame(rows, len(head), 1, 1, start=pad)
        after = frame(rows, len(tail), 1, 1, start=tail_start)
        result[:, pad : pad + FADE] += (before @ head)[:, 0]
        result[:, end - FADE : end] += (after @ tail)[:, 0]
    result[:, :pad] = 0
    result[:, pad + length :] = 0
    return result


@lru_cache(maxsize=16)
def _weights(lowpass: LowPass, factor: int) -> Floats:
    return lowpass.matrix(factor, STEP, math.ceil(lowpass.reach))


@lru_cache(maxsize=16)
def _end_corrections(factor: int) -> tuple[Floats, Floats]:
    """Return weights from the first inputs, and from the last, to what the short filter misses."""
    missed = LONG.matrix(factor, FADE, MARGIN) - SHORT.matrix(factor, FADE, MARGIN)
    rise = np.cumsum(np.kaiser(FADE, 8))
    rise = (rise / rise[-1]).astype(np.float32)
    outside = MARGIN * factor
    return missed[outside:] * rise[::-1], missed[:-outside] * rise
