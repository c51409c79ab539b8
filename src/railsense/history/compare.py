"""Repeat passes over one line: which faults were seen again, and how they change."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import numpy as np

from railsense.errors import RailsenseError
from railsense.history.baseline import level_map, measure
from railsense.history.changes import find_changes
from railsense.history.gains import drop_gain_findings
from railsense.history.ids import Register
from railsense.history.marks_file import read_marks
from railsense.history.memo import Memo
from railsense.history.notices import is_latest, list_notices
from railsense.history.passes import Traversal, find_passes, rail_names
from railsense.history.placing import place_rides
from railsense.history.results import Comparison
from railsense.history.rides import Ride, boil_down
from railsense.history.sites import add_marked, list_sites
from railsense.history.stops import find_stops
from railsense.history.visits import tell_stories
from railsense.scanning.folder import read_failures, stream_scans
from railsense.scanning.results import Scan

ALIGNMENTS = ".alignments.npz"
TOO_FEW = (
    "comparing takes at least two passes over one line. Scan another ride, or name more scan "
    "folders. To look at one ride, run `railsense review` on its scan folder."
)
COURSE_POINTS = 2000
MOST_CAUSES = 10


def compare_scans(
    sources: Iterable[Path | Scan], earlier: Path | None = None, stage: Path | None = None
) -> Comparison:
    """Compare scans and scan folders.

    `earlier` is the folder with the last comparison's ids, marks and alignments, if there was one.
    This comparison's ids and alignments are written into `stage`.
    """
    register = Register.read(earlier) if earlier else Register()
    memo = Memo(earlier and earlier / ALIGNMENTS)
    rides, notes = _in_order(_read(sources))
    folders = list(dict.fromkeys(ride.folder for ride in rides if ride.folder))
    marks = read_marks([*([earlier] if earlier else []), *folders])
    failures = [(it, is_latest(it, at, rides)) for at in folders for it in read_failures(at)]

    names = rail_names(rides)
    arrangement = place_rides(rides, names, memo)
    passes = find_passes(arrangement.placed, names)
    _check_overlap(passes, arrangement.set_aside if len(rides) > 1 else {})
    measured = measure(passes)
    summaries = tuple(run.summary() for run in passes)
    notes += drop_gain_findings(passes, measured)
    for run, own in zip(passes, measured, strict=True):
        run.sightings += [it for rail in own for it in find_changes(run, rail, own[rail])]
    add_marked(passes, marks)

    stories = tell_stories(passes, measured)
    ids = register.name(stories, passes, {mark.site for mark in marks})
    is_unheard = rides[-1].name in arrangement.set_aside and not rides[-1].assessed
    all_stale = is_unheard or any(latest for _, latest in failures)
    stops = find_stops(passes)
    sites = list_sites(stories, ids, passes, arrangement, stops, marks, all_stale=all_stale)
    if stage:
        register.write(stage)
        memo.write(stage / ALIGNMENTS)
    notes += arrangement.notes + [
        f"{run.ride.name}: {run.unplaced} of its findings have no place on the line, and are in no "
        "site."
        for run in passes
        if run.unplaced
    ]
    return Comparison(
        tuple(sites),
        summaries,
        tuple(notes),
        tuple(list_notices(failures, arrangement.set_aside, sites, all_stale=all_stale)),
        has_chainage=arrangement.surveyed[0] <= arrangement.surveyed[1],
        levels=level_map(passes, measured),
        stops=stops,
        course=arrangement.course[:: len(arrangement.course) // COURSE_POINTS + 1, 1:],
        marks=tuple(marks),
    )


def _read(sources: Iterable[Path | Scan]) -> list[Ride]:
    """Name each scan by its recording, and by its folder too where recordings share a name."""
    rides = []
    for source in sources:
        if isinstance(source, Scan):
            rides.append(boil_down(source))
        else:
            rides += [boil_down(scan, source) for scan in stream_scans(source)]
    if not rides:
        raise RailsenseError(TOO_FEW)
    uses = Counter(ride.name for ride in rides)
    rides = [
        replace(it, name=str((it.folder or Path(f"scan {at}")) / it.name))
        if uses[it.name] > 1
        else it
        for at, it in enumerate(rides, 1)
    ]
    _check_distinct(rides)
    return rides


def _check_distinct(rides: Sequence[Ride]) -> None:
    """Two scans are one pass if they are of one file with one clock, or alike in every way."""
    known: dict[object, Ride] = {}
    for ride in rides:
        scan = ride.scan
        keys = [
            (scan.fingerprint, ride.checksum, scan.start) if scan.fingerprint else repr(scan),
            *([(scan.path, scan.start)] if scan.path and scan.start else []),
        ]
        for key in keys:
            if (first := known.setdefault(key, ride)) is not ride:
                raise RailsenseError(
                    f"{first.name} and {ride.name}: are the same pass, which would count twice. "
                    "Leave one out."
                )


def _in_order(rides: list[Ride]) -> tuple[list[Ride], list[str]]:
    if not all(ride.scan.start for ride in rides):
        return rides, ["Not every recording has a clock, so the passes count in the order given."]
    zoned = all(ride.scan.start and ride.scan.start.tzinfo for ride in rides)

    def moment(ride: Ride) -> datetime:
        """Where some clock has no zone, each is taken as it read."""
        start = ride.scan.start or datetime.min
        return start if zoned else start.replace(tzinfo=None)

    return sorted(rides, key=moment), []


def _check_overlap(passes: Sequence[Traversal], set_aside: Mapping[str, str]) -> None:
    if len(passes) < 2:
        causes = [f"{name}: {cause}" for name, cause in set_aside.items()]
        raise RailsenseError("\n".join(causes[:MOST_CAUSES]) or TOO_FEW)
    spans = [np.concatenate([np.empty((0, 2)), *run.assessed.values()]) for run in passes]
    ends = sorted((span.min(), span.max()) for span in spans if len(span))
    if not any(later[0] < earlier[1] for earlier, later in pairwise(ends)):
        raise RailsenseError(
            f"{', '.join(run.ride.name for run in passes)}: no two of them assessed the same "
            "stretch of chainage. Check that they cover one line, and their --start-km."
        )
