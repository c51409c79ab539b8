"""Positions for a live stream: from a receiver as they come, or from a finished log."""

import statistics
import time
from collections import deque
from datetime import datetime
from pathlib import Path

from railsense.errors import RailsenseError, warn
from railsense.live.port import READ_BYTES, Port
from railsense.reading.gps.clock import align
from railsense.reading.gps.files import kind_of
from railsense.reading.gps.nmea import NmeaParser
from railsense.reading.placement import Placement
from railsense.reading.times import DAY_S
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
LONGEST_LINE = 1024
LOG_ENDINGS = (".gpx", ".csv")
"""Any other path that is missing may be a receiver that is yet to be plugged in."""


def finished_log(recording: Recording, placement: Placement) -> Fixes | None:
    """Return the fixes of `--gps` on the stream's clock, unless it is still being written."""
    path, start = placement.gps, placement.clock(recording)
    if path and _is_finished(path, start, stated=placement.start is not None) and placement.log:
        return align(
            placement.log,
            path,
            name=recording.name,
            start=start,
            duration_s=lambda: DAY_S,
            report=warn,
        )
    return None


def _is_finished(path: Path, start: datetime | None, *, stated: bool) -> bool:
    if path.is_dir() or (not path.exists() and path.suffix.lower() in LOG_ENDINGS):
        return True  # so that reading it says what is wrong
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
        self._port, self._parser, self._start = Port(path), NmeaParser(), start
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
