"""`railsense.simulate`: recordings with known truth."""

from pathlib import Path
from typing import Any

from railsense.errors import RailsenseError, lookup

KINDS = ("cart", "rig")
WRITTEN = ("manifest.csv", "truth.csv", "assets.csv", "route.geojson", "clips", "passes", "runs")
NOTICE = "SIMULATED.txt"
"""Says what the folder holds, and that simulating into it again overwrites nothing real."""


def simulate(
    kind: str,
    folder: str | Path,
    *,
    clips: int | None = None,
    seconds: float | None = None,
    passes: int | None = None,
    seed: int = 0,
) -> Path:
    """Write a labelled data set and whole runs with their truth, and return the folder.

    "cart" is stereo sound of track faults, "rig" an IMU on contaminated rail. For the cart,
    `clips` is the number for each class, `seconds` their length, and `passes` the number of runs
    over the line.
    """
    lookup(dict.fromkeys(KINDS), kind, "simulator")
    folder = Path(folder)
    _refuse_other_data(folder)
    sizes: dict[str, Any] = {"clips": clips, "seconds": seconds, "passes": passes}
    sizes = {name: size for name, size in sizes.items() if size is not None}
    if kind == "cart":
        from railsense.simulation.cart import simulate_cart

        simulate_cart(folder, seed=seed, **sizes)
    elif sizes:
        raise RailsenseError(f"the rig has one size. Leave out --{next(iter(sizes))}.")
    else:
        from railsense.simulation.rig import simulate_rig

        simulate_rig(folder, seed=seed)
    (folder / NOTICE).write_text(
        f"Simulated by railsense ({kind}, seed {seed}). It shows how the tools work, "
        "not how accurate they are on real track.\n",
        encoding="utf-8",
    )
    return folder


def _refuse_other_data(folder: Path) -> None:
    """Keep a user's own manifest, route or recordings from being replaced by simulated ones."""
    if folder.is_dir() and not (folder / NOTICE).exists():
        for name in WRITTEN:
            if (folder / name).exists():
                raise RailsenseError(
                    f"{folder}: already holds {name}, which may be real data. Choose a new folder."
                )
