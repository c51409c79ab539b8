"""Sightings from several passes to sites, each with its history and trend."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from railsense.history.passes import Pass, Sighting
from railsense.history.results import Site, Trend, Visit
from railsense.model.labels import UNKNOWN

JOIN_M = 5.0
"""Sightings of one label on one rail are one site if no more than this lies between them."""
MARGIN_M = 15.0
"""An `unknown` sighting joins a named site if half of it lies this near."""
SURE = 0.9
"""A label that never reaches this confidence at a place joins a surer one, as `unknown` does."""
ASSESSED = 0.9
"""The share of a site that a pass must have assessed in order to count."""
CLEAR_PASSES = 2
"""A site is gone after this many clear passes in a row."""
NEW_PASSES = 3
"""A site that an earlier pass did not see is new for this many passes."""
GROWTH_DB, GROWTH_M = 5.0, 25.0
"""A site grows if it gets this much louder, or this much longer and by a third."""


@dataclass
class _Group:
    label: str
    start_m: float
    end_m: float
    sightings: list[Sighting]

    @classmethod
    def of(cls, seen: Sighting) -> "_Group":
        return cls(seen.finding.label, seen.start_m, seen.end_m, [seen])

    @property
    def confidence(self) -> float:
        return max(seen.finding.confidence for seen in self.sightings)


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
    return [replace(it, site=f"S{at}") for at, it in enumerate(sorted(sites, key=_rank), 1)]


def _group(sightings: list[Sighting]) -> list[_Group]:
    """Join one rail's sightings by label; doubtful ones go to a surer site where there is one.

    A window that holds only the edge of a fault is often given another label, or `unknown`.
    """
    named = _link(seen for seen in sightings if seen.finding.label != UNKNOWN)
    sure = [group for group in named if group.confidence >= SURE]
    doubtful = _absorb(sure, (group for group in named if group.confidence < SURE))
    unknown = (_Group.of(seen) for seen in sightings if seen.finding.label == UNKNOWN)
    strays = _absorb(sure + doubtful, unknown)
    return (
        sure
        + [_by_majority(group) for group in doubtful]
        + _link(group.sightings[0] for group in strays)
    )


def _by_majority(group: _Group) -> _Group:
    """Call a doubtful site `unknown` if most of the passes that saw it gave it no other name."""
    naming = {seen.visit for seen in group.sightings if seen.finding.label == group.label}
    if 2 * len(naming) >= len({seen.visit for seen in group.sightings}):
        return group
    start_m, end_m = (
        min(seen.start_m for seen in group.sightings),
        max(seen.end_m for seen in group.sightings),
    )
    return _Group(UNKNOWN, start_m, end_m, group.sightings)


def _absorb(hosts: list[_Group], guests: Iterable[_Group]) -> list[_Group]:
    """Add each guest's sightings to the host that it overlaps most; return those that fit none."""
    spans = np.array([(host.start_m, host.end_m) for host in hosts]).reshape(-1, 2)
    strays = []
    for guest in guests:
        shared = np.minimum(spans[:, 1], guest.end_m) - np.maximum(spans[:, 0], guest.start_m)
        near = np.diff(np.add(spans, [-MARGIN_M, MARGIN_M]).clip(guest.start_m, guest.end_m))[:, 0]
        fits = np.flatnonzero((shared >= -JOIN_M) & (2 * near >= guest.end_m - guest.start_m))
        if len(fits):
            hosts[fits[shared[fits].argmax()]].sightings += guest.sightings
        else:
            strays.append(guest)
    return strays


def _link(sightings: Iterable[Sighting]) -> list[_Group]:
    groups: list[_Group] = []
    for seen in sorted(sightings, key=lambda seen: (seen.finding.label, seen.start_m)):
        label = seen.finding.label
        if groups and groups[-1].label == label and seen.start_m <= groups[-1].end_m + JOIN_M:
            groups[-1].end_m = max(groups[-1].end_m, seen.end_m)
            groups[-1].sightings.append(seen)
        else:
            groups.append(_Group.of(seen))
    return groups


def _visit(group: _Group, rail: str, visit: int, run: Pass, flagged: bool) -> Visit:
    if own := [seen for seen in group.sightings if seen.visit == visit]:
        levels = [seen.finding.severity_db for seen in own if seen.finding.severity_db is not None]
        span = min(seen.start_m for seen in own), max(seen.end_m for seen in own)
        it, level = own[0].finding, max(levels, default=None)
        return Visit("seen", it.channel, it.start_s, it.end_s, level, None, it.label, span)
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
        span=(group.start_m, group.end_m),
        label=group.label,
        rail=rail,
        start_m=group.start_m,
        end_m=group.end_m,
        seen=len(seen),
        passes=len(assessed),
        trend=_trend(assessed, seen),
        severity_db=seen[-1].severity_db,
        latitude=latest.latitude,
        longitude=latest.longitude,
        expected=expected[0] if 2 * len(expected) >= len(group.sightings) else None,
        also=", ".join(sorted({at.finding.label for at in group.sightings} - {group.label}))
        or None,
        history=tuple(history),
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
    return *urgency, -(site.severity_db or 0), site.span[0], site.rail
