"""NMEA 0183 sentences, from a file or line by line from a receiver."""

import re
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pynmea2

from railsense.reading.gps.log import GpsLog
from railsense.reading.gps.policy import located
from railsense.reading.tables import names
from railsense.reading.text import Text, utf8
from railsense.reading.times import DAY_S
from railsense.reading.units import KNOT
from railsense.track.fixes import Fixes

SENTENCE = re.compile(r"\$[A-OQ-Z][A-Z](?:RMC|GGA|GLL),[^$*\s]*(?:\*[0-9A-Fa-f]{0,2})?")
NO_FIX_MODES = ("N", "M")
"""Not valid, and typed in by hand."""
MEASURED, RECKONED = range(1, 7), 6
"""GGA qualities from a plain fix to dead reckoning, which needs no satellites."""
LASTS_S = 1.5
"""How long a GGA's verdict holds for other sentences, while their own second's has not come."""

_LONGEST = 256
_ROLES = (names.LATITUDE, names.LONGITUDE, names.SPEED, names.HAS_FIX, names.HDOP, names.SATELLITES)


class NmeaParser:
    """Turns lines into fixes. A garbled line, or one without a fix, costs only that line.

    Times are UTC, in seconds since the midnight before the first fix, and run on past later
    midnights. `epoch_s` is that midnight in seconds since 1970, once a sentence has given a date.
    """

    def __init__(self) -> None:
        self.epoch_s: float | None = None
        self._last_s: float | None = None
        self._checksums = False
        self._verdict: tuple[float, ...] = (-np.inf, np.nan, np.nan, np.nan)

    def feed(self, lines: Iterable[str]) -> Fixes:
        """Return the fixes in these whole lines, in their order."""
        texts = (text for line in lines for text in SENTENCE.findall(line))
        readings = [reading for reading in map(self._read, texts) if reading]
        # Only GGA says how good a fix is, and it may come before or after its second's RMC.
        verdicts = {reading[0]: verdict for reading, verdict in readings if verdict}
        rows = []
        for (time_s, *values), verdict in readings:
            self._verdict = (time_s, *verdict) if verdict else self._verdict
            last = self._verdict[1:] if abs(time_s - self._verdict[0]) < LASTS_S else [np.nan] * 3
            rows.append((time_s, *values, *(verdicts.get(time_s) or last)))
        time, *columns = np.array(rows, np.float64).reshape(-1, 1 + len(_ROLES)).T
        return located(time, dict(zip(_ROLES, columns, strict=True)))

    def _read(self, text: str) -> tuple[tuple[float, ...], tuple[float, ...]] | None:
        """Return time, position and speed; and from GGA, what the last three roles stand for."""
        try:
            # Once a receiver has shown that it sends checksums, a line without one was cut short.
            sentence = pynmea2.parse(text, check=self._checksums)
            self._checksums |= "*" in text
            if sentence.lat_dir not in ("N", "S") or sentence.lon_dir not in ("E", "W"):
                return None
            position = sentence.latitude, sentence.longitude
            verdict: tuple[float, ...] = ()
            knots = getattr(sentence, "spd_over_grnd", None)
            speed = np.nan if knots is None else float(knots) * KNOT
            if sentence.sentence_type == "GGA":
                satellites = sentence.gps_qual != RECKONED and sentence.num_sats
                stated = sentence.horizontal_dil, satellites
                verdict = sentence.gps_qual in MEASURED, *(float(it or "nan") for it in stated)
            # pynmea2's `is_valid` rejects the navigational status V that most receivers send.
            elif sentence.status != "A" or getattr(sentence, "mode_indicator", "") in NO_FIX_MODES:
                return None
            return (self._time_of(sentence), *position, speed), verdict
        except (ValueError, AttributeError, TypeError):  # pynmea2 leaves a bad field as text
            return None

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


def read_nmea(path: Path) -> GpsLog:
    """Read a receiver's log, which may hold binary messages between the sentences."""
    parser, parts, rest = NmeaParser(), [], b""
    for piece in utf8(Text.of(path).read()):
        whole, mark, last = (rest + piece.replace(b"\0", b"")).rpartition(b"$")
        parts.append(parser.feed([whole.decode(errors="replace")]))
        rest = mark + last[:_LONGEST]
    fixes = Fixes.join([*parts, parser.feed([rest.decode(errors="replace")])])
    return GpsLog(fixes.shifted(parser.epoch_s or 0), "utc", dated=parser.epoch_s is not None)
