"""`railsense.simulate`: recordings with known truth."""

from pathlib import Path
from typing import Any

from railsense.errors import RailsenseError, lookup

OPTIONS = {
    "ride": ("passes", "rate", "vehicle"),
    "cart": ("clips", "seconds", "passes"),
    "rig": ("runs",),
}
WRITTEN = (
    "manifest.csv",
    "truth.csv",
    "assets.csv",
    "route.geojson",
    "stops.csv",
    "rides",
    "gps",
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
    rate: float | None = None,
    vehicle: str | None = None,
    seed: int = 0,
) -> Path:
    """Write simulated recordings with their truth, and return the folder.

    Parameters
    ----------
    kind
        "ride" is a phone on a tram or a metro, "cart" stereo sound of track faults, and "rig" an
        IMU on contaminated rail. The cart and the rig come with a labelled data set.
    folder
        Where to write. A folder that may hold real data is refused.
    clips, seconds
        The cart's clips for each class (36), and their length (2).
    passes
        The number of weekly rides, or of the cart's passes over its line (4).
    runs
        The rig's runs for each class (10).
    rate, vehicle
        A ride's samples a second, from 50 to 2000 (200), and "tram" or "metro".
    seed
        The same seed writes the same files.

    Examples
    --------
    >>> import railsense
    >>> folder = railsense.simulate("ride", "tram", passes=2)
    >>> sorted(path.name for path in (folder / "rides").iterdir())
    ['ride_1.csv', 'ride_2.csv']
    """
    allowed, folder = lookup(OPTIONS, kind, "simulator"), Path(folder)
    given = {
        "clips": clips,
        "seconds": seconds,
        "passes": passes,
        "runs": runs,
        "rate": rate,
        "vehicle": vehicle,
    }
    options: dict[str, Any] = {name: it for name, it in given.items() if it is not None}
    for name in sorted(options.keys() - allowed):
        raise RailsenseError(f"the {kind} has no --{name}. It takes --{', --'.join(allowed)}.")
    _refuse_other_data(folder)
    if kind == "ride":
        from railsense.simulation.ride import simulate_rides

        simulate_rides(folder, seed=seed, **options)
    elif kind == "cart":
        from railsense.simulation.cart import simulate_cart

        simulate_cart(folder, seed=seed, **options)
    else:
        from railsense.simulation.rig import simulate_rig

        simulate_rig(folder, seed=seed, **options)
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
