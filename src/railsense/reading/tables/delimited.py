"""Delimited text, from a file or a live stream, to a `Table`."""

import codecs
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from railsense.errors import RailsenseError, warn
from railsense.reading.tables.dialect import SAMPLE_LINES, Dialect, sniff
from railsense.reading.tables.lines import LineParser, check_line, whole_lines
from railsense.reading.tables.table import Chunk, Table
from railsense.reading.text import decode, encoding_of
from railsense.recording.limits import MAX_LINE_BYTES

Opener = Callable[[], AbstractContextManager[IO[bytes]]]

HEAD_BYTES = 2**18
CHUNK_BYTES = 2**22

_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}


class NoTable(RailsenseError):
    """Text that holds no rows of numbers."""


def open_file(path: Path, columns: Sequence[str] | None = None) -> Table:
    """Read the head of a table on disk. It needs a header unless `columns` are given."""
    return open_table(path, lambda: path.open("rb"), columns)


def open_table(path: Path, opener: Opener, columns: Sequence[str] | None = None) -> Table:
    """Read a table's head. `opener` gives its bytes anew each time; `path` names it."""
    with opener() as file:
        opening = file.read(HEAD_BYTES)
    encoding = encoding_of(opening[:4096])
    is_whole = len(opening) < HEAD_BYTES
    pieces = list(whole_lines(_as_bytes([opening], encoding), path))
    if not is_whole:
        pieces = pieces[:1]
    dialect = _sniff(path, b"".join(pieces), encoding)
    if dialect is None:
        raise NoTable(f"{path}: has no rows of numbers. Is it a recording, and was it saved whole?")
    parser = LineParser(path, dialect, _single_byte(encoding))
    head = _join([parser.parse(piece) for piece in _skip_lines(pieces, dialect.skip)], dialect)

    def chunks() -> Iterator[Chunk]:
        if is_whole:
            yield head
            _report(path, parser)
            return
        with opener() as file:
            data = _as_bytes(iter(lambda: file.read(CHUNK_BYTES), b""), encoding)
            lines = _skip_lines(whole_lines(data, path), dialect.skip)
            reader = LineParser(path, dialect, _single_byte(encoding))
            yield from _one_ahead(map(reader.parse, lines))
        _report(path, reader)

    return _table(path, dialect, columns, head, chunks)


def open_live_table(
    path: Path,
    pieces: Iterator[bytes],
    columns: Sequence[str] | None,
    suffices: Callable[[Table], bool],
) -> Table:
    """Wait for lines until the table so far `suffices`. Its `chunks` can be called once."""
    lines = whole_lines(_as_bytes(pieces, "utf_8"), path, live=True)
    seen, dialect = b"", None
    for piece in lines:
        seen += piece
        if seen.count(b"\n") > SAMPLE_LINES + 8 or len(seen) > HEAD_BYTES:
            dialect = _sniff(path, seen, encoding_of(seen[:4096]), live=True)
            enough = dialect and seen.count(b"\n") >= dialect.skip + SAMPLE_LINES
            if enough or len(seen) > HEAD_BYTES:
                break
    encoding = encoding_of(seen[:4096])
    dialect = dialect or _sniff(path, seen, encoding, live=True)
    if dialect is None:
        raise NoTable(
            f"{path}: has no rows of numbers and no WAV header. For raw sound, state --pcm."
        )
    parser = LineParser(path, dialect, encoding)
    first = _skip_lines(whole_lines([seen], path, live=True), dialect.skip)
    chunks = _parse_all(path, itertools.chain(first, lines), parser)
    table = _table(path, dialect, columns, _join([], dialect), lambda: chunks)
    for chunk in chunks:
        table = replace(table, head=_join([table.head, chunk], dialect))
        if suffices(table):
            break
    return replace(table, chunks=lambda: itertools.chain([table.head], chunks))


def _as_bytes(pieces: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    """Give Polars what it reads: digits of one byte, and a line feed after each line."""
    if encoding != _single_byte(encoding):
        decoder = codecs.getincrementaldecoder(encoding)("replace")
        pieces = (decoder.decode(piece).encode() for piece in pieces)
    for piece in pieces:
        # A CR that is cut off from its LF makes a blank line, which does no harm.
        yield piece.replace(b"\r", b"\n") if b"\n" not in piece else piece


def _single_byte(encoding: str) -> str:
    return "utf_8" if encoding.startswith("utf") else encoding


def _sniff(path: Path, data: bytes, encoding: str, *, live: bool = False) -> Dialect | None:
    end = data.find(b"\n", MAX_LINE_BYTES // 2)
    for size in dict.fromkeys([end + 1 or len(data), len(data)]):
        text = decode(data[:size], _single_byte(encoding))
        lines = text.split("\n")
        if live:
            lines = [line if len(line) <= MAX_LINE_BYTES else "?" for line in lines]
        check_line(path, max(map(len, lines)))
        if dialect := sniff(path, lines[:-1] if len(lines) > 3 else lines):
            return dialect
    return None


def _skip_lines(pieces: Iterable[bytes], count: int) -> Iterator[bytes]:
    for number, piece in enumerate(pieces):
        rest = piece.removeprefix(codecs.BOM_UTF8) if number == 0 else piece
        if count:
            *skipped, rest = rest.split(b"\n", count)
            count -= len(skipped)
        if rest:
            yield rest


def _parse_all(path: Path, pieces: Iterable[bytes], parser: LineParser) -> Iterator[Chunk]:
    yield from map(parser.parse, pieces)
    _report(path, parser)


def _one_ahead(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """Parse the next chunk while the caller works on this one."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, chunks, None)
        while (chunk := coming.result()) is not None:
            coming = pool.submit(next, chunks, None)
            yield chunk


def _report(path: Path, parser: LineParser) -> None:
    for problem in parser.problems():
        warn(f"{path}: {problem}")


def _join(chunks: Sequence[Chunk], dialect: Dialect) -> Chunk:
    return [
        np.concatenate([np.empty(0), *(chunk[at] for chunk in chunks)])
        for at in range(len(dialect.kinds))
    ]


def _table(
    path: Path,
    dialect: Dialect,
    columns: Sequence[str] | None,
    head: Chunk,
    chunks: Callable[[], Iterator[Chunk]],
) -> Table:
    count = len(dialect.kinds)
    if dialect.header is None and columns is None:
        raise RailsenseError(
            f"{path}: has no header that names its {count} column(s). "
            "Name them with --columns, as in --columns time,ax,ay,az."
        )
    note = f"cells are separated by {_DELIMITERS[dialect.delimiter]}"
    note += ", with decimal commas" if "," in dialect.marks else ""
    headers = (dialect.header or ("",) * count)[:count]
    return Table(path, headers, dialect.kinds, head, chunks, assumptions=(note,) * (count > 1))
