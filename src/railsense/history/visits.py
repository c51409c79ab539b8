"""Each site's history: what every pass made of it, by its findings and by its level."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from railsense.arrays import Bools, Floats
from railsense.history.baseline import Levels
from railsense.history.evidence import Evidence, assessed, gather
from railsense.history.grouping import Group, find_groups
from railsense.history.passes import Run, Sighting
from railsense.history.results import State, Visit
from railsense.history.series import mean
from railsense.model.labels import UNKNOWN
from railsense.scanning.results import IMPACT, ROUGH

RECENT = 3
"""A site lies where its latest so many passes saw it, but for those that saw much more of it."""
LONGER, LONGER_M = 1.5, 15.0
BLOW_M = 2.0
"""Either axle of a bogie may strike hardest."""
ALIKE_DB = 4.0
"""Passes over track that has not changed differ by less."""
GAIN_DB = 6.0
"""A model takes a pass that is this much louder or quieter for strange track."""
PLAIN_DB = 3.0
"""Levels can speak for a site that stands out by this much. Of others, only findings do."""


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


def tell_stories(passes: Sequence[Run], measured: Sequence[Mapping[str, Levels]]) -> list[Story]:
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
    groups: Sequence[Group], passes: Sequence[Run], measured: Sequence[Mapping[str, Levels]]
) -> Iterator[Story]:
    rail = groups[0].rail
    whole = assessed(passes, rail, np.array([group.reach for group in groups]))
    both = np.array([_spans(*it) for it in zip(groups, whole, strict=True)])
    short, wide = both[:, 0], both[:, 1]
    has_shrunk = np.array([one != other for one, other in both.tolist()])
    if shorter := np.flatnonzero(has_shrunk).tolist():
        before = gather(passes, measured, rail, wide[shorter], np.zeros(len(shorter), bool))
        has_shrunk[shorter] = [_is_calmer(groups[it], before[at]) for at, it in enumerate(shorter)]
    spans = np.where(has_shrunk[:, None], short, wide)
    is_blow = np.array([kind_of(*it) == IMPACT for it in zip(groups, spans, strict=True)])
    gains_db = np.array([run.ride.gain_db for run in passes])
    evidence = gather(passes, measured, rail, spans, is_blow)
    for at, (start, end) in enumerate(spans.tolist()):
        if not _is_gain(groups[at], evidence[at], gains_db):
            yield _story(groups[at], (start, end), passes, evidence[at], whole[at], has_shrunk[at])


def _is_plain(standing_out: Floats) -> bool:
    return bool((mean(standing_out, axis=0) >= PLAIN_DB).any())


def _is_gain(group: Group, told: Evidence, gains_db: Floats) -> bool:
    """Return whether only passes at another gain find anything, and the track shows nothing."""
    if group.label != UNKNOWN or any(it.finding.confidence == 0 for it in group.sightings):
        return False
    flagged = sorted({seen.visit for seen in group.sightings})
    other_gain = abs(gains_db[:, None] - gains_db[flagged]).min(axis=1) >= GAIN_DB
    apart = np.fmax.reduce(abs(told.level - mean(told.level[flagged], axis=0)), axis=1)
    is_plain = _is_plain((told.sinking if group.is_quiet else told.standing_out)[flagged])
    return not is_plain and bool((other_gain & (apart < ALIKE_DB)).any())


def kind_of(group: Group, span: Sequence[float]) -> str | None:
    """Return the kind that most passes gave it. A scan's outranks that of a change."""
    scanned = [it for it in group.sightings if it.change_db is None]
    told = {(it.visit, it.finding.kind) for it in scanned or group.sightings}
    kinds = Counter(kind for _, kind in told if kind)
    is_rough = any(it.finding.kind == ROUGH for it in group.own)
    if is_rough and kinds[IMPACT] and span[1] - span[0] > LONGER_M:
        return ROUGH  # A rough stretch often has blows in it.
    return max(sorted(kinds, reverse=True), key=kinds.__getitem__, default=None)


def _by_visit(sightings: Sequence[Sighting]) -> dict[int, list[Sighting]]:
    found = defaultdict(list)
    for seen in sightings:
        found[seen.visit].append(seen)
    return dict(sorted(found.items()))


def _extent(sightings: Sequence[Sighting]) -> tuple[float, float]:
    return _hull([_tight(it) for it in sightings])


def _tight(seen: Sighting) -> tuple[float, float]:
    """A blow lies at its peak, however long the windows were that heard it."""
    if seen.finding.kind != IMPACT or seen.peak is None:
        return seen.start, seen.end
    return round(seen.peak - BLOW_M, 1), round(seen.peak + BLOW_M, 1)


def _is_calmer(group: Group, told: Evidence) -> bool:
    """Return whether the level of a site's old stretch has fallen, or cannot tell."""
    *earlier, latest = sorted({seen.visit for seen in group.own})
    if not earlier or (group.label != UNKNOWN and not _is_plain(told.standing_out[earlier])):
        return True
    fall = mean(told.level[earlier[-RECENT:]], axis=0) - told.level[latest]
    return not np.fmax.reduce(-fall if group.is_quiet else fall) < ALIKE_DB


def _spans(group: Group, whole: Bools) -> tuple[tuple[float, float], tuple[float, float]]:
    """Return where a site lies if it has shrunk as its latest sighting says, and if it has not.

    A pass that assessed only a part of it does not show how long it is.
    """
    seen = _by_visit(group.own)
    spans = [_extent(seen[at]) for at in seen]
    complete = [span for at, span in zip(seen, spans, strict=True) if whole[at]]
    start, end = (complete or spans)[-1]
    limit = LONGER * (end - start) + LONGER_M if complete else np.inf
    recent = [*spans[-RECENT:], (start, end)]
    return _hull([it for it in recent if it[1] - it[0] <= limit]), _hull(recent)


def _hull(spans: Sequence[tuple[float, float]]) -> tuple[float, float]:
    return min(it[0] for it in spans), max(it[1] for it in spans)


def _story(
    group: Group,
    span: tuple[float, float],
    passes: Sequence[Run],
    told: Evidence,
    whole: Bools,
    has_shrunk: bool,
) -> Story:
    seen = _by_visit(group.sightings)
    flagged = list(seen)
    sign = -1 if group.is_quiet and not _is_plain(told.standing_out[flagged]) else 1
    level, standing_out = sign * told.level, told.sinking if sign < 0 else told.standing_out
    usual_out = np.nan_to_num(mean(standing_out[flagged], axis=0), nan=-np.inf)
    view = int(usual_out.argmax())
    is_plain = usual_out[view] >= PLAIN_DB
    # A finding lies near the limit of what a scan flags, so the level decides who else saw it.
    weaker = np.fmax.reduce(mean(level[flagged], axis=0) - level, axis=1)
    alike = is_plain & (weaker < ALIKE_DB) & (2 * standing_out[:, view] >= usual_out[view])
    states = np.select(
        [np.isin(np.arange(len(passes)), flagged), ~told.assessed, alike, told.flagged],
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
        _listed(told.change[:, view].astype(float).round(1)),
        strict=True,
    )
    history = tuple(
        _visit(run.channels.get(group.rail), seen.get(run.visit), span, *rest)
        for run, *rest in rows
    )
    length_m = np.full(len(passes), np.nan)
    for at, own in seen.items():
        if whole[at] and (found := [it for it in own if it.change_db is None]):
            start, end = _extent(found)
            length_m[at] = min(end - start, sum(it.end - it.start for it in found))
    level_db = np.where((states == "seen") & is_plain, level[:, view], np.nan)
    return Story(group, span, history, length_m, level_db, bool(has_shrunk))


def _listed(values: Floats) -> list:  # type: ignore[type-arg]
    return np.where(np.isnan(values), None, values).tolist()  # type: ignore[no-any-return,call-overload]


def _spare_other_track(
    states: "np.ndarray[tuple[int], np.dtype[np.object_]]", ways: Floats
) -> None:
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
    suggested = (
        level + mean(scanned - level, axis=0) if np.isfinite(scanned).any() else standing_out
    )
    return np.where(np.isnan(scanned), suggested, scanned)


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
    worst = max(own, key=lambda it: (it.change_db is None, abs(it.finding.severity_db or 0)))
    return Visit(
        state,
        channel,
        min(it.finding.start_s for it in own),
        max(it.finding.end_s for it in own),
        severity_db,
        max((it.change_db for it in own if it.change_db is not None), default=change_db),
        worst.finding.label if worst.change_db is None else None,
        _extent(own),
        worst.peak,
    )
