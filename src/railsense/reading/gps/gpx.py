"""GPX files: tracks as logs, tracks and routes as lines, waypoints as assets."""

from datetime import UTC
from pathlib import Path

import gpxpy
import numpy as np
from gpxpy.gpx import GPX, GPXException

from railsense.errors import RailsenseError
from railsense.reading.gps.log import WORST_HDOP, GpsLog
from railsense.reading.text import read_text
from railsense.track.fixes import Fixes


def load_gpx(path: Path) -> GPX:
    try:
        return gpxpy.parse(read_text(path).lstrip())
    except (GPXException, ValueError) as error:
        raise RailsenseError(f"{path}: is not valid GPX ({error}). Export it again.") from None


def track_fixes(gpx: GPX) -> Fixes:
    """Return the track points with a time and a usable fix. GPX times are UTC by definition."""
    readings = [
        (
            point.time.replace(tzinfo=point.time.tzinfo or UTC).timestamp(),
            point.latitude,
            point.longitude,
            np.nan if point.speed is None or point.speed < 0 else point.speed,
        )
        for point in gpx.walk(only_points=True)
        if point.time is not None
        and point.type_of_gpx_fix != "none"
        and (point.horizontal_dilution or 0) <= WORST_HDOP
    ]
    time, latitude, longitude, speed = np.array(readings, np.float64).reshape(-1, 4).T
    return Fixes.of(time, latitude=latitude, longitude=longitude, speed=speed)


def read_gpx(path: Path) -> GpsLog:
    gpx = load_gpx(path)
    if not any(point.time for point in gpx.walk(only_points=True)):
        raise RailsenseError(
            f"{path}: has no track points with times, so it is no GPS log. "
            "If it is the line of the track, give it as --route."
        )
    return GpsLog(track_fixes(gpx), "utc")
