"""What every reader of rows and columns produces."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from pathlib import Path

import numpy as np

from railsense.arrays import Floats
from railsense.errors import RailsenseError
from railsense.recording.limits import MAX_COLUMNS

HEAD_ROWS = 4096

Chunk = Sequence[Floats]
"""Consecutive rows: one float64 array per column, with NaN where a cell holds no number."""


class Kind(Enum):
    """What a column's cells are. Every kind of time is given in seconds."""

    NUMBER = auto()
    TEXT = auto()
    DURATION = auto()
    """Also a time of day."""
    LOCAL_DATE = auto()
    UTC_DATE = auto()


@dataclass(frozen=True)
class Table:
    """Named columns, read in chunks."""

    path: Path
    headers: tuple[str, ...]
    kinds: tuple[Kind, ...]
    head: Chunk
    """The first rows, from which units, rate and gravity are judged."""
    chunks: Callable[[], Iterator[Chunk]]
    """Call it to read all rows, the head included."""
    rate: float | None = None
    """A rate that the file states outside its rows."""
    start: datetime | None = None
    assumptions: tuple[str, ...] = ()

    def whole(self) -> Chunk:
        """Read all rows of a small table."""
        return [np.concatenate(parts) for parts in zip(*self.chunks(), strict=True)]

    def error(self, message: str) -> RailsenseError:
        """Return an error that names this table's file."""
        return RailsenseError(f"{self.path}: {message}")


def check_width(path: Path, columns: int) -> None:
    """Refuse a table that is too wide, before any of its rows is read."""
    if columns > MAX_COLUMNS:
        raise RailsenseError(
            f"{path}: has {columns} columns, and the limit is {MAX_COLUMNS}. "
            "Save it with one row per sample and one column per channel."
        )
