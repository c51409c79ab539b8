"""The heavy part of a scan, which needs no context: a batch of windows to their scores."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import repeat
from typing import NamedTuple

import numpy as np

from railsense.arrays import Floats
from railsense.model.scorer import Scorer
from railsense.recording import faults
from railsense.recording.inputs import Adapter
from railsense.recording.recording import RAILS
from railsense.recording.windows import Windows
from railsense.track.journey import STANDSTILL


class ViewScores(NamedTuple):
    probabilities: list[float]
    novelty: float
    amounts: Sequence[float]
    levels: Floats
    samples: Callable[[], Floats]


class Timing(NamedTuple):
    """Of each window of a batch. Speeds are in m/s, and NaN where they are unknown."""

    start_s: Floats
    end_s: Floats
    speed: Floats
    measured_speed: Floats


class Moment(NamedTuple):
    """One window of every view."""

    start_s: float
    end_s: float
    speed: float
    measured_speed: float
    copied: bool
    flaws: Sequence[str]
    scores: Sequence[ViewScores | None]


def score_moments(
    scorer: Scorer, adapter: Adapter, windows: Windows, timing: Timing
) -> list[Moment]:
    """Score what is usable and not known to stand. Several threads may do this at once."""
    prepared = adapter.prepare(windows)
    wanted = prepared.usable & ~(timing.speed < STANDSTILL)[:, None]
    taken = prepared.windows[wanted[prepared.usable]]
    rows: Iterable[ViewScores] = ()
    if len(taken):
        scores = scorer.score(taken)
        amounts = (
            repeat(()) if scores.amounts is None else scores.amounts.astype(float).round(6).tolist()
        )
        numbers = scores.probabilities.tolist(), scores.novelty.tolist(), amounts
        samples = (partial(taken.window, at) for at in range(len(taken)))
        rows = map(ViewScores, *numbers, scores.levels, samples)
    scored = iter(rows)
    by_view = [[next(scored) if it else None for it in row] for row in wanted.tolist()]
    copied = np.zeros(len(wanted), bool)
    if adapter.views == RAILS:
        copied = faults.copied(adapter.pick(windows))
    columns = *timing, copied, prepared.reasons
    return list(map(Moment, *(column.tolist() for column in columns), by_view))
