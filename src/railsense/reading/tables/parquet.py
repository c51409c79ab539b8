"""Parquet."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from railsense.arrays import Floats
from railsense.errors import RailsenseError
from railsense.reading.options import ReadOptions
from railsense.reading.tables.assemble import to_recording
from railsense.reading.tables.stamps import stamp_kind, to_seconds
from railsense.reading.tables.table import HEAD_ROWS, Chunk, Kind, Table, check_width
from railsense.recording.limits import BLOCK_VALUES
from railsense.recording.recording import Recording


def read(path: Path, options: ReadOptions) -> Recording:
    """Open a Parquet table."""
    check_width(path, _rows(path, 0, 0).width)
    head = _rows(path, 0, HEAD_ROWS)
    kinds = tuple(map(_kind, head))
    if not kinds:
        raise RailsenseError(f"{path}: has no columns.")

    def chunks() -> Iterator[Chunk]:
        at, step = 0, 4 * BLOCK_VALUES // len(kinds)
        while len(rows := _rows(path, at, step)):
            yield list(map(_numbers, rows, kinds))
            at += step

    table = Table(path, tuple(head.columns), kinds, list(map(_numbers, head, kinds)), chunks)
    return to_recording(table, options)


def _rows(path: Path, first: int, count: int) -> pl.DataFrame:
    try:
        return pl.scan_parquet(path.absolute(), glob=False).slice(first, count).collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).splitlines()[0]
        raise RailsenseError(f"{path}: is damaged or cut off ({cause}). Copy it again.") from None


def _kind(column: pl.Series) -> Kind:
    if isinstance(column.dtype, pl.Datetime):
        return Kind.UTC_DATE if column.dtype.time_zone else Kind.LOCAL_DATE
    if column.dtype in (pl.Duration, pl.Time):
        return Kind.DURATION
    if column.dtype == pl.String:
        return stamp_kind("".join(column.drop_nulls()[:1])) or Kind.TEXT
    return Kind.NUMBER if column.dtype.is_numeric() else Kind.TEXT


def _numbers(column: pl.Series, kind: Kind) -> Floats:
    if kind is Kind.TEXT:
        return np.full(len(column), np.nan)
    if column.dtype == pl.String:
        column = to_seconds(column, kind)
    elif kind is Kind.DURATION:
        column = column.cast(pl.Duration("ns")).dt.total_nanoseconds() / 1e9
    elif kind is not Kind.NUMBER:
        column = column.dt.epoch("us") / 1e6
    return column.cast(pl.Float64).to_numpy()
