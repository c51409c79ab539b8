"""Which files are GPS logs, and which reader each needs.

Every scan looks for a log and most find none, so the readers are imported where they are used.
"""

import os
from functools import lru_cache
from pathlib import Path

from railsense.errors import RailsenseError
from railsense.reading.folders import Holds
from railsense.reading.gps.log import WORST_ERROR_M, GpsLog

BESIDE = (".gpx", ".nmea", ".nma", ".log", ".txt", ".csv")
"""A GPS log beside a recording has its stem and one of these endings, in order of preference."""

_KINDS = {Holds.GPX: "gpx", Holds.POSITIONS: "table", Holds.NMEA: "nmea"}


def kind_of(path: Path) -> str | None:
    """Return "gpx", "nmea" or "table" by how a file begins, or None if it shows no positions."""
    from railsense.reading.first_lines import text_holds

    holds = text_holds(path)
    return next((kind for flag, kind in _KINDS.items() if flag in holds), None)


def log_beside(recording: Path) -> Path | None:
    """Return the GPS log that lies beside a recording and shares its stem."""
    stem = os.path.splitext(os.fspath(recording).removesuffix(".gz"))[0]
    names = (stem + spelling for ending in BESIDE for spelling in (ending, ending.upper()))
    paths = map(Path, filter(os.path.isfile, names))
    return next((path for path in paths if not path.samefile(recording) and kind_of(path)), None)


def read_gps(path: Path) -> GpsLog:
    """Read GPX, NMEA, a table or a phone's export, which must hold at least one usable fix.

    The last log is kept, so that a process which places many recordings reads it once.
    """
    status = path.stat()
    log = _read(path, status.st_ino, status.st_size, status.st_mtime_ns)
    if not len(log.fixes):
        raise RailsenseError(
            f"{path}: holds no usable fix: the receiver had none, or none good to "
            f"{WORST_ERROR_M:.0f} m. Scan without it, with --speed if that is known."
        )
    return log


@lru_cache(maxsize=1)
def _read(path: Path, *version: int) -> GpsLog:
    from railsense.reading.gps import gpx, table
    from railsense.reading.tables import archive, export
    from railsense.reading.tables.delimited import NoTable

    kind = kind_of(path)
    if kind == "nmea":
        from railsense.reading.gps.nmea import read_nmea

        return read_nmea(path)
    if kind == "gpx":
        if (found := gpx.read_gpx(path)).is_timed:
            return GpsLog(found.fixes, "utc", problems=found.problems)
        raise RailsenseError(
            f"{path}: has no track points with times, so it is no GPS log. "
            "If it is the line of the track, give it as --route."
        )
    if path.is_dir() or path.suffix.lower() in (".zip", ".json"):
        members = export.folder_members(path) if path.is_dir() else archive.members_of(path)
        rows = export.find(members, export.LOCATION + export.ONLY_TABLE)
    else:
        try:
            rows = export.open_alone(path)
        except NoTable:
            rows = None
    if rows is None:
        raise RailsenseError(f"{path}: {table.NO_LOG}")
    return table.read_log(rows)
