"""Lists of places, such as assets and stops: a table, GeoJSON points or GPX waypoints."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from railsense.errors import RailsenseError
from railsense.reading.gps.files import kind_of
from railsense.reading.gps.geojson import read_shapes
from railsense.reading.gps.gpx import read_gpx
from railsense.reading.gps.policy import to_fixes
from railsense.reading.rows import Row, find_column, list_names, read_rows
from railsense.reading.tables import names
from railsense.reading.tables.cells import MISSING, WORD_READERS, to_number
from railsense.reading.units import DISTANCE
from railsense.track.assets import Asset, Assets
from railsense.track.stops import Stops

UNNAMED = "asset"


def read_assets(path: Path) -> Assets:
    """Read known joints, switches and crossings, by chainage or by position."""
    return Assets(read_places(path, "assets"))


def read_stops(path: Path, *named: str | None) -> Stops:
    """Read a line's stops, which must include those that are `named`."""
    places = read_places(path, "stops")
    try:
        stops = Stops.of(places)
        for name in named:
            if name is not None:
                stops.find(name)
    except RailsenseError as error:
        raise RailsenseError(f"{path}: {error}") from None
    return stops


def read_places(path: Path, what: str) -> list[Asset]:
    """Read named places in the file's order. `what` they are, such as "stops", is for messages."""
    if path.suffix.lower() in (".geojson", ".json"):
        places = [
            replace(_named(properties), latitude=points[0, 1], longitude=points[0, 0])
            for points, properties in read_shapes(path, "Point")
        ]
    elif kind_of(path) == "gpx":
        places = [
            replace(it, name=it.name or it.type or UNNAMED) for it in read_gpx(path).waypoints
        ]
    else:
        expect = {*list_names("name", "chainage"), "latitude", "lat", "longitude", "lon"}
        rows = read_rows(path, expect=expect)
        rows = [row for row in rows if _named(row.cells).name.lower() not in ("total", "sum")]
        places = _from_rows(rows) if rows else []
    if not places:
        raise RailsenseError(
            f"{path}: lists no {what}. Give a table with the columns name and chainage_m, or "
            "GeoJSON points, or GPX waypoints."
        )
    return places


def _named(cells: Mapping[str, object]) -> Asset:
    filled = tuple(header for header, cell in cells.items() if cell)
    (name, _), (kind, _) = find_column(filled, "name"), find_column(filled, "type")
    text = " ".join(unicodedata.normalize("NFC", str(cells.get(name) or UNNAMED)).split())
    return Asset(text, type=str(cells[kind]) if kind not in ("", name) else "")


def _from_rows(rows: list[Row]) -> list[Asset]:
    starts, ends = (_metres(rows, word) for word in ("chainage", "end"))
    roles = {names.parse_name(header).role: header for header in reversed([*rows[0].cells])}
    columns = {
        role: np.array([_coded(row, header, role) for row in rows])
        for role, header in roles.items()
        if role in (names.LATITUDE, names.LONGITUDE, names.NORTH_SOUTH, names.EAST_WEST)
    }
    fixes = to_fixes(np.zeros(len(rows)), columns)
    places = np.array(
        [starts, np.where(np.isnan(ends), starts, ends), fixes.latitude, fixes.longitude]
    )
    for at in np.flatnonzero(np.isnan(starts) & np.isnan(fixes.latitude))[:1]:
        raise rows[at].error(
            "has no place. Give it chainage_m, km, or latitude and longitude in decimal degrees."
        )
    return [
        replace(_named(row.cells), start_m=start, end_m=end, latitude=north, longitude=east)
        for row, (start, end, north, east) in zip(rows, places.T.tolist(), strict=True)
    ]


def _coded(row: Row, header: str, role: str) -> float:
    cell = row[header]
    value = to_number(cell.replace(",", "."), ".")
    value = WORD_READERS[role](cell) if value is None else value
    if value is None and cell.lower() not in MISSING:
        raise row.error(f"{header} is {cell!r}, which is not understood. Write decimal degrees.")
    return np.nan if value is None else value


def _metres(rows: list[Row], word: str) -> np.ndarray:
    """Read a column of chainage, in its unit or written as kilometres plus metres: 12+400."""
    header, unit = find_column(tuple(rows[0].cells), word, DISTANCE)
    values = np.full(len(rows), np.nan)
    for at, row in enumerate(rows):
        if both := re.fullmatch(r"(\d+) ?\+ ?(\d{3}(?:[.,]\d+)?)", row[header]):
            values[at] = 1000 * float(both[1]) + float(both[2].replace(",", "."))
        elif row[header].lower() not in MISSING:
            if unit is None:
                raise RailsenseError(
                    f"{row.path}: the column {header} states no unit of length. "
                    f"Name it {header}_m or {header}_km."
                )
            values[at] = (row.number(header) or 0) * unit.factor
    return values
