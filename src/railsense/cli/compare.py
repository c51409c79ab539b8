"""`railsense compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

import railsense
from railsense.cli import options
from railsense.cli.printing import print_json, print_table
from railsense.model.labels import called

if TYPE_CHECKING:
    from railsense.history.results import Comparison

SHOWN = 20
COLUMNS = (
    *("site", "label", "rail", "start_m", "end_m", "between", "seen", "passes", "trend"),
    *("severity_db", "change_db", "mark", "expected"),
)
"""Those that are empty for every site are left out."""


def command(
    scans: Annotated[
        list[Path], Argument(metavar="SCAN_DIR...", help="Folders that `scan` wrote for one line.")
    ],
    output: options.OutputFolder,
    json: options.Json = False,
) -> None:
    """Compare repeat passes: which sites are new, growing, steady or gone, and what has changed."""
    comparison = railsense.compare(scans, output)
    if json:
        print_json([site.row() for site in comparison.sites])
    else:
        print_comparison(comparison, output)


def print_comparison(comparison: "Comparison", output: Path) -> None:
    """Print the most urgent sites, and where the rest are."""
    sites = comparison.sites
    if sites:
        rows = [site.row() | {"label": called(site.label, site.kind)} for site in sites[:SHOWN]]
        columns = [name for name in COLUMNS if any(row[name] is not None for row in rows)]
        print_table(columns, ([row[name] for name in columns] for row in rows))
    print(f"Sites: {len(sites)}, from {len(comparison.passes)} passes.")
    print(f"Report: {output / 'sites.html'}")
    print(f"To listen and mark: railsense review {output}")
