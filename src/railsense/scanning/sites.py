"""Sightings from several passes to sites, each with its history and trend."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, TypeAlias

import numpy as np

from railsense.model.labels import UNKNOWN
from railsense.scanning.passes import Pass, Sighting

JOIN_M = 5.0
"""Sightings of one label on one rail are one site if no more than this lies between them."""
MARGIN_M = 15.0
"""An `unknown` sighting joins a named site if half of it lies this near."""
ASSESSED = 0.9
"""The share of a site that a pass must have assessed in order to count."""
CLEAR_PASSES = 2
"""A site is gone after this many clear passes in a row."""
NEW_PASSES = 3
"""A site that an earlier pass did not see is new for this many passes."""
GROWTH_DB, GROWTH_M = 4.0, 25.0
"""A site grows if it gets this much louder, or this much longer and by a third."""

State: TypeAlias = Literal["seen", "clear", "other", "not_assessed"]
"""What a pass made of a site. "other": a finding with another label covers most of it."""
Trend: TypeAlias = Literal["new", "growing", "steady", "gone"]


@dataclass(frozen=True)
class Visit:
    """One pass at one site."""

    state: State
    severity_db: float | None = None
    length_m: float = 0.0


@dataclass(frozen=True)
class Site:
    """One fault, as all passes saw it. Rails are named facing increasing chainage."""

    label: str
    rail: str
    start_m: float
    end_m: float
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
    history: tuple[Visit, ...]
    """One entry for each pass, oldest first."""

    def row(self) -> dict[str, Any]:
        """Return the columns of `sites.csv`."""
        return {name: getattr(self, name) for name in SITE_COLUMNS}


SITE_COLUMNS = tuple(column.name for column in fields(Site) if column.name != "history")


@dataclass
class _Group:
    label: str
    start_m: float
    end_m: float
    sightings: list[Sighting]


def find_sites(passes: Sequence[Pass]) -> list[Site]:
    """Return all sites: first those seen again and still there, and of those the worst."""
    by_rail = defaultdict(list)
    for run in passes:
        for sighting in run.sightings:
            by_rail[sighting.rail].append(sighting)
    sites = []
    for rail, sightings in by_rail.items():
        spans = np.array([(seen.start_m, seen.end_m) for seen in sightings])
        for group in _group(sightings):
            covered_m = np.diff(spans.clip(group.start_m, group.end_m))[:, 0]
            nearby = np.flatnonzero(2 * covered_m > group.end_m - group.start_m)
            flagged = {sightings[at].visit for at in nearby}
            history = [_visit(group, rail, at, run, at in flagged) for at, run in enumerate(passes)]
            sites.append(_site(group, rail, history))
    return sorted(sites, key=_rank)


def _group(sightings: list[Sighting]) -> list[_Group]:
    """Join one rail's sightings by label; `unknown` ones go to a named site where there is one."""
    named = _link(seen for seen in sightings if seen.finding.label != UNKNOWN)
    spans = np.array([(group.start_m, group.end_m) for group in named]).reshape(-1, 2)
    strays = []
    for seen in sightings:
        if seen.finding.label == UNKNOWN:
            shared = np.minimum(spans[:, 1], seen.end_m) - np.maximum(spans[:, 0], seen.start_m)
            near = np.diff((np.add(spans, [-MARGIN_M, MARGIN_M])).clip(seen.start_m, seen.end_m))[
                :, 0
            ]
            fits = np.flatnonzero((shared >= -JOIN_M) & (2 * near >= seen.end_m - seen.start_m))
            if len(fits):
                named[fits[shared[fits].argmax()]].sightings.append(seen)
            else:
                strays.append(seen)
    return named + _link(strays)


def _link(sightings: Iterable[Sighting]) -> list[_Group]:
    groups: list[_Group] = []
    for seen in sorted(sightings, key=lambda seen: (seen.finding.label, seen.start_m)):
        label = seen.finding.label
        if groups and groups[-1].label == label and seen.start_m <= groups[-1].end_m + JOIN_M:
            groups[-1].end_m = max(groups[-1].end_m, seen.end_m)
            groups[-1].sightings.append(seen)
        else:
            groups.append(_Group(label, seen.start_m, seen.end_m, [seen]))
    return groups


def _visit(group: _Group, rail: str, visit: int, run: Pass, flagged: bool) -> Visit:
    if own := [seen for seen in group.sightings if seen.visit == visit]:
        levels = [seen.finding.severity_db for seen in own if seen.finding.severity_db is not None]
        length_m = max(seen.end_m for seen in own) - min(seen.start_m for seen in own)
        return Visit("seen", max(levels, default=None), length_m)
    start_m, end_m = group.start_m - 0.5, group.end_m + 0.5  # a site may have no length
    if run.assessed_m(rail, start_m, end_m) < ASSESSED * (end_m - start_m):
        return Visit("not_assessed")
    return Visit("other" if flagged else "clear")


def _site(group: _Group, rail: str, history: list[Visit]) -> Site:
    assessed = [visit for visit in history if visit.state != "not_assessed"]
    seen = [visit for visit in assessed if visit.state == "seen"]
    latest = max(group.sightings, key=lambda at: (at.visit, at.end_m - at.start_m)).finding
    expected = [at.finding.expected for at in group.sightings if at.finding.expected]
    return Site(
        group.label,
        rail,
        group.start_m,
        group.end_m,
        len(seen),
        len(assessed),
        _trend(assessed, seen),
        seen[-1].severity_db,
        latest.latitude,
        latest.longitude,
        expected[0] if 2 * len(expected) >= len(group.sightings) else None,
        tuple(history),
    )


def _trend(assessed: list[Visit], seen: list[Visit]) -> Trend | None:
    states = [visit.state for visit in assessed]
    if len(states) < 2:
        return None
    if set(states[-CLEAR_PASSES:]) == {"clear"}:
        return "gone"
    first = states.index("seen")
    if first > 0 and len(states) - first <= NEW_PASSES:
        return "new"
    louder = _rise([visit.severity_db for visit in seen if visit.severity_db is not None])
    longer = _rise([visit.length_m for visit in seen])
    grows = louder >= GROWTH_DB or longer >= max(GROWTH_M, seen[0].length_m / 3)
    return "growing" if grows else "steady"


def _rise(values: list[float]) -> float:
    """Return how much a straight line through the values gains from the first to the last."""
    if len(values) < 2:
        return 0.0
    return round(float(np.polyfit(np.linspace(0, 1, len(values)), values, 1)[0]), 6)


def _rank(site: Site) -> tuple[bool, bool, bool, float, float, str]:
    urgency = bool(site.expected), site.trend == "gone", site.seen < 2
    return *urgency, -(site.severity_db or 0), site.start_m, site.rail
