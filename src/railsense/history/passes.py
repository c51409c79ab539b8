"""Scans as passes over one line: in time order, on one chainage, with rails named alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import combinations, pairwise

import numpy as np
import polars as pl

from railsense.arrays import Floats
from railsense.errors import RailsenseError
from railsense.history import results
from railsense.history.registration import Reference, has_positions
from railsense.model.labels import NOT_ASSESSED
from railsense.recording.recording import RAILS
from railsense.scanning.results import Finding, Scan


@dataclass(frozen=True)
class Sighting:
    """A finding with a place, on a rail that is named facing increasing chainage."""

    visit: int
    """The index of its pass."""
    rail: str
    start_m: float
    end_m: float
    finding: Finding


@dataclass(frozen=True)
class Pass(results.Pass):
    """One recording's account of the line."""

    sightings: tuple[Sighting, ...] = ()

    def flagged(self, rail: str) -> list[tuple[float, float]]:
        """Return the stretches of one rail on which this pass has a finding."""
        return [(seen.start_m, seen.end_m) for seen in self.sightings if seen.rail == rail]


def line_up(named: Sequence[tuple[str, Scan]]) -> tuple[list[Pass], list[str]]:
    """Return scans as passes, oldest first, and notes on what had to be assumed."""
    _check(named)
    notes = []
    if all(scan.start for _, scan in named):
        zoned = all(scan.start and scan.start.tzinfo for _, scan in named)
        named = sorted(named, key=lambda item: _moment(item[1], zoned))
    else:
        notes.append("Not every recording has a clock, so the passes count in the order given.")
    located = [(name, scan) for name, scan in named if has_positions(scan)]
    if len(located) > 1 and any(scan.route is None for _, scan in located):
        reference = Reference.among(located)
        named = [(name, reference.register(name, scan)) for name, scan in named]
        notes.append(f"With no common route, passes were matched by position to {reference.name}.")
    blind = [name for name, scan in named if scan.basis == "travelled" and not has_positions(scan)]
    if blind:
        notes.append(
            f"Without positions, {', '.join(blind)} must have run towards higher chainage from "
            "--start-km. A pass that went the other way cannot be compared."
        )
    passes = [_as_pass(visit, name, scan) for visit, (name, scan) in enumerate(named)]
    _check_overlap(passes)
    notes += [
        f"{run.name}: {run.unplaced} of its findings have no chainage here, and are in no site."
        for run in passes
        if run.unplaced
    ]
    return passes, notes


def _moment(scan: Scan, zoned: bool) -> datetime:
    """Return a scan's start; where some clock has no zone, as its own clock read it."""
    start = scan.start or datetime.min
    return start if zoned else start.replace(tzinfo=None)


def _check(named: Sequence[tuple[str, Scan]]) -> None:
    if len(named) < 2:
        raise RailsenseError("comparing takes at least two passes. Name more scan folders.")
    for name, scan in named:
        if scan.windows["start_m"].is_null().all():
            raise RailsenseError(
                f"{name}: has no chainage. Scan it again with --gps and --route, or with --speed."
            )
    for (first, one), (second, other) in combinations(named, 2):
        if one.route and other.route and one.route != other.route:
            cause = "were scanned along different routes. Scan both with the same --route."
        elif one.route and other.route and (one.start_km or 0) != (other.start_km or 0):
            cause = "give their route different starts. Scan both with the same --start-km."
        elif _same_pass(one, other):
            cause = "are the same pass, which would count twice. Leave one out."
        else:
            continue
        raise RailsenseError(f"{first} and {second}: {cause}")


def _same_pass(one: Scan, other: Scan) -> bool:
    """Return whether two scans are of one file with one clock, or alike in every row."""
    if one.path and one.start and (one.path, one.start) == (other.path, other.start):
        return True
    return one == other and one.windows.equals(other.windows)


def _check_overlap(passes: Sequence[Pass]) -> None:
    spans = [np.concatenate(list(run.assessed.values())) for run in passes if run.assessed]
    ends = sorted((span.min(), span.max()) for span in spans)
    if not any(later[0] < earlier[1] for earlier, later in pairwise(ends)):
        raise RailsenseError(
            f"{', '.join(run.name for run in passes)}: no two of them assessed the same stretch "
            "of chainage. Check that they cover one line, and their --start-km."
        )


def _as_pass(visit: int, name: str, scan: Scan) -> Pass:
    # A vehicle that stands has no direction, so it keeps the one that it had.
    heading = pl.col("direction").forward_fill().backward_fill().fill_null(1)
    windows = scan.windows.with_columns(heading)
    times, directions = windows["start_s"].to_numpy(), windows["direction"].to_numpy()
    sightings = []
    for finding in scan.findings:
        if finding.start_m is not None and finding.end_m is not None:
            nearest = min(int(np.searchsorted(times, finding.start_s)), len(times) - 1)
            rail = _rail(finding.channel, finding.direction or directions[nearest])
            sightings.append(Sighting(visit, rail, finding.start_m, finding.end_m, finding))
    heard = windows.filter(pl.col("label") != NOT_ASSESSED).drop_nulls(["start_m", "end_m"])
    stretches: dict[str, list[Floats]] = {}
    for (channel, direction), rows in heard.group_by("channel", "direction"):
        rail = _rail(str(channel), direction)
        stretches.setdefault(rail, []).append(rows.select("start_m", "end_m").to_numpy())
    return Pass(
        name,
        scan.path,
        scan.start,
        -1 if (heard["direction"] < 0).sum() > len(heard) / 2 else 1,
        {rail: _union(np.concatenate(stretches[rail])) for rail in sorted(stretches)},
        len(scan.findings),
        len(scan.findings) - len(sightings),
        sightings=tuple(sightings),
    )


def _rail(channel: str, direction: int) -> str:
    return RAILS[1 - RAILS.index(channel)] if channel in RAILS and direction < 0 else channel


def _union(stretches: Floats) -> Floats:
    """Merge stretches of shape (n, 2) wherever they overlap or touch."""
    starts, ends = stretches[np.argsort(stretches[:, 0])].T
    reach = np.maximum.accumulate(ends)
    apart = np.flatnonzero(starts[1:] > reach[:-1])
    return np.column_stack([starts[np.r_[0, apart + 1]], reach[np.r_[apart, -1]]])
