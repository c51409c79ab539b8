"""Routes from GeoJSON or GPX."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from railsense.arrays import Floats
from railsense.errors import RailsenseError
from railsense.reading.gps.files import kind_of
from railsense.reading.gps.geojson import read_shapes
from railsense.track.geodesy import length, to_degrees, to_points
from railsense.track.route import OFF_ROUTE_M, Route
from railsense.track.trace import POINT, Trace

MAX_PIECES = 5000


def read_route(path: Path) -> Route:
    """Read one line, which may come in pieces in any order and direction. The first sets both."""
    if kind_of(path) == "gpx":
        pieces = _gpx_lines(path)
    else:
        pieces = [points for points, _ in read_shapes(path, "LineString")]
    if not 0 < len(pieces) <= MAX_PIECES:
        raise RailsenseError(
            f"{path}: holds {len(pieces)} lines. A route is a GeoJSON LineString or a GPX track "
            f"or route, in at most {MAX_PIECES} pieces."
        )
    try:
        longitude, latitude = _join(pieces).T
        return Route(latitude, longitude)
    except RailsenseError as error:
        raise RailsenseError(f"{path}: {error}") from None


def _gpx_lines(path: Path) -> list[Floats]:
    """Return a file's routes, else its tracks. A recorded track is rid of its jitter first."""
    from gpxpy.geo import Location

    from railsense.reading.gps.gpx import load_gpx, track_fixes

    gpx = load_gpx(path)
    trace, fixes = Trace(), track_fixes(gpx)
    if not gpx.routes and trace.add(fixes) > max(gpx.get_track_points_no() / 30, 2):
        return [np.column_stack(to_degrees(trace.rows.values[:, POINT])[::-1])]
    lines: list[Sequence[Location]] = [route.points for route in gpx.routes] or [
        [point for segment in track.segments for point in segment.points] for track in gpx.tracks
    ]
    return [np.array([(at.longitude, at.latitude) for at in line]) for line in lines if line]


def _join(pieces: list[Floats]) -> Floats:
    """Chain pieces end to end, each time adding the nearest to either end of the chain."""
    tips = np.array([piece[[0, -1]] for piece in pieces]).reshape(-1, 2)
    ends = to_points(tips[:, 1], tips[:, 0]).reshape(-1, 2, 3)
    chain, chain_ends, left = [pieces[0]], ends[0].copy(), list(range(1, len(pieces)))
    while left:
        gaps = length(chain_ends[:, None, None] - ends[left])
        side, nearest, end = np.unravel_index(gaps.argmin(), gaps.shape)
        if gaps.min() > OFF_ROUTE_M:
            raise RailsenseError(
                f"its lines do not join into one: a gap of {gaps.min():.0f} m is left. "
                "Keep only the line that was travelled, without branches."
            )
        piece = left.pop(nearest)
        chain.insert(len(chain) if side else 0, pieces[piece][:: -1 if side == end else 1])
        chain_ends[side] = ends[piece, 1 - end]
    return np.concatenate(chain)
