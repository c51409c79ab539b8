"""Parquet."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from railsense.arrays import Floats
from railsense.errors import RailsenseError
from railsense.reading.options import ReadOptions
from railsense.reading.tables.assemble import to_recording
from railsense.reading.tables.cells import content_of
from railsense.reading.tables.lines import read_cells
from railsense.reading.tables.table import HEAD_ROWS, Chunk, Content, Table, check_width
from railsense.reading.text import decoding
from railsense.recording.limits import BLOCK_VALUES
from railsense.recording.recording import Recording


def read(path: Path, options: ReadOptions) -> Recording:
    """Open a Parquet table."""

    def rows(first: int, count: int) -> pl.DataFrame:
        with decoding(path):
            return pl.scan_parquet(path.absolute(), glob=False).slice(first, count).collect()

    check_width(path, rows(0, 0).width)
    head = rows(0, HEAD_ROWS)
    if not head.width:
        raise RailsenseError(f"{path}: has no columns.")
    examples = ["".join(it.drop_nulls()[:1]) if it.dtype == pl.String else "" for it in head]
    contents = tuple(map(_content, head, examples))

    def chunks(_: list[str]) -> Iterator[Chunk]:
        at, step = 0, 4 * BLOCK_VALUES // head.width
        while len(some := rows(at, step)):
            yield list(map(_numbers, some, contents, examples))
            at += step

    first = list(map(_numbers, head, contents, examples))
    return to_recording(Table(path, tuple(head.columns), contents, first, chunks), options)


def _content(column: pl.Series, example: str) -> Content:
    if isinstance(column.dtype, pl.Datetime):
        return Content.UTC_DATE if column.dtype.time_zone else Content.DATE
    if column.dtype in (pl.Duration, pl.Time):
        return Content.TIME
    written = content_of(example)
    if written and written is not Content.NUMBER:
        return written
    return Content.NUMBER if column.dtype.is_numeric() else Content.TEXT


def _numbers(column: pl.Series, content: Content, example: str) -> Floats:
    if content is Content.TEXT:
        return np.full(len(column), np.nan)
    if column.dtype == pl.String:
        column = read_cells(column, content, example)
    elif content is Content.TIME:
        column = column.cast(pl.Duration("ns")).dt.total_nanoseconds() / 1e9
    elif content is not Content.NUMBER:
        column = column.dt.epoch("us") / 1e6
    return column.cast(pl.Float64).to_numpy()
