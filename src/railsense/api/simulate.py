"""`railsense.simulate`: recordings with known truth."""

from pathlib import Path
from typing import Any

from railsense.api.checking import checked
from railsense.errors import RailsenseError, lookup
from railsense.simulation.folder import NOTICE

OPTIONS = {
    "ride": ("passes", "rate", "vehicle"),
    "cart": ("clips", "seconds", "passes"),
    "rig": ("runs",),
}


@checked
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
        Where to write. Only the files of an earlier simulation are ever replaced.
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
    if wrong := sorted(options.keys() - allowed):
        raise RailsenseError(f"the {kind} has no --{wrong[0]}. It takes --{', --'.join(allowed)}.")
    if kind == "ride":
        from railsense.simulation.ride import simulate_rides

        simulate_rides(folder, seed=seed, **options)
    elif kind == "cart":
        from railsense.simulation.cart import simulate_cart

        simulate_cart(folder, seed=seed, **options)
    else:
        from railsense.simulation.rig import simulate_rig

        simulate_rig(folder, seed=seed, **options)
    return folder


def is_simulated(recording: Path) -> bool:
    """Return whether a file lies in a folder that `simulate` wrote."""
    return any((folder / NOTICE).is_file() for folder in recording.resolve().parents)
