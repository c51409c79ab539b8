"""The lines and points of a GeoJSON file."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from railsense.arrays import Floats
from railsense.errors import RailsenseError
from railsense.reading.text import read_text

Shape = tuple[Floats, dict[str, Any]]
"""Longitude and latitude, shape (points, 2), and the properties of their feature."""


def read_shapes(path: Path, kind: str) -> list[Shape]:
    """Return every "Point" or every "LineString" of a file, also those inside collections."""
    try:
        shapes = list(_walk(json.loads(read_text(path)), kind, {}))
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise RailsenseError(f"{path}: is not valid GeoJSON ({error}). Export it again.") from None
    if not all((abs(points) <= (360, 90)).all() for points, _ in shapes):
        raise RailsenseError(
            f"{path}: its coordinates are not longitude and latitude in degrees. "
            "Export it in WGS 84 (EPSG:4326)."
        )
    return shapes


def _walk(item: Any, kind: str, properties: dict[str, Any]) -> Iterator[Shape]:
    if item["type"] == "Feature":
        if item["geometry"]:
            yield from _walk(item["geometry"], kind, dict(item.get("properties") or {}))
    elif item["type"] in (kind, f"Multi{kind}"):
        for part in [item["coordinates"]] if item["type"] == kind else item["coordinates"]:
            pairs = [(east, north) for east, north, *_ in ([part] if kind == "Point" else part)]
            if pairs:
                yield np.array(pairs, np.float64), properties
    else:
        for child in item.get("features", item.get("geometries", ())):
            yield from _walk(child, kind, properties)
