"""Scan many recordings. The result depends on neither who scanned them nor in which order."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from railsense.batch.cache import Cache
from railsense.batch.worker import Job, Outcome, Scanned
from railsense.errors import RailsenseError, warn
from railsense.output import as_text
from railsense.progress import steps
from railsense.scanning.results import EXCERPTS, Finding, Scan, worst_first

TOLD = 20
"""How many failures are listed when every recording fails, most likely for one cause."""

Outcomes = Generator[tuple[Job, Outcome], None, None]
Runner = Callable[[Sequence[Job]], Outcomes]
"""Scans jobs, and yields each as it finishes."""


class Gathered(NamedTuple):
    scans: tuple[Scan, ...]
    failures: tuple[str, ...]
    resumed: int


def gather(jobs: Sequence[Job], cache: Cache, run: Runner) -> Gathered:
    """Scan what the cache lacks. Fails only if no recording at all could be scanned."""
    shelf, failures = _Shelf(jobs), {}
    for job in jobs:
        if scanned := cache.load(job):
            shelf.add(scanned)
    resumed = set(shelf.scanned)
    # A second round is for cached scans whose findings have only now come among the worst.
    while wanted := [job for job in jobs if job.name not in failures and shelf.lacks(job)]:
        with closing(run(wanted)) as outcomes:
            for job, outcome in steps(outcomes, "Scanning", len(wanted)):
                resumed.discard(job.name)
                if isinstance(outcome, str):
                    failures[job.name] = outcome
                else:
                    cache.save(shelf.add(outcome))
    done = [shelf.scanned[job.name] for job in jobs if job.name not in failures]
    messages = tuple(as_text(failures[job.name]) for job in jobs if job.name in failures)
    if not done:
        rest = [f"and {len(messages) - TOLD} more."] if len(messages) > TOLD else []
        raise RailsenseError("\n".join([*messages[:TOLD], *rest]))
    for message in dict.fromkeys(message for scanned in done for message in scanned.warnings):
        warn(message)
    return Gathered(tuple(scanned.scan for scanned in done), messages, len(resumed))


class _Shelf:
    """Holds scans, and of their excerpts only those of the worst findings so far."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        self.scanned: dict[str, Scanned] = {}
        self._order = {job.name: at for at, job in enumerate(jobs)}
        self._worst: list[Finding] = []
        self._reference: str | None = None
        """The first recording with ordinary track, for findings whose own recording has none."""

    def add(self, scanned: Scanned) -> Scanned:
        """Take a scan, and return it without the excerpts that are not among the worst."""
        name = scanned.scan.recording
        self.scanned[name] = scanned
        rivals = [finding for finding in self._worst if finding.recording != name]
        rivals += [scanned.scan.findings[at] for at in scanned.with_excerpt]
        ranked = worst_first(sorted(rivals, key=lambda finding: self._order[finding.recording]))
        self._worst = ranked[:EXCERPTS]
        beaten = {name, *(finding.recording for finding in ranked[EXCERPTS:])}
        if scanned.has_normal:
            candidates = {name, self._reference or name}
            self._reference = min(candidates, key=self._order.__getitem__)
            beaten |= candidates
        for recording in beaten:
            self._trim(recording)
        return self.scanned[name]

    def lacks(self, job: Job) -> bool:
        """Return whether a job has no scan, or one that was stored without a needed excerpt."""
        if job.name not in self.scanned:
            return True
        if job.name == self._reference and not self.scanned[job.name].scan.normal_excerpts:
            return True
        return any(it.recording == job.name and it.excerpt is None for it in self._worst)

    def _trim(self, name: str) -> None:
        """Ordinary windows are there to be compared with findings, so they go with the last."""
        scan = self.scanned[name].scan
        kept = {finding for finding in self._worst if finding.recording == name}
        findings = (
            finding
            if finding.excerpt is None or finding in kept
            else replace(finding, excerpt=None)
            for finding in scan.findings
        )
        normal = scan.normal_excerpts if kept or name == self._reference else {}
        trimmed = replace(scan, findings=tuple(findings), normal_excerpts=normal)
        self.scanned[name] = replace(self.scanned[name], scan=trimmed)
