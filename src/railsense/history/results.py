"""What comparing passes gives: sites, the passes that met them, and the level along the line.

A place is a distance along the line in metres. Where no pass has a chainage, places are guessed
from running time: they serve for drawing and sorting, and are never shown as figures.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from railsense.arrays import Floats
from railsense.drawable import Drawable
from railsense.history.marks import Mark
from railsense.history.sources import Source

State: TypeAlias = Literal["seen", "clear", "other", "not_assessed"]
"""What a pass made of a site. "other": a finding with another label covers most of it."""
Trend: TypeAlias = Literal[
    "new", "growing", "returned", "steady", "improving", "stale", "clear once", "gone"
]


class Visit(NamedTuple):
    """One pass at one site. It has a channel and times wherever the pass went over the site."""

    state: State
    channel: str | None = None
    start_s: float | None = None
    end_s: float | None = None
    severity_db: float | None = None
    change_db: float | None = None
    """Against the passes before it, at this place."""
    label: str | None = None
    """That of the scan's finding; None where only the level shows the site."""
    span: tuple[float, float] | None = None
    """The places between which it was seen."""
    peak: float | None = None
    """The place at which it was worst."""

    @property
    def length_m(self) -> float:
        return self.span[1] - self.span[0] if self.span else 0.0


@dataclass(frozen=True, kw_only=True)
class Site:
    """One fault, as all passes saw it. Rails are named facing increasing chainage."""

    label: str
    rail: str
    start_m: float | None
    """None where the line has no chainage."""
    end_m: float | None
    seen: int
    passes: int
    """How many passes assessed the spot."""
    trend: Trend | None
    """None where only one pass assessed the spot."""
    severity_db: float | None
    """At the latest sighting, as is the position."""
    latitude: float | None
    longitude: float | None
    expected: str | None
    also: str | None
    """The other labels that its sightings were given."""
    site: str = ""
    """Its id, such as `K7TR4`, which stays from one comparison to the next."""
    first_seen: str | None = None
    """The date of the pass, as 2026-03-01, or its name if it has no clock."""
    last_seen: str | None = None
    change_db: float | None = None
    """At the latest pass that assessed it, against that place's own history."""
    mark: str | None = None
    """`confirmed`, `rejected`, `relabelled` or `repaired`."""
    note: str | None = None
    kind: str | None = None
    between: str | None = None
    error_m: float | None = None
    overruled: bool = False
    """Its mark no longer holds: it was seen after the repair, or has grown since its rejection."""
    found_label: str = ""
    """Its label before any mark."""
    span: tuple[float, float] = (0.0, 0.0)
    """The places between which it lies now; `start_m` and `end_m`, if there are any."""
    history: tuple[Visit, ...] = field(repr=False)
    """One entry for each pass, oldest first."""

    def row(self) -> dict[str, Any]:
        """Return the columns of `sites.csv`."""
        return {name: getattr(self, name) for name in SITE_COLUMNS}


SITE_COLUMNS = tuple(
    it.name for it in fields(Site) if it.name not in ("found_label", "span", "history")
)
SIGHTING_COLUMNS = (
    *("site", "recording", "start_s", "end_s", "severity_db", "change_db"),
    *("channel", "label", "start_m", "end_m", "peak_m", "path"),
)
_TYPES = {"seen": pl.Int64, "passes": pl.Int64, "overruled": pl.Boolean} | dict.fromkeys(
    (
        *("label", "rail", "trend", "expected", "also", "site", "first_seen", "last_seen"),
        *("mark", "note", "kind", "between", "recording", "channel", "path"),
    ),
    pl.String,
)


@dataclass(frozen=True)
class Pass:
    """One run over the line. A recording that goes out and back is two, with one name."""

    name: str
    path: str | None
    start: datetime | None
    direction: int
    """+1 or -1, whichever way most of it went."""
    assessed: Mapping[str, Floats] = field(repr=False, compare=False)
    """By rail, the places that were assessed: shape (n, 2), in order and apart."""
    findings: int = 0
    unplaced: int = 0
    """How many of its findings have no place, and so belong to no site."""
    folder: str | None = None
    """The scan folder that it was read from."""
    source: Source = field(default=Source(name=""), repr=False, compare=False)
    """What marks know its recording by."""

    def assessed_m(self, rail: str, start_m: float, end_m: float) -> float:
        """Return how much of a stretch this pass assessed."""
        stretches = self.assessed.get(rail, np.empty((0, 2)))
        return float(np.diff(stretches.clip(start_m, end_m)).sum())


@dataclass(frozen=True)
class LevelMap:
    """The level by place and pass, in at most 1,000 equal steps along the line."""

    start: float
    end: float
    level_db: Mapping[str, Floats]
    """By rail, shape (passes, steps): over the pass's ordinary track. NaN where not assessed."""


@dataclass(frozen=True)
class Comparison(Drawable, view="comparison"):
    """The sites, most urgent first, and the passes that they come from, oldest first."""

    sites: tuple[Site, ...]
    passes: tuple[Pass, ...]
    notes: tuple[str, ...]
    """What had to be assumed."""
    notices: tuple[str, ...] = ()
    """What is missing from the list or out of date in it. Read these first."""
    has_chainage: bool = True
    levels: LevelMap | None = field(default=None, repr=False, compare=False)
    """None if no scan holds levels, as none in a folder of format 1 does."""
    stops: tuple[tuple[str, float], ...] = ()
    """The name and place of each stop that is known."""
    course: Floats = field(default_factory=lambda: np.empty((0, 2)), repr=False, compare=False)
    """Latitude and longitude along the line, shape (n, 2). Empty without positions."""
    marks: tuple[Mark, ...] = field(default=(), repr=False)
    """Those of its own folder and of its scans' folders, with the undone ones."""

    def table(self) -> pl.DataFrame:
        """Return `sites.csv`."""
        return pl.DataFrame([site.row() for site in self.sites], _schema(SITE_COLUMNS))

    def sightings(self) -> pl.DataFrame:
        """Return `sightings.csv`: a row for each pass that saw each site."""
        rows = [
            (
                *(site.site, run.name, it.start_s, it.end_s, it.severity_db, it.change_db),
                *(it.channel, it.label),
                *((*it.span, it.peak) if it.span and site.start_m is not None else (None,) * 3),
                run.path,
            )
            for site in self.sites
            for run, it in zip(self.passes, site.history, strict=True)
            if it.state == "seen"
        ]
        return pl.DataFrame(rows, _schema(SIGHTING_COLUMNS), orient="row")


def _schema(columns: tuple[str, ...]) -> pl.Schema:
    return pl.Schema({name: _TYPES.get(name, pl.Float64) for name in columns})
