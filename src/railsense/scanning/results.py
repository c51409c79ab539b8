"""What a scan gives: scored windows, findings, and the events of a live stream."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from railsense.arrays import Floats
from railsense.drawable import Drawable
from railsense.model.card import Card
from railsense.reading.options import ReadOptions

if TYPE_CHECKING:
    import polars as pl

IMPACT, ROUGH, QUIET = "impact", "rough", "quiet"
AMOUNTS = ("amount", "amount_low", "amount_high")
EXCERPTS = 100
"""How many findings of a recording, or of a batch, keep their samples. So memory stays flat."""


class WindowScore(NamedTuple):
    """One window of one rail or stack, or a stretch that no window covers."""

    channel: str
    start_s: float
    end_s: float
    label: str
    confidence: float | None = None
    novelty: float | None = None
    reason: str | None = None
    speed_kmh: float | None = None
    amount: float | None = None
    amount_low: float | None = None
    amount_high: float | None = None


@dataclass(frozen=True)
class Finding:
    """A stretch of one rail with one label other than normal. None stands for unknown."""

    recording: str
    channel: str
    label: str
    start_s: float
    end_s: float
    confidence: float
    """That of its most confident window."""
    severity_db: float | None = None
    start_m: float | None = None
    """The lower chainage, whichever way the vehicle went."""
    end_m: float | None = None
    latitude: float | None = None
    longitude: float | None = None
    speed_kmh: float | None = None
    wavelength_mm: float | None = None
    expected: str | None = None
    """The known asset at this place, if any."""
    direction: int | None = None
    """+1 if the vehicle went towards higher chainage, -1 if towards lower."""
    rail: str | None = None
    """`left` or `right`, facing increasing chainage."""
    kind: str | None = None
    """`impact`, `rough` or `quiet`. It needs no training."""
    peak_s: float | None = None
    """When it is at its worst."""
    peak_m: float | None = None
    peak: float | None = None
    """How strong it is then, in the channel's unit."""
    error_m: float | None = None
    """How far off its place may be."""
    between: str | None = None
    """The stops before and after it."""
    after_stop_s: float | None = None
    """The time since the vehicle left the stop before it."""
    after_stop_m: float | None = None
    amount: float | None = None
    """The mean of its windows' estimates, if the model was trained with an amount."""
    amount_low: float | None = None
    """The mean ends of their 90% intervals."""
    amount_high: float | None = None
    excerpt: Floats | None = field(default=None, repr=False, compare=False)
    """Its loudest window, (channels, samples) at the model's rate. Only the worst keep theirs."""

    def row(self) -> dict[str, Any]:
        """Return the columns of `findings.csv`."""
        return {name: getattr(self, name) for name in FINDING_COLUMNS}


FINDING_COLUMNS = tuple(column.name for column in fields(Finding) if column.name != "excerpt")


@dataclass(frozen=True)
class Event:
    """A finding as it stands when it opens, or when it closes."""

    event: Literal["open", "close"]
    finding: Finding

    def row(self) -> dict[str, Any]:
        """Return `event` and the columns of `findings.csv`."""
        return {"event": self.event, **self.finding.row()}


@dataclass(frozen=True)
class Scan(Drawable, view="scan"):
    """The result for one recording."""

    recording: str
    findings: tuple[Finding, ...]
    """Worst first."""
    windows: "pl.DataFrame" = field(repr=False, compare=False)
    """The columns of `windows.csv`, in time order."""
    duration_s: float
    normal: str | None
    """The label of ordinary track."""
    path: str | None = None
    start: datetime | None = None
    basis: str | None = None
    """What chainage is measured by: "route", "column" or "travelled"."""
    route: str | None = None
    """A digest of the route, equal between scans along the same line."""
    start_km: float | None = None
    problems: tuple[str, ...] = ()
    normal_excerpts: Mapping[str, Floats] = field(default_factory=dict, repr=False, compare=False)
    """By channel, its most ordinary window."""
    misfit: str | None = None
    """A sentence, if the model does not fit this recording at all."""
    fingerprint: str | None = None
    """Tells the recording's file from others, whatever its name."""
    reading: ReadOptions | None = None
    """How the file was read."""
    profile: "pl.DataFrame | None" = field(default=None, repr=False, compare=False)
    """The columns of `profile.csv`. Folders of format 1 have none."""
    ticks: "pl.DataFrame | None" = field(default=None, repr=False, compare=False)
    """The ride, four times a second, for comparing it with others. Format 1 has none."""
    own_card: Card | None = field(default=None, repr=False, compare=False)
    """The card of the model that the ride was learnt into, if the scan was given none."""


def urgency(finding: Finding) -> tuple[bool, float, float]:
    """The one order of findings: by the size of the departure, louder or quieter, then by
    confidence. Those at known assets come after all others.
    """
    return not finding.expected, abs(finding.severity_db or 0), finding.confidence


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    """Sort by `urgency`."""
    return sorted(findings, key=urgency, reverse=True)
