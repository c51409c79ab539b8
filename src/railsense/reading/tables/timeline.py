"""Time stamps to places on the grid, with the same result however the rows are cut into chunks."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from railsense.arrays import Bools, Floats, Ints
from railsense.reading.tables.clock import BURST, CATCH_UP_ROWS, SAME_STAMP, STALL, Clock, earliest
from railsense.reading.times import DAY_S
from railsense.recording.limits import MAX_GAP_S

RESTARTS = "restarts"

# Midnight; 32 bits of microseconds; 16 bits of milliseconds; minutes and seconds alone.
_WRAPS_S = (DAY_S, 2**32 / 1e6, 2**16 / 1e3, 3600.0)
_WRAP_ROWS = 2**16


@dataclass(frozen=True)
class Rows:
    """Rows of a table, in SI units."""

    at: Floats
    """Shape (rows,): each row's place on the grid, in samples."""
    signals: Floats
    """Float32, shape (channels, rows)."""
    places: Floats
    """Shape (columns, rows): speed, distance and position."""

    def __len__(self) -> int:
        return len(self.at)

    def __getitem__(self, rows: slice | Bools) -> "Rows":
        if not isinstance(rows, slice) and rows.all():
            return self
        return Rows(self.at[rows], self.signals[:, rows], self.places[:, rows])

    def after(self, earlier: "Rows | None") -> "Rows":
        """Return these rows with `earlier` ones in front."""
        if not earlier:
            return self
        return Rows(
            np.concatenate([earlier.at, self.at]),
            np.hstack([earlier.signals, self.signals]),
            np.hstack([earlier.places, self.places]),
        )


def without_strays(chunks: Iterable[Rows], reach: float) -> Iterator[Rows]:
    """Leave out rows with no stamp, or with one far from both neighbours', as if garbled."""
    before, waiting = 0.0, None
    for chunk in chunks:
        rows = chunk[np.isfinite(chunk.at)].after(waiting)
        if not rows:
            continue
        at = np.concatenate([[before], rows.at])
        steps = np.diff(at)
        keep = (steps >= 0) & (steps <= reach)
        odd = np.flatnonzero(~keep[:-1])
        across = at[odd + 2] - at[odd]
        in_order = (steps[odd] >= 0) & (steps[odd + 1] >= 0)
        keep[odd] = in_order | (across < 0) | (across > 2 * reach)
        before, waiting = (at[-1], None) if keep[-1] else (at[-2], rows[-1:])
        if kept := rows[keep]:
            yield kept


def without_restarts(chunks: Iterable[Rows], clock: Clock, tally: Counter[str]) -> Iterator[Rows]:
    """Keep time running forward: a counter that wraps carries on, and a restart leaves a gap."""
    before, offset = None, 0.0
    allowance = clock.reach + (clock.slack or 0)
    for rows in chunks:
        steps = np.diff(rows.at, prepend=rows.at[0] if before is None else before)
        at, before = rows.at + offset, rows.at[-1]
        jumps = np.flatnonzero((steps < -allowance) | (steps > MAX_GAP_S * clock.rate))
        for row, end in zip(jumps, np.append(jumps, len(rows))[1:], strict=True):
            wraps = [*(wrap * clock.rate for wrap in _WRAPS_S), _WRAP_ROWS]
            wraps = [wrap for wrap in wraps if 0 < steps[row] + wrap <= clock.reach]
            if wraps:
                offset += wraps[0]
            else:
                last = rows.at[row] - steps[row] + offset
                offset = round(last) + math.ceil(allowance) + 2 - rows.at[row]
                tally[RESTARTS] += 1
            at[row:end] = rows.at[row:end] + offset
        yield replace(rows, at=at)


def without_bursts(chunks: Iterable[Rows], *, always: bool) -> Iterator[Rows]:
    """Put rows that were stamped late, and then in a burst, back in step.

    Unless the clock is `always` like that, only rows soon after a stall are moved, and only they
    wait for the rows that follow.
    """
    held: Rows | None = None
    before, since = np.inf, CATCH_UP_ROWS
    for chunk in itertools.chain(chunks, [None]):
        rows = held if chunk is None else chunk.after(held)
        if not rows:
            continue
        steps = np.diff(rows.at, prepend=before)
        if not always and since >= CATCH_UP_ROWS and steps.max() <= 1 + STALL:
            before, held = rows.at[-1], None
            yield rows
            continue
        count = np.arange(len(rows))
        before_burst = np.append((steps[1:] > 0) & (steps[1:] < BURST), True)
        stalls = (steps > 1 + STALL) & before_burst | always
        since_stall = count - np.maximum.accumulate(np.where(stalls, count, -1 - since))
        doubtful, at = since_stall < CATCH_UP_ROWS, rows.at
        if doubtful.any():
            at = earliest(at)
            at = np.where(doubtful & (always | (rows.at - at > BURST)), at, rows.at)
        waiting = np.flatnonzero(doubtful & (count >= len(rows) - CATCH_UP_ROWS))
        done = waiting[0] if len(waiting) and chunk is not None else len(rows)
        held = rows[done:]
        if done:
            before, since = rows.at[done - 1], since_stall[done - 1]
            yield replace(rows, at=at)[:done]


class RowCounter:
    """Gives the rows of an even clock consecutive places, as long as the stamps agree.

    Where they stray further than the clock's slack, the count jumps to meet them. So a lost row
    or a gap keeps its length, and an error in the rate never adds up.
    """

    def __init__(self, clock: Clock) -> None:
        self._slack, self._lead, self._batch = clock.slack or 0.0, clock.lead, clock.batch
        self._next = 0.0
        self._before: float | None = None
        self._values: Floats | float = np.nan
        self._repeats = 0

    def count(self, at: Floats, values: Floats) -> Floats:
        """Return whole-numbered places for the next rows. A row written twice has one place."""
        counted = np.arange(self._next, self._next + len(at), dtype=float)
        if self._before is None:  # The first stamp of a partial batch says nothing either.
            self._before = at[0] - (not self._lead)
        batched = np.abs(np.diff(at, prepend=self._before)) < SAME_STAMP
        if self._batch == 1 and batched.any():
            counted -= np.cumsum(batched & ~np.diff(values, prepend=self._values).any(axis=0))
        stray = at - counted - self._lead
        sharing = self._sharing(batched)
        if np.abs(stray).max() > self._slack:
            # A shared stamp says nothing, and the next may be a period late. Stamps that come to
            # be shared only as they grow have lost digits, and may be off by half a step.
            more = np.minimum(sharing, 1) + (sharing / 2 if self._batch == 1 else 0)
            counted += _jumps(stray, np.where(batched, np.inf, self._slack + more))
        self._next, self._before, self._values = counted[-1] + 1, at[-1], values[:, -1:]
        return counted

    def _sharing(self, batched: Bools) -> Ints | int:
        """Count, for each row, the rows just before it that repeated a stamp."""
        if not self._repeats and not batched.any():
            return 0
        rows = np.arange(len(batched))
        repeats = rows - np.maximum.accumulate(np.where(batched, -1 - self._repeats, rows))
        before, self._repeats = np.append(self._repeats, repeats[:-1]), int(repeats[-1])
        return before


def _jumps(stray: Floats, slack: Floats) -> Floats:
    """Return a whole number for each row that changes only when `stray` leaves its slack."""
    changes = np.zeros(len(stray))
    row, shift, span = 0, 0, 64
    while row < len(stray):
        beyond = np.abs(stray[row : row + span] - shift) > slack[row : row + span]
        if beyond.any():
            row += int(beyond.argmax())
            changes[row] = round(stray[row]) - shift
            row, shift, span = row + 1, round(stray[row]), 64
        else:
            row, span = row + span, span * 2
    return np.cumsum(changes)
