"""What the marks in a folder are about: a scan's findings, or a comparison's sites."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from railsense.errors import RailsenseError
from railsense.history.marks import Mark, Span, Target, merged
from railsense.history.marks_file import read_marks
from railsense.history.results import Comparison
from railsense.history.sources import Source
from railsense.scanning.folder import INDEX, read_scans
from railsense.scanning.results import Finding

SUBJECT = "review.json"
"""In a comparison's folder, so that it can be reviewed and learnt from without its scans."""
MAX_SIGHTINGS = 20
"""Of each site, the latest."""


class _Stored(BaseModel):
    sources: Sequence[Source]
    sites: list[tuple[str | None, list[tuple[int, str, float, float]]]]
    """Each site's id, and each sighting's index into `sources`, channel, start and end."""
    inherited: Sequence[Mark]


@dataclass(frozen=True)
class Subject:
    sources: Sequence[Source]
    """A comparison's are oldest first."""
    targets: Sequence[Target]
    inherited: Sequence[Mark] = ()
    """The marks that a comparison took from its scans' folders."""

    @property
    def normal(self) -> str:
        """The label of ordinary track."""
        return next((it.normal for it in self.sources if it.normal), "normal")

    @classmethod
    def of_findings(cls, findings: Sequence[Finding], sources: Sequence[Source]) -> Self:
        named = {source.name: source for source in sources}
        spans = (
            Span(named[it.recording], it.channel, it.start_s, it.end_s, it.peak_s)
            for it in findings
        )
        return cls(sources, [Target(None, [span]) for span in spans])

    @classmethod
    def of_comparison(cls, comparison: Comparison, own: Sequence[Mark]) -> Self:
        """`own` are the marks in the comparison's folder."""
        sources = [run.source for run in comparison.passes]
        targets = [
            Target(
                site.site,
                [
                    Span(source, visit.channel or "", visit.start_s, visit.end_s)
                    for source, visit in zip(sources, site.history, strict=True)
                    if visit.state == "seen" and visit.start_s is not None
                    if visit.end_s is not None
                ],
            )
            for site in comparison.sites
        ]
        ids = {mark.id for mark in own}
        return cls(sources, targets, [mark for mark in comparison.marks if mark.id not in ids])

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Read a folder that `scan` or `compare` wrote. One that holds both gives both."""
        check_reviewable(folder)
        scans = read_scans(folder) if (folder / INDEX).is_file() else []
        found = cls.of_findings(
            [it for scan in scans for it in scan.findings], [Source.of(scan) for scan in scans]
        )
        if not (folder / SUBJECT).is_file():
            return found
        try:
            stored = _Stored.model_validate_json((folder / SUBJECT).read_bytes())
            sites = [
                Target(site, [Span(stored.sources[it[0]], *it[1:]) for it in seen])
                for site, seen in stored.sites
            ]
        except (ValidationError, IndexError):
            raise RailsenseError(f"{folder / SUBJECT}: is damaged. Run `compare` again.") from None
        return cls([*found.sources, *stored.sources], [*sites, *found.targets], stored.inherited)

    def write(self, folder: Path) -> None:
        """Store a comparison's subject."""
        index = {id(source): at for at, source in enumerate(self.sources)}
        sites = [
            (site, [(index[id(it.source)], *it[1:4]) for it in spans[-MAX_SIGHTINGS:]])
            for site, spans in self.targets
        ]
        stored = _Stored(sources=self.sources, sites=sites, inherited=self.inherited)
        (folder / SUBJECT).write_text(stored.model_dump_json(), encoding="utf-8")

    def marks(self, folder: Path) -> list[Mark]:
        """Return all marks about it, as they now stand in its folder."""
        return merged(read_marks([folder]), self.inherited)

    def knows(self, mark: Mark) -> bool:
        """Return whether a mark was made on one of its recordings or sites."""
        of_source = any(mark.is_of(source) for source in self.sources)
        return of_source or any(target.site == mark.site for target in self.targets)


def is_reviewable(folder: Path) -> bool:
    """Return whether `scan` or `compare` wrote a folder."""
    return (folder / INDEX).is_file() or (folder / SUBJECT).is_file()


def check_reviewable(folder: Path) -> Path:
    """Return the folder, or say why it cannot be reviewed."""
    if not is_reviewable(folder):
        raise RailsenseError(
            f"{folder}: holds no {INDEX} and no {SUBJECT}. Name a folder that `scan` or "
            "`compare` wrote; for a comparison by railsense 0.1, run `compare` again."
        )
    return folder
