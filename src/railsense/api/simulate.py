"""`railsense.simulate`: recordings with known truth."""

from pathlib import Path
from typing import Any

from railsense.errors import RailsenseError, lookup

SIZES = {"cart": ("clips", "seconds", "passes"), "rig": ("runs",)}
WRITTEN = (
    "manifest.csv",
    "truth.csv",
    "assets.csv",
    "route.geojson",
    "clips",
    "passes",
    "runs",
    "segments",
    "model.railsense",
    "scan",
    "sites",
)
"""What `simulate` writes, and `demo` after it."""
NOTICE = "SIMULATED.txt"
"""Says what the folder holds, and that simulating into it again overwrites nothing real."""


def simulate(
    kind: str,
    folder: str | Path,
    *,
    clips: int | None = None,
    seconds: float | None = None,
    passes: int | None = None,
    runs: int | None = None,
    seed: int = 0,
) -> Path:
    """Write a labelled data set and whole runs with their truth, and return the folder.

    "cart" is stereo sound of track faults, "rig" an IMU on contaminated rail. For the cart,
    `clips` is the number for each class, `seconds` their length, and `passes` the number of runs
    over the line. For the rig, `runs` is the number for each class.
    """
    allowed, folder = lookup(SIZES, kind, "simulator"), Path(folder)
    given = {"clips": clips, "seconds": seconds, "passes": passes, "runs": runs}
    sizes: dict[str, Any] = {name: size for name, size in given.items() if size is not None}
    for name in sorted(sizes.keys() - allowed):
        raise RailsenseError(f"the {kind} has no --{name}. It takes --{', --'.join(allowed)}.")
    _refuse_other_data(folder)
    if kind == "cart":
        from railsense.simulation.cart import simulate_cart

        simulate_cart(folder, seed=seed, **sizes)
    else:
        from railsense.simulation.rig import simulate_rig

        simulate_rig(folder, seed=seed, **sizes)
    (folder / NOTICE).write_text(
        f"Simulated by railsense ({kind}, seed {seed}). It shows how the tools work, "
        "not how accurate they are on real track.\n",
        encoding="utf-8",
    )
    return folder


def is_simulated(recording: Path) -> bool:
    """Return whether a file lies in a folder that `simulate` wrote."""
    return any((folder / NOTICE).is_file() for folder in recording.resolve().parents)


def _refuse_other_data(folder: Path) -> None:
    """Keep a user's own manifest, route or recordings from being replaced by simulated ones."""
    if folder.is_dir() and not (folder / NOTICE).exists():
        for name in WRITTEN:
            if (folder / name).exists():
                raise RailsenseError(
                    f"{folder}: already holds {name}, which may be real data. Choose a new folder."
                )
