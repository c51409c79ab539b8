"""Stories to sites: each with its trend and what people have said of it, most urgent first."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from railsense.history.extents import kind_of
from railsense.history.marks import Mark, Ruling, Span, Target, overlaps, rulings
from railsense.history.passes import Traversal
from railsense.history.placing import Arrangement
from railsense.history.results import Site, Trend
from railsense.history.stops import Stops, is_named, stops_around
from railsense.history.trends import growth, is_stale, trend_of
from railsense.history.visits import Story
from railsense.model.labels import UNKNOWN
from railsense.scanning.results import Finding

URGENCY_DB: dict[Trend | None, float] = {"new": 6, "growing": 6, "returned": 6, "improving": -3}
"""What a trend adds to a site's severity in the ranking. 6 dB is twice the amplitude."""
CONFIRMED_DB = 3.0
NEAR_COURSE_M = 50.0


def add_marked(passes: Sequence[Traversal], marks: Sequence[Mark]) -> None:
    """Count as a sighting what a person has vouched for, where no scan now finds anything."""
    for mark in marks:
        if mark.undone_at or mark.mark in ("rejected", "noted"):
            continue
        own = [run for run in passes if mark.is_of(run.ride.source)]
        found = [(run.ride.source, seen.finding) for run in own for seen in run.sightings]
        if not any(overlaps(mark, Span(at, it.channel, it.start_s, it.end_s)) for at, it in found):
            for run in own:
                channels = list(run.channels.values())
                channel = channels[0] if len(channels) == 1 else mark.channel
                finding = Finding(run.ride.name, channel, UNKNOWN, mark.start_s, mark.end_s, 0.0)
                run.sightings += run.sight([finding])


def _targets(
    stories: Sequence[Story], ids: Sequence[str], passes: Sequence[Traversal]
) -> list[Target]:
    """Return the sites as things to mark. A finding that was marked in its scan marks its site."""
    return [
        Target(
            site,
            [
                Span(passes[seen.visit].ride.source, it.channel, it.start_s, it.end_s, it.peak_s)
                for seen in story.group.sightings
                for it in [seen.finding]
            ]
            + [
                Span(run.ride.source, it.channel or "", it.start_s or 0, it.end_s or 0)
                for run, it in zip(passes, story.history, strict=True)
                if it.state == "seen"
            ],
        )
        for story, site in zip(stories, ids, strict=True)
    ]


def list_sites(
    stories: Sequence[Story],
    ids: Sequence[str],
    passes: Sequence[Traversal],
    arrangement: Arrangement,
    stops: Stops,
    marks: Sequence[Mark],
    *,
    all_stale: bool,
) -> list[Site]:
    said = rulings(marks, _targets(stories, ids, passes)) if marks else [None] * len(ids)
    ranked = []
    for story, site_id, ruling in zip(stories, ids, said, strict=True):
        site = _site(story, site_id, passes, arrangement, stops)
        site = _marked(site, story, ruling, passes) if ruling else site
        # An old trend still says more about urgency than none.
        ranked.append(
            (_rank(site), replace(site, trend="stale") if all_stale or is_stale(story) else site)
        )
    return [site for _, site in sorted(ranked, key=lambda it: it[0])]


def _site(
    story: Story, site_id: str, passes: Sequence[Traversal], arrangement: Arrangement, stops: Stops
) -> Site:
    group, (start, end) = story.group, story.span
    assessed = [it for it in story.history if it.state != "not_assessed"]
    seen = [at for at, it in enumerate(story.history) if it.state == "seen"]
    in_order = sorted(group.sightings, key=lambda it: (it.visit, it.end - it.start))
    scanned = [it.finding for it in in_order if not it.is_change]
    expected = [it.expected for it in scanned if it.expected]
    named = [it.between for it in scanned if is_named(it.between)]
    low, high = arrangement.surveyed
    has_chainage = low <= (start + end) / 2 <= high
    latitude, longitude = _position((start + end) / 2, arrangement)
    errors_m = [it.error_m for it in scanned if it.error_m is not None]
    return Site(
        label=group.label,
        rail=group.rail,
        start_m=start if has_chainage else None,
        end_m=end if has_chainage else None,
        seen=len(seen),
        passes=len(assessed),
        trend=trend_of(story),
        severity_db=story.history[seen[-1]].severity_db,
        latitude=latitude,
        longitude=longitude,
        expected=expected[0] if expected and 2 * len(expected) >= len(scanned) else None,
        also=", ".join(sorted({it.label for it in scanned} - {group.label})) or None,
        site=site_id,
        first_seen=_date(passes[seen[0]]),
        last_seen=_date(passes[seen[-1]]),
        change_db=assessed[-1].change_db,
        kind=kind_of(group, story.span),
        between=named[-1] if named else stops_around((start + end) / 2, stops),
        error_m=round(float(np.median(errors_m)), 1) if errors_m and has_chainage else None,
        found_label=group.label,
        span=story.span,
        history=story.history,
    )


def _position(place: float, arrangement: Arrangement) -> tuple[float, float] | tuple[None, None]:
    course = arrangement.course
    at = int(np.searchsorted(course[:, 0], place))
    near = course[max(at - 1, 0) : at + 1]
    near = near[abs(near[:, 0] - place) <= NEAR_COURSE_M]
    if not len(near):
        return None, None
    latitude, longitude = (round(float(np.interp(place, near[:, 0], it)), 6) for it in near.T[1:])
    return latitude, longitude


def _date(run: Traversal) -> str:
    start = run.ride.scan.start
    return start.date().isoformat() if start else run.ride.name


def _marked(site: Site, story: Story, ruling: Ruling, passes: Sequence[Traversal]) -> Site:
    marked = max((it.visit for it in passes if ruling.latest.is_of(it.ride.source)), default=-1)
    trend, overruled = site.trend, False
    if ruling.mark == "rejected":
        overruled = growth(story, since=max(marked, 0)) > 0
    elif repaired_on := ruling.repaired_on:
        after = [
            visit.state
            for run, visit in zip(passes, site.history, strict=True)
            for day in [run.ride.scan.start.date() if run.ride.scan.start else repaired_on]
            if (day, run.visit) > (repaired_on, marked) and visit.state in ("seen", "clear")
        ]
        if after:
            overruled = after[-1] == "seen"
            if overruled:
                trend = "returned"
            elif "seen" not in after:
                trend = "gone"
    return replace(
        site,
        label=ruling.label or site.label,
        trend=trend,
        mark=None if ruling.mark == "noted" else ruling.mark,
        note=ruling.note or None,
        overruled=overruled,
    )


def _rank(site: Site) -> tuple[bool, bool, bool, bool, bool, float, float, str]:
    mark = None if site.overruled else site.mark
    vouched = mark in ("confirmed", "relabelled") or site.overruled
    has_sunk = site.trend in ("gone", "clear once") or mark == "repaired"
    size = abs(site.severity_db or 0) + URGENCY_DB.get(site.trend, 0) + CONFIRMED_DB * vouched
    return (
        mark == "rejected",
        bool(site.expected) and site.trend != "growing" and not vouched,
        site.trend == "gone",
        has_sunk,
        has_sunk and site.seen < 2,
        -size,
        site.span[0],
        site.rail,
    )
