"""A folder of simulated data, which says that it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from railsense.output import staged_folder

NOTICE = "SIMULATED.txt"


@contextmanager
def simulated_folder(folder: Path, kind: str, seed: int) -> Iterator[Path]:
    """Yield a folder to write into. Its files replace only those of an earlier simulation."""
    with staged_folder(folder, "simulate", expected=["manifest.csv", "truth.csv", NOTICE]) as stage:
        (stage / NOTICE).write_text(
            f"Simulated by railsense ({kind}, seed {seed}). It shows how the tools work, "
            "not how accurate they are on real track.\n",
            encoding="utf-8",
        )
        yield stage
