"""Scan one recording of a batch, on this machine or on a worker of a cluster."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from polars.exceptions import PanicException

from railsense.cores import limit_threads
from railsense.errors import RailsenseError
from railsense.model.scorer import Scorer
from railsense.output import as_text
from railsense.reading.formats import open_recording
from railsense.recording.recording import Block, Recording
from railsense.recording.rereading import remembering
from railsense.scanning.finished import scan_recording
from railsense.scanning.options import ScanOptions
from railsense.scanning.results import Scan

Teacher = Callable[[Recording, ScanOptions], Scorer]
"""Learns a model from the very recording that it is to scan."""

OVERHEAD_S = 0.015
BYTES_PER_S = 100e6


@dataclass(frozen=True)
class Job:
    """A recording to scan."""

    name: str
    """Unique in its batch."""
    given: Path
    """As the user wrote it, for messages."""
    path: Path
    """Absolute, since a cluster's workers run in other folders."""

    def work_s(self) -> float:
        """Guess how long the scan takes, well enough to choose how to spread a batch."""
        with suppress(OSError):
            return OVERHEAD_S + self.path.stat().st_size / BYTES_PER_S
        return OVERHEAD_S

    def as_given(self, message: str) -> str:
        return message.replace(str(self.path), str(self.given))

    def failure(self, error: BaseException) -> str:
        """Return a message that names this recording, whatever went wrong."""
        cause = self.as_given(str(error))
        if isinstance(error, OSError) and error.strerror:
            return f"{self.given}: cannot be read: {error.strerror}. Check the file."
        if not isinstance(error, RailsenseError):
            first_line = cause.strip().partition("\n")[0]
            return (
                f"{self.given}: could not be scanned ({type(error).__name__}: {first_line}). "
                "Check it with `railsense inspect`."
            )
        named = self.name in cause or str(self.given) in cause
        return cause if named else f"{self.given}: {cause}"

    def fatality(self) -> str:
        """Return the message for a recording that ends whichever process scans it."""
        return (
            f"{self.given}: the process that scanned it died, perhaps for want of memory. "
            "Check it with `railsense inspect`."
        )


@dataclass(frozen=True)
class Scanned:
    """A scan, and what a batch must remember about it."""

    scan: Scan
    with_excerpt: tuple[int, ...]
    """The findings, by index, that had an excerpt when the scan was made."""
    has_normal: bool
    """Whether it had excerpts of ordinary track then."""


Outcome = Scanned | str
"""The text is a failure's message."""


def scan_job(
    job: Job, scorer: Scorer | Teacher, options: ScanOptions, stop: threading.Event | None = None
) -> Outcome:
    """Scan a recording; no fault of it raises. Setting `stop` abandons it within one block."""
    try:
        with limit_threads():
            recording = replace(open_recording(job.path, options.reading), name=job.name)
            scan = _scan(scorer, _until(stop, recording) if stop else recording, options)
    except (Exception, PanicException) as error:
        return job.failure(error)
    with_excerpt = (at for at, finding in enumerate(scan.findings) if finding.excerpt is not None)
    problems = tuple(as_text(job.as_given(problem)) for problem in scan.problems)
    return Scanned(
        replace(scan, problems=problems), tuple(with_excerpt), bool(scan.normal_excerpts)
    )


def _scan(scorer: Scorer | Teacher, recording: Recording, options: ScanOptions) -> Scan:
    if isinstance(scorer, Scorer):
        return scan_recording(scorer, recording, options)
    recording = remembering(recording)
    own = scorer(recording, options)
    return replace(scan_recording(own, recording, options), own_card=own.card)


def _until(stop: threading.Event, recording: Recording) -> Recording:
    def blocks() -> Iterator[Block]:
        for block in recording.blocks():
            if stop.is_set():
                raise InterruptedError
            yield block

    return replace(recording, blocks=blocks)
