"""`railsense demo`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import railsense
from railsense.cli import options
from railsense.cli.compare import print_comparison
from railsense.cli.printing import print_json
from railsense.cli.scan import print_batch

SIMULATED = "This data is simulated. It shows how railsense works, not how accurate it is."


def command(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Folder to write.")] = Path(
        "railsense-demo"
    ),
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    json: options.Json = False,
) -> None:
    """Simulate a line, then train, scan, compare and write the reports."""
    from railsense.api.demo import MODEL, SCAN, SITES

    demo = railsense.demo(folder, seed=seed, jobs=jobs)
    if json:
        findings = [finding.row() for finding in demo.batch.findings]
        sites = [site.row() for site in demo.comparison.sites]
        print_json({"simulated": True, "findings": findings, "sites": sites})
        return
    print(f"{SIMULATED}\n\nTrained {folder / MODEL} on: {', '.join(demo.model.classes)}.\n")
    print_batch(demo.batch, folder / SCAN)
    print()
    print_comparison(demo.comparison, folder / SITES)
