"""`report.html`. Python writes the summary; the page's scripts draw the rest from its data."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from railsense.model.card import Card
from railsense.reading.options import ReadOptions
from railsense.reporting.coverage import Coverage, all_windows, rail, stretches
from railsense.reporting.excerpts import gather_excerpts
from railsense.reporting.pages import CHARTS, write_page
from railsense.reporting.review import review_settings, train_command
from railsense.scanning.results import Finding, Scan
from railsense.scanning.tables import findings_table

SCRIPTS = "core marks manifest charts band strip plan table excerpt detail start"
"""In the order in which they run."""

# With the excerpts' own limit, these keep a page under 20 MB. The CSV files hold everything.
MAX_FINDINGS = 20_000
MAX_STRETCHES = 20_000
MAX_TRACE_POINTS = 15_000
MAX_LISTED = 200


def write_scan_page(
    scans: Sequence[Scan],
    findings: Sequence[Finding],
    card: Card,
    path: Path,
    *,
    failures: Sequence[str],
    simulated: bool,
    reading: ReadOptions,
) -> None:
    """Write the report on some scans, whose `findings` are given worst first."""
    windows, shown = all_windows(scans), findings[:MAX_FINDINGS]
    joined = stretches(windows)
    review = review_settings(scans, shown, windows, card)
    longest = joined.sort("seconds", descending=True, maintain_order=True)
    unassessed = longest.drop_nulls("reason")
    write_page(
        "report.html",
        path,
        styles=["report.css"],
        scripts=[CHARTS, *(f"report/{name}.js" for name in SCRIPTS.split())],
        data={
            "recordings": [{"name": scan.recording, "path": scan.path} for scan in scans],
            "one_line": _share_chainage(scans),
            "findings": _columns(_findings(shown, scans, windows)),
            "stretches": _columns(_rounded(longest.head(MAX_STRETCHES).drop("seconds"))),
            "trace": _columns(_rounded(_trace(windows))),
            "excerpts": gather_excerpts(shown, scans, card),
            "review": review,
        },
        scans=scans,
        card=card,
        failures=failures,
        simulated=simulated,
        coverage=Coverage.measure(windows, joined),
        labels=Counter(finding.label for finding in findings if not finding.expected).most_common(),
        finding_count=len(findings),
        located=not windows["latitude"].is_null().all(),
        shown_count=len(shown),
        unassessed=unassessed.head(MAX_LISTED).sort("recording", "start_s", "rail").to_dicts(),
        unassessed_count=len(unassessed),
        stretches_left_out=max(0, len(joined) - MAX_STRETCHES),
        command=train_command(review["file_name"], card, reading),
    )


def _share_chainage(scans: Sequence[Scan]) -> bool:
    """Whether these are several recordings whose chainage does not just count from their starts."""
    origins = {(scan.basis, scan.route, scan.start_km) for scan in scans}
    return len(scans) > 1 and len(origins) == 1 and scans[0].basis in ("route", "column")


def _findings(
    findings: Sequence[Finding], scans: Sequence[Scan], windows: pl.DataFrame
) -> pl.DataFrame:
    """Return the findings with their `rail`, and with `recording` as an index."""
    index = {scan.recording: number for number, scan in enumerate(scans)}
    keys = "recording", "channel", "start_s"
    headings = windows.select(*keys, heading="direction")
    return (
        findings_table(findings)
        .with_columns(pl.col("recording").replace_strict(index, return_dtype=pl.Int64))
        .join(headings, on=keys, how="left", maintain_order="left")
        .with_columns(pl.col("direction").fill_null(pl.col("heading")))
        .with_columns(pl.col("confidence").round(3), rail=rail())
        .drop("heading", "direction")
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


def _rounded(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(pl.col("^.*_(s|m|kmh)$").round(2))


def _columns(table: pl.DataFrame) -> dict[str, list[Any]]:
    return table.fill_nan(None).to_dict(as_series=False)
