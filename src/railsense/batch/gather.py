"""Scan many recordings. The result depends on neither who scanned them nor in which order."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from typing import NamedTuple

from railsense.batch.cache import Cache
from railsense.batch.excerpts import TrimmedScans
from railsense.batch.worker import Job, Outcome
from railsense.errors import RailsenseError
from railsense.output import as_text
from railsense.progress import steps
from railsense.scanning.results import Scan

TOLD = 20
"""How many failures are listed when every recording fails, most likely for one cause."""

Outcomes = Generator[tuple[Job, Outcome], None, None]
Runner = Callable[[Sequence[Job]], Outcomes]
"""Scans jobs, and yields each as it finishes."""


class Gathered(NamedTuple):
    """In the order of the jobs."""

    scans: dict[Job, Scan]
    failures: dict[Job, str]
    resumed: int


def gather(jobs: Sequence[Job], cache: Cache, run: Runner) -> Gathered:
    """Scan what the cache lacks. Fails only if no recording at all could be scanned."""
    held, failures = TrimmedScans(jobs), {}
    for job in jobs:
        if scanned := cache.load(job):
            held.add(scanned)
    resumed = set(held.scanned)
    # A second round is for cached scans whose findings have only now come among the worst.
    while wanted := [job for job in jobs if job.name not in failures and held.lacks(job)]:
        with closing(run(wanted)) as outcomes:
            for job, outcome in steps(outcomes, "Scanning", len(wanted)):
                resumed.discard(job.name)
                if isinstance(outcome, str):
                    failures[job.name] = outcome
                else:
                    cache.save(held.add(outcome))
    scans = {job: held.scanned[job.name].scan for job in jobs if job.name not in failures}
    messages = {job: as_text(failures[job.name]) for job in jobs if job.name in failures}
    if not scans:
        rest = [f"and {len(messages) - TOLD} more."] if len(messages) > TOLD else []
        raise RailsenseError("\n".join([*list(messages.values())[:TOLD], *rest]))
    return Gathered(scans, messages, len(resumed))
