"""The real data sets, and parts of them."""

import csv
from pathlib import Path

from benchmarks.harness import DATA

OPTIONS = {"corrugation": {"rate": 2000}, "borealtc": {"window": 1.7}, "esc10": {}}


def rows(name, keep=lambda row: True):
    """Return the rows of a set's manifest that `keep` accepts, with absolute paths."""
    with open(DATA / name / "manifest.csv", newline="") as file:
        listed = [row | {"file": str(DATA / name / row["file"])} for row in csv.DictReader(file)]
    return [row for row in listed if keep(row)]


def odd_fold(row):
    return int(row["fold"]) % 2 == 1


def manifest(folder, listed):
    """Write rows as a manifest, and return its path."""
    path = Path(folder) / "manifest.csv"
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, listed[0])
        writer.writeheader()
        writer.writerows(listed)
    return path
