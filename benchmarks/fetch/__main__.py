"""Fetch the public recordings from GitHub, and lay them out as tests and benchmarks expect.

A set that is already there is left as it is. Each keeps its own licence; see its CREDIT.txt.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.fetch import labelled, rides
from benchmarks.harness import DATA

SETS = {
    "data/corrugation": labelled.corrugation,
    "data/borealtc": labelled.borealtc,
    "data/esc10": labelled.esc10,
    "rides": rides.rides,
}


def fetch(convert, target):
    """Make `target` whole or not at all."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".fetching-", dir=target.parent) as name:
        stage = Path(name) / target.name
        stage.mkdir()
        credit = "".join(f"{source}\n" for source in convert(stage))
        (stage / "CREDIT.txt").write_text(credit, encoding="utf-8")
        stage.rename(target)


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fetch", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DATA.parent, help="%(default)s")
    folder, failed = parser.parse_args(arguments).folder, False
    for name, convert in SETS.items():
        if (folder / name).exists():
            print(f"{folder / name}: is already there.")
            continue
        print(f"{folder / name}: fetching.", flush=True)
        try:
            fetch(convert, folder / name)
        except OSError as error:
            print(f"{folder / name}: was not fetched. {error}", file=sys.stderr)
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
