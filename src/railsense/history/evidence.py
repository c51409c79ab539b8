"""What every pass has to say about a list of stretches on one rail."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from railsense.arrays import Bools, Floats, Ints
from railsense.history.baseline import MEMORY, Levels
from railsense.history.passes import Traversal
from railsense.history.rides import VIEWS
from railsense.history.series import covered, divide, mean, union

ASSESSED = 0.9
"""The share of a stretch that a pass must have assessed in order to count."""
ALIKE_DB = 4.0
"""Passes over track that has not changed differ by less."""
PLAIN_DB = 3.0
"""Levels can speak for a site that stands out by this much. Of others, only findings do."""
PLAY = 3
"""Ticks by which a pass may meet a stretch earlier or later than its places say."""
SIDES = 12
"""The ticks on each side that a stretch stands out from."""


@dataclass(frozen=True)
class Evidence:
    """Each has a row for each stretch and a column for each pass; levels, a third axis of views."""

    times: Floats
    """When the pass began and ended the stretch, or NaN."""
    assessed: Bools
    flagged: Bools
    """Whether the pass's findings cover most of it."""
    level: Floats
    """In dB over ordinary track."""
    standing_out: Floats
    """In dB over ordinary track, or over the track on either side if that is more."""
    sinking: Floats
    """In dB under the track on both sides."""
    change: Floats

    def __getitem__(self, stretch: int) -> "Evidence":
        return Evidence(*(column[stretch] for column in vars(self).values()))


def stands_out(standing_out: Floats) -> bool:
    return bool((mean(standing_out, axis=0) >= PLAIN_DB).any())


def gather(
    passes: Sequence[Traversal],
    measured: Sequence[Mapping[str, Levels]],
    rail: str,
    spans: Floats,
    is_blow: Bools,
) -> Evidence:
    """The level of a blow is that of its loudest two ticks; of any other stretch, its mean."""
    shape = len(spans), len(passes)
    times, flagged = np.full((*shape, 2), np.nan), np.zeros(shape, bool)
    levels = np.full((4, *shape, len(VIEWS)), np.nan, np.float32)
    for run, own in zip(passes, measured, strict=True):
        if rail not in run.channels:
            continue
        times[:, run.visit] = met = run.times(spans)
        found = union(np.array([(it.start, it.end) for it in run.sightings if it.rail == rail]))
        flagged[:, run.visit] = 2 * covered(found, spans) > np.diff(spans)[:, 0]
        there = np.isfinite(met[:, 0])
        if rail in own and there.any():
            levels[:, there, run.visit] = _levels(own[rail], run.rows(met[there]), is_blow[there])
    # A tick's usual level is blurred by the play between passes, so blows are set against blows.
    level, _, _, change = levels
    change[is_blow] = level[is_blow] - _usual(level[is_blow])
    return Evidence(times, assessed(passes, rail, spans), flagged, *levels)


def _usual(level: Floats) -> Floats:
    """Return for each pass the mean of those just before it."""
    earlier = np.pad(level, ((0, 0), (MEMORY, 0), (0, 0)), constant_values=np.nan)
    return mean(sliding_window_view(earlier, MEMORY, axis=1)[:, :-1], axis=-1)


def assessed(passes: Sequence[Traversal], rail: str, spans: Floats) -> Bools:
    """Return which passes assessed each stretch, wherever within their error it may lie."""
    found = np.zeros((len(spans), len(passes)), bool)
    for run in passes:
        if rail in run.channels:
            error_m = run.error_m[run.rows(run.times(spans).mean(axis=1))]
            wider = spans + (error_m[:, None] + 0.5) * [-1, 1]  # a site may have no length
            heard_m = covered(run.assessed[rail], wider)
            found[:, run.visit] = heard_m >= ASSESSED * np.diff(wider)[:, 0]
    return found


class _Means:
    """The mean of the known values between any two rows."""

    def __init__(self, values: Floats) -> None:
        known = np.pad(np.isfinite(values), ((1, 0), (0, 0)))
        self._total = np.where(known, np.pad(values, ((1, 0), (0, 0))), 0).cumsum(0, dtype=float)
        self._count = known.cumsum(axis=0)

    def __call__(self, first: Ints, last: Ints) -> Floats:
        first, last = (it.clip(0, len(self._total) - 1) for it in (first, last))
        return divide(
            self._total[last] - self._total[first], self._count[last] - self._count[first]
        )


def _levels(levels: Levels, rows: Ints, is_blow: Bools) -> Floats:
    first, last = rows[:, 0], np.maximum(rows[:, 1], rows[:, 0] + 1)
    level_of, change_of = _Means(levels.level), _Means(levels.change)
    level = level_of(first, last)
    if is_blow.any():
        at = np.minimum(first[is_blow] - PLAY + np.arange(6 * PLAY)[:, None], last[is_blow] + PLAY)
        level[is_blow] = np.fmax.reduce(level_of(at, at + 2), axis=0)
    before, after = first - PLAY, last + PLAY
    sides = np.array([level_of(before - SIDES, before), level_of(after, after + SIDES)])
    louder, quieter = np.fmax(level, level - mean(sides, axis=0)), sides.min(axis=0) - level
    return np.array([level, louder, quieter, change_of(first, last)])
