"""Delimited text, from a file, an archive, a sheet or a live stream, to a `Table`."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from railsense.errors import RailsenseError
from railsense.reading.stated import Stated, preamble, read_stated
from railsense.reading.tables import dialect as dialects
from railsense.reading.tables.dialect import DELIMITERS, SAMPLE_LINES, Dialect, split
from railsense.reading.tables.lines import LineParser
from railsense.reading.tables.names import OTHER, parse_name
from railsense.reading.tables.table import Chunk, Table
from railsense.reading.text import HEAD_BYTES, Text, check_line, utf8
from railsense.recording.limits import MAX_LINE_BYTES
from railsense.recording.recording import AXES, RAILS

_PLAIN_ROWS = re.compile(rb"(?:[-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?(?:,|\r?\n))+")


class NoTable(RailsenseError):
    """Text that holds no rows of numbers."""


def open_table(text: Text) -> Table:
    """Read a table's head. A column that the file does not name has the header ""."""
    lines = text.lines()
    first = next(lines, b"")
    stated = read_stated(preamble(first))
    if stated.rows:
        lines = _rows_only(itertools.chain([first], lines), stated)
        first = next(lines, b"")
    following = next(lines, None)
    pieces = [first] if following is None or following.endswith(b"\n") else [first, following]
    is_whole = following is None or len(pieces) == 2
    dialect = _sniff(text.path, b"".join(pieces))
    if dialect is None:
        raise NoTable(f"{text.path}: has no rows of numbers. Was it saved whole?")
    parser = LineParser(text.path, dialect)
    head = _join([parser.parse(piece) for piece in _skip_lines(pieces, dialect.skip)], dialect)

    def chunks(problems: list[str]) -> Iterator[Chunk]:
        reader = parser if is_whole else LineParser(text.path, dialect)
        if is_whole:
            yield head
        else:
            body = _rows_only(text.lines(), stated) if stated.rows else text.lines()
            yield from _one_ahead(map(reader.parse, _skip_lines(body, dialect.skip)))
        problems += reader.problems()

    return _table(text.path, dialect, stated, head, chunks, is_whole and not any(parser.problems()))


def open_live_table(
    path: Path, pieces: Iterator[bytes], suffices: Callable[[Table], bool]
) -> Table:
    """Wait for lines until the table so far `suffices`. Its `chunks` can be called once."""
    seen, dialect = b"", None
    for piece in pieces:
        seen += piece
        count = max(seen.count(b"\n"), seen.count(b"\r"))
        if count > SAMPLE_LINES + 8:
            dialect = _sniff(path, b"".join(utf8(iter([seen]))), live=True)
        if (dialect and count >= dialect.skip + SAMPLE_LINES) or len(seen) > HEAD_BYTES:
            break
    lines = Text(path, lambda: itertools.chain([seen], pieces)).lines(live=True)
    first = next(lines, b"") if re.search(rb"[\r\n]", seen) else b""
    dialect = dialect or _sniff(path, first, live=True)
    if dialect is None:
        raise NoTable(
            f"{path}: has no rows of numbers and no WAV header. For raw sound, state --pcm."
        )
    parser = LineParser(path, dialect)
    parsed = map(parser.parse, _skip_lines(itertools.chain([first], lines), dialect.skip))

    def chunks(problems: list[str]) -> Iterator[Chunk]:
        yield table.head
        yield from parsed
        problems += parser.problems()

    table = _table(path, dialect, read_stated(preamble(first)), _join([], dialect), chunks)
    for chunk in parsed:
        table = replace(table, head=_join([table.head, chunk], dialect))
        if suffices(table):
            break
    return table


def _sniff(path: Path, data: bytes, live: bool = False) -> Dialect | None:
    """Look at the first 32 KiB, and at more only if a long preamble fills them.

    A header of known names over plain numbers needs no such search.
    """
    header, _, body = data[:512].partition(b"\n")
    plain = dialects.plain_dialect(header.decode(errors="replace"))
    rows = body[: body.rfind(b"\n") + 1]
    is_plain = plain and _PLAIN_ROWS.fullmatch(rows)
    if plain and is_plain and rows.count(b",") == rows.count(b"\n") * (plain.width - 1):
        return plain
    end = data.find(b"\n", MAX_LINE_BYTES // 2)
    for size in dict.fromkeys([end + 1 or len(data), len(data)]):
        lines = data[:size].decode(errors="replace").split("\n")
        check_line(path, 0 if live else len(lines[0]))
        lines = [line if len(line) <= MAX_LINE_BYTES else "?" for line in lines]
        if dialect := dialects.sniff(path, lines[:-1] if len(lines) > 3 else lines):
            return dialect
    return None


def _rows_only(pieces: Iterable[bytes], stated: Stated) -> Iterator[bytes]:
    """Keep the header and the rows of a file that holds lines of other kinds among them."""
    rows = re.compile(f"^(?:{stated.rows}).*\n?".encode(), re.MULTILINE)
    header = f"{stated.names}\n".encode()
    for piece in pieces:
        if kept := b"".join(rows.findall(piece)):
            yield header + kept
            header = b""


def _skip_lines(pieces: Iterable[bytes], count: int) -> Iterator[bytes]:
    for piece in pieces:
        *skipped, rest = piece.split(b"\n", count)
        count -= len(skipped)
        if rest:
            yield rest


def _one_ahead(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """Parse the next chunk while the caller works on this one."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, chunks, None)
        while (chunk := coming.result()) is not None:
            coming = pool.submit(next, chunks, None)
            yield chunk


def _join(chunks: Sequence[Chunk], dialect: Dialect) -> Chunk:
    if len(chunks) == 1:
        return chunks[0]
    return [
        np.concatenate([np.empty(0), *(chunk[at] for chunk in chunks)])
        for at in range(len(dialect.contents))
    ]


def _table(
    path: Path,
    dialect: Dialect,
    stated: Stated,
    head: Chunk,
    chunks: Callable[[list[str]], Iterator[Chunk]],
    is_whole: bool = False,
) -> Table:
    headers = dialect.names
    note = f"cells are separated by {DELIMITERS[dialect.delimiter]}"
    note += ", with decimal commas" if "," in dialect.spellings else ""
    notes = (note,) * (len(headers) > 1)
    return Table(
        path,
        headers,
        dialect.contents,
        head,
        chunks,
        units=_units(stated, dialect),
        rate=stated.rate,
        start=stated.start,
        assumptions=notes,
        is_whole=is_whole,
    )


def _units(stated: Stated, dialect: Dialect) -> tuple[str, ...]:
    """Above the names, one unit holds for every signal; several start after the line's own name."""
    if not (dialect.units or stated.units or stated.unit_of):
        return ()
    headers, cells = dialect.names, split(stated.units, dialect.delimiter)
    if dialect.units:
        cells = list(dialect.units)
    elif cells[0] and not any(cells[1:]):
        signals = (*AXES[:3], *RAILS, OTHER)
        cells = [cells[0] * (parse_name(header).role in signals) for header in headers]
    elif len(cells) < len(headers) or not all(cells[: len(headers)]):
        cells = ["", *cells]
    pairs = zip(headers, cells + [""] * len(headers), strict=False)
    return tuple(cell or stated.unit_of.get(header.lower(), "") for header, cell in pairs)
