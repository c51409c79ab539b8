"""The files of a scan folder that are for people and for other programs."""

from collections.abc import Sequence
from pathlib import Path

from railsense.model.card import Card
from railsense.reading.options import ReadOptions
from railsense.reporting.geojson import write_geojson
from railsense.reporting.label_tracks import write_label_tracks
from railsense.reporting.scan_page import write_scan_page
from railsense.scanning.results import Scan, worst_first

PAGE, GEOJSON, LABELS = "report.html", "findings.geojson", "labels"


def write_reports(
    scans: Sequence[Scan],
    card: Card | None,
    folder: Path,
    *,
    failures: Sequence[str] = (),
    simulated: bool = False,
    reading: ReadOptions | None = None,
) -> None:
    """Write the page, the GeoJSON and the label tracks of one or more scans into a folder.

    `failures` has a message for each file that could not be scanned. `reading` says how the
    recordings were read, which the `train` command on the page must repeat.
    """
    card = card or next(scan.own_card for scan in scans if scan.own_card)
    findings = worst_first(finding for scan in scans for finding in scan.findings)
    write_geojson(findings, folder / GEOJSON, simulated=simulated)
    write_label_tracks(scans, folder / LABELS)
    write_scan_page(
        scans,
        findings,
        card,
        folder / PAGE,
        failures=failures,
        simulated=simulated,
        reading=reading or ReadOptions(),
    )
