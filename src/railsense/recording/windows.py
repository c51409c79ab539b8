"""Cut a stream of blocks into windows. The cuts never depend on the blocks' sizes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from railsense.arrays import Floats, Ints, to_samples
from railsense.errors import RailsenseError
from railsense.recording.backlog import Backlog
from railsense.recording.quality import GAP, TOO_SHORT
from railsense.recording.recording import Block, Recording

MIN_SAMPLES = 16
MAX_SECONDS = 600.0


@dataclass(frozen=True)
class Windows:
    """A batch of windows of equal length."""

    starts: Ints
    """Index of each window's first sample."""
    samples: Floats
    """Shape (windows, channels, samples). Not to be written to: windows may share memory."""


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
        if block.start > self._held.end:
            done += [*self._end_piece(), Hole(self._held.end, block.start, GAP)]
            self._begin_piece(block.start)
        held = self._held
        held.append(block.samples)
        if held.end >= held.origin + round(self._count * self._hop) + self.length:
            most = math.ceil((held.end - self.length - held.origin) / self._hop) + 1
            starts = held.origin + np.rint(np.arange(self._count, most) * self._hop).astype(int)
            starts = starts[starts + self.length <= held.end]
            self._count += len(starts)
            done.append(self._cut(starts))
        return done

    def close(self) -> list[Windows | Hole]:
        """End the stream's current piece, and return what remains of it."""
        done = self._end_piece()
        self._begin_piece(self._held.end)
        return done

    def _begin_piece(self, start: int) -> None:
        self._held, self._heard, self._count = Backlog(start), start, 0

    def _end_piece(self) -> list[Windows | Hole]:
        end = self._held.end
        if self._heard == end:
            return []
        if self._count and self._overlap:
            return [self._cut(np.array([end - self.length]))]
        return [Hole(self._heard, end, TOO_SHORT)]

    def _cut(self, starts: Ints) -> Windows:
        self._heard, hops = int(starts[-1]) + self.length, set(np.diff(starts).tolist())
        if len(hops) == 1:  # Evenly spaced windows need no copy.
            samples = self._held.every(starts, self.length)[:: hops.pop()]
        else:
            samples = self._held.slices(starts, self.length)
        self._held.forget(before=self._held.end - self.length)
        return Windows(starts, samples)


def cut(recording: Recording, seconds: float, *, overlap: bool = True) -> Iterator[Windows | Hole]:
    """Yield a whole recording's windows and holes, in time order."""
    windower = Windower(recording.rate, seconds, overlap=overlap)
    for block in recording.blocks():
        yield from windower.push(block)
    yield from windower.close()
