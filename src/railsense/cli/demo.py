"""`railsense demo`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import railsense
from railsense.cli import options
from railsense.cli.compare import print_comparison
from railsense.cli.printing import print_json, quoted
from railsense.cli.scan import print_batch

FOLDER = Path("railsense-demo")
SIMULATED = "This data is simulated. It shows how railsense works, not how accurate it is."


def command(
    folder: Annotated[Path, Argument(metavar="DIR", help="Folder to write.")] = FOLDER,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    json: options.Json = False,
) -> None:
    """Scan and compare simulated rides: a tram with no model, and a cart with one."""
    from railsense.api.demo import FIRST_STOP, MODEL, SCAN, SITES, TRAM

    demo = railsense.demo(folder, seed=seed, jobs=jobs)
    if json:
        findings = [finding.row() for finding in demo.batch.findings]
        sites = [site.row() for site in demo.comparison.sites]
        print_json({"simulated": True, "findings": findings, "sites": sites})
        return
    tram = folder / TRAM
    print(f"{SIMULATED}\n\nA phone on a tram, with no model and no GPS:")
    stops = f"--stops {quoted(tram / 'stops.csv')} --first-stop {FIRST_STOP}"
    print(f"$ railsense scan {quoted(tram / 'rides')} {stops} -o {quoted(tram / SCAN)}")
    print_batch(demo.tram_batch, tram / SCAN)
    print(f"\n$ railsense compare {quoted(tram / SCAN)} -o {quoted(tram / SITES)}")
    print_comparison(demo.tram_comparison, tram / SITES)
    print(f"\nMicrophones on a cart. Trained {folder / MODEL} on: {', '.join(demo.model.classes)}.")
    print_batch(demo.batch, folder / SCAN)
    print()
    print_comparison(demo.comparison, folder / SITES)
    print(f"\nTo look, listen and mark: railsense review {quoted(tram / SITES)}")
