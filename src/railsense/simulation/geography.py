"""A simulated line on the map, and the GPS log of a pass over it."""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from gpxpy import gpx

from railsense.arrays import Floats
from railsense.simulation.travel import Travel
from railsense.track.fixes import Fixes

ORIGIN = (47.0, 8.0)
METRES_PER_DEGREE = (111_171.0, 76_056.0)
"""Of latitude and of longitude, at the origin."""
LOG_MARGIN_S = 10
"""A GPS log begins this long before its recording, and ends this long after it."""


@dataclass(frozen=True)
class Course:
    """Points along a line."""

    chainage_m: Floats
    latitude: Floats
    longitude: Floats

    @classmethod
    def of(cls, chainage_m: Floats, *, heading: Floats) -> "Course":
        """Set out from the origin; `heading` is in radians, clockwise from north."""
        steps = np.diff(chainage_m, prepend=chainage_m[0])
        north, east = np.cumsum(steps * np.cos(heading)), np.cumsum(steps * np.sin(heading))
        return cls(chainage_m, *shift(np.array(ORIGIN[0]), np.array(ORIGIN[1]), north, east))

    def at(self, chainage_m: Floats) -> tuple[Floats, Floats]:
        """Return the latitude and longitude of each place."""
        return (
            np.interp(chainage_m, self.chainage_m, self.latitude),
            np.interp(chainage_m, self.chainage_m, self.longitude),
        )

    def log(self, travel: Travel, rng: np.random.Generator, noise_m: float) -> Fixes:
        """Return a fix a second, with a standard deviation of `noise_m` both north and east."""
        times = np.arange(-LOG_MARGIN_S, travel.duration_s + LOG_MARGIN_S)
        north, east = rng.normal(0, noise_m, (2, len(times)))
        latitude, longitude = shift(*self.at(travel.at(times)), north, east)
        return Fixes.of(times, latitude=latitude, longitude=longitude)

    def write(self, path: Path) -> None:
        """Write the line as GeoJSON."""
        coordinates = np.column_stack([self.longitude, self.latitude]).round(7).tolist()
        line = {"type": "LineString", "coordinates": coordinates}
        feature = {"type": "Feature", "properties": {"name": "Simulated line"}, "geometry": line}
        path.write_text(json.dumps(feature), encoding="utf-8")


def shift(
    latitude: Floats, longitude: Floats, north: Floats, east: Floats
) -> tuple[Floats, Floats]:
    """Move positions near the line by so many metres."""
    latitude = latitude + north / METRES_PER_DEGREE[0]
    narrowing = np.cos(np.radians(latitude)) / np.cos(np.radians(ORIGIN[0]))
    return latitude, longitude + east / (METRES_PER_DEGREE[1] * narrowing)


def write_gpx(path: Path, fixes: Fixes, start: datetime) -> None:
    columns = np.column_stack([fixes.time_s, fixes.latitude.round(7), fixes.longitude.round(7)])
    points = [
        gpx.GPXTrackPoint(latitude, longitude, time=start + timedelta(seconds=time_s))
        for time_s, latitude, longitude in columns.tolist()
    ]
    log, track = gpx.GPX(), gpx.GPXTrack("Simulated pass")
    track.segments.append(gpx.GPXTrackSegment(points))
    log.tracks.append(track)
    log.creator = "railsense"
    path.write_text(log.to_xml(), encoding="utf-8")
