"""Each site's history: what every pass made of it, by its findings and by its level."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from railsense.arrays import Bools, Floats
from railsense.history.baseline import Levels
from railsense.history.evidence import ALIKE_DB, PLAIN_DB, Evidence, assessed, gather, stands_out
from railsense.history.extents import by_visit, extent, kind_of, present_spans
from railsense.history.grouping import Group, find_groups
from railsense.history.passes import Sighting, Traversal
from railsense.history.results import State, Visit
from railsense.history.series import mean
from railsense.scanning.results import IMPACT, urgency


@dataclass(frozen=True)
class Story:
    """A site before it has an id and a trend. Arrays have an entry for each pass."""

    group: Group
    span: tuple[float, float]
    history: tuple[Visit, ...]
    length_m: Floats
    """Where a scan saw it and assessed all of its place."""
    level_db: Floats
    """Where it was seen, if levels can speak for it. More is worse, for a quiet site too."""
    has_shrunk: bool
    """Whether its latest sighting is much shorter than those just before, and levels agree."""


def tell_stories(
    passes: Sequence[Traversal], measured: Sequence[Mapping[str, Levels]]
) -> list[Story]:
    by_rail = defaultdict(list)
    for run in passes:
        for seen in run.sightings:
            by_rail[seen.rail].append(seen)
    return [
        story
        for _, sightings in sorted(by_rail.items())
        for story in _on_one_rail(find_groups(sightings), passes, measured)
    ]


def _on_one_rail(
    groups: Sequence[Group], passes: Sequence[Traversal], measured: Sequence[Mapping[str, Levels]]
) -> Iterator[Story]:
    rail = groups[0].rail
    whole = assessed(passes, rail, np.array([group.reach for group in groups]))
    spans, has_shrunk = present_spans(groups, passes, measured, whole)
    is_blow = np.array([kind_of(*it) == IMPACT for it in zip(groups, spans, strict=True)])
    evidence = gather(passes, measured, rail, spans, is_blow)
    for at, (start, end) in enumerate(spans.tolist()):
        yield _story(groups[at], (start, end), passes, evidence[at], whole[at], has_shrunk[at])


def _story(
    group: Group,
    span: tuple[float, float],
    passes: Sequence[Traversal],
    told: Evidence,
    whole: Bools,
    has_shrunk: bool,
) -> Story:
    seen = by_visit(group.sightings)
    flagged = list(seen)
    sign = -1 if group.is_quiet and not stands_out(told.standing_out[flagged]) else 1
    level, standing_out = sign * told.level, told.sinking if sign < 0 else told.standing_out
    usual_out = np.nan_to_num(mean(standing_out[flagged], axis=0), nan=-np.inf)
    view = int(usual_out.argmax())
    is_plain = usual_out[view] >= PLAIN_DB
    # A finding lies near the limit of what a scan flags, so the level decides who else saw it.
    weaker = np.fmax.reduce(mean(level[flagged], axis=0) - level, axis=1)
    alike = is_plain & (weaker < ALIKE_DB) & (2 * standing_out[:, view] >= usual_out[view])
    is_flagged = np.isin(np.arange(len(passes)), flagged)
    # But not a pass whose level is nearer to that of the clear passes than of the flagged ones.
    calm = mean(level[told.assessed & ~is_flagged & ~alike, view], axis=0)
    alike &= ~(2 * level[:, view] < calm + mean(level[flagged, view], axis=0))
    states = np.select(
        [is_flagged, ~told.assessed, alike, told.flagged],
        ["seen", "not_assessed", "seen", "other"],
        "clear",
    ).astype(object)
    _spare_other_track(states, np.array([run.direction for run in passes]))
    severity_db = _severities(
        seen, group.label, sign, sign * standing_out[:, view], sign * level[:, view]
    )
    rows = zip(
        passes,
        states,
        _listed(told.times.round(3)),
        _listed(severity_db.round(2)),
        _listed(told.change[:, view].astype(float).round(1) + 0.0),  # never -0.0
        strict=True,
    )
    history = tuple(
        _visit(run.channels.get(group.rail), seen.get(run.visit), span, *rest)
        for run, *rest in rows
    )
    length_m = np.full(len(passes), np.nan)
    for at, own in seen.items():
        if whole[at] and (found := [it for it in own if not it.is_change]):
            start, end = extent(found)
            length_m[at] = min(end - start, sum(it.end - it.start for it in found))
    level_db = np.where((states == "seen") & is_plain, level[:, view], np.nan)
    return Story(group, span, history, length_m, level_db, bool(has_shrunk))


def _listed(values: Floats) -> list[Any]:
    listed = values.astype(object)
    listed[np.isnan(values)] = None
    return list(listed.tolist())


def _spare_other_track(states: NDArray[np.object_], ways: Floats) -> None:
    """Count no pass the other way if all in one direction see a site, and none between them.

    The two directions then run on two tracks, which lie too close for GPS to tell apart.
    """
    seen = np.flatnonzero(states == "seen")
    own, between = ways == ways[seen[0]], slice(seen[0], seen[-1])
    clear = states[between] == "clear"
    if own[seen].all() and clear.any() and not (clear & own[between]).any():
        states[~own] = "not_assessed"


def _severities(
    seen: Mapping[int, list[Sighting]], label: str, sign: int, standing_out: Floats, level: Floats
) -> Floats:
    """Return each scan's severity; for other passes, what their level suggests."""
    scanned = np.full(len(level), np.nan)
    for at, own in seen.items():
        stated = [
            (it.finding.label == label, abs(db), db)
            for it in own
            # A pass at another gain can make a loud site seem quiet.
            if (db := it.finding.severity_db) is not None
            and (sign * db >= 0 or np.isnan(level[at]))
        ]
        scanned[at] = max(stated)[2] if stated else np.nan
    if np.isfinite(scanned).any():
        return np.where(np.isnan(scanned), level + mean(scanned - level, axis=0), scanned)
    # Near a stop all track is quieter than ordinary track, so a change counts at least as itself.
    suggested = standing_out.astype(float)
    for at, own in seen.items():
        suggested[at] = np.fmax.reduce([suggested[at], *(it.change_db or np.nan for it in own)])
    return suggested


def _visit(
    channel: str | None,
    own: Sequence[Sighting] | None,
    span: tuple[float, float],
    state: State,
    times: tuple[float | None, float | None],
    severity_db: float | None,
    change_db: float | None,
) -> Visit:
    if not own:
        if state == "seen":
            return Visit(state, channel, *times, severity_db, change_db, None, span)
        change_db = None if state == "not_assessed" else change_db
        return Visit(state, None if times[0] is None else channel, *times, None, change_db)
    worst = max(own, key=lambda it: (not it.is_change, urgency(it.finding)))
    return Visit(
        state,
        channel,
        min(it.finding.start_s for it in own),
        max(it.finding.end_s for it in own),
        severity_db,
        max((it.change_db for it in own if it.change_db is not None), default=change_db),
        None if worst.is_change else worst.finding.label,
        extent(own),
        worst.peak,
    )
