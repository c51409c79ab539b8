"""Scan one recording of a batch, on this machine or on a worker of a cluster."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from polars.exceptions import PanicException

from railsense.cores import limit_threads
from railsense.errors import RailsenseError, RailsenseWarning
from railsense.model.scorer import Scorer
from railsense.output import as_text
from railsense.reading.formats import open_recording
from railsense.recording.recording import Block, Recording
from railsense.scanning.options import ScanOptions
from railsense.scanning.results import Scan
from railsense.scanning.whole import scan_recording

Teacher = Callable[[Recording, ScanOptions], Scorer]
"""Learns a model from the very recording that it is to scan."""


@dataclass(frozen=True)
class Job:
    """A recording to scan."""

    name: str
    """Unique in its batch."""
    given: Path
    """As the user wrote it, for messages."""
    path: Path
    """Absolute, since a cluster's workers run in other folders."""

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
    warnings: tuple[str, ...]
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
        with _WARNINGS.of_this_thread() as messages, limit_threads():
            recording = replace(open_recording(job.path, options.reading), name=job.name)
            scan = _scan(scorer, _until(stop, recording) if stop else recording, options)
    except (Exception, PanicException) as error:
        return job.failure(error)
    with_excerpt = (at for at, finding in enumerate(scan.findings) if finding.excerpt is not None)
    once = tuple(dict.fromkeys(as_text(job.as_given(message)) for message in messages))
    # The warnings hold the file's own problems, and those that only showed while it was read.
    problems = (message.removeprefix(f"{as_text(job.given)}: ") for message in once)
    scan = replace(scan, problems=tuple(dict.fromkeys([*scan.problems, *problems])))
    return Scanned(scan, once, tuple(with_excerpt), bool(scan.normal_excerpts))


def _scan(scorer: Scorer | Teacher, recording: Recording, options: ScanOptions) -> Scan:
    if isinstance(scorer, Scorer):
        return scan_recording(scorer, recording, options)
    own = scorer(recording, options)
    return replace(scan_recording(own, recording, options), own_card=own.card)


def _until(stop: threading.Event, recording: Recording) -> Recording:
    def blocks() -> Iterator[Block]:
        for block in recording.blocks():
            if stop.is_set():
                raise InterruptedError
            yield block

    return replace(recording, blocks=blocks)


class _Warnings:
    """Collects each thread's warnings apart, which `warnings.catch_warnings` alone cannot."""

    def __init__(self) -> None:
        self._lock, self._catching = threading.Lock(), ExitStack()
        self._by_thread: dict[int, list[str]] = {}

    @contextmanager
    def of_this_thread(self) -> Iterator[list[str]]:
        with self._lock:
            if not self._by_thread:
                self._catching.enter_context(warnings.catch_warnings())
                warnings.simplefilter("always", RailsenseWarning)
                self._show_others, warnings.showwarning = warnings.showwarning, self._show
            messages = self._by_thread[threading.get_ident()] = []
        try:
            yield messages
        finally:
            with self._lock:
                del self._by_thread[threading.get_ident()]
                if not self._by_thread:
                    self._catching.close()

    def _show(self, message: Warning | str, *where: Any, **more: Any) -> None:
        messages = self._by_thread.get(threading.get_ident())
        if messages is not None and isinstance(message, RailsenseWarning):
            messages.append(str(message))
        else:
            self._show_others(message, *where, **more)


_WARNINGS = _Warnings()
