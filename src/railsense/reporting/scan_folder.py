"""The files of a scan folder that are for people and for other programs."""

from collections.abc import Sequence
from pathlib import Path

from railsense.errors import RailsenseError, warn
from railsense.history.marks_file import read_marks
from railsense.model.card import Card
from railsense.reporting.geojson import write_geojson
from railsense.reporting.label_tracks import write_label_tracks
from railsense.reporting.pages import REPORT
from railsense.reporting.scan_page import write_scan_page
from railsense.scanning.results import Scan, worst_first

PAGE, GEOJSON, LABELS = REPORT, "findings.geojson", "labels"


def write_reports(
    scans: Sequence[Scan],
    card: Card | None,
    folder: Path,
    *,
    failures: Sequence[str] = (),
    simulated: bool = False,
    marks_from: Path | None = None,
) -> None:
    """Write the page, the GeoJSON and the label tracks of one or more scans into a folder.

    `card` is None if the scans had no common model. `failures` has a message for each file that
    could not be scanned. The page shows the marks of the folder `marks_from`.
    """
    findings = worst_first(finding for scan in scans for finding in scan.findings)
    write_geojson(findings, folder / GEOJSON, simulated=simulated)
    write_label_tracks(scans, folder / LABELS)
    try:
        marks, problem = read_marks([marks_from] if marks_from else []), None
    except RailsenseError as error:  # No reason to lose a scan that is done.
        marks, problem = [], str(error)
        warn(problem)
    write_scan_page(
        scans,
        findings,
        card,
        folder / PAGE,
        failures=failures,
        simulated=simulated,
        marks=marks,
        marks_problem=problem,
    )
