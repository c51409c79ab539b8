"""Findings and sites as GeoJSON (RFC 7946), for a GIS or a phone's map.

Each is a point at its centre. One without a position has a null geometry.
"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from railsense.history.results import Site
from railsense.scanning.results import Finding


def write_geojson(findings: Iterable[Finding], path: Path, *, simulated: bool = False) -> None:
    """Write findings, with their ranks as ids."""
    _write([_feature(rank, it.row()) for rank, it in enumerate(findings, 1)], path, simulated)


def write_sites_geojson(sites: Iterable[Site], path: Path, *, simulated: bool = False) -> None:
    """Write sites, with their own ids."""
    features = [_feature(it.site, {"rank": rank, **it.row()}) for rank, it in enumerate(sites, 1)]
    _write(features, path, simulated)


def _feature(name: int | str, row: dict[str, Any]) -> dict[str, Any]:
    position = [row["longitude"], row["latitude"]]
    point = None if None in position else {"type": "Point", "coordinates": position}
    return {"type": "Feature", "id": name, "geometry": point, "properties": row}


def _write(features: list[dict[str, Any]], path: Path, simulated: bool) -> None:
    collection = {"type": "FeatureCollection", "simulated": simulated, "features": features}
    path.write_text(json.dumps(collection, ensure_ascii=False, allow_nan=False), encoding="utf-8")
