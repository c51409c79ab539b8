"""Keep a batch's memory flat: only its worst findings hold on to their samples."""

from collections.abc import Sequence
from dataclasses import replace

from railsense.batch.worker import Job, Scanned
from railsense.scanning.results import EXCERPTS, Finding, worst_first


class TrimmedScans:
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
        beaten = {name}
        if scanned.with_excerpt:
            rivals = [finding for finding in self._worst if finding.recording != name]
            rivals += [scanned.scan.findings[at] for at in scanned.with_excerpt]
            ranked = worst_first(sorted(rivals, key=lambda it: self._order[it.recording]))
            self._worst = ranked[:EXCERPTS]
            beaten |= {finding.recording for finding in ranked[EXCERPTS:]}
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
