"""Where a site lies now, and what kind of thing it is."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from railsense.arrays import Bools, Floats
from railsense.history.baseline import Levels
from railsense.history.evidence import ALIKE_DB, Evidence, gather, stands_out
from railsense.history.grouping import Group
from railsense.history.passes import Sighting, Traversal
from railsense.history.series import mean
from railsense.model.labels import UNKNOWN
from railsense.scanning.results import IMPACT, ROUGH

RECENT = 3
"""A site lies where its latest so many passes saw it, but for those that saw much more of it."""
LONGER, LONGER_M = 1.5, 15.0
"""Much more is so many times as long, and this much on top."""
LONGEST_BLOW_M = 15.0
BLOW_M = 2.0
"""Either axle of a bogie may strike hardest."""


def present_spans(
    groups: Sequence[Group],
    passes: Sequence[Traversal],
    measured: Sequence[Mapping[str, Levels]],
    whole: Bools,
) -> tuple[Floats, Bools]:
    """Return where each site of one rail lies, and whether it has shrunk.

    `whole` says which passes assessed all the track on which each was ever seen.
    """
    rail = groups[0].rail
    both = np.array([_spans(*it) for it in zip(groups, whole, strict=True)])
    short, wide = both[:, 0], both[:, 1]
    has_shrunk = np.array([one != other for one, other in both.tolist()])
    if shorter := np.flatnonzero(has_shrunk).tolist():
        before = gather(passes, measured, rail, wide[shorter], np.zeros(len(shorter), bool))
        has_shrunk[shorter] = [_is_calmer(groups[it], before[at]) for at, it in enumerate(shorter)]
    return np.where(has_shrunk[:, None], short, wide), has_shrunk


def kind_of(group: Group, span: Sequence[float]) -> str | None:
    """Return the kind that most passes gave it. A scan's outranks that of a change."""
    scanned = [it for it in group.sightings if not it.is_change]
    told = {(it.visit, it.finding.kind) for it in scanned or group.sightings}
    kinds = Counter(kind for _, kind in told if kind)
    is_rough = any(it.finding.kind == ROUGH for it in group.own)
    if is_rough and kinds[IMPACT] and span[1] - span[0] > LONGEST_BLOW_M:
        return ROUGH  # A rough stretch often has blows in it.
    return max(sorted(kinds, reverse=True), key=kinds.__getitem__, default=None)


def by_visit(sightings: Sequence[Sighting]) -> dict[int, list[Sighting]]:
    found = defaultdict(list)
    for seen in sightings:
        found[seen.visit].append(seen)
    return dict(sorted(found.items()))


def extent(sightings: Sequence[Sighting]) -> tuple[float, float]:
    return _hull([_tight(it) for it in sightings])


def _tight(seen: Sighting) -> tuple[float, float]:
    """A blow lies at its peak, however long the windows were that heard it."""
    if seen.finding.kind != IMPACT or seen.peak is None:
        return seen.start, seen.end
    return round(seen.peak - BLOW_M, 1), round(seen.peak + BLOW_M, 1)


def _is_calmer(group: Group, told: Evidence) -> bool:
    """Return whether the level of a site's old stretch has fallen, or cannot tell."""
    *earlier, latest = sorted({seen.visit for seen in group.own})
    if not earlier or (group.label != UNKNOWN and not stands_out(told.standing_out[earlier])):
        return True
    fall = mean(told.level[earlier[-RECENT:]], axis=0) - told.level[latest]
    most_db = np.fmax.reduce(-fall if group.is_quiet else fall)
    return bool(np.isnan(most_db) or most_db >= ALIKE_DB)


def _spans(group: Group, whole: Bools) -> tuple[tuple[float, float], tuple[float, float]]:
    """Return where a site lies if it has shrunk as its latest sighting says, and if it has not.

    A pass that assessed only a part of it does not show how long it is.
    """
    seen = by_visit(group.own)
    spans = [extent(seen[at]) for at in seen]
    complete = [span for at, span in zip(seen, spans, strict=True) if whole[at]]
    start, end = (complete or spans)[-1]
    limit = LONGER * (end - start) + LONGER_M if complete else np.inf
    recent = [*spans[-RECENT:], (start, end)]
    return _hull([it for it in recent if it[1] - it[0] <= limit]), _hull(recent)


def _hull(spans: Sequence[tuple[float, float]]) -> tuple[float, float]:
    return min(it[0] for it in spans), max(it[1] for it in spans)
