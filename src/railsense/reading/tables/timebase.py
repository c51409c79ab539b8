"""Which column is the clock, its unit, and the date at which it stood at zero."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np

from railsense.arrays import Floats
from railsense.reading.tables.clock import estimate_rate, opening
from railsense.reading.tables.layout import Column, Layout, rises
from railsense.reading.tables.names import OTHER, TIME, parse_name
from railsense.reading.tables.table import Kind, Table

RATE_AGREEMENT = 0.05
"""A stated rate this near to the stamps' own becomes the rate of the grid."""

_UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_LIKELY_HZ = (0.95, 26_000)
_EPOCH_S = (1e9, 4e9)


@dataclass(frozen=True)
class Timebase:
    """A table's time column."""

    index: int
    factor: float
    """Seconds per unit."""
    note: str
    epoch: tuple[float, bool] | None
    """What turns the column's seconds into Unix time, and whether that time is UTC."""

    def date(self, seconds: float) -> datetime | None:
        """Return the date of a stamp, if the table tells it."""
        if self.epoch is None or not 0 < seconds + self.epoch[0] < _EPOCH_S[1]:
            return None
        offset, is_utc = self.epoch
        return datetime(1970, 1, 1, tzinfo=UTC if is_utc else None) + timedelta(0, seconds + offset)


def find_timebase(table: Table, layout: Layout, rate: float | None) -> Timebase | None:
    """Choose the finest clock whose unit is known. Return None if `rate` has to serve instead."""
    clocks = [column for column in layout.times if rises(table.head[column.index])]
    if not clocks:
        _check_untimed(table, layout, rate)
        return None
    factors = {column: _factors(table, column, rate) for column in clocks}

    def rank(column: Column) -> tuple[bool, bool, int, bool]:
        stamps = np.count_nonzero(np.diff(table.head[column.index]) > 0)
        return column.chosen, len(factors[column]) == 1, int(stamps), column.unit is not None

    clock = max(clocks, key=rank)
    if len(factors[clock]) == 1:
        factor = factors[clock][0]
    elif rate is not None:
        factor = estimate_rate(_stamps(table, clock)) / rate  # It only counts ticks.
    else:
        raise table.error(
            f"the time column {clock.header} rises by {1 / estimate_rate(_stamps(table, clock)):g} "
            f"a row, in a unit that is not stated. State it: --units {clock.name.text}=ms "
            "(or s, us, ns)."
        )
    unit = next((name for name, size in _UNITS.items() if size == factor), f"units of {factor:g} s")
    note = f"time is column {clock.header}, in {unit}"
    note += "" if clock.unit else ", judging by its values"
    return Timebase(clock.index, factor, note, _epoch(table, clock, factor, clocks))


def _stamps(table: Table, column: Column) -> Floats:
    values = table.head[column.index]
    return values[np.isfinite(values)]


def _factors(table: Table, column: Column, rate: float | None) -> list[float]:
    """List the units, in seconds, that a time column could be in."""
    if column.unit:
        return [column.factor]
    stamps = _stamps(table, column)
    per_unit = estimate_rate(stamps[: opening(stamps)])
    sizes = list(_UNITS.values())
    agreeing = [size for size in sizes if rate and abs(per_unit / size / rate - 1) < RATE_AGREEMENT]
    likely = [size for size in sizes if _LIKELY_HZ[0] < per_unit / size < _LIKELY_HZ[1]]
    if per_unit > 9.5:
        likely = [1.0]  # No logger counts in small fractions of a millisecond.
    dated = [size for size in likely if _EPOCH_S[0] < stamps[0] * size < _EPOCH_S[1]]
    return dated or agreeing or likely


def _epoch(
    table: Table, clock: Column, factor: float, clocks: Sequence[Column]
) -> tuple[float, bool] | None:
    for column in (clock, *clocks):
        pairs = np.array([table.head[column.index], table.head[clock.index] * factor])
        stamps, own = pairs[:, np.isfinite(pairs).all(axis=0)]
        if len(stamps) < 2:
            continue
        for size in _UNITS.values():
            keeps_pace = abs(np.ptp(stamps) * size - np.ptp(own)) <= 1 + 0.05 * np.ptp(own)
            if keeps_pace and _EPOCH_S[0] < stamps[0] * size < _EPOCH_S[1]:
                is_utc = table.kinds[column.index] is not Kind.LOCAL_DATE
                return float(stamps[0] * size - own[0]), is_utc
    return None


def _check_untimed(table: Table, layout: Layout, rate: float | None) -> None:
    for column in layout.times:
        if np.count_nonzero(np.diff(_stamps(table, column)) < 0) and len(layout.times) == 1:
            raise table.error(
                f"the rows are not in the order of the time column {column.header}. Sort them, "
                "or leave the column out with --columns and state --rate."
            )
    if rate is not None:
        return
    if layout.times:
        raise table.error(
            f"the time column {layout.times[0].header} does not advance. State --rate HZ."
        )
    for header, kind in zip(table.headers, table.kinds, strict=True):
        if kind is Kind.TEXT and parse_name(header).role == TIME:
            raise table.error(
                f"column {header} holds neither plain numbers nor times such as "
                "2026-01-31T10:00:00.250. Save it as either, or state --rate HZ."
            )
    hints = [
        f" If column {column.header} is a clock, state its unit: --units {column.header}=ms."
        for column in layout.signals
        if column.role == OTHER and rises(table.head[column.index])
    ]
    raise table.error(
        "has no time column, so its sample rate is unknown. State it with --rate HZ."
        + "".join(hints[:1])
    )
