"""The marks of a scan's or a comparison's folder, as examples for `train`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from railsense.errors import RailsenseError
from railsense.history.marks import Mark, Ruling, Span, Target, overlaps, place_marks, rulings
from railsense.history.marks_file import MARKS, is_marks_file
from railsense.history.sources import Source
from railsense.history.subject import Subject, is_reviewable
from railsense.reading.labels import Example
from railsense.reading.options import ReadOptions
from railsense.recording.recording import RAILS
from railsense.scanning.fingerprint import fingerprint

File = tuple[str, str | None]
"""A path, and the fingerprint of what lay there. A logger may use one name every week."""


@dataclass(frozen=True)
class Lessons:
    """What a review teaches. Examples have an empty `run`, as from a manifest that names none."""

    examples: list[Example]
    normal: str
    """The label of its ordinary track."""
    readings: dict[Path, ReadOptions]
    """How each example's file was read when it was scanned."""
    problems: list[str]
    """What was left out, and why."""


def is_review(path: Path) -> bool:
    """Return whether a DATA argument is for `read_lessons`."""
    return is_reviewable(path) if path.is_dir() else is_marks_file(path)


def read_lessons(path: Path, normal: str | None = None) -> Lessons:
    """Return what was marked in a folder, and ordinary track from the same recordings.

    Rejected findings and ordinary track get the label `normal`; by default, that of the scans.
    """
    folder = path if path.is_dir() else path.parent
    if not path.is_dir() and (path.name != MARKS or not is_reviewable(folder)):
        raise RailsenseError(
            f"{path}: holds marks from a page. Run `railsense review DIR --import {path}` on the "
            "page's folder, and then train on DIR."
        )
    subject = Subject.read(folder)
    normal = normal or subject.normal
    marks = [mark for mark in subject.marks(folder) if not mark.undone_at]
    targets = [*subject.targets, *_bygone(marks, subject)]
    said = rulings(marks, targets)
    rejected: list[Span] = []
    claimed: list[Span] = []
    faults: list[tuple[Span, str]] = []
    nameless = 0
    for target, ruling in zip(targets, said, strict=True):
        if ruling and ruling.mark == "rejected":
            rejected += _judged(target, ruling, subject)
            continue
        claimed += target.spans
        if ruling and ruling.label:
            faults += [(it, ruling.label) for it in _judged(target, ruling, subject)]
        elif ruling and ruling.mark != "noted":
            nameless += 1
    claimed += [span for span, _ in faults]

    used = [*(span.source for span, _ in faults), *(span.source for span in rejected)]
    files, problems = _present([*used, *subject.sources[-1:]])
    if not any(_file(source) in files for source in used):
        cause = problems[0] if used else "Mark and name some findings with `railsense review`."
        raise RailsenseError(f"{folder}: has no marks to learn from. {cause}")
    if nameless:
        problems.append(f"{nameless} marked finding(s) have no name, and are left out.")
    ordinary = [Span(source, *it) for source in files.values() for it in source.ordinary]
    cleared = _unclaimed([*rejected, *ordinary], claimed)
    labelled = [*faults, *((span, normal) for span in cleared)]
    examples = (_example(span, label) for span, label in labelled if _file(span.source) in files)
    readings = {Path(file): source.reading for (file, _), source in files.items()}
    problems = [f"{folder}: {problem}" for problem in problems]
    return Lessons(list(dict.fromkeys(examples)), normal, readings, problems)


def _example(span: Span, label: str) -> Example:
    rail = span.channel if span.channel in RAILS else None
    return Example(Path(str(span.source.path)), label, "", None, span.start_s, span.end_s, rail)


def _bygone(marks: Sequence[Mark], subject: Subject) -> list[Target]:
    """Return targets for marks whose finding, or whose recording, the folder no longer lists."""
    targets: list[Target] = []
    places = place_marks(marks, subject.targets)
    for mark, placed in reversed(list(zip(marks, places, strict=True))):
        if not placed and not place_marks([mark], targets)[0]:
            targets.append(Target(None, [_span(mark, subject)]))
    return targets


def _span(mark: Mark, subject: Subject) -> Span:
    source = next((it for it in subject.sources if mark.is_of(it)), None)
    try:
        source = source or Source(
            name=mark.recording,
            path=mark.file or None,
            fingerprint=mark.fingerprint or None,
            reading=TypeAdapter(ReadOptions).validate_json(mark.read_with or "{}"),
        )
    except ValidationError:
        raise RailsenseError(
            f"{MARKS}: read_with is damaged in the mark {mark.id}. Empty that cell."
        ) from None
    return Span(source, mark.channel, mark.start_s, mark.end_s)


def _judged(target: Target, ruling: Ruling, subject: Subject) -> list[Span]:
    """Return what a person looked at: the marked stretch, and a site's sightings before it."""
    mark = ruling.latest
    own = [at for at, span in enumerate(target.spans) if mark.is_of(span.source)]
    earlier = target.spans[: own[0]] if own and mark.site else []
    return [*earlier, _span(mark, subject)]


def _file(source: Source) -> File:
    return source.path or "", source.fingerprint


def _present(sources: Sequence[Source]) -> tuple[dict[File, Source], list[str]]:
    """Return the sources whose file is still what was scanned, and what became of the others."""
    present, problems = {}, []
    for (path, known), source in {_file(it): it for it in sources}.items():
        if not path or not Path(path).exists():
            problems.append(f"{path or source.name} is gone, so it is left out.")
        elif known and known != fingerprint(Path(path)):
            problems.append(f"{path} has changed since it was scanned, so it is left out.")
        else:
            present[path, known] = source
    return present, problems


def _unclaimed(spans: Sequence[Span], claimed: Sequence[Span]) -> Iterator[Span]:
    """Yield the parts of spans on which no finding stands, but for scraps under a window long."""
    by_file: dict[File, list[Span]] = {}
    for claim in sorted(claimed, key=lambda it: it.start_s):
        by_file.setdefault(_file(claim.source), []).append(claim)
    for span in spans:
        start_s, least_s = span.start_s, 0.99 * min(span.source.window_s, span.end_s - span.start_s)
        for claim in by_file.get(_file(span.source), ()):
            if overlaps(span, claim):
                if claim.start_s - start_s > least_s:
                    yield span._replace(start_s=start_s, end_s=claim.start_s)
                start_s = max(start_s, claim.end_s)
        if span.end_s - start_s >= least_s:
            yield span._replace(start_s=start_s)
