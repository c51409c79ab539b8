"""Dates and times of day, written as text."""

import re

import polars as pl

from railsense.reading.tables.table import Kind

_TIME = r"(?:(\d{1,2}):)?(\d\d):(\d\d)(?:[.,:](\d+))?\s*([AaPp][Mm])?"
_ZONE = r"\s*(?:Z|UTC|GMT|(?:UTC|GMT)?[+-]\d\d(?::?\d\d)?)"
_ISO = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?"
_KINDS = {
    Kind.UTC_DATE: re.compile(_ISO + _ZONE),
    Kind.LOCAL_DATE: re.compile(_ISO),
    # Of any other date, whose order of day and month is anyone's guess, only the time is read.
    Kind.DURATION: re.compile(rf"(?:[\w ,./-]{{5,24}}[T _])?{_TIME}(?:{_ZONE})?"),
}


def stamp_kind(cell: str) -> Kind | None:
    """Return the kind of time that a cell holds, if any."""
    return next((kind for kind, pattern in _KINDS.items() if pattern.fullmatch(cell)), None)


def to_seconds(cells: pl.Series, kind: Kind) -> pl.Series:
    """Read stamps as Unix time, or as seconds since midnight; null where a cell is none."""
    cells = cells.str.strip_chars()
    if kind is Kind.DURATION:
        hours, minutes, seconds, digits, half = cells.str.extract_groups(_TIME).struct.unnest()
        hour = hours.cast(pl.Float64).fill_null(0)
        afternoon = half.str.to_lowercase() == "pm"
        hour = (hour % 12 + 12 * afternoon.cast(pl.Float64)).fill_null(hour)
        fraction = ("0." + digits).cast(pl.Float64).fill_null(0)
        return hour * 3600 + minutes.cast(pl.Float64) * 60 + seconds.cast(pl.Float64) + fraction
    layout = "%Y-%m-%d %H:%M:%S%.f"
    if kind is Kind.UTC_DATE:
        cells = cells.str.replace(r"\s*(?:UTC|GMT|Z)?([+-][\d:]+)$", "$1")
        cells, layout = cells.str.replace(r"\s*(?:UTC|GMT|Z)$", "+00"), layout + "%#z"
    cells = cells.str.replace(",", ".", literal=True).str.replace("T", " ", literal=True)
    return cells.str.to_datetime(layout, time_unit="us", strict=False, cache=False).dt.epoch() / 1e6
