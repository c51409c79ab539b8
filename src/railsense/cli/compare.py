"""`railsense compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

import railsense
from railsense.cli import options
from railsense.cli.printing import print_json, print_rows, quoted
from railsense.model.labels import called

if TYPE_CHECKING:
    from railsense.history.results import Comparison

SHOWN = 20
COLUMNS = (
    *("site", "label", "rail", "start_m", "end_m", "between", "seen", "passes", "trend"),
    *("severity_db", "change_db", "mark", "expected"),
)


def command(
    scans: Annotated[
        list[Path], Argument(metavar="SCAN_DIR", help="Folders that `scan` wrote for one line.")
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
    from railsense.track.rails import RAILS

    sites, passes = comparison.sites, comparison.passes
    rails = {rail for run in passes for rail in run.assessed}
    has_sides = len(rails) > 1 or rails <= set(RAILS)
    columns = [name for name in COLUMNS if name != "rail" or has_sides]
    print_rows(columns, [it.row() | {"label": called(it.label, it.kind)} for it in sites[:SHOWN]])
    print(f"Sites: {len(sites)}, from {len(passes)} passes.")
    print(f"Report: {output / 'sites.html'}")
    print(f"To listen and mark: railsense review {quoted(output)}")
