"""A folder's pages with the marks as they stand now, which may be later than the pages."""

import tempfile
from contextlib import suppress
from pathlib import Path

from railsense.errors import RailsenseError
from railsense.history.marks_file import read_marks
from railsense.history.subject import SUBJECT
from railsense.output import as_text, staged_revision
from railsense.reporting.marking import as_rows
from railsense.reporting.pages import REPORT, SITES, with_kept
from railsense.reporting.scan_page import write_scan_page
from railsense.scanning.folder import INDEX, read_scans
from railsense.scanning.results import worst_first

_PAGES = {SITES: ("compare", SUBJECT), REPORT: ("scan", INDEX)}
"""For each page, the command that writes it, and a file that shows that it has run."""


def pages_of(folder: Path) -> list[str]:
    """Return the names of the pages that a folder should have."""
    return [name for name, (_, sign) in _PAGES.items() if (folder / sign).is_file()]


def current_page(folder: Path, name: str, *, served: bool = False) -> str:
    """Return a page with the folder's marks. A report that cannot take marks is made anew."""
    kept = {"marks": as_rows(read_marks([folder])), "problem": None}
    served_from = as_text(folder) if served else None
    with suppress(FileNotFoundError):
        if page := with_kept((folder / name).read_text("utf-8", "replace"), kept, served_from):
            return page
    if name == SITES:
        raise RailsenseError(f"{folder / name}: is missing or was changed. Run `compare` again.")
    scans = read_scans(folder)
    findings = worst_first(finding for scan in scans for finding in scan.findings)
    with tempfile.TemporaryDirectory() as scratch:
        write_scan_page(scans, findings, None, path := Path(scratch) / name)
        return with_kept(path.read_text("utf-8"), kept, served_from) or ""


def update_pages(folder: Path) -> None:
    """Put the folder's marks into its pages, for opening and printing them without a server.

    A page that was edited, or that an earlier version wrote, stays as it is.
    """
    for name in pages_of(folder):
        with (
            suppress(RailsenseError, OSError),
            staged_revision(folder, _PAGES[name][0], name) as path,
        ):
            path.write_text(current_page(folder, name), encoding="utf-8", newline="\n")
