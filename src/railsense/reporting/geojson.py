"""Findings as GeoJSON (RFC 7946), for a GIS or a phone's map."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from railsense.scanning.results import Finding


def write_geojson(findings: Iterable[Finding], path: Path, *, simulated: bool = False) -> None:
    """Write a point at each finding's centre. One without a position has a null geometry."""
    collection = {
        "type": "FeatureCollection",
        "simulated": simulated,
        "features": [_feature(rank, finding) for rank, finding in enumerate(findings, 1)],
    }
    path.write_text(json.dumps(collection, ensure_ascii=False, allow_nan=False), encoding="utf-8")


def _feature(rank: int, finding: Finding) -> dict[str, Any]:
    position = [finding.longitude, finding.latitude]
    point = None if None in position else {"type": "Point", "coordinates": position}
    return {"type": "Feature", "id": rank, "geometry": point, "properties": finding.row()}
