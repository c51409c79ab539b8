"""Read one channel's ticks against ordinary running: how rough, how quiet, how hard a peak."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from railsense.arrays import Bools, Floats, Ints
from railsense.model.baseline import Baseline, SpeedGain, learnt_bounds, sustained
from railsense.model.card import OrdinaryRide
from railsense.recording.motion import MEMORY, State
from railsense.recording.ticks import SILENT_DB, TICK_S
from railsense.ring import Ring

QUIET_DB = 7.0
"""Track is quiet where its octaves are, on average, this far below their ordinary level."""
FIRST_BASELINE = round(6 / TICK_S)
SLOWEST_REFRESH = round(60 / TICK_S)


class Reading(NamedTuple):
    """One tick of one channel."""

    time_s: float
    state: int
    broken: bool
    """Whether the recorder repeats itself or only hisses."""
    peak: float
    peak_s: float
    rough: float
    """Above 1 is rough track. This and what follows is NaN until there is a baseline."""
    quiet: float
    """Above 1 is quiet track."""
    peak_db: float
    """Its peak over that of an ordinary tick."""
    beat_db: float
    """Its peak over the hardest of a few ordinary seconds."""


class Gauge:
    """The baseline is that of the last ten minutes' running, held within what a model learnt.

    So it follows a change of seat or phone as far as the training rides differed, but a long
    fault cannot pass for ordinary track.
    """

    def __init__(self, channel: str, octaves_hz: Floats, rides: tuple[OrdinaryRide, ...]) -> None:
        self._pace = SpeedGain.among(rides)
        self._bounds = learnt_bounds(rides, channel, octaves_hz)
        self._baseline: Baseline | None = None
        self._until_refresh: float = FIRST_BASELINE
        if self._bounds:
            self._baseline = Baseline.allowing(*self._bounds)
            if all(map(np.array_equal, *self._bounds)):
                self._until_refresh = np.inf
        self._history = Ring(MEMORY, len(octaves_hz) + 1)
        self._earlier: Floats | None = None

    def read(
        self, octaves_db: Floats, peaks: Floats, states: Ints, broken: Bools, speeds: Floats
    ) -> Iterator[Floats]:
        """Yield the last four columns of `Reading`, for consecutive runs of the ticks."""
        louder_db = self._pace.louder_db(speeds)
        octaves_db = octaves_db - louder_db[:, None]
        levels = sustained(octaves_db, self._earlier)
        self._earlier = (
            octaves_db
            if self._earlier is None
            else np.concatenate([self._earlier[-8:], octaves_db])
        )
        with np.errstate(divide="ignore"):
            rows = np.column_stack([levels, 20 * np.log10(peaks) - louder_db])
        counts = (states == State.RUNNING) & ~broken & (rows > SILENT_DB).all(axis=1)
        first, totals = 0, counts.cumsum()
        while first < len(rows):
            so_far = totals[first - 1] if first else 0
            last = int(np.searchsorted(totals, so_far + self._until_refresh)) + 1
            yield self._against_baseline(rows[first:last], octaves_db[first:last])
            self._remember(rows[first:last][counts[first:last]])
            first = last

    def close(self) -> None:
        """End a piece. The baseline stays."""
        self._earlier = None

    def _against_baseline(self, rows: Floats, octaves_db: Floats) -> Floats:
        if self._baseline is None:
            return np.full((len(rows), 4), np.nan)
        # Sustained levels are minima, so a tick's own lie a little higher than the baseline's.
        quiet = (self._baseline.levels - octaves_db).mean(axis=1) / QUIET_DB
        rough = self._baseline.roughness(rows[:, :-1])
        return np.column_stack([rough, quiet, rows[:, -1:] - self._baseline.peaks])

    def _remember(self, rows: Floats) -> None:
        if self._until_refresh == np.inf or not len(rows):
            return
        self._history.extend(rows)
        self._until_refresh -= len(rows)
        if self._until_refresh <= 0:
            recent = self._history.rows()
            own = Baseline.of(recent[:, :-1], recent[:, -1])
            # A few seconds tell little of how much ordinary track varies.
            own = own._replace(margins=own.margins * (1 + 1.5 * FIRST_BASELINE / len(recent)))
            self._baseline = own.held_within(*self._bounds) if self._bounds else own
            self._until_refresh = min(max(len(recent) // 3, FIRST_BASELINE), SLOWEST_REFRESH)
