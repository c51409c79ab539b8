"""`railsense compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

import railsense
from railsense.cli import options
from railsense.cli.printing import print_json, print_table

if TYPE_CHECKING:
    from railsense.history.compare import Comparison

SHOWN = 20
COLUMNS = ("label", "rail", "start_m", "end_m", "seen", "passes", "trend", "expected")


def command(
    scans: Annotated[
        list[Path], Argument(metavar="SCAN_DIR...", help="Folders that `scan` wrote for one line.")
    ],
    output: options.OutputFolder,
    json: options.Json = False,
) -> None:
    """Compare repeat passes: which sites are new, growing, steady or gone."""
    comparison = railsense.compare(scans, output)
    if json:
        print_json([site.row() for site in comparison.sites])
    else:
        print_comparison(comparison, output)


def print_comparison(comparison: "Comparison", output: Path) -> None:
    """Print the most urgent sites, and where the rest are."""
    sites = comparison.sites
    if sites:
        print_table(COLUMNS, ([getattr(site, name) for name in COLUMNS] for site in sites[:SHOWN]))
    print(f"Sites: {len(sites)}, from {len(comparison.passes)} passes.")
    print(f"Report: {output / 'sites.html'}")
