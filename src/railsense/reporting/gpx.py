"""Sites for finding on foot: GPX for a phone or a hand-held receiver."""

import re
from collections.abc import Sequence
from pathlib import Path

from railsense.history.results import Site
from railsense.model.labels import called
from railsense.reporting.wording import km
from railsense.track.rails import RAILS

NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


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
        f"{site.rail} rail" if site.rail in RAILS else None,
        None if site.severity_db is None else f"{site.severity_db:.0f} dB",
        None if site.start_m is None else f"km {km(site.start_m)}",
        f"{site.span[1] - site.span[0]:.0f} m long",
        site.between,
        f"seen {site.seen} of {site.passes} times, last {site.last_seen}",
        site.expected and f"expected: {site.expected}",
        site.mark,
        site.note,
    ]
    return ", ".join(part for part in parts if part)
