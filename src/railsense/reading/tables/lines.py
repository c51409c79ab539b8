"""Lines of a text table to columns of numbers. A garbled line costs that line only."""

import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import polars as pl

from railsense.errors import RailsenseError
from railsense.reading.tables.clock import BRIDGE
from railsense.reading.tables.dialect import COMMENT, MISSING, SPACES, Dialect, split
from railsense.reading.tables.stamps import to_seconds
from railsense.reading.tables.table import Chunk, Kind
from railsense.reading.text import GROUPED, decode
from railsense.recording.limits import MAX_LINE_BYTES

_INNER = "\x1f"
"""Stands in for the separator within a quoted cell."""
_DIGIT = re.compile(rb"\d")
_COMMENT = tuple(mark.encode() for mark in COMMENT)


def whole_lines(pieces: Iterable[bytes], path: Path, *, live: bool = False) -> Iterator[bytes]:
    """Recut bytes at line ends. Only the last piece may lack one."""
    rest = b""
    for piece in pieces:
        end = piece.rfind(b"\n") + 1
        if end:
            yield b"".join([rest, memoryview(piece)[:end]])
        rest = (piece[end:] if end else rest + piece).rstrip(b"\0")
        if len(rest) > MAX_LINE_BYTES and live:
            rest = b"?"
        check_line(path, len(rest))
    if rest.strip(b" \t\r\x1a"):
        yield rest


def check_line(path: Path, length: int) -> None:
    """Refuse a line that is too long to be a row."""
    if length > MAX_LINE_BYTES:
        raise RailsenseError(
            f"{path}: has a line longer than the limit of {MAX_LINE_BYTES >> 10} KiB. "
            "Save it with one row per sample."
        )


class LineParser:
    """Parses with Polars, and mends line by line only those pieces that need it."""

    def __init__(self, path: Path, dialect: Dialect, encoding: str) -> None:
        self._path, self._dialect, self._encoding = path, dialect, encoding
        self._separator = "\t" if dialect.delimiter == SPACES else dialect.delimiter
        self._empty = (self._separator * (dialect.width - 1)).encode() + b"\n"
        kinds = dialect.kinds + (Kind.TEXT,) * (dialect.width - len(dialect.kinds))
        self._kinds = {f"c{at}": kind for at, kind in enumerate(kinds)}
        self._commas = "," in dialect.marks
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
            data = _spaces_to_tabs(data)
        frame = self._read_clean(data)
        if frame is None:
            frame = self._read_carefully(self._mend(data))
        nothing = np.broadcast_to(np.nan, frame.height)
        return [
            nothing if kind is Kind.TEXT else self._seconds(frame[name], kind).to_numpy()
            for name, kind in list(self._kinds.items())[: len(self._dialect.kinds)]
        ]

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

    @staticmethod
    def _seconds(cells: pl.Series, kind: Kind) -> pl.Series:
        return cells if kind is Kind.NUMBER else to_seconds(cells, kind)

    def _read(self, data: bytes, *, typed: bool) -> pl.DataFrame:
        return pl.read_csv(
            data,
            has_header=False,
            separator=self._separator,
            quote_char=None,
            schema={
                name: pl.Float64 if typed and kind is Kind.NUMBER else pl.String
                for name, kind in self._kinds.items()
            },
            decimal_comma=self._commas and self._separator != ",",
            truncate_ragged_lines=not typed,
            encoding="utf8-lossy",
        )

    def _read_clean(self, data: bytes) -> pl.DataFrame | None:
        """Return None unless every line is a full row of numbers."""
        if self._commas and (b"." in data or self._separator == ","):
            return None
        try:
            frame = self._read(
                data.replace(b'"', b"") if self._dialect.quoted else data, typed=True
            )
        except pl.exceptions.PolarsError:
            return None
        empty, named = frame.null_count().row(0), len(self._dialect.kinds)
        is_full = not any(empty[:named]) and all(count == len(frame) for count in empty[named:])
        return frame if is_full and len(frame) else None

    def _mend(self, data: bytes) -> bytes:
        separator, count = self._separator.encode(), self._dialect.width - 1
        mended = []
        for line in data.split(b"\n")[:-1]:
            if line.count(separator) == count and line[:2].strip(b'"-')[:1].isdigit():
                mended += [line.replace(b'"', b""), b"\n"]
            else:
                mended.append(self._mend_line(line))
        return b"".join(mended)

    def _mend_line(self, line: bytes) -> bytes:
        """Return the line as a row; nothing for a blank; an empty row for each that was lost."""
        dialect, text = self._dialect, decode(line[:MAX_LINE_BYTES], self._encoding)
        cells = split(text, self._separator)
        if self._is_header(cells):
            self._headers += 1
            return self._empty * round(BRIDGE + 1)
        ends_a_note = text.count('"') == 1 and text.rstrip().endswith('"') and len(cells) == 1
        if not any(cells) or line.startswith(_COMMENT) or ends_a_note:
            return b""
        columns = len(dialect.kinds)
        is_row = _DIGIT.search(line) or all(cell.lower() in MISSING for cell in cells)
        if (
            is_row
            and len(cells) >= columns
            and not any(cells[len(dialect.header or dialect.kinds) :])
        ):
            cells = [cell.replace(self._separator, _INNER) for cell in cells[:columns]]
            row = self._separator.join(cells + [""] * (dialect.width - columns))
            return row.encode() + b"\n"
        self._garbled += 1
        self._example = self._example or text.strip()
        return self._empty * max(1, round(len(cells) / dialect.width))

    def _is_header(self, cells: list[str]) -> bool:
        header = [name.split(" (")[0] for name in self._dialect.header or () if name]
        names = [cell.lstrip("# ").split(" (")[0] for cell in cells if cell]
        if names != header and header and sorted(names) == sorted(header):
            raise RailsenseError(
                f"{self._path}: the order of the columns changes partway. Split the file there."
            )
        return bool(header) and names == header

    def _read_carefully(self, data: bytes) -> pl.DataFrame:
        """Read all cells as text, then make numbers of those that can be."""
        # Polars takes the width from the first line.
        frame = self._read(b"0" + self._empty + data, typed=False)[1:]
        for cells, kind, mark in zip(frame, self._dialect.kinds, self._dialect.marks, strict=False):
            if kind is Kind.NUMBER:
                frame = frame.with_columns(self._numbers(cells, mark))
            elif kind is not Kind.TEXT:
                frame = frame.with_columns(cells.str.replace_all(_INNER, ",", literal=True))
        return frame

    def _numbers(self, cells: pl.Series, mark: str | None) -> pl.Series:
        if mark != ",":
            values = cells.cast(pl.Float64, strict=False)
            if values.null_count() == cells.null_count():
                return values
        cells = cells.str.strip_chars().str.replace_many([_INNER, "−"], [",", "-"])
        plain = cells
        if mark:
            grouped = cells.str.contains(f"^(?:{GROUPED[mark].pattern})$").fill_null(False)
            plain = cells.str.replace_all(rf"[^-\d{mark}]", "").zip_with(grouped, cells)
        values = plain.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        failed = cells.filter(values.is_null() & ~cells.str.to_lowercase().is_in(MISSING))
        self._unreadable += len(failed)
        self._example = self._example or "".join(failed[:1])
        return values

    def _is_cut_short(self, line: bytes) -> bool:
        """A last line without an end is whole if its last cell is as long as others' are."""
        *rows, last = (
            split(decode(each, self._encoding), self._dialect.delimiter)
            for each in [*self._recent.split(b"\n")[1:-1], line]
        )
        at = len(self._dialect.kinds) - 1
        if len(last) != at + 1:
            return len(last) <= at and not line.startswith(_COMMENT)
        lengths = [len(row[at].lstrip("-")) for row in rows if len(row) > at]
        return len(last[at].lstrip("-")) < min(lengths, default=0)


def _spaces_to_tabs(data: bytes) -> bytes:
    return b"".join(b"\t".join(line.split()) + b"\n" for line in io.BytesIO(data))
