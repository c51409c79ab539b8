"""Routes from GeoJSON or GPX."""

from pathlib import Path
from typing import Any

import numpy as np

from railsense.arrays import Floats
from railsense.errors import RailsenseError
from railsense.reading.gps.files import kind_of
from railsense.reading.gps.geojson import Shape, read_shapes
from railsense.reading.gps.gpx import read_gpx
from railsense.track.geodesy import to_degrees
from railsense.track.network import through_lines
from railsense.track.positions import Positions
from railsense.track.route import Route
from railsense.track.stops import plain
from railsense.track.trail import Trail

MAX_PIECES = 20_000
NAMES = ("name", "ref", "line", "short_name", "route_short_name", "@id")
"""The properties that may name a line, the best first."""
LISTED = 40
FASTEST_HZ = 30
"""A track with more points a second than this was drawn, and its times are made up."""


def read_routes(path: Path, line: str | None = None) -> tuple[Route, ...]:
    """Read the lines of a file, or those called `line`. Pieces may come in any order."""
    if kind_of(path) == "gpx":
        shapes: list[Shape] = [(points, {}) for points in _gpx_lines(path)]
    else:
        shapes = read_shapes(path, "LineString")
    try:
        if shapes and line is not None:
            shapes = _named([it for it in shapes if _is_relation(it[1])] or shapes, line)
        if not 0 < len(shapes) <= MAX_PIECES:
            raise RailsenseError(
                f"holds {len(shapes)} lines. A route is a GeoJSON LineString or a GPX track "
                f"or route, in at most {MAX_PIECES} pieces."
            )
        drawn = [shape for shape in shapes if np.ptp(shape[0], axis=0).any()] or shapes[:1]
        lines = _lines(_running_lines(drawn))
        return tuple(Route(points[:, 1], points[:, 0], name) for name, points in lines)
    except RailsenseError as error:
        raise RailsenseError(f"{path}: {error}") from None


def _gpx_lines(path: Path) -> list[Floats]:
    """Return a file's routes, else its tracks. A recorded track is rid of its jitter first."""
    gpx, positions = read_gpx(path), Positions()
    fewest = max(sum(map(len, gpx.tracks)) / FASTEST_HZ, 2)
    if not gpx.routes and positions.add(gpx.fixes)[0] > fewest:
        trail = Trail.through(positions.time, positions.values)
        return [np.column_stack(to_degrees(trail.points)[::-1])]
    return gpx.routes or gpx.tracks


def _named(shapes: list[Shape], wanted: str) -> list[Shape]:
    """Return the shapes with this name or number, else those whose name holds its words."""
    words = f" {plain(wanted)} "
    for fits in (str.__eq__, str.__contains__):
        found = [
            shape
            for shape in shapes
            if any(fits(f" {plain(str(shape[1].get(key, '')))} ", words) for key in NAMES)
        ]
        if found and words.strip():
            return [shape for shape in found if _name(shape[1]) == wanted] or found
    names = sorted({_name(properties) for _, properties in shapes} - {""})
    rest = f" and {len(names) - LISTED} more" if len(names) > LISTED else ""
    choice = f"Choose from: {'; '.join(names[:LISTED])}{rest}." if names else "It names none."
    raise RailsenseError(f"holds no line {wanted!r}. {choice}")


def _name(properties: dict[str, Any]) -> str:
    return next((str(properties[key]) for key in NAMES if properties.get(key)), "")


def _running_lines(shapes: list[Shape]) -> list[Shape]:
    """Leave out what OpenStreetMap tags as a platform or a siding, if anything else is there."""
    return [
        (points, tags)
        for points, tags in shapes
        if "platform" not in (tags.get("railway"), tags.get("public_transport"))
        and tags.get("service") not in ("siding", "yard", "crossover")
    ] or shapes


def _lines(shapes: list[Shape]) -> list[tuple[str, Floats]]:
    """Return the named lines. A route relation is one; other features may be parts of one."""
    relations = [shape for shape in shapes if _is_relation(shape[1])]
    groups: dict[object, list[Shape]] = {}
    for shape in relations or shapes:
        groups.setdefault(id(shape[1]) if relations else _name(shape[1]), []).append(shape)
    joined = [] if relations else [("", it) for it in through_lines([it for it, _ in shapes])]
    if len(joined) == 1 or (joined and len(groups) == 1):
        return joined
    return [
        (_name(group[0][1]), line)
        for group in groups.values()
        for line in through_lines([points for points, _ in group])
    ] + joined


def _is_relation(tags: dict[str, Any]) -> bool:
    return tags.get("type") == "route" or ("route" in tags and "relation" in str(tags.get("@id")))
