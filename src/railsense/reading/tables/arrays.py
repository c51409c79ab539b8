"""Named arrays, as laboratory formats store them, to a `Table`."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np

from railsense.errors import RailsenseError
from railsense.reading.tables.table import HEAD_ROWS, Chunk, Content, Table, check_width
from railsense.recording.limits import BLOCK_VALUES

Columns = Mapping[str, Callable[[slice], Any]]
"""By header, a function that reads some of a column's rows."""


def array_table(
    path: Path, rows: int, opener: Callable[[], AbstractContextManager[Columns]]
) -> Table:
    """Make a table of columns that are `rows` long, and can be read while `opener` is open."""
    with opener() as columns:
        check_width(path, len(columns))
        if not columns:
            raise RailsenseError(f"{path}: holds no array of real numbers that could be a signal.")
        first = [np.asarray(read(slice(0, min(rows, HEAD_ROWS)))) for read in columns.values()]

    def chunks(_: list[str]) -> Iterator[Chunk]:
        step = BLOCK_VALUES // len(first)
        with opener() as columns:
            for at in range(0, rows, step):
                yield [numbers(read(slice(at, min(rows, at + step)))) for read in columns.values()]

    contents = tuple(Content.UTC_DATE if it.dtype.kind == "M" else Content.NUMBER for it in first)
    return Table(path, tuple(columns), contents, list(map(numbers, first)), chunks)


def numbers(values: Any) -> Any:
    """Return an array as floats, with dates as Unix time."""
    array = np.asarray(values)
    if array.dtype.kind == "M":
        return (array - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    with np.errstate(invalid="ignore"):
        return array.astype(np.float64)
