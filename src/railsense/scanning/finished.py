"""Scan a whole recording: a stream that ends."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import polars as pl

from railsense.errors import RailsenseError
from railsense.model.scorer import Scorer
from railsense.output import as_text
from railsense.reading.placement import plan_journey
from railsense.recording.inputs import without_gravity
from railsense.recording.recording import Recording
from railsense.recording.rereading import remembering
from railsense.scanning import hindsight
from railsense.scanning.fingerprint import fingerprint
from railsense.scanning.listener import Judged
from railsense.scanning.locate import locate, window_places
from railsense.scanning.measured import Measured, slim
from railsense.scanning.options import ScanOptions
from railsense.scanning.profile import profile
from railsense.scanning.results import EXCERPTS, IMPACT, Finding, Scan, WindowScore, worst_first
from railsense.scanning.scanner import Scanner, Step
from railsense.scanning.swaying import SwayMeter
from railsense.scanning.tables import scores_table, windows_table

ROWS_AT_A_TIME = 8192


def scan_recording(scorer: Scorer, recording: Recording, options: ScanOptions) -> Scan:
    """Return a recording's located findings, its profile, and the score of each of its windows."""
    card, placement = scorer.card, options.placement
    recording = replace(recording, name=as_text(recording.name))
    if any(channel.gravity is False for channel in card.channels):
        recording = without_gravity(recording)
    recording = remembering(recording)
    journey = plan_journey(recording, placement)
    pool = ThreadPoolExecutor(options.cores - 1) if options.cores > 1 else None
    scanner = Scanner(scorer, recording, journey, sensitivity=options.sensitivity, pool=pool)
    sway, problems = SwayMeter(recording, scanner.ticker), list(recording.problems)
    kept = _Results(scanner, lambda findings: locate(findings, journey, placement.known_assets))
    with pool or nullcontext():
        for block in recording.blocks():
            problems += block.problems
            kept.add(scanner.push(block))
            sway.push(block)
        kept.add(scanner.close())
    journey.finish()
    windows = kept.windows()
    if windows.is_empty():
        raise RailsenseError(f"{recording.name}: holds no samples. Record it again.")

    findings = kept.findings()
    measured = None
    if kept.ticks:
        measured = Measured.of(scanner.ticker, kept.ticks, scanner.views, windows, journey)
        kept.ticks.clear()
    problems += hindsight.problems(windows, scanner.copied_s)
    if misfit := hindsight.misfit(recording.name, scanner.strange_share, windows):
        windows, findings = hindsight.unjudged(windows), [f for f in findings if f.kind == IMPACT]
    windows = hindsight.with_blows(windows, findings, card.normal)
    places = window_places(journey, windows["start_s"].to_numpy(), windows["end_s"].to_numpy())
    return Scan(
        recording.name,
        tuple(findings),
        windows_table(recording.name, windows, places),
        duration_s=windows["end_s"][-1],
        normal=card.normal,
        path=as_text(recording.path.resolve()) if recording.path else None,
        start=placement.clock(recording),
        basis=journey.basis,
        route=journey.digest,
        start_km=placement.start_km,
        problems=tuple(dict.fromkeys([*problems, *journey.problems])),
        normal_excerpts=scanner.normal_excerpts,
        misfit=misfit,
        fingerprint=fingerprint(recording.path) if recording.path else None,
        reading=options.reading,
        profile=profile(recording.name, measured, sway.result(), journey) if measured else None,
        ticks=measured.table(journey) if measured else None,
    )


class _Results:
    """Holds a scanner's steps compactly: rows as tables, and only the worst findings' excerpts."""

    def __init__(
        self, scanner: Scanner, place: Callable[[Sequence[Finding]], list[Finding]]
    ) -> None:
        self.ticks: list[Judged] = []
        self._order = {view: at for at, view in enumerate(scanner.views)}
        self._place = place
        self._rows: list[WindowScore] = []
        self._tables: list[pl.DataFrame] = []
        self._worst: list[Finding] = []
        self._others: list[Finding] = []

    def add(self, step: Step) -> None:
        self._rows += step.windows
        if len(self._rows) >= ROWS_AT_A_TIME:
            self._tables.append(scores_table(self._rows))
            self._rows = []
        self._worst += (event.finding for event in step.events if event.event == "close")
        if len(self._worst) > 3 * EXCERPTS:
            self._drop_excerpts()
        self.ticks += map(slim, step.ticks)

    def windows(self) -> pl.DataFrame:
        """Return the rows in time order, and at one time in the order of the channels."""
        table = pl.concat([*self._tables, scores_table(self._rows)])
        order = [self._order.get(channel, 0) for channel in table["channel"].to_list()]
        rows = np.lexsort([np.array(order), table["start_s"].to_numpy()])
        return table if (np.diff(rows) == 1).all() else table[rows]

    def findings(self) -> list[Finding]:
        """Return the findings, placed and worst first."""
        if len(self._worst) > EXCERPTS:
            self._drop_excerpts()
        in_time = sorted([*self._worst, *self._others], key=lambda it: (it.start_s, it.channel))
        return worst_first(self._place(in_time))

    def _drop_excerpts(self) -> None:
        ranked = worst_first(self._place(self._worst))
        self._worst = ranked[:EXCERPTS]
        self._others += (replace(finding, excerpt=None) for finding in ranked[EXCERPTS:])
