"""Rows at any places to samples at whole ones. Short holes are bridged, and gaps are kept."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from railsense.arrays import Floats, Ints
from railsense.reading.tables.clock import BRIDGE
from railsense.recording.recording import Block

ROWS, BRIDGED, SURPLUS = "rows", "bridged", "surplus"

_ON_GRID = 1e-3
_SKIPS_A_ROW = 1.9
"""In periods: two, but for jitter."""


class Resampler:
    """Turns one sensor's rows into blocks; the samples do not depend on how the rows arrive.

    Rows lie `period` samples apart. With `jitter`, the signal is read off a cubic through them.
    Each piece's first and last value is held for `margin` more samples.
    """

    def __init__(
        self, tally: Counter[str], *, jitter: bool, period: float = 1.0, margin: float = 0.0
    ) -> None:
        self._tally, self._jitter, self._period, self._margin = tally, jitter, period, margin
        self._next = 0
        self._at: Floats = np.empty(0)
        self._values: Floats = np.empty((0, 0), np.float32)
        self._limits: tuple[Floats | float, Floats | float] = (np.nan, np.nan)

    def push(self, at: Floats, values: Floats) -> list[Block]:
        """Take rows: places of shape (rows,), values of shape (channels, rows)."""
        held = len(self._at)
        if self._jitter:
            at = np.where(np.abs(at - np.rint(at)) < _ON_GRID, np.rint(at), at)
        if held:
            at, values = np.concatenate([self._at, at]), np.hstack([self._values, values])
        steps = np.diff(at)
        if not (steps > 0).all():
            ahead = np.append(True, at[1:] > np.maximum.accumulate(at)[:-1])
            self._tally[SURPLUS] += int(np.count_nonzero(~ahead))
            at, values = at[ahead], values[:, ahead]
            steps = np.diff(at)
        long = np.flatnonzero(steps > _SKIPS_A_ROW * self._period)
        is_gap = steps[long] > BRIDGE * self._period
        self._tally[ROWS] += len(at) - held
        self._tally[BRIDGED] += int(np.count_nonzero(~is_gap & (long >= held - 1)))
        edges = [0, *(long[is_gap] + 1), len(at)]
        blocks = []
        for first, end in pairwise(edges):
            self._at, self._values = at[first:end], values[:, first:end]
            blocks += self._emit(final=end < len(at))
        return blocks

    def close(self) -> list[Block]:
        """End the current piece, and return the samples that waited for a later row."""
        blocks = self._emit(final=True) if len(self._at) else []
        self._at = np.empty(0)
        return blocks

    def has_lapsed(self, at: float) -> bool:
        """Whether a row at this place would follow a gap."""
        return not len(self._at) or bool(at - self._at[-1] > BRIDGE * self._period)

    def _emit(self, *, final: bool) -> list[Block]:
        at, values = self._at, self._values
        first = max(self._next, math.ceil(at[0] - self._margin))
        if final:
            last = math.floor(at[-1] + self._margin)
        elif self._jitter:  # The cubic needs the row after next.
            last = math.floor(at[-2]) if len(at) > 1 else first - 1
        else:
            last = math.floor(at[-1])
        if self._jitter:
            samples = self._cubic(np.arange(first, last + 1))
        elif at[-1] - at[0] == len(at) - 1:
            samples = values[:, first - int(at[0]) :]
        else:
            samples = _linear(at, values, np.arange(first, last + 1))
        self._at, self._values = at[-3:], values[:, -3:].copy()
        self._next = max(self._next, last + 1) if last >= first else self._next
        return [Block(first, samples)] if last >= first else []

    def _cubic(self, grid: Ints) -> Floats:
        at, values = self._at, self._values
        left, right, part = _neighbours(at, grid)
        outer_left, outer_right = np.maximum(left - 1, 0), np.minimum(right + 1, len(at) - 1)
        bend = (at[right] - at[left]) * part * (1 - part)
        leaving = bend * (1 - part) / np.maximum(at[right] - at[outer_left], _ON_GRID)
        arriving = bend * part / np.maximum(at[outer_right] - at[left], _ON_GRID)
        y0, y1, y2, y3 = (values.take(row, 1) for row in (outer_left, left, right, outer_right))
        with np.errstate(invalid="ignore", over="ignore"):
            curve = y1 + (y2 - y1) * (part * part * (3 - 2 * part)).astype(np.float32)
            curve += (y2 - y0) * leaving.astype(np.float32)
            curve -= (y3 - y1) * arriving.astype(np.float32)
        low, high = (limit.take(outer_right, 1) for limit in self._flat_limits())
        np.maximum(curve, low, out=curve, where=np.minimum(y1, y2) >= low)
        np.minimum(curve, high, out=curve, where=np.maximum(y1, y2) <= high)
        return np.where((part == 0) | (y1 == y2), y1, curve)

    def _flat_limits(self) -> tuple[Floats, Floats]:
        """Return, for each row, the lowest and the highest level at which the signal has rested.

        The cubic must not swing past these, or a clipped signal would no longer look clipped.
        """
        values = self._values
        flat = np.full_like(values, np.nan)
        np.copyto(flat[:, 1:], values[:, 1:], where=values[:, 1:] == values[:, :-1])
        low = np.fmin(np.fmin.accumulate(flat, axis=1), self._limits[0])
        high = np.fmax(np.fmax.accumulate(flat, axis=1), self._limits[1])
        self._limits = low[:, -1:].copy(), high[:, -1:].copy()
        return low, high


def _neighbours(at: Floats, grid: Ints) -> tuple[Ints, Ints, Floats]:
    """Return the rows on either side of each sample, and how far it lies from left to right."""
    left = np.maximum(np.searchsorted(at, grid, side="right") - 1, 0)
    right = np.minimum(left + 1, len(at) - 1)
    part = (grid - at[left]) / np.maximum(at[right] - at[left], _ON_GRID)
    return left, right, np.where(left == right, 0, np.clip(part, 0, 1))


def _linear(at: Floats, values: Floats, grid: Ints) -> Floats:
    left, right, part = _neighbours(at, grid)
    y1, y2 = values.take(left, 1), values.take(right, 1)
    with np.errstate(invalid="ignore", over="ignore"):
        return np.where(part == 0, y1, y1 + (y2 - y1) * part.astype(np.float32))


def join_sensors(main: Iterable[Block], other: Iterator[Block], width: int) -> Iterator[Block]:
    """Append another sensor's `width` channels to each block, with NaN where it has no samples."""
    current = next(other, None)
    for block in main:
        samples = np.full((width, block.end - block.start), np.nan, np.float32)
        problems = block.problems
        while current is not None and current.start < block.end:
            first, end = max(block.start, current.start), min(block.end, current.end)
            if first < end:
                part = current.samples[:, first - current.start : end - current.start]
                samples[:, first - block.start : end - block.start] = part
            if current.end >= block.end:
                break
            problems, current = problems + current.problems, next(other, None)
        yield Block(block.start, np.vstack([block.samples, samples]), block.fixes, problems)
