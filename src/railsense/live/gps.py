"""Positions for a live stream: from a receiver as they come, or from a finished log."""

import os
import statistics
import time
from collections import deque
from datetime import datetime
from pathlib import Path

from railsense.errors import RailsenseError, warn
from railsense.reading.gps.clock import align
from railsense.reading.gps.files import kind_of
from railsense.reading.gps.log import DAY_S
from railsense.reading.gps.nmea import NmeaParser
from railsense.reading.placement import Placement
from railsense.recording.recording import Recording
from railsense.track.fixes import Fixes

PRESENT_S = 60.0
"""A stream whose own clock is this near to the computer's is live, and no replay."""
ARRIVALS = 15
"""The receiver's clock is matched to the samples by the median over this many arrivals."""
EARLY_S = 2.0
"""A fix that would lie further ahead of the samples has a wrong time."""
HELD = 3600
"""Arrivals that are kept while no samples come."""
READ_BYTES = 2**16
LONGEST_LINE = 1024
REOPEN_S = 1.0


def finished_log(recording: Recording, placement: Placement) -> Fixes | None:
    """Return the fixes of `--gps` on the stream's clock, unless it is still being written."""
    path, start = placement.gps, placement.clock(recording)
    if path and _is_finished(path, start, stated=placement.start is not None) and placement.log:
        return align(
            placement.log, path, name=recording.name, start=start, duration_s=lambda: DAY_S
        )
    return None


def _is_finished(path: Path, start: datetime | None, *, stated: bool) -> bool:
    if not path.is_file() or not path.stat().st_size:
        return False
    replayed = start is not None and abs(start.timestamp() - time.time()) > PRESENT_S
    return stated or replayed or kind_of(path) in ("gpx", "table")


class Receiver:
    """NMEA from a serial device, a FIFO or a growing file. It never makes the scan wait.

    A fix belongs to the samples that arrive with it, unless `start` gives the time of sample 0.
    """

    def __init__(self, path: Path, start: datetime | None = None) -> None:
        if start is not None and start.tzinfo is None:
            raise RailsenseError(f"{path}: a receiver keeps UTC, so --start needs a zone.")
        self._port, self._parser, self._start = _Port(path), NmeaParser(), start
        self._rest = ""
        self._held: deque[Fixes] = deque(maxlen=HELD)
        self._offsets: deque[float] = deque(maxlen=ARRIVALS)

    def listen(self) -> None:
        """Take in the whole lines that have come."""
        while data := self._port.read():
            *lines, rest = (self._rest + data.decode("latin-1")).replace("\r", "\n").split("\n")
            self._rest = rest[-LONGEST_LINE:]
            if fixes := self._parser.feed(lines):
                self._held.append(fixes)
            if len(data) < READ_BYTES or not self._port.path.is_file():
                return

    def take(self, now_s: float) -> list[Fixes]:
        """Return the new fixes on the stream's clock, which reads `now_s`."""
        self.listen()
        if not self._held:
            return []
        offset_s = self._offset_s(now_s - float(self._held[-1].time_s[-1]))
        arrivals = [fixes.shifted(offset_s) for fixes in self._held]
        self._held.clear()
        return arrivals if self._start else [it[it.time_s <= now_s + EARLY_S] for it in arrivals]

    def resynchronise(self) -> None:
        """Forget how the clocks matched, since the samples have paused."""
        self._offsets.clear()

    def close(self) -> None:
        self._port.close()

    def _offset_s(self, by_arrival_s: float) -> float:
        if self._start is None:
            self._offsets.append(by_arrival_s)
            return statistics.median_low(self._offsets)
        stated_s = -self._start.timestamp()
        if self._parser.epoch_s is not None:
            return stated_s + self._parser.epoch_s
        return stated_s + DAY_S * round((by_arrival_s - stated_s) / DAY_S)


class _Port:
    """A path that is read without waiting, and opened again if it is unplugged or replaced."""

    def __init__(self, path: Path) -> None:
        self.path, self._checked = path, time.monotonic()
        descriptor = self._open()
        self._descriptor: int | None = descriptor
        if path.is_file() and os.lseek(descriptor, 0, os.SEEK_END):
            warn(
                f"{path}: is followed from its end. If it is the finished log of a recording that "
                "is being replayed, say when that began with --start."
            )

    def read(self) -> bytes:
        try:
            if self._descriptor is not None and (data := os.read(self._descriptor, READ_BYTES)):
                return data
            if time.monotonic() > self._checked + REOPEN_S:
                self._checked = time.monotonic()
                self._reopen_if_replaced()
        except BlockingIOError:
            pass
        except OSError as error:
            if self._descriptor is not None:
                warn(f"{self.path}: {error.strerror}. Findings have no position until it is back.")
            self.close()
        return b""

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def _open(self) -> int:
        descriptor = os.open(self.path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
        if os.isatty(descriptor):
            import tty

            tty.setraw(descriptor)  # or the terminal would echo every byte back to the receiver
        return descriptor

    def _reopen_if_replaced(self) -> None:
        if self._descriptor is not None:
            named, held = self.path.stat(), os.fstat(self._descriptor)
            shrunk = self.path.is_file() and held.st_size < os.lseek(
                self._descriptor, 0, os.SEEK_CUR
            )
            # A device that has hung up gives no bytes and no error, for ever.
            if os.path.samestat(named, held) and not shrunk and not self.path.is_char_device():
                return
        self.close()
        self._descriptor = self._open()
