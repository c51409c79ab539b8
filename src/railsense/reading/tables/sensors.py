"""Sensors that update less often than rows are written, leaving cells empty or held."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from railsense.arrays import Bools, Floats
from railsense.reading.tables.table import HEAD_ROWS
from railsense.recording.recording import AXES, RAILS

_LONGEST_HOLD, _LEAST_MEAN_HOLD = 100, 1.15
"""In rows. A longer hold is stillness, and shorter ones come by chance."""
_FEWEST_HOLDS = 6
_MOSTLY_NEW = 0.85
"""A sensor that changes in more than this share of the rows holds nothing."""
_MOSTLY_THERE = 0.8
"""A sensor that fills more than this share of the rows keeps their pace, and lacks a few values."""
_REGULAR = 0.9
"""The share of holds that are equally long if the rows are written at a multiple of the rate."""
_COARSE = 4
"""A held signal then moves by this many of its finest steps. One that is merely quiet creeps."""


@dataclass(frozen=True)
class Cluster:
    """Channels that update together."""

    channels: tuple[int, ...]
    """Rows of the signal matrix."""
    telling: tuple[int, ...]
    """Those that show whether a row is new."""
    holds: bool
    times: Floats
    """The stamps of its new rows in the table's head."""

    @classmethod
    def of_all(cls, channels: int, times: Floats) -> "Cluster":
        """Return the one sensor of a table in which every row is new."""
        return cls(tuple(range(channels)), tuple(range(channels)), False, times)


def find_sensors(roles: Sequence[str], times: Floats, signals: Floats) -> list[Cluster]:
    """Group the channels by the pace at which they update; the first group sets the rate."""
    everything = tuple(range(len(roles)))
    is_complete = np.isfinite(signals).all() and np.isfinite(times).all()
    seldom_repeats = np.count_nonzero(signals[:, 1:] == signals[:, :-1]) < len(times) / 8
    if is_complete and seldom_repeats:
        return [Cluster.of_all(len(roles), times)]
    groups = [
        tuple(at for at in everything if roles[at] in group)
        for group in (AXES[:3], AXES[3:], RAILS)
    ]
    groups = [group for group in groups if group] or [everything]
    sensors = []
    for group in groups:
        values = signals[list(group)]
        present = np.isfinite(values).any(axis=0) & np.isfinite(times)
        values, stamps = values[:, present], times[present]
        changed = np.append(True, (values[:, 1:] != values[:, :-1]).any(axis=0))
        holds = _holds(values, changed)
        has_a_pace = len(np.unique(stamps[:HEAD_ROWS:16])) > 2
        if holds or has_a_pace or len(stamps) == len(times):
            sensors.append(Cluster(group, group, holds, stamps[changed] if holds else stamps))
    if all(not it.holds and len(it.times) > _MOSTLY_THERE * len(times) for it in sensors):
        return [Cluster.of_all(len(roles), times[np.isfinite(times)])]
    main, *others = sensors
    rest = tuple(at for at in everything if all(at not in other.channels for other in others))
    return [Cluster(rest, main.telling, main.holds, main.times), *others]


def _holds(values: Floats, changed: Bools) -> bool:
    """Tell held rows from a signal that is silent, clipped, or too quiet for its resolution."""
    starts = np.flatnonzero(changed)
    if len(starts) < _FEWEST_HOLDS + 2 or len(starts) > _MOSTLY_NEW * len(changed):
        return False
    lengths, levels = np.diff(starts), values[:, starts]
    at_limit = (levels == levels.max(axis=1)[:, None]) | (levels == levels.min(axis=1)[:, None])
    telling = (lengths <= _LONGEST_HOLD) & ~at_limit.all(axis=0)[:-1]
    if np.count_nonzero(telling) < _FEWEST_HOLDS or lengths[telling].mean() < _LEAST_MEAN_HOLD:
        return False
    usual = np.median(lengths[telling])
    if usual >= 2 and np.mean(lengths[telling] == usual) > _REGULAR:
        return True
    changes = np.abs(np.diff(levels))
    finest = np.where(changes > 0, changes, np.inf).min(axis=1, keepdims=True)
    return bool(np.median((changes / finest).max(axis=0)[telling & (lengths > 1)]) >= _COARSE)


class NewRows:
    """Picks the rows in which a sensor that holds its values reported new ones.

    While nothing changes, one row a period is kept, so that stillness does not become a gap.
    """

    def __init__(self, period: float) -> None:
        self._period = period
        self._values: Floats | float = np.nan
        self._changed_at, self._beats = -np.inf, 0.0

    def pick(self, at: Floats, values: Floats) -> Bools:
        """Return a flag for each of the next rows."""
        with np.errstate(invalid="ignore", over="ignore"):
            changed = (np.diff(values, axis=1, prepend=self._values) != 0).any(axis=0)
        changed_at = np.maximum.accumulate(np.where(changed, at, self._changed_at))
        beats = np.maximum(0, np.floor((at - changed_at) / self._period - 0.6))
        is_due = np.diff(beats, prepend=self._beats) > 0
        self._values, self._changed_at, self._beats = values[:, -1:], changed_at[-1], beats[-1]
        return np.asarray(changed | is_due)
