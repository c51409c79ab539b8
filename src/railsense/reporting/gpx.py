"""Sites for finding on foot: GeoJSON for a map, and GPX for a phone or a hand-held receiver."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from railsense.history.results import Site
from railsense.model.labels import called

NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_geojson(sites: Sequence[Site], path: Path, *, simulated: bool = False) -> None:
    """Write a point at each site's centre. One without a position has a null geometry."""
    features = [
        {
            "type": "Feature",
            "id": site.site,
            "geometry": None
            if site.latitude is None
            else {"type": "Point", "coordinates": [site.longitude, site.latitude]},
            "properties": {"rank": rank, **site.row()},
        }
        for rank, site in enumerate(sites, 1)
    ]
    collection = {"type": "FeatureCollection", "simulated": simulated, "features": features}
    path.write_text(json.dumps(collection, ensure_ascii=False, allow_nan=False), encoding="utf-8")


def write_gpx(sites: Sequence[Site], path: Path, *, simulated: bool = False) -> None:
    """Write a waypoint for each site that has a position, and that is neither gone nor rejected."""
    from gpxpy import gpx

    document = gpx.GPX()
    document.creator, document.name = "railsense", "Simulated sites" if simulated else "Sites"
    for rank, site in enumerate(sites, 1):
        is_over = site.trend == "gone" or (site.mark == "rejected" and not site.overruled)
        if site.latitude is not None and site.longitude is not None and not is_over:
            what = called(site.label, site.kind)
            name, text = f"{site.site} {what}", f"Rank {rank}: {_description(site)}"
            document.waypoints.append(
                gpx.GPXWaypoint(
                    site.latitude,
                    site.longitude,
                    name=NOT_IN_XML.sub(" ", name),
                    description=NOT_IN_XML.sub(" ", text),
                    type=site.trend,
                )
            )
    path.write_text(document.to_xml(), encoding="utf-8")


def _description(site: Site) -> str:
    parts = [
        site.trend,
        f"{site.rail} rail" if site.rail in ("left", "right") else None,
        None if site.severity_db is None else f"{site.severity_db:.0f} dB",
        None if site.start_m is None else f"km {site.start_m / 1000:.3f}",
        f"{site.span[1] - site.span[0]:.0f} m long",
        site.between,
        f"seen {site.seen} of {site.passes} times, last {site.last_seen}",
        site.expected and f"expected: {site.expected}",
        site.mark,
        site.note,
    ]
    return ", ".join(part for part in parts if part)
