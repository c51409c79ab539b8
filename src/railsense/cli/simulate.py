"""`railsense simulate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import railsense
from railsense.cli.options import Seed


def command(
    kind: Annotated[
        str,
        Argument(metavar="rig|cart", help="IMU on contaminated rail, or sound of track faults."),
    ],
    folder: Annotated[Path, Argument(metavar="DIR", help="Folder to write.")],
    clips: Annotated[
        int | None, Option(metavar="N", help="The cart's clips for each class. [default: 36]")
    ] = None,
    seconds: Annotated[
        float | None, Option(metavar="S", help="The length of each clip. [default: 2]")
    ] = None,
    passes: Annotated[
        int | None, Option(metavar="N", help="The cart's passes over its line. [default: 4]")
    ] = None,
    runs: Annotated[
        int | None, Option(metavar="N", help="The rig's runs for each class. [default: 10]")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Write a simulated, labelled data set and whole runs with known truth."""
    railsense.simulate(
        kind, folder, clips=clips, seconds=seconds, passes=passes, runs=runs, seed=seed
    )
    print(f"Wrote simulated data to {folder}. It shows how railsense works, not how accurately.")
    print(f"Next: railsense train {folder} -o {kind}.model")
