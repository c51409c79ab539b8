"""The samples of a stream that are still needed, kept in the blocks that they came in."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from railsense.arrays import Floats, Ints

LONG_SLICE = 4000
"""Samples. Longer slices are copied faster one by one than by an index."""
MOST_BLOCKS = 8
"""More are joined, so that a stream of tiny blocks is no slower to search."""


class Backlog:
    """One unbroken piece, from `start` to `end`. Both count samples on the recording's grid."""

    def __init__(self, origin: int) -> None:
        self.origin = self.start = self.end = origin
        self._blocks: list[Floats] = []

    def append(self, samples: Floats) -> None:
        """Take (channels, samples), which must not change afterwards."""
        self._blocks.append(samples)
        self.end += samples.shape[-1]

    def between(self, first: int, last: int) -> Floats:
        """Return as much of a stretch as is held, (channels, samples). It may be a view."""
        taken, at = [], self.start
        for block in self._blocks:
            if at < last and first < at + block.shape[-1]:
                taken.append(block[:, max(first - at, 0) : last - at])
            at += block.shape[-1]
        return taken[0] if len(taken) == 1 else np.concatenate(taken, axis=-1)

    def slices(self, starts: Ints, length: int) -> Floats:
        """Return a copy of stretches that begin at rising `starts`: (starts, channels, length)."""
        if length > LONG_SLICE:
            return np.array([self.between(start, start + length) for start in starts.tolist()])
        return np.ascontiguousarray(self.every(starts, length)[starts - starts[0]])

    def every(self, starts: Ints, length: int) -> Floats:
        """Return a view of the stretches at each sample from the first of `starts` to the last."""
        signal = self.between(int(starts[0]), int(starts[-1]) + length)
        return sliding_window_view(signal, length, axis=-1).swapaxes(0, 1)

    def forget(self, before: int) -> None:
        """Let go of the blocks that end before a sample."""
        while self._blocks and self.start + self._blocks[0].shape[-1] <= before:
            self.start += self._blocks.pop(0).shape[-1]
        if len(self._blocks) > MOST_BLOCKS:
            first = max(before, self.start)
            self._blocks, self.start = [self.between(first, self.end)], first
