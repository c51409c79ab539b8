"""Findings that come from a recorder's gain, and not from the track.

A model takes a pass that is much louder or quieter than its training for strange track, or for
one of its faults. Levels allow for gain, so passes at another gain can tell.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from railsense.arrays import Bools, Floats
from railsense.history.baseline import Levels
from railsense.history.evidence import ALIKE_DB, PLAIN_DB, Evidence, gather
from railsense.history.grouping import is_quiet
from railsense.history.passes import Sighting, Traversal
from railsense.history.series import covered, mean, union
from railsense.model.labels import UNKNOWN
from railsense.scanning.results import IMPACT, QUIET, ROUGH

GAIN_DB = 6.0
"""Passes whose usual levels differ by this much have different gains."""
MISLED, MISLED_SHARE = 1.5, 0.02
"""A model was misled by a pass's gain if it flags so many times as much of its track as at
another gain, and this share more."""
BATCH = 2000
"""So many findings are looked at together, which bounds memory."""


def drop_gain_findings(
    passes: Sequence[Traversal], measured: Sequence[Mapping[str, Levels]]
) -> list[str]:
    """Take them out of the passes' sightings, and return a note for each pass that had any."""
    gains_db = np.array([run.ride.gain_db for run in passes])
    other_gain = abs(gains_db[:, None] - gains_db) >= GAIN_DB
    shares = np.array([_flagged_share(run) for run in passes])
    # A ride that is its own training data names nothing, and cannot be misled.
    has_model = any(seen.finding.label != UNKNOWN for run in passes for seen in run.sightings)
    is_misled = [
        has_model and others.any() and share > MISLED * np.median(shares[others]) + MISLED_SHARE
        for share, others in zip(shares, other_gain, strict=True)
    ]
    judged: dict[int, Sighting | None] = {}
    for rail in {rail for run in passes for rail in run.channels} if other_gain.any() else ():
        own = list(_doubted(passes, rail, other_gain, is_misled))
        spans = np.array([(seen.start, seen.end) for seen in own])
        is_blow = np.array([seen.finding.kind == IMPACT for seen in own])
        for first in range(0, len(own), BATCH):
            part = slice(first, first + BATCH)
            evidence = gather(passes, measured, rail, spans[part], is_blow[part])
            for at, seen in enumerate(own[part]):
                told, misled = evidence[at], is_misled[seen.visit]
                if not _is_real(seen, told, other_gain[seen.visit], misled):
                    judged[id(seen)] = None
                elif misled and is_quiet(seen) and not _sinks(seen, told):
                    kind = ROUGH if seen.finding.kind == QUIET else seen.finding.kind
                    loud = replace(seen.finding, kind=kind, severity_db=None)
                    judged[id(seen)] = seen._replace(finding=loud)
    notes = []
    for run in passes:
        kept = [it for seen in run.sightings if (it := judged.get(id(seen), seen))]
        if is_misled[run.visit] and (count := len(run.sightings) - len(kept)):
            notes.append(
                f"{run.ride.name}: was recorded at another gain, which explains {count} of its "
                "findings. They are in no site."
            )
        run.sightings = kept
    return notes


def _doubted(
    passes: Sequence[Traversal], rail: str, other_gain: Bools, is_misled: Sequence[bool]
) -> Iterator[Sighting]:
    """Yield all of a misled pass's; of others, the nameless that no other gain has found."""
    found = [seen for run in passes for seen in run.sightings if seen.rail == rail]
    found.sort(key=lambda seen: seen.start)
    visits = np.array([seen.visit for seen in found], int)
    spans = np.array([(seen.start, seen.end) for seen in found]).reshape(-1, 2)
    for visit in np.flatnonzero(other_gain.any(axis=1)).tolist():
        own = np.flatnonzero(visits == visit)
        shared_m = covered(union(spans[other_gain[visit, visits]]), spans[own])
        for at, is_shared in zip(own, 2 * shared_m > np.diff(spans[own])[:, 0], strict=True):
            if is_misled[visit] or (found[at].finding.label == UNKNOWN and not is_shared):
                yield found[at]


def _flagged_share(run: Traversal) -> float:
    assessed_m = sum(float(np.diff(spans).sum()) for spans in run.assessed.values())
    return sum(seen.end - seen.start for seen in run.sightings) / max(assessed_m, 1)


def _is_real(seen: Sighting, told: Evidence, others: Bools, is_misled: bool) -> bool:
    level = told.level[seen.visit]
    if np.isnan(level).all():
        return not is_misled
    sinks = _sinks(seen, told)
    stands_out = _reaches(told.standing_out[seen.visit], PLAIN_DB)
    louder = level - mean(told.level[others], axis=0)
    if np.isnan(louder).all():
        return stands_out or not is_misled
    is_alike = not _reaches(abs(louder), ALIKE_DB)
    is_shared = bool(told.flagged[others].any())
    if not is_misled:
        is_always_there = stands_out and _reaches(mean(told.standing_out[others], axis=0), PLAIN_DB)
        return is_always_there or sinks or not is_alike
    has_changed = _reaches(louder, ALIKE_DB) or (sinks and not is_alike)
    return has_changed or (is_shared and (is_alike or stands_out))


def _sinks(seen: Sighting, told: Evidence) -> bool:
    return is_quiet(seen) and _reaches(told.sinking[seen.visit], PLAIN_DB)


def _reaches(by_view: Floats, least_db: float) -> bool:
    return bool((by_view >= least_db).any())
