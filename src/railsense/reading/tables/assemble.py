"""A table to a `Recording`."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from railsense.reading.gps.policy import FixCollector
from railsense.reading.options import ReadOptions, unused_rate
from railsense.reading.tables import grid, timeline
from railsense.reading.tables.clock import Clock, estimate_rate, exact_clock, fit_clock
from railsense.reading.tables.gravity import holds_gravity
from railsense.reading.tables.layout import (
    Column,
    in_si,
    plan_layout,
    rename,
    rises,
    select_channels,
)
from railsense.reading.tables.names import LATITUDE, LONGITUDE
from railsense.reading.tables.sensors import Cluster, NewRows, find_sensors
from railsense.reading.tables.table import Table
from railsense.reading.tables.timebase import RATE_AGREEMENT, Timebase, find_timebase
from railsense.reading.tables.timeline import Rows
from railsense.recording.limits import BLOCK_VALUES
from railsense.recording.recording import AXES, Block, Channel, Recording, check_rate

_STATED_IS_TRUE = 3e-4
"""A rate that the file states is nominal. Only this near to the stamps' own is it the true one."""
_MANY_BRIDGED, _MANY_SURPLUS = 0.05, 0.01
"""The shares of missing and of surplus rows that are worth a warning."""


@dataclass(frozen=True)
class Assembly:
    """All that was decided from a table's head, and the way to its samples."""

    table: Table
    signals: tuple[Column, ...]
    places: tuple[Column, ...]
    timebase: Timebase | None
    sensors: tuple[Cluster, ...]
    clock: Clock
    follows: bool = False
    """Whether the grid is another table's."""

    def blocks(self) -> Iterator[Block]:
        """Read the table. What turns out to be wrong with its rows comes in a last, empty block."""
        problems: list[str] = []
        tally: Counter[str] = Counter()
        fixes = FixCollector([column.role for column in self.places], self.clock.rate)
        main, *others = self.sensors
        copies = _copies(self._rows(problems, tally, fixes), len(self.sensors))
        blocks = self._sensor_blocks(main, copies[0], tally, follows=self.follows)
        for sensor, rows in zip(others, copies[1:], strict=True):
            more = self._sensor_blocks(sensor, rows, Counter(), follows=True)
            blocks = grid.join_sensors(blocks, more, len(sensor.channels))
        order = [channel for sensor in self.sensors for channel in sensor.channels]
        step, end = 2 * BLOCK_VALUES // len(self.signals), 0
        for block in blocks:
            samples, end = block.samples[np.argsort(order)] if others else block.samples, block.end
            for at in range(0, samples.shape[1], step):
                yield Block(block.start + at, samples[:, at : at + step], fixes.take())
        if problems := [*problems, *_problems(tally)]:
            yield Block(end, np.empty((len(order), 0), np.float32), problems=tuple(problems))

    def _rows(
        self, problems: list[str], tally: Counter[str], fixes: FixCollector
    ) -> Iterator[Rows]:
        rows = self._converted(problems)
        if self.timebase is not None:
            rows = timeline.without_strays(rows, self.clock.reach)
            rows = timeline.without_restarts(rows, self.clock, tally)
        for chunk in rows:
            fixes.push(chunk.at, chunk.places)
            yield chunk

    def _converted(self, problems: list[str]) -> Iterator[Rows]:
        count = 0
        for chunk in self.table.chunks(problems):
            if self.timebase is None:
                at = np.arange(count, count + len(chunk[0]), dtype=float)
            else:
                at = (self.timebase.seconds(chunk) - self.clock.origin) * self.clock.rate
            count += len(at)
            if len(at):
                yield Rows(at, in_si(chunk, self.signals, np.float32), in_si(chunk, self.places))

    def _sensor_blocks(
        self, sensor: Cluster, chunks: Iterable[Rows], tally: Counter[str], *, follows: bool
    ) -> Iterator[Block]:
        clock = self.clock
        period = clock.rate / estimate_rate(sensor.times) if follows else 1.0
        slack = None if follows else clock.slack
        samples = grid.Resampler(
            tally, jitter=slack is None, period=period, margin=follows * period
        )
        counter = timeline.RowCounter(clock) if slack and self.timebase else None
        pairs = self._own_rows(sensor, chunks, period)
        if self.timebase and not follows and clock.batch == 1:
            steady = timeline.without_bursts((rows for rows, _ in pairs), always=clock.on_arrival)
            pairs = ((rows, 0.0) for rows in steady)
        for rows, reached in pairs:
            if rows:
                at = counter.count(rows.at, rows.signals) if counter else rows.at
                yield from samples.push(at, rows.signals)
            elif follows and samples.has_lapsed(reached):  # Keep no other sensor waiting.
                yield from samples.close()
                yield Block(int(reached - period), rows.signals)
        yield from samples.close()

    def _own_rows(
        self, sensor: Cluster, chunks: Iterable[Rows], period: float
    ) -> Iterator[tuple[Rows, float]]:
        """Yield the rows in which a sensor reported, and how far the table has come."""
        new_rows = NewRows(period) if sensor.holds else None
        alone = len(sensor.telling) == len(self.signals)
        for chunk in chunks:
            telling = chunk.signals if alone else chunk.signals[list(sensor.telling)]
            rows = chunk[~np.logical_and.reduce(np.isnan(telling))]
            if rows and new_rows:
                rows = rows[new_rows.pick(rows.at, rows.signals[list(sensor.telling)])]
            own = rows if alone else replace(rows, signals=rows.signals[list(sensor.channels)])
            yield own, chunk.at[-1]


@np.errstate(all="ignore")  # A garbled number may be of any size.
def plan_reading(table: Table, options: ReadOptions) -> tuple[Assembly, Recording]:
    """Decide how to read a table, and describe the result."""
    table = rename(table, options.columns)
    if not len(table.head[0]):
        raise table.error("has no rows of numbers. Was the recording stopped at once?")
    layout = plan_layout(table, options)
    signals = select_channels(table, layout.signals, options.channels)
    values = in_si(table.head, signals, np.float32)
    finite = np.count_nonzero(np.isfinite(values))
    if not finite:
        raise table.error(f"column {signals[0].header} holds no numbers. Was the sensor on?")
    table, timebase = find_timebase(table, layout, table.rate or options.rate)
    if timebase is None:
        sensors = [Cluster.of_all(len(signals), np.empty(0))]
        clock = Clock(table.rate or options.rate or 0.0, slack=0.5, is_exact=True)
        notes = [f"the rate is {'stated in the file' if table.rate else 'from --rate'}"]
    else:
        roles = [column.role for column in signals]
        sensors = find_sensors(roles, timebase.seconds(table.head), values)
        clock = _clock(table, sensors[0], options.rate)
        notes = [timebase.note, *_clock_notes(clock, sensors, signals)]
    plan = Assembly(table, signals, layout.places, timebase, tuple(sensors), clock)
    # A short, flawless table needs no second reading: its head is its samples.
    is_flawless = clock.is_exact and finite == values.size and len(sensors) == 1
    uses_every_row = timebase is None or len(sensors[0].times) == values.shape[1]
    is_ready = table.is_whole and is_flawless and uses_every_row and not layout.places
    gravity = holds_gravity(layout.signals, table.head)
    problems = (*table.problems, *layout.problems, *(timebase.problems if timebase else ()))
    return plan, Recording(
        name=table.path.name,
        rate=clock.rate,
        channels=tuple(
            Channel(it.channel.name, it.channel.unit, gravity if it.role in AXES[:3] else None)
            for it in signals
        ),
        blocks=(lambda: iter([Block(0, values.copy())])) if is_ready else plan.blocks,
        path=table.path,
        start=timebase.date(clock.origin, table.start) if timebase else table.start,
        assumptions=(*table.assumptions, *notes, *layout.assumptions),
        problems=problems + unused_rate(options, clock.rate),
        picked=options.channels is not None,
        stamped=timebase is not None,
        traced={column.role for column in layout.places} == {LATITUDE, LONGITUDE},
    )


def to_recording(table: Table, options: ReadOptions) -> Recording:
    """Turn a table's columns into channels on an even grid."""
    return plan_reading(table, options)[1]


def _clock(table: Table, sensor: Cluster, given: float | None) -> Clock:
    exact = None if sensor.holds or len(sensor.times) < 2 else exact_clock(sensor.times)
    if not exact and not rises(sensor.times):
        raise table.error("has too few rows with both a time and a value to tell its rate.")
    own = exact.rate if exact else estimate_rate(sensor.times)
    check_rate(table.path, own)
    stated = ((table.rate, _STATED_IS_TRUE), (given, RATE_AGREEMENT))
    rate = next((rate for rate, near in stated if rate and abs(rate / own - 1) < near), own)
    clock = exact if exact and rate == own else fit_clock(sensor.times, rate)
    return replace(clock, slack=None, batch=1) if sensor.holds else clock


def _clock_notes(clock: Clock, sensors: Sequence[Cluster], signals: Sequence[Column]) -> list[str]:
    notes = []
    if clock.batch > 1:
        notes.append(f"up to {clock.batch} rows share a time stamp; they are spread evenly")
    if clock.on_arrival:
        notes.append(
            "rows were stamped on arrival, late and then in bursts; they are spread evenly"
        )
    if sensors[0].holds:
        notes.append("rows that only hold the last value are left out")
    elif clock.slack is None:
        notes.append("the time stamps jitter; the signal is interpolated onto an even grid")
    for sensor in sensors[1:]:
        names = ", ".join(signals[at].channel.name for at in sensor.channels)
        notes.append(f"{names}: interpolated from {estimate_rate(sensor.times):.4g} Hz")
    return notes


def _copies(chunks: Iterator[Rows], count: int) -> Sequence[Iterator[Rows]]:
    """Like `itertools.tee`, which would keep dozens of chunks alive after they were read."""
    queues: list[deque[Rows]] = [deque() for _ in range(count)]

    def copy(own: deque[Rows]) -> Iterator[Rows]:
        while True:
            if not own:
                if (chunk := next(chunks, None)) is None:
                    return
                for queue in queues:
                    queue.append(chunk)
            yield own.popleft()

    return [copy(queue) for queue in queues]


def _problems(tally: Counter[str]) -> Iterator[str]:
    if tally[timeline.RESTARTS]:
        yield (
            f"the clock restarts {tally[timeline.RESTARTS]} time(s); each restart is a short gap, "
            "so later times run from the pieces' lengths and not from the time of day"
        )
    if tally[grid.BRIDGED] > _MANY_BRIDGED * tally[grid.ROWS]:
        yield (
            f"rows are missing at {tally[grid.BRIDGED]} places among {tally[grid.ROWS]}; they are "
            "interpolated, which dulls high frequencies"
        )
    if tally[grid.SURPLUS] > _MANY_SURPLUS * tally[grid.ROWS]:
        yield f"{tally[grid.SURPLUS]} rows are left out, as they do not advance the clock"
