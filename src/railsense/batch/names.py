"""Give each recording of a batch a name of its own."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from railsense.batch.worker import Job
from railsense.output import as_text


def name_jobs(paths: Iterable[Path]) -> list[Job]:
    """Name each recording by its file name, or by the shortest path that tells it apart.

    The order is kept, and a file that is given twice is scanned once.
    """
    files: dict[str, Path] = {}
    for path in paths:
        files.setdefault(os.path.realpath(path), path)
    tails = [_tails(path) for path in files.values()]
    uses = Counter(tail for each in tails for tail in each)
    jobs = []
    for number, (path, each) in enumerate(zip(files.values(), tails, strict=True), 1):
        name = next((tail for tail in each if uses[tail] == 1), f"{each[0]} ({number})")
        jobs.append(Job(name, path, path.absolute()))
    return jobs


def _tails(path: Path) -> list[str]:
    """Return `c`, `b/c`, `a/b/c` and `/a/b/c`."""
    parts = as_text(os.path.abspath(path)).split(os.sep)
    return ["/".join(parts[first:]) for first in reversed(range(len(parts)))]
