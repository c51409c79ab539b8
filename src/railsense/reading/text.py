"""Bytes to text, and what to say when a library finds them damaged."""

import codecs
import gzip
import itertools
import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from railsense.errors import RailsenseError
from railsense.recording.limits import MAX_LINE_BYTES, MAX_LIST_BYTES, unpacking_limit

HEAD_BYTES = 2**18
CHUNK_BYTES = 2**22
GZIP_MAGIC = b"\x1f\x8b"

# Left to judge how much like prose a table looks, the library takes "−1.5" for Windows-1252.
_FIRST_THAT_FITS: dict[str, Any] = {
    "cp_isolation": ["utf_8", "utf_16", "cp1252"],
    "steps": 1,
    "chunk_size": 1,
    "threshold": math.inf,
    "preemptive_behaviour": False,
}


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Turn whatever a format's library raises at bad bytes into a message about the file."""
    try:
        yield
    except (RailsenseError, GeneratorExit, KeyboardInterrupt, SystemExit, ImportError):
        raise
    except BaseException as error:  # A panic in a Rust library is no Exception.
        if isinstance(error, PermissionError | FileNotFoundError | InterruptedError):
            raise
        said = getattr(error, "strerror", getattr(error, "error_string", None)) or error
        cause = str(said).strip().partition("\n")[0]
        raise RailsenseError(
            f"{path}: is damaged, cut off or locked ({cause or type(error).__name__}). "
            "Copy or export it again."
        ) from None


def utf8(pieces: Iterator[bytes], sample: int | None = 4096) -> Iterator[bytes]:
    """Recode text, whose first `sample` bytes tell its encoding, as UTF-8 with line feeds."""
    from charset_normalizer import from_bytes  # A scan of sound does without it.

    first = next(pieces, b"")
    best = from_bytes(first[:sample], **_FIRST_THAT_FITS).best()
    pieces = itertools.chain([first.removeprefix(codecs.BOM_UTF8)], pieces)
    if best is not None and best.encoding != "utf_8":
        pieces = map(str.encode, codecs.iterdecode(pieces, best.encoding, "replace"))
    for piece in pieces:
        # A CR that is cut off from its LF makes a blank line, which does no harm.
        yield piece if b"\n" in piece else piece.replace(b"\r", b"\n")


@dataclass(frozen=True)
class Text:
    """Text in a file, an archive, a sheet or a stream."""

    path: Path
    read: Callable[[], Iterator[bytes]]
    """Call it for the bytes, in any encoding, and in pieces of any size."""

    @classmethod
    def of(cls, path: Path) -> "Text":
        """Take a file, which may be gzipped."""
        return cls(path, partial(_file_pieces, path))

    def lines(self, *, live: bool = False) -> Iterator[bytes]:
        """Yield UTF-8 in pieces of whole lines. Only the last piece may lack a line's end.

        A line too long to be a row is refused; if the text is `live`, it counts as garbled.
        """
        rest = b""
        for piece in utf8(self.read()):
            end = piece.rfind(b"\n") + 1
            if end:
                yield b"".join([rest, memoryview(piece)[:end]]) if rest else piece[:end]
            rest = (piece[end:] if end else rest + piece).rstrip(b"\0")
            rest = b"?" if live and len(rest) > MAX_LINE_BYTES else rest
            check_line(self.path, len(rest))
        if rest.strip(b" \t\r\x1a"):
            yield rest

    def head(self, size: int = 16_384) -> str:
        """Return the beginning."""
        return b"".join(utf8(iter([next(self.read(), b"")[:size]]))).decode(errors="replace")

    def whole(self) -> str:
        """Return all of a small text."""
        data = bytearray()
        for piece in self.read():
            data += piece
            if len(data) > MAX_LIST_BYTES:
                raise RailsenseError(
                    f"{self.path}: is over the limit of {MAX_LIST_BYTES >> 20} MiB for a list. "
                    "Split it."
                )
        return b"".join(utf8(iter([bytes(data)]), None)).decode(errors="replace")


def read_text(path: Path) -> str:
    """Return a small file's text."""
    return Text.of(path).whole()


def check_line(path: Path, length: int) -> None:
    """Refuse a line that is too long to be a row."""
    if length > MAX_LINE_BYTES:
        raise RailsenseError(
            f"{path}: has a line longer than the limit of {MAX_LINE_BYTES >> 10} KiB. "
            "Save it with one row per sample."
        )


def pieces_of(opened: AbstractContextManager[IO[bytes] | Any], path: Path) -> Iterator[bytes]:
    """Read a file in pieces that start small, as many readers want only its head."""
    size = HEAD_BYTES
    with decoding(path), opened as file:
        while len(piece := file.read(size)) == size:
            yield piece
            size = min(2 * size, CHUNK_BYTES)
    yield piece


def _file_pieces(path: Path) -> Iterator[bytes]:
    with open(path, "rb") as file:
        if not file.peek(2).startswith(GZIP_MAGIC):
            yield from pieces_of(file, path)
            return
        room = unpacking_limit(path.stat().st_size)
        for piece in pieces_of(gzip.GzipFile(fileobj=file), path):
            if (room := room - len(piece)) < 0:
                raise RailsenseError(f"{path}: unpacks to more than the limit. Unpack it first.")
            yield piece
