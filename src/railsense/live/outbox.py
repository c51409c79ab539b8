"""Messages that the broker has not yet acknowledged, on disk, since paho's queue is not."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from railsense.errors import RailsenseError

FILE = "outbox.sqlite"
SETUP = """
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA wal_autocheckpoint = 100;
    CREATE TABLE IF NOT EXISTS outbox (
        number INTEGER PRIMARY KEY AUTOINCREMENT, topic TEXT NOT NULL, payload TEXT NOT NULL
    );
"""


class Message(NamedTuple):
    number: int
    topic: str
    payload: str


class Outbox:
    """A queue in SQLite, for the threads of one process."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.path, self._lock = folder / FILE, threading.Lock()
        with self._explained():
            self._database = sqlite3.connect(self.path, timeout=1, check_same_thread=False)
            self._database.executescript(SETUP)

    def __len__(self) -> int:
        with self._transaction() as database:
            return int(database.execute("SELECT count(*) FROM outbox").fetchone()[0])

    def add(self, messages: Iterable[tuple[str, str]]) -> None:
        """Store pairs of topic and payload."""
        with self._transaction() as database:
            database.executemany("INSERT INTO outbox (topic, payload) VALUES (?, ?)", messages)

    def after(self, number: int, *, most: int) -> list[Message]:
        """Return the oldest messages that came after this one."""
        query = "SELECT * FROM outbox WHERE number > ? ORDER BY number LIMIT ?"
        with self._transaction() as database:
            return list(map(Message._make, database.execute(query, (number, most))))

    def remove(self, numbers: Iterable[int]) -> None:
        with self._transaction() as database:
            database.executemany("DELETE FROM outbox WHERE number = ?", zip(numbers))

    def close(self) -> None:
        with self._lock:
            self._database.close()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explained(), self._database:
            yield self._database

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            busy = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
            raise RailsenseError(
                f"{self.path}: another `railsense watch` is using it. Give each its own -o DIR."
                if busy
                else f"{self.path}: cannot be used: {error}. Check the disk, or move the file away."
            ) from error
