"""What every reader of rows and columns produces."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum, auto
from pathlib import Path

import numpy as np

from railsense.arrays import Floats
from railsense.errors import RailsenseError
from railsense.recording.limits import MAX_COLUMNS

HEAD_ROWS = 4096
NOTES_ROWS = 100
"""A sheet or an array of more rows than this is worth mentioning if it is left out."""
GARBLED = 1e30
"""No time or position is this large."""

Chunk = Sequence[Floats]
"""Consecutive rows: one float64 array per column, with NaN where a cell holds no number."""


class Content(Enum):
    """What a column's cells are. Every kind of time is given in seconds."""

    NUMBER = auto()
    TEXT = auto()
    WORDS = auto()
    """Text that stands for a number, such as 33°51.66'S or "no fix"."""
    DAY = auto()
    TIME = auto()
    """A duration, or a time of day."""
    UTC_TIME = auto()
    DATE = auto()
    UTC_DATE = auto()


@dataclass(frozen=True)
class Table:
    """Named columns, read in chunks."""

    path: Path
    headers: tuple[str, ...]
    contents: tuple[Content, ...]
    head: Chunk
    """The first rows, from which units, rate and gravity are judged."""
    chunks: Callable[[list[str]], Iterator[Chunk]]
    """Call it to read all rows, the head included. It adds what is wrong with them to the list."""
    units: tuple[str, ...] = ()
    """Each column's, as far as the file states them apart from the names."""
    rate: float | None = None
    start: datetime | None = None
    """When the file says that it began."""
    zero: datetime | None = None
    """When its time column read 0."""
    assumptions: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    is_whole: bool = False
    """Whether the head is all of it, and nothing is wrong with it."""

    def with_column(self, index: int, make: Callable[[Chunk, float], Floats]) -> "Table":
        """Replace a column by what `make` makes of each chunk, given the last value it made."""

        def changed(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
            last = 0.0
            for chunk in chunks:
                values = make(chunk, last)
                last = values[-1] if len(values) else last
                yield [*chunk[:index], values, *chunk[index + 1 :]]

        head = next(changed(iter([self.head])))
        return replace(self, head=head, chunks=lambda problems: changed(self.chunks(problems)))

    def error(self, message: str) -> RailsenseError:
        """Return an error that names this table's file."""
        return RailsenseError(f"{self.path}: {message}")


def known(values: Floats) -> Floats:
    """Leave out what is no number, or is garbled."""
    finite = np.abs(values) < GARBLED
    return values if finite.all() else values[finite]


def check_width(path: Path, columns: int) -> None:
    """Refuse a table that is too wide, before any of its rows is read."""
    if columns > MAX_COLUMNS:
        raise RailsenseError(
            f"{path}: has {columns} columns, and the limit is {MAX_COLUMNS}. "
            "Save it with one row per sample and one column per channel."
        )
