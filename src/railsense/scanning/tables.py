"""Scans as the tables of `findings.csv` and `windows.csv`."""

from collections.abc import Iterable, Sequence
from functools import cache

import polars as pl

from railsense.scanning.results import AMOUNTS, FINDING_COLUMNS, Finding, WindowScore

WINDOW_COLUMNS = (
    "recording",
    *WindowScore._fields[: -len(AMOUNTS)],
    "start_m",
    "end_m",
    "latitude",
    "longitude",
    "direction",
    "error_m",
    *AMOUNTS,
)
TEXT_COLUMNS = ("recording", "channel", "label", "reason", "expected", "rail", "kind", "between")


@cache
def schema(columns: tuple[str, ...]) -> pl.Schema:
    """Return the type of each column of a scan's tables."""
    types = {"direction": pl.Int8, **dict.fromkeys(TEXT_COLUMNS, pl.String)}
    return pl.Schema({name: types.get(name, pl.Float64) for name in columns})


def findings_table(findings: Iterable[Finding]) -> pl.DataFrame:
    """Return findings in the order given."""
    return pl.DataFrame([finding.row() for finding in findings], schema(FINDING_COLUMNS))


def scores_table(windows: Sequence[WindowScore]) -> pl.DataFrame:
    """Return windows before they have a recording and a place."""
    return pl.DataFrame(windows, schema(WindowScore._fields), orient="row")
