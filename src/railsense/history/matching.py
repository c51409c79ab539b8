"""Find where a ride went along another, from their signatures alone.

This is dynamic time warping with three changes. The warp is straight for 4 s at a time and pays
for changing its slope, since a free warp fits any two metro lines. It may run either way. And it
may leave the line, and earns only by fitting better than another line would.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from railsense.arrays import Bools, Floats, Ints
from railsense.history.series import interpolate
from railsense.history.signatures import AHEAD, BANDS, CURVES, LOUDNESS, SIDE, SWAY, Signature

THIN, BLOCK = 2, 8
"""Every second tick is a sample, and the warp is straight for so many samples."""
ADVANCES = np.array([3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 14, 16, 19])
"""The samples of the line that a block may cover: from 0.4 to 2.4 times the line's speed."""
REACH = int(ADVANCES[-1])
STIFFNESS = 20.0
"""The price of a change of speed, times its logarithm squared. Prices are in log-likelihood."""
LEAVING = 35.0
"""The price of leaving the line or joining it, except at its ends."""
CONVINCING, CLOSE = 60.0, 4.5
"""A match must earn the first, and twice that unless each block earns the second. One stretch of
a metro earns 70 to 90 on another day, at 5 to 8 a block."""
WORST_BLOCK = -12.0
SOUND_BONUS, SOUND_WORST, SOUND_STIFFNESS = 2.0, -2.0, 40.0
"""Sound has few landmarks, and any may be new or repaired. So staying on the line earns a little,
a misfit costs little and bending costs more, or the search would hurry past what has changed. The
first two do not make a match convincing."""
WEIGHT, CHANCE = np.zeros((2, BANDS.stop))
"""For each column of a signature, how much it counts, and the correlation above which it earns.
That is about what warping reaches between different lines. All vehicles start and stop alike, so
`AHEAD` and `LOUDNESS` mostly steer, and the other columns tell lines apart."""
WEIGHT[AHEAD], CHANCE[AHEAD] = 0.5, 0.8
WEIGHT[LOUDNESS], CHANCE[LOUDNESS] = 0.5, 0.9
WEIGHT[CURVES], CHANCE[CURVES] = 1.5, 0.75
WEIGHT[[SWAY, SIDE]], CHANCE[[SWAY, SIDE]] = 0.7, 0.4
WEIGHT[BANDS], CHANCE[BANDS] = 0.7, 0.25
BEAM = 250
"""Samples on either side of a place that has no rival."""
MOST_BLOCKS = 900
"""An hour of a ride is matched at a time, which bounds memory."""


def match(ride: Floats, line: Floats, *, forwards: bool = True) -> Floats:
    """Return for each row of one signature the row of the other at the same place, or NaN."""
    shared = np.asarray(ride.any(axis=0) & line.any(axis=0))
    sides = [Signature(ride)]
    if shared[CURVES] and forwards:
        sides.append(sides[0].mirrored())
    both_ways = np.stack([line * forwards, Signature(line).turned().values])[:, ::THIN]
    if not shared.any() or min(len(ride), len(line)) < THIN * (REACH + 1):
        return np.full(len(ride), np.nan)
    parts = np.array_split(np.arange(len(ride)), -(-len(ride) // (THIN * BLOCK * MOST_BLOCKS)))
    rows = []
    for part in parts:
        found = []
        for side in sides:
            found.append(_Search(side.values[part][::THIN], both_ways, shared).run())
            earned, way, _ = found[-1]
            if earned >= CLOSE * len(way):
                break
        _, way, samples = max(found, key=lambda it: it[0])
        rows.append(_rows(way, samples, len(part), len(line)))
    return np.concatenate(rows)


def _rows(way: Ints, samples: Floats, count: int, line_rows: int) -> Floats:
    """Return the line's row for each tick, from its samples at the two ends of each block."""
    rows, ticks = np.full(count, np.nan), THIN * BLOCK
    ends = np.where(way[:, None] == 0, THIN * samples, line_rows - 1 - THIN * samples)
    for block in np.flatnonzero(way >= 0):
        # What is left over after the last whole block carries on at that block's speed.
        at = np.arange(block * ticks, count if block == len(way) - 1 else (block + 1) * ticks)
        rows[at] = interpolate(at.astype(float), ticks * (block + np.arange(2.0)), ends[block])
    return rows


class _Search:
    """Viterbi's algorithm over blocks. A state is a direction and a sample of the line."""

    def __init__(self, ride: Floats, line: Floats, shared: Bools) -> None:
        # A sample earns weight * (x * y - chance * (x^2 + y^2) / 2), written as a dot product.
        weight = WEIGHT * shared
        weight[BANDS] *= min(1, 2 / max(shared[BANDS].sum(), 1))  # bands rise and fall together
        weight, chance = weight[shared], CHANCE[shared]
        ride, line = ride[:, shared], line[:, :, shared]
        self._ride = np.column_stack([ride * weight, np.ones(len(ride))]).astype(np.float32)
        self._own = -0.5 * ride**2 @ (weight * chance)
        terms = np.concatenate([line, -0.5 * (line**2 @ (weight * chance))[..., None]], axis=2)
        windows = sliding_window_view(np.pad(terms, ((0, 0), (0, REACH), (0, 0))), REACH + 1, 1)
        self._line = windows.reshape(2, line.shape[1], -1).astype(np.float32)
        at = np.arange(BLOCK) * ADVANCES[:, None] / BLOCK
        self._spread = np.maximum(0, 1 - abs(at[..., None] - np.arange(REACH + 1))).astype("f")
        self._has_curves = bool(shared[CURVES])
        self._stiffness = STIFFNESS if self._has_curves else SOUND_STIFFNESS
        self._blocks, self._samples = len(ride) // BLOCK, line.shape[1]

    def _scores(self, block: int, near: slice) -> Floats:
        """Return what a block earns, by advance, direction and the sample where it begins."""
        rows = slice(block * BLOCK, (block + 1) * BLOCK)
        stretched = (self._ride[rows].T @ self._spread).reshape(len(ADVANCES), -1)
        earned = stretched @ self._line[:, near].mT + np.float32(self._own[rows].sum())
        if not self._has_curves:
            earned = np.maximum(earned + SOUND_BONUS, SOUND_WORST)
        return np.asarray(np.maximum(earned, WORST_BLOCK)).swapaxes(0, 1)

    def run(self) -> tuple[float, Ints, Floats]:
        """Return the total, each block's direction (0, 1, or -1 off the line) and its two ends."""
        shape = 2, self._samples
        slopes = np.log(ADVANCES / BLOCK).astype(np.float32)
        joining = np.where(np.arange(self._samples) < BLOCK, 0, LEAVING).astype(np.float32)
        total = np.full(shape, -np.inf, np.float32)
        advance, joined = (np.zeros((self._blocks, *shape), it) for it in (np.int8, bool))
        left_from, off, near = np.full(self._blocks, -1), 0.0, slice(0, self._samples)
        for block in range(self._blocks):
            leaving = total - joining[::-1]
            if leaving.max() > off:
                left_from[block], off = leaving.argmax(), float(leaving.max())
            fresh = off - joining[near] * bool(block)
            joined[block, :, near] = joins = fresh > total[:, near]
            bending = (slopes[:, None, None] - slopes[advance[block - 1, :, near]]) ** 2
            reached = self._scores(block, near) + np.maximum(total[:, near], fresh)
            reached -= self._stiffness * bending * ~joins
            ending = np.full_like(reached, -np.inf)
            for index, step in enumerate(ADVANCES):
                ending[index, :, step:] = reached[index, :, :-step]
            total[:] = -np.inf
            total[:, near], advance[block, :, near] = ending.max(axis=0), ending.argmax(axis=0)
            near = self._worth_a_look(total, off)
        state = int(total.argmax()) if total.max() > off else -1
        return max(float(total.max()), off), *self._trace(state, advance, joined, left_from)

    def _worth_a_look(self, total: Floats, off: float) -> slice:
        """While one place is far ahead and keeps earning, the rest of the line can wait."""
        best, at = float(total.max()), int(total.argmax()) % self._samples
        near = slice(max(at - BEAM, 0), min(at + BEAM, self._samples))
        rival = max(total[:, : near.start].max(initial=off), total[:, near.stop :].max(initial=off))
        return near if best - rival > LEAVING - 2 * CLOSE else slice(0, self._samples)

    def _trace(self, state: int, advance: Ints, joined: Ints, left: Ints) -> tuple[Ints, Floats]:
        way, ends = np.full(self._blocks, -1), np.zeros((self._blocks, 2), int)
        matches, last = [], self._blocks
        for block in reversed(range(self._blocks)):
            if state >= 0:
                way[block], end = divmod(state, self._samples)
                begin = end - ADVANCES[advance[block, way[block], end]]
                ends[block] = begin, end
                if not joined[block, way[block], begin]:
                    state -= end - begin
                    continue
                matches.append(range(block, last))
            state, last = int(left[block]), block
        is_most = 2 * (way >= 0).sum() >= min(self._blocks, self._samples / BLOCK)
        for blocks in matches:
            if not self._is_convincing(blocks, way[blocks[0]], ends, is_most):
                way[blocks] = -1
        return way, ends.astype(float)

    def _is_convincing(self, blocks: range, way: int, ends: Ints, is_most: bool) -> bool:
        """One stretch between two stops is much like another, so a short match must be close.

        Unless most of the ride matches, it pays again for beginning or ending in mid-line.
        """
        steps = np.diff(ends[blocks])[:, 0]
        earned = -self._stiffness * float((np.diff(np.log(steps)) ** 2).sum())
        for block, index in zip(blocks, np.searchsorted(ADVANCES, steps), strict=True):
            rows = slice(block * BLOCK, (block + 1) * BLOCK)
            stretched = (self._ride[rows].T @ self._spread[index]).ravel()
            fit = stretched @ self._line[way, ends[block, 0]]
            earned += max(float(fit + self._own[rows].sum()), WORST_BLOCK)
        if is_most and not self._has_curves:
            return earned >= CONVINCING / 2  # Sound alone earns less, by chance as well.
        joins = blocks[0] > 1 and ends[blocks[0], 0] > 2 * BLOCK
        leaves = blocks[-1] < self._blocks - 2 and ends[blocks[-1], 1] < self._samples - 2 * BLOCK
        needed = CONVINCING * (1 if earned >= CLOSE * len(blocks) else 2)
        return earned >= needed + LEAVING * (int(joins) + int(leaves)) * (not is_most)
