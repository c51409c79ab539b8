"""Repeat passes over one line: which faults were seen again, and how they change."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from railsense.history.passes import Pass, line_up
from railsense.history.sites import SITE_COLUMNS, Site, find_sites
from railsense.scanning.folder import read_scans
from railsense.scanning.results import Scan


@dataclass(frozen=True)
class Comparison:
    """The sites, most urgent first, and the passes that they come from, oldest first."""

    sites: tuple[Site, ...]
    passes: tuple[Pass, ...]
    notes: tuple[str, ...]
    """What had to be assumed, and what was left out."""

    def table(self) -> pl.DataFrame:
        """Return `sites.csv`."""
        text, counts = ("label", "rail", "trend", "expected", "also"), ("seen", "passes")
        types = dict.fromkeys(text, pl.String) | dict.fromkeys(counts, pl.Int64)
        schema = {name: types.get(name, pl.Float64) for name in SITE_COLUMNS}
        return pl.DataFrame([site.row() for site in self.sites], schema)


def compare_scans(sources: Iterable[Path | Scan]) -> Comparison:
    """Compare scans and scan folders. Each recording is one pass."""
    found: list[tuple[Path, Scan]] = []
    for source in sources:
        if isinstance(source, Scan):
            found.append((Path(), source))
        else:
            found += [(source, scan) for scan in read_scans(source)]
    passes, notes = line_up(_named(found))
    return Comparison(tuple(find_sites(passes)), tuple(passes), tuple(notes))


def _named(found: Sequence[tuple[Path, Scan]]) -> list[tuple[str, Scan]]:
    """Name each scan by its recording, and by its folder too where recordings share a name."""
    uses = Counter(scan.recording for _, scan in found)
    return [
        (str(folder / scan.recording) if uses[scan.recording] > 1 else scan.recording, scan)
        for folder, scan in found
    ]
