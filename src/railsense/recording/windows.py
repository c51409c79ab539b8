"""Cut a stream of blocks into windows. The cuts never depend on the blocks' sizes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from railsense.arrays import Floats, Ints, to_samples
from railsense.errors import RailsenseError
from railsense.recording.quality import GAP, TOO_SHORT
from railsense.recording.recording import Block, Recording

MIN_SAMPLES = 16
MAX_SECONDS = 600.0
LONG_SLICE = 4000
"""Samples. Longer slices are copied faster one by one than by an index."""


@dataclass(frozen=True)
class Windows:
    """A batch of windows of equal length."""

    starts: Ints
    """Index of each window's first sample."""
    samples: Floats
    """Shape (windows, channels, samples)."""


@dataclass(frozen=True)
class Hole:
    """A stretch that no window covers: a gap, or a piece shorter than a window."""

    start: int
    end: int
    reason: str


def window_length(seconds: float, rate: float) -> int:
    """Return the samples in a window, refusing one that is too short or too long to analyse."""
    if not 0 < seconds <= MAX_SECONDS:
        raise RailsenseError(f"--window must be above 0 and at most {MAX_SECONDS:g} seconds.")
    length = to_samples(seconds, rate)
    if length < MIN_SAMPLES:
        raise RailsenseError(
            f"a window of {seconds:g} s holds {length} samples at {rate:g} Hz, and at least "
            f"{MIN_SAMPLES} are needed. Use a longer --window."
        )
    return length


class Windower:
    """Cuts windows from each unbroken piece of a stream; no window spans a gap.

    With `overlap`, windows overlap by half and one more is laid against the piece's end, so that
    all of it is heard. Without, they lie end to end and a shorter remainder is left out.
    """

    def __init__(self, rate: float, seconds: float, *, overlap: bool = True) -> None:
        self.length = window_length(seconds, rate)
        self._overlap = overlap
        self._hop = seconds * rate / 2 if overlap else float(self.length)
        self._begin_piece(0)

    def push(self, block: Block) -> list[Windows | Hole]:
        """Take the next block, and return what it completes, in time order."""
        done: list[Windows | Hole] = []
        if block.start > self._end:
            done += [*self._end_piece(), Hole(self._end, block.start, GAP)]
            self._begin_piece(block.start)
        self._held.append(block.samples)
        self._end += block.samples.shape[-1]
        if self._end >= self._origin + round(self._count * self._hop) + self.length:
            most = math.ceil((self._end - self.length - self._origin) / self._hop) + 1
            starts = self._origin + np.rint(np.arange(self._count, most) * self._hop).astype(int)
            starts = starts[starts + self.length <= self._end]
            self._count += len(starts)
            done.append(self._cut(starts))
        return done

    def close(self) -> list[Windows | Hole]:
        """End the stream's current piece, and return what remains of it."""
        done = self._end_piece()
        self._begin_piece(self._end)
        return done

    def _begin_piece(self, start: int) -> None:
        self._origin = self._end = self._heard = self._held_from = start
        self._count = 0
        self._held: list[Floats] = []

    def _end_piece(self) -> list[Windows | Hole]:
        if self._heard == self._end:
            return []
        if self._count and self._overlap:
            return [self._cut(np.array([self._end - self.length]))]
        return [Hole(self._heard, self._end, TOO_SHORT)]

    def _cut(self, starts: Ints) -> Windows:
        held = self._held[0] if len(self._held) == 1 else np.concatenate(self._held, axis=-1)
        windows = Windows(starts, slices(held, starts - self._held_from, self.length))
        self._heard = int(starts[-1]) + self.length
        self._held, self._held_from = [held[:, -self.length :]], self._end - self.length
        return windows


def slices(signal: Floats, starts: Ints, length: int) -> Floats:
    """Copy stretches of a signal (channels, samples) into one array (starts, channels, length)."""
    if length > LONG_SLICE:
        return np.stack([signal[:, start : start + length] for start in starts.tolist()])
    return np.ascontiguousarray(sliding_window_view(signal, length, axis=-1).swapaxes(0, 1)[starts])


def cut(recording: Recording, seconds: float, *, overlap: bool = True) -> Iterator[Windows | Hole]:
    """Yield a whole recording's windows and holes, in time order."""
    windower = Windower(recording.rate, seconds, overlap=overlap)
    for block in recording.blocks():
        yield from windower.push(block)
    yield from windower.close()
