"""GPS logs as delimited text: Sensor Logger, phyphox, or any table of time and position."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import compress
from pathlib import Path

import numpy as np

from railsense.arrays import Floats
from railsense.errors import RailsenseError
from railsense.reading.gps.columns import LATITUDE, LONGITUDE, Column, find_column, read_degrees
from railsense.reading.gps.log import DAY_S, WORST_ACCURACY_M, WORST_HDOP, GpsLog
from railsense.reading.rows import Row, read_rows
from railsense.reading.units import SPEED
from railsense.track.fixes import Fixes

ELAPSED = ("secondselapsed", "elapsed", "elapsedtime", "seconds")
TIME = (
    "time",
    "timestamp",
    "datetime",
    "utc",
    "utctime",
    "gpstime",
    "epoch",
    "t",
    *ELAPSED,
    "date",
)
SPEEDS = ("speed", "velocity", "gpsspeed")
LIMITS = {("horizontalaccuracy", "accuracy", "hacc"): WORST_ACCURACY_M, ("hdop",): WORST_HDOP}
EPOCH_FROM_S = 6e8
"""Smaller numbers count from the start of the recording; GPS is not older than this."""


def read_table(path: Path) -> GpsLog:
    rows = read_rows(path, expect=(*LATITUDE, *LONGITUDE))
    degrees = read_degrees(rows) if rows else None
    column = find_column(rows[0].cells, TIME) if rows else None
    if degrees is None or column is None:
        raise RailsenseError(
            f"{path}: is no GPS log. Give GPX, NMEA, or a table with rows under the columns "
            "time, latitude and longitude."
        )
    usable = np.isfinite(degrees[0] + degrees[1])
    for names, worst in LIMITS.items():
        if doubt := find_column(rows[0].cells, names):
            values = doubt.numbers(rows)
            usable &= ~((values > worst) | (values < 0))
    rows = list(compress(rows, usable))
    if not rows:
        return GpsLog(Fixes.of([]), "elapsed")
    log, (latitude, longitude) = _read_clock(rows, column), np.array(degrees)[:, usable]
    fixes = replace(log.fixes, latitude=latitude, longitude=longitude, speed=_read_speeds(rows))
    return replace(log, fixes=fixes[np.isfinite(fixes.time_s)])


def _read_speeds(rows: Sequence[Row]) -> Floats:
    """Return speeds in m/s. Without a unit they are left to be worked out from the positions."""
    column = find_column(rows[0].cells, SPEEDS)
    sensor_logger = find_column(rows[0].cells, ELAPSED[:1]) is not None
    if column is None or not (sensor_logger or (column.unit and column.unit.name == SPEED)):
        return np.full(len(rows), np.nan)
    speeds = column.numbers(rows)
    return np.where(speeds >= 0, speeds, np.nan)


def _read_clock(rows: Sequence[Row], column: Column) -> GpsLog:
    """Return a log whose fixes have only their times."""
    if any(":" in row[column.header] for row in rows):
        return _read_written_times(rows, column.header)
    times = column.numbers(rows)
    typical = np.median(times[np.isfinite(times)]) if np.isfinite(times).any() else 0
    if typical < EPOCH_FROM_S:
        return GpsLog(Fixes.of(times), "elapsed")
    times = times / 1e3 ** np.floor(np.log10(typical / EPOCH_FROM_S) / 3)  # s, ms, us or ns
    elapsed = find_column(rows[0].cells, ELAPSED)
    began_s = float(np.nanmedian(times - elapsed.numbers(rows))) if elapsed else None
    return GpsLog(Fixes.of(times), "utc", began_s=began_s)


def _read_written_times(rows: Sequence[Row], header: str) -> GpsLog:
    day = find_column(set(rows[0].cells) - {header}, ["date", "utcdate"])
    first = next(row[header] for row in rows if row[header])
    clock_only = re.match(r"\d\d?:", first) is not None
    times, zones = np.full(len(rows), np.nan), set()
    for at, row in enumerate(rows):
        if row[header]:
            date = (row[day.header] if day else "1970-01-01") if clock_only else ""
            moment = _moment(row, f"{date} {row[header]}".strip())
            zones.add(moment.tzinfo is not None or "utc" in header)
            times[at] = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
            if len(zones) > 1:
                raise row.error("some times have a zone and some have none. Write all alike.")
    dated = day is not None or not clock_only
    if not dated:
        times[np.isfinite(times)] = np.unwrap(times[np.isfinite(times)], period=DAY_S)
    return GpsLog(Fixes.of(times), "utc" if True in zones else "local", dated=dated)


def _moment(row: Row, text: str) -> datetime:
    try:
        return parse_moment(text)
    except ValueError:
        raise row.error(
            f"the time {text!r} is not understood. Write it like 2026-03-01T09:30:00+01:00."
        ) from None


def parse_moment(text: str) -> datetime:
    """Read ISO 8601, also with slashes, a day.month.year date or the zone written as UTC."""
    text = re.sub(r"^(\d{4})[/.](\d\d)[/.]", r"\1-\2-", text.strip().upper())
    text = re.sub(r"^(\d\d)\.(\d\d)\.(\d{4})", r"\3-\2-\1", text)
    text = re.sub(r"\s*(UTC|GMT)$", "Z", text)
    text = re.sub(
        r"\s*(?:UTC|GMT)(?=[-+])|\s+(?=[-+])|(?<= )(?=\d:)", lambda gap: "" if gap[0] else "0", text
    )
    return datetime.fromisoformat(text)
