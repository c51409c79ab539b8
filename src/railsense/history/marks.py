"""What people have said about findings and sites, and which of them each mark belongs to.

A mark names a stretch of a recording, not a row of a list, so it outlives a new scan or a new
model. Marks are only ever added or undone, never changed or removed. So any two lists of them
merge, in any order, without loss. `reporting/static/shared/marks.js` follows the same rules.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Literal, NamedTuple, Self, TypeAlias

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, model_validator

from railsense.history.sources import Source
from railsense.model.labels import RESERVED
from railsense.recording.recording import RAILS

SLACK_S = 1.0
"""How far the ends of a finding move between models, which cut their windows differently."""
LEAST_LIKENESS = 1 / 3
"""Of the time that a mark and a finding cover together, the share that both must cover."""

Status: TypeAlias = Literal["confirmed", "rejected", "relabelled", "repaired", "noted"]


def _one_line(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", "").split())


class Mark(BaseModel):
    """One row of `marks.csv`. `id` comes last, so that a row that was cut short is noticed."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, extra="forbid")

    mark: Status
    label: Annotated[str, Field(max_length=200), AfterValidator(_one_line)] = ""
    repaired_on: date | None = None
    note: Annotated[str, Field(max_length=5000), AfterValidator(_one_line)] = ""
    site: str = ""
    rail: str = ""
    start_m: float | None = None
    """For people, as is `rail`. A new route changes both, so neither says where a mark belongs."""
    recording: str
    channel: str = ""
    start_s: float
    end_s: float
    file: str = ""
    read_with: str = ""
    """The `ReadOptions` of `file` as JSON, for training after it has left the folder's scans."""
    fingerprint: str = ""
    marked_at: AwareDatetime
    undone_at: AwareDatetime | None = None
    id: Annotated[str, Field(pattern=r"^m[0-9a-f]{16}$")]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.end_s < self.start_s:
            raise ValueError("end_s is before start_s")
        if self.label.lower() in RESERVED:
            raise ValueError(f"the label {self.label!r} is reserved")
        if self.mark == "relabelled" and not self.label:
            raise ValueError("a relabelled mark needs a label")
        if self.mark == "repaired" and not self.repaired_on:
            raise ValueError("a repaired mark needs a date in repaired_on")
        return self

    def is_of(self, source: Source) -> bool:
        """Return whether this was made on that recording. Format 1 has no fingerprints."""
        if self.fingerprint and source.fingerprint:
            return self.fingerprint == source.fingerprint
        return self.file == source.path if self.file else self.recording == source.name


class Span(NamedTuple):
    """A stretch of one channel of a recording."""

    source: Source
    channel: str
    start_s: float
    end_s: float
    peak_s: float | None = None


class Target(NamedTuple):
    """What can be marked: a site with its sightings, or a finding with no `site` and one span."""

    site: str | None
    spans: Sequence[Span]


@dataclass(frozen=True)
class Ruling:
    """The sum of the marks on one finding or site. Later marks outrank earlier ones."""

    marks: tuple[Mark, ...]
    """Oldest first, and none of them undone."""

    @property
    def latest(self) -> Mark:
        """The mark that decides. A note alone leaves an earlier decision standing."""
        return next((it for it in self.marks[::-1] if it.mark != "noted"), self.marks[-1])

    @property
    def mark(self) -> Status:
        return self.latest.mark

    @property
    def label(self) -> str | None:
        """The name that a person last gave it or agreed with."""
        return next((it.label for it in self.marks[::-1] if it.label), None)

    @property
    def repaired_on(self) -> date | None:
        return self.latest.repaired_on

    @property
    def note(self) -> str:
        return " / ".join(it.note for it in self.marks if it.note)


def merged(*lists: Iterable[Mark]) -> list[Mark]:
    """Return each mark once, oldest first. One that is undone in any list is undone."""
    by_id: dict[str, Mark] = {}
    for marks in lists:
        for mark in marks:
            known = by_id.setdefault(mark.id, mark)
            if mark.undone_at and not known.undone_at:
                by_id[mark.id] = known.model_copy(update={"undone_at": mark.undone_at})
    return sorted(by_id.values(), key=lambda mark: (mark.marked_at, mark.id))


def rulings(marks: Iterable[Mark], targets: Sequence[Target]) -> list[Ruling | None]:
    """Return what has been said about each target."""
    standing = [mark for mark in merged(marks) if not mark.undone_at]
    said: list[list[Mark]] = [[] for _ in targets]
    for mark, places in zip(standing, place_marks(standing, targets), strict=True):
        for at in places:
            said[at].append(mark)
    return [Ruling(tuple(own)) if own else None for own in said]


def place_marks(marks: Sequence[Mark], targets: Sequence[Target]) -> list[list[int]]:
    """Return for each mark the targets that it belongs to: its site, or else the likest spans."""
    if not marks:
        return []
    sites = {target.site: at for at, target in enumerate(targets) if target.site}
    sources: dict[int, Source] = {}
    spans: dict[int, list[tuple[int, Span]]] = defaultdict(list)
    for at, target in enumerate(targets):
        for span in target.spans:
            sources[id(span.source)] = span.source
            spans[id(span.source)].append((at, span))

    def likest(mark: Mark) -> list[int]:
        own = (it for key, source in sources.items() if mark.is_of(source) for it in spans[key])
        near = [(_likeness(mark, span), at) for at, span in own if overlaps(mark, span)]
        best = max([LEAST_LIKENESS, *(likeness for likeness, _ in near)])
        return sorted({at for likeness, at in near if likeness == best})

    return [[sites[mark.site]] if mark.site in sites else likest(mark) for mark in marks]


def overlaps(one: Mark | Span, other: Mark | Span) -> bool:
    """Return whether two stretches of one recording share a moment, and are not on two rails."""
    in_time = one.start_s <= other.end_s and other.start_s <= one.end_s
    return in_time and {one.channel, other.channel} != set(RAILS)


def _likeness(mark: Mark, span: Span) -> float:
    """One model hears a blow where another hears a long stretch with that blow as its peak.

    They are the same thing; but to reject a part of a stretch is not to reject all of it.
    """
    shared = min(mark.end_s, span.end_s) - max(mark.start_s, span.start_s)
    covered = max(mark.end_s, span.end_s) - min(mark.start_s, span.start_s)
    has_peak = span.peak_s is not None and mark.start_s <= span.peak_s <= mark.end_s
    is_part = span.end_s - span.start_s - shared > 2 * SLACK_S
    least = LEAST_LIKENESS if has_peak and not (is_part and mark.mark == "rejected") else 0
    return max(least, (shared + 2 * SLACK_S) / (covered + 2 * SLACK_S))
