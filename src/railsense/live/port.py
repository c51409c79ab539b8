"""Read a device, a pipe or a growing file without waiting, whether or not it is there yet."""

import math
import os
import queue
import threading
import time
from contextlib import suppress
from pathlib import Path

from railsense.errors import warn

READ_BYTES = 2**16
REOPEN_S = 1.0


class Port:
    """A path that is opened again if it is missing, unplugged or replaced."""

    def __init__(self, path: Path) -> None:
        self.path, self._checked, self._is_missed = path, -math.inf, False
        self._file: _File | None = None
        self._attend()
        if self._file and path.is_file() and os.lseek(self._file.descriptor, 0, os.SEEK_END):
            warn(
                f"{path}: is followed from its end. If it is the finished log of a recording that "
                "is being replayed, say when that began with --start."
            )

    def read(self) -> bytes:
        """Return what has come, which may be nothing."""
        try:
            if self._file and (data := self._file.read()):
                return data
        except OSError as error:
            self._miss(error)
        self._attend()
        return b""

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None

    def _attend(self) -> None:
        if time.monotonic() < self._checked + REOPEN_S:
            return
        self._checked = time.monotonic()
        try:
            if self._file is None or self._file.is_spent():
                self.close()
                can_poll = hasattr(os, "O_NONBLOCK") or self.path.is_file()
                self._file = _File(self.path) if can_poll else _BlockingDevice(self.path)
                self._is_missed = False
        except OSError as error:
            self._miss(error)

    def _miss(self, error: OSError) -> None:
        if not self._is_missed:
            warn(f"{self.path}: {error.strerror}. Findings have no position until it can be read.")
        self._is_missed = True
        self.close()


class _File:
    def __init__(self, path: Path) -> None:
        # Each system has only some of these, and needs only those.
        flags = sum(getattr(os, name, 0) for name in ("O_NONBLOCK", "O_NOCTTY", "O_BINARY"))
        self._path, self.descriptor = path, os.open(path, os.O_RDONLY | flags)
        self._has_ended = False
        if os.name == "posix" and os.isatty(self.descriptor):
            import tty

            tty.setraw(self.descriptor)  # or the terminal would echo every byte to the receiver

    def read(self) -> bytes:
        try:
            data = os.read(self.descriptor, READ_BYTES)
        except BlockingIOError:
            return b""
        self._has_ended = not data
        return data

    def is_spent(self) -> bool:
        """Return whether the path must be opened again to give more."""
        held = os.fstat(self.descriptor)
        if not os.path.samestat(self._path.stat(), held):
            return True
        if self._path.is_file():
            return held.st_size < os.lseek(self.descriptor, 0, os.SEEK_CUR)
        # A device that has hung up gives no bytes and no error, for ever.
        return self._has_ended and self._path.is_char_device()

    def close(self) -> None:
        os.close(self.descriptor)


class _BlockingDevice(_File):
    """On Windows, reading a serial port or a pipe always waits, so a thread does it."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._chunks: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._is_wanted = True
        self._reader = threading.Thread(target=self._read_on, daemon=True)
        self._reader.start()

    def read(self) -> bytes:
        return b"".join(self._chunks.get() for _ in range(self._chunks.qsize()))

    def is_spent(self) -> bool:
        return not self._reader.is_alive()

    def close(self) -> None:
        self._is_wanted = False

    def _read_on(self) -> None:
        with open(self.descriptor, "rb", buffering=0) as device, suppress(OSError):
            while self._is_wanted and (data := device.read(READ_BYTES)):
                self._chunks.put(data)
