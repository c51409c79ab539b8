"""Give events their ids, and put them somewhere safe before anyone sees them."""

import itertools
import json
import os
import secrets
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO, Protocol

from railsense.live.tally import Row
from railsense.output import check_folder, explained

LOG = "events.jsonl"
TAIL_BYTES = 2**16
EVENT_START = b'{"event": '


class Sink(Protocol):
    def write(self, rows: Sequence[Row]) -> None:
        """Return only once the events would survive a power cut."""


def to_line(row: Row) -> str:
    """Return an event as one line of strict ASCII JSON, without its line end."""
    return json.dumps(row, allow_nan=False)


class Journal:
    """An id is a random name for this run and a count, so a receiver can sort and drop repeats."""

    def __init__(self, name: str, sinks: Sequence[Sink]) -> None:
        self._name, self._sinks = name, sinks
        self._run, self._count = secrets.token_hex(8), itertools.count(1)

    def record(self, rows: Sequence[Row]) -> list[Row]:
        """Stamp events, write them to every sink, and return them."""
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        stamped = [
            {"event": row["event"], "recording": self._name, **row}
            | {"id": f"{self._run}-{next(self._count)}", "time": now}
            for row in rows
        ]
        for sink in self._sinks if rows else ():
            sink.write(stamped)
        return stamped


class Log:
    """`events.jsonl`, which every run appends to."""

    def __init__(self, folder: Path) -> None:
        check_folder(folder)
        self._path = folder / LOG
        with explained(self._path):
            folder.mkdir(parents=True, exist_ok=True)
            with self._path.open("a+b") as file:
                _end_last_line(file)

    def write(self, rows: Sequence[Row]) -> None:
        """The file is opened for each write, so it may be moved away at any time."""
        with explained(self._path), self._path.open("ab") as file:
            file.write("".join(to_line(row) + "\n" for row in rows).encode())
            file.flush()
            os.fsync(file.fileno())


def _end_last_line(file: BinaryIO) -> None:
    """A power cut may tear the last line. Drop it, so that the log stays valid JSON Lines."""
    size = file.seek(0, os.SEEK_END)
    file.seek(max(0, size - TAIL_BYTES))
    if unended := file.read().rpartition(b"\n")[2]:
        if _is_torn(unended):
            file.truncate(size - len(unended))
        else:
            file.write(b"\n")


def _is_torn(line: bytes) -> bool:
    """Return whether this is the start of an event, or the zeros that stand for one on disk."""
    with suppress(ValueError):
        json.loads(line)
        return False
    return EVENT_START.startswith(line.rstrip(b"\0")[: len(EVENT_START)])
