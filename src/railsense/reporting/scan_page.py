"""`report.html`. Python writes what marks cannot change; the page's scripts draw the rest."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from railsense.history.marks import Mark
from railsense.history.sources import Source
from railsense.history.subject import Subject
from railsense.model.card import Card
from railsense.reporting.claims import model_claims
from railsense.reporting.coverage import Coverage, all_windows, stretches, unassessed
from railsense.reporting.excerpts import gather_excerpts
from railsense.reporting.marking import as_rows, marking_data
from railsense.reporting.pages import review_scripts, write_page
from railsense.reporting.profile import page_profile
from railsense.reporting.tables import as_columns, rounded
from railsense.scanning.results import Finding, Scan
from railsense.scanning.tables import findings_table

# With the excerpts' and the profile's own limits, these keep a page under 20 MB.
MAX_FINDINGS = 20_000
MAX_STRETCHES = 20_000
MAX_TRACE_POINTS = 15_000
MAX_LISTED = 200
SAME_PLACE_M, SAME_PLACE_DEGREES = 20, 0.003
"""At one chainage, recordings of one line lie within about 300 m of each other."""


def write_scan_page(
    scans: Sequence[Scan],
    findings: Sequence[Finding],
    card: Card | None,
    path: Path,
    *,
    failures: Sequence[str] = (),
    simulated: bool = False,
    marks: Sequence[Mark] = (),
    marks_problem: str | None = None,
) -> None:
    """Write the report on some scans, whose `findings` are given worst first.

    `card` is that of their common model. Without one, each scan may have its own.
    """
    windows, shown = all_windows(scans), findings[:MAX_FINDINGS]
    cards = {scan.recording: own for scan in scans if (own := card or scan.own_card)}
    subject = Subject.of_findings(shown, [Source.named(scan) for scan in scans])
    joined = stretches(windows)
    longest = joined.sort("seconds", descending=True, maintain_order=True)
    gaps = unassessed(joined).sort("seconds", descending=True, maintain_order=True)
    write_page(
        "report.html",
        path,
        styles=["review.css"],
        scripts=review_scripts("report", "ride", "profile", "strip", "excerpt"),
        data={
            **marking_data(
                subject, marks, card.classes if card else (), card.window_s if card else 1
            ),
            **gather_excerpts(shown, scans, cards, subject),
            "items": as_columns(_findings(shown, scans)),
            "left_out": len(findings) - len(shown),
            "course": as_columns(rounded(_trace(windows))),
            "recordings": [_recording(scan, cards) for scan in scans],
            "one_line": _share_chainage(scans, windows),
            "stretches": as_columns(rounded(longest.head(MAX_STRETCHES).drop("seconds"))),
            "profile": as_columns(page_profile(scans, windows)),
        },
        kept={"marks": as_rows(marks), "problem": marks_problem},
        scans=scans,
        card=card,
        self_taught=card is None and bool(cards),
        misfits=[it.misfit for it in scans if it.misfit],
        problems=[(it.recording, "; ".join(it.problems)) for it in scans if it.problems],
        claims=model_claims(card) if card else [],
        failures=failures,
        simulated=simulated,
        coverage=Coverage.measure(windows, joined),
        finding_count=len(findings),
        shown_count=len(shown),
        unassessed=gaps.head(MAX_LISTED).sort("recording", "start_s", "rail").to_dicts(),
        unassessed_count=len(gaps),
        stretches_left_out=max(0, len(joined) - MAX_STRETCHES),
    )


def _recording(scan: Scan, cards: Mapping[str, Card]) -> dict[str, str | None]:
    card = cards.get(scan.recording)
    return {
        "date": f"{scan.start:%Y-%m-%d}" if scan.start else None,
        "unit": card.channels[0].unit if card else None,
    }


def _share_chainage(scans: Sequence[Scan], windows: pl.DataFrame) -> bool:
    """Whether these are several recordings in which a chainage means the same place."""
    if len(scans) < 2 or len({(it.basis, it.route, it.start_km) for it in scans}) > 1:
        return False
    if scans[0].basis != "travelled":
        return scans[0].basis is not None
    located = windows.drop_nulls(["start_m", "latitude"])
    degrees = pl.col("latitude", "longitude")
    spreads = located.group_by(pl.col("start_m") // SAME_PLACE_M).agg(degrees.max() - degrees.min())
    agree = spreads.select((pl.max_horizontal(degrees) < SAME_PLACE_DEGREES).all()).item()
    return located["recording"].n_unique() == len(scans) and bool(agree)


def _findings(findings: Sequence[Finding], scans: Sequence[Scan]) -> pl.DataFrame:
    """Return the findings with `recording` as an index."""
    index = {scan.recording: number for number, scan in enumerate(scans)}
    return findings_table(findings).with_columns(
        pl.col("recording").replace_strict(index, return_dtype=pl.Int64),
        pl.col("confidence").round(3),
    )


def _trace(windows: pl.DataFrame) -> pl.DataFrame:
    """Return the vehicle's course and speed, thinned evenly but for each recording's ends."""
    moments = windows.filter(pl.col("channel") == pl.first("channel").over("recording"))
    recording, stride = pl.col("recording"), 1 + len(moments) // MAX_TRACE_POINTS
    is_end = recording.is_first_distinct() | recording.is_last_distinct()
    return moments.filter(is_end | (pl.int_range(pl.len()) % stride == 0)).select(
        "recording",
        "latitude",
        "longitude",
        "speed_kmh",
        at_s=pl.mean_horizontal("start_s", "end_s"),
        at_m=pl.mean_horizontal("start_m", "end_m"),
    )
