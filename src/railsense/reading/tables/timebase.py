"""Which column is the clock, its unit, and the date at which it stood at zero.

Signals and GPS logs share these rules. What the file or the user states outranks any guess.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial

import numpy as np

from railsense.arrays import Floats
from railsense.reading.tables import names
from railsense.reading.tables.clock import estimate_rate, exact_rate, opening
from railsense.reading.tables.layout import Column, Layout, rises
from railsense.reading.tables.table import GARBLED, Chunk, Content, Table, known
from railsense.reading.times import DAY_S
from railsense.track.units import METRES_PER_DEGREE

RATE_AGREEMENT = 0.05
"""A stated rate this near to the stamps' own confirms their unit."""
_STATED_AGREEMENT = 0.25
"""The same for the rate that a file states, which its logger may not have kept up."""

_UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_CALENDARS = {
    **dict.fromkeys(_UNITS.values(), (0.0,)),
    float(DAY_S): (-25_569.0 * DAY_S, -719_529.0 * DAY_S),  # Spreadsheets' days, and MATLAB's
}
"""By their unit in seconds, what turns counts into Unix time."""
_WITH_DAY = {Content.TIME: Content.DATE, Content.UTC_TIME: Content.UTC_DATE}
_DATES_S = (1e9, 3e9)
"""Unix time from 2001 to 2065."""
_FIRST_DAY = 36_000
"""No calendar counts fewer units to a date since 2000."""
_SIGNAL_HZ, _LOG_HZ = (0.95, 26_000), (0.021, 21)
"""The usual rates of a signal and of a GPS log."""
_FASTEST_LOG_HZ = 200
_ONLY_SECONDS = 9.5
"""More rows a unit than this are in seconds: no logger counts small fractions of a millisecond."""
_TRAVEL = (0.15, 150.0)
"""Metres per second. The range spans 1000, so a vehicle that moves fits one unit of time."""
_WANDER_M = 3.0
"""A standing receiver moves less."""
_SOON_S = 60.0
"""A clock that reads less than this at the first row counts from the start that its file states."""


@dataclass(frozen=True)
class Timebase:
    """A table's time column."""

    column: Column
    factor: float
    """Seconds per unit."""
    epoch: float | None
    """What turns the column's seconds into Unix time."""
    zoned: bool
    """Whether its dates, or its times of day, are known to be UTC."""
    problems: tuple[str, ...] = ()

    @property
    def note(self) -> str:
        named = {size: name for name, size in _UNITS.items()} | {DAY_S: "days"}
        unit = named.get(self.factor, f"units of {self.factor:g} s")
        how = "" if self.column.unit else ", judging by its values"
        return f"time is column {self.column.header}, in {unit}{how}"

    def seconds(self, chunk: Chunk) -> Floats:
        values = chunk[self.column.index]
        return np.where(np.abs(values) < GARBLED, values, np.nan) * self.factor

    def date(self, seconds: float, stated: datetime | None) -> datetime | None:
        """Return the date of the first row's stamp: by the table, else by the `stated` start."""
        if self.epoch is None or not 0 < seconds + self.epoch < _DATES_S[1]:
            return stated and stated + timedelta(0, seconds if 0 < seconds < _SOON_S else 0)
        zero = datetime(1970, 1, 1, tzinfo=UTC if self.zoned else None)
        return zero + (timedelta(0, self.epoch) + timedelta(0, seconds))


def find_timebase(
    table: Table, layout: Layout, rate: float | None, *, is_log: bool = False
) -> tuple[Table, Timebase | None]:
    """Choose the finest clock whose unit is known; None if `rate` has to serve instead.

    The table comes back with a date and a time of day joined, or with steps added up. The rows of
    a GPS log may be few, and in any order.
    """
    table, times = _with_days(table, layout.times, is_log)
    clocks = [column for column in times if rises(table.head[column.index])]
    if is_log:
        clocks = [column for column in times if len(known(table.head[column.index]))]
    elif not clocks and (steps := next((it for it in times if _are_steps(table, it)), None)):
        index = steps.index
        table = table.with_column(index, lambda rows, last: last + np.nancumsum(rows[index]))
        table = replace(table, assumptions=(*table.assumptions, f"{steps.header} holds steps"))
        clocks = [steps] if rises(table.head[index]) else []
    if not clocks:
        if not is_log:
            _check_untimed(table, layout, rate)
        return table, None
    factors = {column: _factors(table, layout, column, rate, is_log) for column in clocks}

    def rank(column: Column) -> tuple[bool, bool, int, bool]:
        stamps = np.count_nonzero(np.diff(table.head[column.index]) > 0)
        return column.chosen, len(factors[column]) == 1, int(stamps), column.unit is not None

    clock = max(clocks, key=rank) if len(clocks) > 1 else clocks[0]
    if len(factors[clock]) != 1:
        raise table.error(
            f"the time column {clock.header} rises by {1 / _per_unit(table, clock):g} a row, in a "
            f"unit that is not stated. State it: --units {clock.name.text}=ms (or s, us, ns)."
        )
    (factor,) = factors[clock]
    is_overruled = rate and not table.rate and factor not in _CALENDARS and not clock.unit
    guessed = _factors(table, layout, clock, None, is_log) if is_overruled else []
    problems = tuple(
        f"column {clock.header} is taken to count ticks at --rate {rate:g}; in {name} it "
        f"would give {_per_unit(table, clock) / size:.6g} Hz"
        for name, size in _UNITS.items()
        if guessed == [size]
    )
    return table, Timebase(clock, factor, *_epoch(table, clock, factor, clocks), problems)


def _with_days(table: Table, times: Sequence[Column], is_log: bool) -> tuple[Table, list[Column]]:
    """Add a column of days to one of times of day, which receivers may write as 093010."""
    day = next((it for it in times if len(times) > 1 and _is_day(table, it)), None)
    others = [column for column in times if column is not day]
    if day is None:
        return table, others
    contents = list(table.contents)
    for column in others:
        at, values = column.index, known(table.head[column.index])
        in_pairs = (values < 240_000) & (values % 10_000 < 6000) & (values % 100 < 60)
        is_bare = is_log and contents[at] is Content.NUMBER and not column.unit
        if is_bare and (in_pairs & (values > _SOON_S)).all():
            table = table.with_column(at, partial(_unpacked, at))
            contents[at] = Content.UTC_TIME if "utc" in names.key(column.header) else Content.TIME
        if contents[day.index] is Content.DAY and contents[at] in _WITH_DAY:
            table = table.with_column(at, partial(_added, at, day.index))
            contents[at] = _WITH_DAY[contents[at]]
    return replace(table, contents=tuple(contents)), others


def _is_day(table: Table, column: Column) -> bool:
    """Of a day that is written as 260301, the order is anyone's guess; but it is no clock."""
    values = table.head[column.index]
    is_packed = names.key(column.header) == "date" and ((values % 1 == 0) & (values < 1e8)).all()
    return bool(table.contents[column.index] is Content.DAY or is_packed)


def _unpacked(at: int, rows: Chunk, _: float) -> Floats:
    return np.asarray(rows[at] // 10_000 * 3600 + rows[at] // 100 % 100 * 60 + rows[at] % 100)


def _added(at: int, other: int, rows: Chunk, _: float) -> Floats:
    return rows[at] + rows[other]


def _are_steps(table: Table, column: Column) -> bool:
    """Whether a column holds the time since the last row: by its name, or as it only wavers."""
    values = known(table.head[column.index])
    is_positive = values[1:].any() and values.min() >= 0
    if table.contents[column.index] is not Content.NUMBER or not is_positive:
        return False
    is_named = re.fullmatch(names.STEPS, names.key(column.name.text))
    takes_turns = np.ptp(values) > 0 and not rises(-values)
    # Stamps that are merely out of order would all differ.
    return bool(is_named or (takes_turns and len(np.unique(values)) < len(values) / 2))


def _per_unit(table: Table, column: Column) -> float:
    stamps = known(table.head[column.index])
    if rate := exact_rate(stamps[:64]):
        return rate
    stamps = stamps if rises(stamps) else np.unique(stamps)
    return estimate_rate(stamps[: opening(stamps)]) if len(stamps) > 1 else 1.0


def _factors(
    table: Table, layout: Layout, column: Column, rate: float | None, is_log: bool
) -> list[float]:
    """List the units, in seconds, that a time column could be in."""
    if column.unit or table.contents[column.index] is not Content.NUMBER:
        return [column.factor]
    stamps, per_unit = known(table.head[column.index]), _per_unit(table, column)
    low, high = _SIGNAL_HZ if layout.signals or not is_log else _LOG_HZ
    middle = stamps[len(stamps) // 2]
    for size in _CALENDARS if middle > _FIRST_DAY else ():
        is_likely = low * 0.1 < per_unit / size < max(high, _FASTEST_LOG_HZ) or len(stamps) == 1
        too_fast_for_seconds = per_unit > (_FASTEST_LOG_HZ if is_log else _SIGNAL_HZ[1])
        suits = size < DAY_S or too_fast_for_seconds
        if is_likely and suits and _unix_offset(middle, size) is not None:
            return [size]
    sizes = list(_UNITS.values())
    ticks = estimate_rate(stamps) / rate if rate and per_unit <= _ONLY_SECONDS else None
    near = _STATED_AGREEMENT if table.rate else RATE_AGREEMENT
    if ticks:
        return [size for size in sizes if abs(ticks / size - 1) < near] or [ticks]
    if per_unit > _ONLY_SECONDS:
        return [size for size in sizes if rate and abs(per_unit / size / rate - 1) < near] or [1.0]
    likely = [size for size in sizes if low < per_unit / size < high]
    return _by_travel(table, layout, column) or likely or [1.0] * is_log


def _unix_offset(stamp: float, factor: float) -> float | None:
    offsets = _CALENDARS.get(factor, (0.0,))
    return next((it for it in offsets if _DATES_S[0] < stamp * factor + it < _DATES_S[1]), None)


def _by_travel(table: Table, layout: Layout, column: Column) -> list[float]:
    """Return the unit in which the table's positions move as a vehicle can."""
    degrees = [it for it in layout.places if it.role in (names.LATITUDE, names.LONGITUDE)]
    rows = np.array([table.head[it.index] for it in (column, *degrees)])
    rows = rows[:, np.isfinite(rows).all(axis=0) & (np.abs(rows[1:]) <= 180).all(axis=0)]
    if len(degrees) != 2 or rows.shape[1] < 2:
        return []
    elapsed, *moved = np.abs(np.diff(rows[:, :: max(1, rows.shape[1] // 8)]))
    metres, span = np.median(np.hypot(*moved)) * METRES_PER_DEGREE, np.median(elapsed)
    is_moving = metres > _WANDER_M and span > 0
    return [
        it for it in _UNITS.values() if is_moving and _TRAVEL[0] < metres / span / it <= _TRAVEL[1]
    ]


def _epoch(
    table: Table, clock: Column, factor: float, clocks: Sequence[Column]
) -> tuple[float | None, bool]:
    """Find the date in the clock itself, or in another that keeps pace with it."""
    if table.zero is not None:
        return table.zero.timestamp(), True
    for column in dict.fromkeys([clock, *clocks]):
        stamps, own = table.head[column.index], table.head[clock.index]
        if not np.fmax.reduce(stamps) > _FIRST_DAY:
            continue
        both = np.flatnonzero(np.isfinite(stamps + own))
        content, sizes = table.contents[column.index], [factor] if column is clock else _CALENDARS
        for size in sizes if len(both) else ():
            first, middle = both[0], both[len(both) // 2]
            offset = _unix_offset(stamps[middle], size)
            if offset is None:
                continue
            lead = stamps[[first, middle]] * size - own[[first, middle]] * factor
            elapsed_s = abs(own[middle] - own[first]) * factor
            if abs(lead[1] - lead[0]) <= 1 + RATE_AGREEMENT * elapsed_s:
                is_local = content is Content.DATE or size == DAY_S
                return float(lead[0] + offset), not is_local or "utc" in names.key(column.header)
    return None, table.contents[clock.index] is Content.UTC_TIME


def _check_untimed(table: Table, layout: Layout, rate: float | None) -> None:
    stamped = [column for column in layout.times if len(known(table.head[column.index]))]
    if len(stamped) == 1 and (np.diff(known(table.head[stamped[0].index])) < 0).any():
        raise table.error(
            f"the rows are not in the order of the time column {stamped[0].header}. Sort them, "
            "or leave the column out with --columns and state --rate."
        )
    if rate is not None:
        return
    if stamped:
        raise table.error(f"the time column {stamped[0].header} does not advance. State --rate HZ.")
    check_written_times(table, " Save it as either, or state --rate HZ.")
    hints = [
        f" If column {column.header} is a clock, state its unit: --units {column.header}=ms."
        for column in layout.signals
        if column.role == names.OTHER and rises(table.head[column.index])
    ]
    raise table.error(
        "has no time column, so its sample rate is unknown. State it with --rate HZ."
        + "".join(hints[:1])
    )


def check_written_times(table: Table, remedy: str) -> None:
    """Refuse a table whose time column holds text that is no time to the second."""
    for header, content in zip(table.headers, table.contents, strict=True):
        if content is Content.TEXT and names.parse_name(header).role == names.TIME:
            raise table.error(
                f"column {header} holds neither plain numbers nor times such as "
                f"2026-01-31T10:00:00.250.{remedy}"
            )
