"""Repeat passes over one line: which faults were seen again, and how they change."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from railsense.history.passes import line_up
from railsense.history.results import Comparison
from railsense.history.sites import find_sites
from railsense.scanning.folder import read_scans
from railsense.scanning.results import Scan

__all__ = ["Comparison", "compare_scans"]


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
