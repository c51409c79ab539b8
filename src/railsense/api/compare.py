"""`railsense.compare`: scans of one line in, a list of sites out."""

import os
from collections.abc import Iterable
from pathlib import Path

from railsense.api.checking import checked
from railsense.api.inputs import PathLike
from railsense.api.simulate import is_simulated
from railsense.errors import warn
from railsense.history.compare import compare_scans
from railsense.history.ids import REGISTER
from railsense.history.results import Comparison
from railsense.output import staged_folder
from railsense.reporting.compare_page import write_compare_page
from railsense.reporting.geojson import write_sites_geojson
from railsense.reporting.gpx import write_gpx
from railsense.reporting.pages import SITES as PAGE
from railsense.scanning.results import Scan
from railsense.spreadsheet import write_csv

SITES, SIGHTINGS = "sites.csv", "sightings.csv"
GEOJSON, GPX = "sites.geojson", "sites.gpx"
RESULTS = (SITES, SIGHTINGS, PAGE, GEOJSON, GPX, REGISTER)


@checked
def compare(
    scans: PathLike | Iterable[PathLike | Scan],
    output: PathLike | None = None,
) -> Comparison:
    """Join repeat passes over one line into sites, and say how each site changes.

    Parameters
    ----------
    scans
        Folders that `scan` wrote, or results of `Model.scan`. The recordings need not still exist.
    output
        A folder for `sites.csv`, `sightings.csv`, `sites.html`, `sites.geojson` and `sites.gpx`.
        Give the same one each week: it keeps the sites' ids and marks.

    Returns
    -------
    Comparison
        The sites, most urgent first. Its `notices` and `notes` are also issued as warnings.

    Examples
    --------
    >>> comparison = railsense.compare("scans", "line4")
    >>> [site.site for site in comparison.sites if site.trend == "new"]
    ['K7TR4']
    """
    given = [scans] if isinstance(scans, str | os.PathLike) else scans
    sources = (it if isinstance(it, Scan) else Path(it) for it in given)
    if output is None:
        comparison = compare_scans(sources)
    else:
        with staged_folder(Path(output), "compare", expected=RESULTS) as stage:
            comparison = compare_scans(sources, Path(output), stage)
            _write(comparison, stage, Path(output))
    for message in *comparison.notices, *comparison.notes:
        warn(message)
    return comparison


def _write(comparison: Comparison, stage: Path, folder: Path) -> None:
    paths = [it.path for it in comparison.passes if it.path]
    simulated = bool(paths) and is_simulated(Path(paths[0]))
    write_csv(comparison.table(), stage / SITES)
    write_csv(comparison.sightings(), stage / SIGHTINGS)
    write_sites_geojson(comparison.sites, stage / GEOJSON, simulated=simulated)
    write_gpx(comparison.sites, stage / GPX, simulated=simulated)
    write_compare_page(comparison, stage / PAGE, simulated=simulated, folder=folder)
