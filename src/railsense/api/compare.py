"""`railsense.compare`: scans of one line in, a list of sites out."""

import os
from collections.abc import Iterable
from pathlib import Path

from railsense.api.arguments import PathLike
from railsense.api.simulate import is_simulated
from railsense.errors import warn
from railsense.history.compare import Comparison, compare_scans
from railsense.output import staged_folder
from railsense.reporting.compare_page import write_compare_page
from railsense.scanning.results import Scan
from railsense.spreadsheet import write_csv

SITES, PAGE = "sites.csv", "sites.html"


def compare(
    scans: PathLike | Iterable[PathLike | Scan],
    output: PathLike | None = None,
) -> Comparison:
    """Join the findings of repeat passes into sites, and say how each site changes.

    `scans` are folders that `scan` wrote, or results of `Model.scan`; each recording is one pass.
    If `output` is given, that folder gets `sites.csv` and `sites.html`.
    """
    sources = [scans] if isinstance(scans, str | os.PathLike) else scans
    comparison = compare_scans(it if isinstance(it, Scan) else Path(it) for it in sources)
    for note in comparison.notes:
        warn(note)
    if output is not None:
        with staged_folder(Path(output)) as stage:
            write_csv(comparison.table(), stage / SITES)
            write_csv(comparison.sightings(), stage / "sightings.csv")
            paths = [it.path for it in comparison.passes if it.path]
            simulated = bool(paths) and is_simulated(Path(paths[0]))
            write_compare_page(comparison, stage / PAGE, simulated=simulated)
    return comparison
