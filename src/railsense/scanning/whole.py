"""Scan a whole recording: a stream that ends."""

import heapq
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from railsense.errors import RailsenseError
from railsense.model.scorer import Scorer
from railsense.output import as_text
from railsense.reading.placement import plan_journey
from railsense.recording.recording import Recording
from railsense.scanning.fingerprint import fingerprint
from railsense.scanning.locate import locate, place_rows
from railsense.scanning.options import ScanOptions
from railsense.scanning.results import EXCERPTS, Finding, Scan, WindowScore, worst_first
from railsense.scanning.scanner import Scanner, Step
from railsense.scanning.tables import WINDOW_COLUMNS, schema, scores_table
from railsense.track.journey import Journey

ROWS_AT_A_TIME = 8192


def scan_recording(scorer: Scorer, recording: Recording, options: ScanOptions) -> Scan:
    """Return a recording's located findings, and the score of each of its windows."""
    recording = replace(recording, name=as_text(recording.name))
    placement = options.placement
    journey = plan_journey(recording, placement)
    scanner = Scanner(scorer, recording, journey, sensitivity=options.sensitivity)
    findings, tables, assets = _Findings(), [], placement.known_assets
    rows: list[WindowScore] = []
    problems = list(recording.problems)
    for step in _steps(scanner, recording, problems):
        rows += step.windows
        if len(rows) >= ROWS_AT_A_TIME:
            tables.append(scores_table(rows))
            rows = []
        closed = [event.finding for event in step.events if event.event == "close"]
        for finding in locate(closed, journey, assets) if len(assets) else closed:
            findings.add(finding)
    tables.append(scores_table(rows))
    placed = [_placed(table, recording.name, journey) for table in tables if len(table)]
    if not placed:
        raise RailsenseError(f"{recording.name}: holds no samples. Record it again.")
    windows = pl.concat(placed)
    return Scan(
        recording.name,
        tuple(worst_first(locate(findings.closed, journey, assets))),
        windows,
        duration_s=windows["end_s"][-1],
        normal=scorer.card.normal,
        path=as_text(recording.path.resolve()) if recording.path else None,
        start=placement.clock(recording),
        basis=journey.basis,
        route=journey.route.digest if journey.route and journey.basis == "route" else None,
        start_km=placement.start_km,
        problems=tuple(dict.fromkeys([*problems, *journey.problems])),
        normal_excerpts=scanner.normal_excerpts,
        fingerprint=fingerprint(recording.path) if recording.path else None,
        reading=options.reading,
    )


def _steps(scanner: Scanner, recording: Recording, problems: list[str]) -> Iterator[Step]:
    for block in recording.blocks():
        problems += block.problems
        yield scanner.push(block)
    yield scanner.close()


def _placed(scores: pl.DataFrame, name: str, journey: Journey) -> pl.DataFrame:
    return (
        place_rows(scores, journey)
        .with_columns(recording=pl.lit(name))
        .select(WINDOW_COLUMNS)
        .cast(schema(WINDOW_COLUMNS))
    )


class _Findings:
    """Closed findings, of which only the worst keep their excerpt."""

    def __init__(self) -> None:
        self.closed: list[Finding] = []
        self._with_excerpt: list[tuple[bool, float, float, int]] = []

    def add(self, finding: Finding) -> None:
        rank = not finding.expected, finding.severity_db or 0, finding.confidence, len(self.closed)
        self.closed.append(finding)
        heapq.heappush(self._with_excerpt, rank)
        if len(self._with_excerpt) > EXCERPTS:
            *_, mildest = heapq.heappop(self._with_excerpt)
            self.closed[mildest] = replace(self.closed[mildest], excerpt=None)
