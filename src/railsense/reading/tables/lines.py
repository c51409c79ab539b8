"""Lines of a text table to columns of numbers. A garbled line costs that line only."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from railsense.errors import RailsenseError
from railsense.reading.tables.cells import GROUPED, MISSING, NEGATIVE, WORD_READERS
from railsense.reading.tables.clock import BRIDGE
from railsense.reading.tables.dialect import COMMENT, SPACES, Dialect, header_names, split
from railsense.reading.tables.names import parse_name
from railsense.reading.tables.table import Chunk, Content
from railsense.reading.times import Stamp, parse_stamp, to_seconds
from railsense.recording.limits import MAX_LINE_BYTES

if TYPE_CHECKING:
    import polars as pl

_SMALL_BYTES = 90_000
"""Up to here NumPy is as quick as Polars, and saves importing it."""
_INNER = "\x1f"
"""Stands in for the separator within a quoted cell."""


class LineParser:
    """Parses whole pieces at once, and mends line by line only those that need it."""

    def __init__(self, path: Path, dialect: Dialect) -> None:
        self._path, self._dialect = path, dialect
        self._separator = "\t" if dialect.delimiter == SPACES else dialect.delimiter
        self._empty = (self._separator * (dialect.width - 1)).encode() + b"\n"
        self._commas = "," in dialect.spellings
        self._recent = b""
        self._garbled = self._unreadable = self._headers = 0
        self._example = ""
        self._cut_short = False

    def parse(self, data: bytes) -> Chunk:
        """Parse whole lines; or the file's last, which may have lost its end."""
        if not data.endswith(b"\n"):
            self._cut_short = self._is_cut_short(data)
            data = b"" if self._cut_short else data + b"\n"
        self._recent = (self._recent + data[-2048:])[-2048:]
        if self._dialect.delimiter == SPACES:
            data = b"".join(b"\t".join(line.split()) + b"\n" for line in io.BytesIO(data))
        if (chunk := self._read_small(data)) is not None:
            return chunk
        frame = self._read_clean(data)
        if frame is None:  # Polars takes the width from the first line.
            frame = self._read(b"0" + self._empty + self._mend(data), typed=False)[1:]
        return list(map(self._column, frame.get_columns(), range(len(self._dialect.contents))))

    def _read_small(self, data: bytes) -> Chunk | None:
        """Parse a few full rows of plain numbers; None if that is not what the data is."""
        contents = self._dialect.contents
        if len(data) > _SMALL_BYTES or self._commas or set(contents) != {Content.NUMBER}:
            return None
        if not data.strip():
            return list(np.empty((len(contents), 0)))
        try:
            values = np.loadtxt(io.BytesIO(data), delimiter=self._separator, comments=None, ndmin=2)
        except ValueError:
            return None
        return list(values.T.copy()) if values.shape[1] == len(contents) else None

    def problems(self) -> Iterator[str]:
        """Say what was wrong with the lines so far."""
        if self._headers:
            yield f"the header is repeated {self._headers} time(s), as after a reboot"
        if self._garbled or self._unreadable:
            yield (
                f"{self._garbled} line(s) and {self._unreadable} cell(s) could not be read and "
                f"are left out, such as {self._example[:60]!r}"
            )
        if self._cut_short:
            yield "the last line is cut short, and is left out"

    def _read(self, data: bytes, *, typed: bool) -> "pl.DataFrame":
        import polars as pl

        numbers = [typed and content is Content.NUMBER for content in self._dialect.contents]
        numbers += [False] * (self._dialect.width - len(numbers))
        return pl.read_csv(
            data,
            has_header=False,
            separator=self._separator,
            quote_char=None,
            schema={f"c{at}": pl.Float64 if it else pl.String for at, it in enumerate(numbers)},
            decimal_comma=self._commas and self._separator != ",",
            truncate_ragged_lines=not typed,
            encoding="utf8" if typed else "utf8-lossy",
        )

    def _read_clean(self, data: bytes) -> "pl.DataFrame | None":
        """Return None unless every line is a full row, with nothing but numbers for numbers."""
        from polars.exceptions import PolarsError

        if self._commas and (b"." in data or self._separator == ","):
            return None
        try:
            frame = self._read(
                data.replace(b'"', b"") if self._dialect.quoted else data, typed=True
            )
        except (PolarsError, OSError):  # It unpacks whatever starts like zlib.
            return None
        empty = [cells.null_count() for cells in frame.get_columns()]
        named = len(self._dialect.contents)
        # An empty cell is fine, but a short line would show as one too.
        is_full = not any(empty[:named]) or (
            0 in empty and data.count(self._separator.encode()) == len(frame) * (len(empty) - 1)
        )
        ends_there = all(count == len(frame) for count in empty[named:])
        return frame if is_full and ends_there and len(frame) else None

    def _mend(self, data: bytes) -> bytes:
        separator, count = self._separator.encode(), self._dialect.width - 1
        mended = []
        for line in data.split(b"\n")[:-1]:
            if line.count(separator) == count and line[:2].strip(b'"-')[:1].isdigit():
                mended += [line.replace(b'"', b""), b"\n"]
            else:
                mended.append(self._mend_line(line[:MAX_LINE_BYTES].decode(errors="replace")))
        return b"".join(mended)

    def _mend_line(self, line: str) -> bytes:
        """Return the line as a row; nothing for a blank; an empty row for each that was lost."""
        dialect, cells = self._dialect, split(line, self._separator)
        if self._is_header(line):
            self._headers += 1
            return self._empty * round(BRIDGE + 1)
        ends_a_note = line.count('"') == 1 and line.rstrip().endswith('"') and len(cells) == 1
        if not any(cells) or COMMENT.match(line) or ends_a_note:
            return b""
        columns = len(dialect.contents)
        is_row = re.search(r"\d", line) or all(cell.lower() in MISSING for cell in cells)
        overflows = any(cells[len(dialect.header or dialect.contents) :])
        needed = max(at + 1 for at, it in enumerate(dialect.contents) if it is not Content.TEXT)
        if is_row and len(cells) >= needed and not overflows:
            cells = [cell.replace(self._separator, _INNER) for cell in cells[:columns]]
            return (
                self._separator.join(cells + [""] * (dialect.width - len(cells))).encode() + b"\n"
            )
        self._garbled += 1
        self._example = self._example or line.strip()
        return self._empty * max(1, round(len(cells) / dialect.width))

    def _is_header(self, line: str) -> bool:
        header = list(filter(None, self._dialect.header or ()))
        names = list(filter(None, header_names(line, self._dialect.delimiter)))
        if names != header and header and sorted(names) == sorted(header):
            raise RailsenseError(
                f"{self._path}: the order of the columns changes partway. Split the file there."
            )
        return bool(header) and names == header

    def _column(self, cells: "pl.Series", at: int) -> np.ndarray:
        """Make numbers of a column, and count the cells that should have been one."""
        content, spelling = self._dialect.contents[at], self._dialect.spellings[at]
        if content is Content.TEXT:
            return np.broadcast_to(np.nan, len(cells))
        if cells.dtype.is_float():
            return cells.to_numpy()
        cells = cells.str.strip_chars(" \t\r\0").str.replace_all(_INNER, ",", literal=True)
        values = read_cells(cells, content, spelling, self._dialect.names[at])
        if values.null_count() > cells.null_count():
            failed = cells.filter(values.is_null() & ~cells.str.to_lowercase().is_in(MISSING))
            self._unreadable += len(failed)
            self._example = self._example or "".join(failed[:1])
        return values.to_numpy()

    def _is_cut_short(self, line: bytes) -> bool:
        """A last line without an end is whole if its last cell is as long as others' are."""
        lines = [it.decode(errors="replace") for it in [*self._recent.split(b"\n")[1:-1], line]]
        *rows, last = (split(each, self._dialect.delimiter) for each in lines)
        at = len(self._dialect.contents) - 1
        if len(last) != at + 1 or self._dialect.contents[at] is Content.TEXT:
            return len(last) <= at and not COMMENT.match(lines[-1])
        lengths = [len(row[at].lstrip("-")) for row in rows if len(row) > at]
        return len(last[at].lstrip("-")) < min(lengths, default=0)


def read_cells(
    cells: "pl.Series", content: Content, spelling: str | None, header: str = ""
) -> "pl.Series":
    """Turn a column of text into numbers; null where a cell holds none."""
    import polars as pl

    if content is Content.WORDS:
        distinct, read = cells.drop_nulls().unique(), WORD_READERS[parse_name(header).role]
        numbers = pl.Series([read(cell) for cell in distinct], dtype=pl.Float64, strict=False)
        return cells.replace_strict(distinct, numbers, default=None, return_dtype=pl.Float64)
    if content is not Content.NUMBER:
        return to_seconds(cells, parse_stamp(spelling or "") or Stamp(None))
    values = cells.cast(pl.Float64, strict=False)
    if spelling != "," and values.null_count() == cells.null_count():
        return values
    cells = cells.str.strip_chars().str.replace("−", "-", literal=True)
    cells = cells.str.replace(NEGATIVE, "-${1}${2}")
    pattern = GROUPED[spelling].pattern if spelling else r"-?\d+(?:['\s]\d{3})+"
    grouped = cells.str.contains(f"^(?:{pattern})$").fill_null(False)
    cells = cells.str.replace_all(rf"[^-\d{spelling or ''}]", "").zip_with(grouped, cells)
    return cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
