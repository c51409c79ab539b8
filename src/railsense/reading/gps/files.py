"""Which files are GPS logs, and which reader each needs."""

import re
from pathlib import Path

from railsense.errors import RailsenseError
from railsense.reading.gps.log import WORST_ACCURACY_M, GpsLog

HEAD_BYTES = 8192
BESIDE = (".gpx", ".nmea", ".nma", ".log", ".txt", ".csv")
"""A GPS log beside a recording has its stem and one of these endings, in order of preference."""

_KINDS = {
    "gpx": re.compile(r"<gpx[\s>]"),
    "nmea": re.compile(r"\$[A-Z]{2}(RMC|GGA|GLL|GSV|GSA|TXT),"),
    "table": re.compile(r"(?im)^(?=.*(?<![a-z])lat(itude)?(?![a-z])).*(?<![a-z])(lon|lng)"),
}


def kind_of(path: Path) -> str | None:
    """Return "gpx", "nmea" or "table" by how a file begins, or None if it shows no positions."""
    with path.open(encoding="latin-1") as file:
        head = file.read(HEAD_BYTES).replace("\0", "")
    return next((kind for kind, mark in _KINDS.items() if mark.search(head)), None)


def log_beside(recording: Path) -> Path | None:
    """Return the GPS log that lies beside a recording and shares its stem."""
    for ending in BESIDE:
        for spelling in (ending, ending.upper()):
            path = recording.parent / (recording.stem + spelling)
            if path.is_file() and not path.samefile(recording) and kind_of(path):
                return path
    return None


def read_gps(path: Path) -> GpsLog:
    """Read a GPX, NMEA or CSV log, which must hold at least one usable fix."""
    match kind_of(path):
        case "gpx":
            from railsense.reading.gps.gpx import read_gpx as read
        case "nmea":
            from railsense.reading.gps.nmea import read_nmea as read
        case _:
            from railsense.reading.gps.table import read_table as read
    log = read(path)
    if not (log.fixes.latitude.any() or log.fixes.longitude.any()):
        raise RailsenseError(
            f"{path}: holds no usable fix: the receiver had none, or none good to "
            f"{WORST_ACCURACY_M:.0f} m. Scan without it, with --speed if that is known."
        )
    return log
