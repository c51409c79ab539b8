"""NMEA 0183 sentences, from a file or line by line from a receiver."""

import re
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pynmea2

from railsense.reading.gps.log import DAY_S, WORST_HDOP, GpsLog
from railsense.track.fixes import Fixes

KNOT = 1852 / 3600
SENTENCE = re.compile(r"\$[A-OQ-Z][A-Z](?:RMC|GGA|GLL),[^$*\s]*(?:\*[0-9A-Fa-f]{0,2})?")
NO_FIX_MODES = ("N", "M")
"""Not valid, and typed in by hand."""
MEASURED = range(1, 7)
"""GGA qualities from a plain fix to dead reckoning."""

Reading = tuple[float, float, float, float]
"""Time, latitude, longitude and speed."""


class NmeaParser:
    """Turns lines into fixes. A garbled line, or one without a fix, costs only that line.

    Times are UTC, in seconds since the midnight before the first fix, and run on past later
    midnights. `epoch_s` is that midnight in seconds since 1970, once a sentence has given a date.
    """

    def __init__(self) -> None:
        self.epoch_s: float | None = None
        self._last_s: float | None = None
        self._checksums = False
        self._poor_s: float | None = None

    def feed(self, lines: Iterable[str]) -> Fixes:
        """Return the fixes in these whole lines, in their order."""
        readings = [
            reading
            for line in lines
            for text in SENTENCE.findall(line)
            if (reading := self._read(text)) is not None
        ]
        time, latitude, longitude, speed = np.array(readings, np.float64).reshape(-1, 4).T
        return Fixes.of(time, latitude=latitude, longitude=longitude, speed=speed)

    def _read(self, text: str) -> Reading | None:
        try:
            # Once a receiver has shown that it sends checksums, a line without one was cut short.
            sentence = pynmea2.parse(text, check=self._checksums)
            self._checksums |= "*" in text
            if not _has_fix(sentence):
                return None
            position = sentence.latitude, sentence.longitude
            knots = getattr(sentence, "spd_over_grnd", None)
            speed = np.nan if knots is None else float(knots) * KNOT
            poor = float(getattr(sentence, "horizontal_dil", 0) or 0) > WORST_HDOP
            time_s = self._time_of(sentence)
        except (ValueError, AttributeError, TypeError):  # pynmea2 leaves a bad field as text
            return None
        if poor:
            self._poor_s = time_s
        return None if time_s == self._poor_s else (time_s, *position, speed)

    def _time_of(self, sentence: Any) -> float:
        clock, day = sentence.timestamp, getattr(sentence, "datestamp", None)
        time_s: float = (
            3600 * clock.hour + 60 * clock.minute + clock.second + clock.microsecond / 1e6
        )
        midnight_s = (day - date(1970, 1, 1)).days * DAY_S if isinstance(day, date) else None
        if midnight_s is not None and self.epoch_s is not None:
            time_s += midnight_s - self.epoch_s
        elif self._last_s is not None:
            time_s += DAY_S * round((self._last_s - time_s) / DAY_S)
        if midnight_s is not None and self.epoch_s is None:
            self.epoch_s = midnight_s - time_s // DAY_S * DAY_S
        self._last_s = time_s
        return time_s


def _has_fix(sentence: Any) -> bool:
    # Not pynmea2's `is_valid`: it rejects the navigational status V that most receivers send.
    if sentence.lat_dir not in ("N", "S") or sentence.lon_dir not in ("E", "W"):
        return False
    if sentence.sentence_type == "GGA":
        return sentence.gps_qual in MEASURED
    return sentence.status == "A" and getattr(sentence, "mode_indicator", "") not in NO_FIX_MODES


def read_nmea(path: Path) -> GpsLog:
    """Read a receiver's log, which may hold binary messages between the sentences."""
    parser = NmeaParser()
    with path.open(encoding="latin-1") as lines:
        fixes = parser.feed(line.replace("\0", "") for line in lines)
    return GpsLog(fixes.shifted(parser.epoch_s or 0), "utc", dated=parser.epoch_s is not None)
