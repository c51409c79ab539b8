"""Each place's usual level, and how far a pass departs from it, allowing for speed and gain."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from railsense.arrays import Floats, Ints, runs_of
from railsense.history.passes import Traversal
from railsense.history.results import LevelMap
from railsense.history.rides import VIEWS, views
from railsense.history.series import divide, mean, spread, window_means
from railsense.recording.ticks import TICK_S

CELL_M = 2.5
MEMORY = 5
"""A place's usual level is the mean of its passes; beyond so many, the older ones fade."""
OWN_WAY = 2
"""With so many passes in its own direction, a pass is compared with those alone."""
JOLT_S = 3.0
"""So long before a standstill, the level is that of the vehicle's last jolt."""
LEAST_TICKS, OWN_GAIN_TICKS = 40, 240
"""A pass's gain is fitted to no fewer ticks than the first; that of a part of it, the second."""
OUTLIER = 3.0
"""Ticks that depart by more deviations take no part in fitting the effect of speed."""
SPEED_DB = (0.0, 40.0)
"""The least and the most that a level may gain from ten times the speed."""
STRETCH = 0.4
"""Without a speed: by how much a pass's slow swings of level may be wider or narrower than usual,
as a share. Faster braking does that, and so does a noisier phone."""
SWING_TICKS = 20
"""A slow swing is the mean of so many ticks on each side."""
MAP_STEPS, FINEST_STEP_M = 1000, 10.0


class Levels(NamedTuple):
    """One rail in one pass, with a row for each of the ride's ticks and a column for each view."""

    level: Floats
    """In dB over the line's ordinary track."""
    change: Floats
    """In dB over that place's usual level."""
    passes: Floats
    """How many passes the usual level comes from."""


def measure(passes: Sequence[Traversal]) -> list[dict[str, Levels]]:
    """Compare each pass with those before it. So a new pass alters nothing about an earlier one."""
    ends = np.array([leg.ends for run in passes for leg in run.legs])
    baselines: dict[str, _Baseline] = {}
    measured: list[dict[str, Levels]] = [{} for _ in passes]
    for run, own in zip(passes, measured, strict=True):
        for rail, channel in run.channels.items():
            if channel in run.ride.levels:
                if rail not in baselines:
                    baselines[rail] = _Baseline(ends.min(), ends.max())
                own[rail] = baselines[rail].take(run, views(run.ride.levels[channel]))
    return measured


class _Baseline:
    """By direction and cell: the level in each view, and last the logarithm of the speed."""

    def __init__(self, start: float, end: float) -> None:
        self._first = int(start // CELL_M) - 1
        shape = 2, len(VIEWS) + 1, int(end // CELL_M) + 2 - self._first
        self._usual, self._count = np.zeros(shape, np.float32), np.zeros(shape, np.float32)

    def take(self, run: Traversal, raw: Floats) -> Levels:
        places, way = run.places(), int(run.direction < 0)
        stopping = window_means(run.ride.standing.astype(float), 0, round(JOLT_S / TICK_S)) > 0
        raw = np.where(np.isfinite(places) & ~stopping, raw.T, np.nan)
        cells = (np.nan_to_num(places, nan=self._first * CELL_M) / CELL_M).round().astype(int)
        cells -= self._first
        speed = np.log10(np.maximum(run.ride.speed_kmh, 1))
        usual_speed, _ = self._at(way, -1, cells)
        level, change = np.full_like(raw, np.nan), np.full_like(raw, np.nan)
        passes = np.zeros(len(places))
        for view in np.flatnonzero(np.isfinite(raw).any(axis=1)).tolist():
            usual, count = self._at(way, view, cells)
            level[view] = raw[view] - _allowance(raw[view], usual, speed - usual_speed, run)
            change[view], passes = level[view] - usual, np.maximum(passes, count)
            self._learn(run, way, view, level[view])
        self._learn(run, way, -1, speed)
        return Levels(level.T.astype(np.float16), change.T.astype(np.float16), passes.astype("f2"))

    def _at(self, way: int, column: int, cells: Ints) -> tuple[Floats, Floats]:
        usual, count = self._usual[:, column].take(cells, 1), self._count[:, column].take(cells, 1)
        count[1 - way] *= count[way] < OWN_WAY
        return divide((usual * count).sum(axis=0), count.sum(axis=0)), count.sum(axis=0)

    def _learn(self, run: Traversal, way: int, column: int, values: Floats) -> None:
        for leg in run.legs:
            cells = leg.cells(CELL_M)
            own = slice(cells.start - self._first, cells.stop - self._first)
            news = leg.at(np.arange(cells.start, cells.stop) * CELL_M, values)
            usual, count = self._usual[way, column, own], self._count[way, column, own]
            known = np.isfinite(news)
            count[:] = np.minimum(count + known, MEMORY)
            usual += np.where(known, news - usual, 0) / np.maximum(count, 1)


def _allowance(level: Floats, usual: Floats, faster: Floats, run: Traversal) -> Floats:
    """Return the part of a pass's level that its gain and its speed explain."""
    excess = level - usual
    known = np.isfinite(excess)
    if known.sum() < LEAST_TICKS:
        return np.full(len(level), np.nanmedian(level))
    has_speed = np.isfinite(faster[known]).mean() > 0.5
    if has_speed:
        cause, limits = np.nan_to_num(faster), SPEED_DB
    else:
        swings = window_means(usual, -SWING_TICKS, SWING_TICKS)
        cause, limits = np.nan_to_num(swings), (-STRETCH, STRETCH)
    ordinary = abs(excess - np.median(excess[known])) <= OUTLIER * spread(excess)
    varying = cause[ordinary] - cause[ordinary].mean()
    slope = np.clip(varying @ excess[ordinary] / (varying @ varying + 1e-6), *limits)
    rest = excess - slope * cause
    gain = np.full(len(level), np.median(rest[known]))
    for first, last in runs_of(~run.ride.handled):  # A phone that is put down anew has a new gain.
        if known[first:last].sum() >= OWN_GAIN_TICKS:
            gain[first:last] = np.nanmedian(rest[first:last])
    return np.asarray(gain + slope * cause)


def level_map(
    passes: Sequence[Traversal], measured: Sequence[Mapping[str, Levels]]
) -> LevelMap | None:
    rails = sorted({rail for own in measured for rail in own})
    if not rails:
        return None
    ends = np.array([leg.ends for run in passes for leg in run.legs])
    start, end = float(ends.min()), float(ends.max())
    steps = int(np.clip((end - start) // FINEST_STEP_M, 1, MAP_STEPS))
    maps = {rail: np.full((len(passes), steps), np.nan, np.float32) for rail in rails}
    for run, own in zip(passes, measured, strict=True):
        at = np.nan_to_num((run.places() - start) / (end - start) * steps).astype(int)
        at = at.clip(0, steps - 1)
        for rail, levels in own.items():
            power = mean(10 ** (levels.level.astype(np.float32) / 10), axis=1)
            known = np.isfinite(power)
            total, count = (np.bincount(at[known], it, steps) for it in (power[known], None))
            maps[rail][run.visit] = 10 * np.log10(divide(total.astype(float), count))
    return LevelMap(start, end, maps)
