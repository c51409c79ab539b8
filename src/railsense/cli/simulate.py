"""`railsense simulate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import railsense
from railsense.cli.options import Seed
from railsense.cli.printing import quoted


def command(
    kind: Annotated[
        str,
        Argument(
            metavar="ride|cart|rig",
            help="A phone on a tram, sound of track faults, or an IMU on contaminated rail.",
        ),
    ],
    folder: Annotated[Path, Argument(metavar="DIR", help="Folder to write.")],
    clips: Annotated[
        int | None, Option(metavar="N", help="The cart's clips for each class. [default: 36]")
    ] = None,
    seconds: Annotated[
        float | None, Option(metavar="S", help="The length of each clip. [default: 2]")
    ] = None,
    passes: Annotated[
        int | None, Option(metavar="N", help="Rides, or the cart's passes. [default: 4]")
    ] = None,
    runs: Annotated[
        int | None, Option(metavar="N", help="The rig's runs for each class. [default: 10]")
    ] = None,
    rate: Annotated[
        float | None, Option(metavar="HZ", help="A ride's samples a second. [default: 200]")
    ] = None,
    vehicle: Annotated[
        str | None, Option(metavar="tram|metro", help="What a ride is on. [default: tram]")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Write simulated rides, or a labelled data set and whole runs, with known truth."""
    railsense.simulate(
        kind,
        folder,
        clips=clips,
        seconds=seconds,
        passes=passes,
        runs=runs,
        rate=rate,
        vehicle=vehicle,
        seed=seed,
    )
    print(f"Wrote simulated data to {folder}. It shows how railsense works, not how accurately.")
    if kind == "ride":
        print(f"Next: railsense scan {quoted(folder / 'rides')} -o scans")
    else:
        print(f"Next: railsense train {quoted(folder)} -o {kind}.model")
