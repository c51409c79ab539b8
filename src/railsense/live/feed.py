"""Read and decode a byte stream on a thread, so that its silence can be noticed."""

import io
import queue
import threading
from collections.abc import Callable
from typing import BinaryIO, cast

from railsense.recording.recording import Block, Recording

WAIT_S = 0.1
"""How long a caller waits for the next item before it looks after other things."""
AHEAD = 8
"""Blocks that may wait to be scored. Beyond them, the pipe holds the writer back."""


class Ended:
    """The stream has no more bytes."""


Item = Recording | Block | Ended


class Feed:
    """Gives a stream's `Recording`, then its blocks, then `Ended`."""

    def __init__(self, source: BinaryIO, decode: Callable[[BinaryIO], Recording]) -> None:
        self._tap = _Tap(source)
        self._items: queue.Queue[Item | BaseException] = queue.Queue(AHEAD)
        # A daemon, since a read from a silent pipe cannot be interrupted.
        self._thread = threading.Thread(target=self._read, args=[decode], daemon=True)
        self._thread.start()

    @property
    def bytes_read(self) -> int:
        return self._tap.count

    def next(self, wait_s: float = WAIT_S) -> Item | None:
        """Return what comes next, or None if nothing does in time. Raises what reading raised."""
        try:
            item = self._items.get(timeout=wait_s)
        except queue.Empty:
            return None
        if isinstance(item, BaseException):
            raise item
        return item

    def finish(self) -> None:
        """Read no further. What was read already still comes."""
        self._tap.is_open = False

    def close(self) -> None:
        """Drop what is left, and let the thread end unless it waits for bytes."""
        self.finish()
        while self._thread.is_alive():
            try:
                self._items.get(timeout=WAIT_S)
            except queue.Empty:
                return

    def _read(self, decode: Callable[[BinaryIO], Recording]) -> None:
        try:
            recording = decode(cast(BinaryIO, self._tap))
            self._items.put(recording)
            for block in recording.blocks():
                self._items.put(block)
            self._items.put(Ended())
        except BaseException as error:  # for `next` to raise, where someone is listening
            self._items.put(error)


class _Tap(io.RawIOBase):
    """A source that counts its bytes, and ends when it is turned off."""

    def __init__(self, source: BinaryIO) -> None:
        self._read_some = getattr(source, "read1", source.read)
        self.count, self.is_open = 0, True

    def read(self, size: int = -1) -> bytes:
        data: bytes = self._read_some(size) if self.is_open else b""
        self.count += len(data)
        return data
