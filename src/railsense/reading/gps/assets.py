"""Lists of assets, from a table, GeoJSON points or GPX waypoints."""

from pathlib import Path

import numpy as np

from railsense.errors import RailsenseError
from railsense.reading.gps.columns import LATITUDE, Column, find_column, read_degrees
from railsense.reading.gps.files import kind_of
from railsense.reading.gps.geojson import read_shapes
from railsense.reading.rows import Row, read_rows
from railsense.reading.units import DISTANCE, parse_unit
from railsense.track.assets import Asset, Assets

NAMES = ("name", "asset", "label", "type", "kind", "id")
STARTS, ENDS = ("chainage", "start", "from", "position", "distance", "km", "m"), ("end", "to")
UNNAMED = "asset"


def read_assets(path: Path) -> Assets:
    """Read known joints, switches and crossings, by chainage or by position."""
    return Assets(read_places(path, "assets"))


def read_places(path: Path, what: str) -> list[Asset]:
    """Read named places in the file's order. `what` they are, such as "stops", is for messages."""
    if path.suffix.lower() in (".geojson", ".json"):
        assets = [
            Asset(_name(properties), latitude=points[0, 1], longitude=points[0, 0])
            for points, properties in read_shapes(path, "Point")
        ]
    elif kind_of(path) == "gpx":
        from railsense.reading.gps.gpx import load_gpx

        assets = [
            Asset(point.name or UNNAMED, latitude=point.latitude, longitude=point.longitude)
            for point in load_gpx(path).waypoints
        ]
    else:
        rows = read_rows(path, expect=(*NAMES, *LATITUDE, "chainage_m", "km", "start_m"))
        assets = _from_rows(rows) if rows else []
    if not assets:
        raise RailsenseError(
            f"{path}: lists no {what}. Give a table with the columns name and chainage_m, or "
            "GeoJSON points, or GPX waypoints."
        )
    return assets


def _name(properties: dict[str, object]) -> str:
    return next((str(properties[key]) for key in NAMES if properties.get(key)), UNNAMED)


def _from_rows(rows: list[Row]) -> list[Asset]:
    nothing = np.full(len(rows), np.nan)
    starts, ends = (_chainage_column(rows[0], names) for names in (STARTS, ENDS))
    start_m = starts.numbers(rows) if starts else nothing
    end_m = ends.numbers(rows) if ends else nothing
    latitude, longitude = read_degrees(rows) or (nothing, nothing)
    for at in np.flatnonzero(np.isnan(start_m) & np.isnan(latitude + longitude))[:1]:
        raise rows[at].error("has no place. Give it chainage_m, km, or latitude and longitude.")
    places = np.column_stack(
        [start_m, np.where(np.isnan(end_m), start_m, end_m), latitude, longitude]
    )
    return [
        Asset(_name(dict(row.cells)), *place)
        for row, place in zip(rows, places.tolist(), strict=True)
    ]


def _chainage_column(row: Row, names: tuple[str, ...]) -> Column | None:
    column = find_column(row.cells, names)
    if column is None:
        return None
    unit = column.unit or parse_unit(column.header)
    if unit is None or unit.name != DISTANCE:
        raise RailsenseError(
            f"{row.path}: the column {column.header} states no unit of length. "
            f"Name it {column.header}_m or {column.header}_km."
        )
    return Column(column.header, unit)
