"""Scans as the tables of `findings.csv` and `windows.csv`."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache

import polars as pl

from railsense.arrays import Floats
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


def texts(values: Sequence[str | None]) -> pl.Series:
    """Return a column of text. For a short scan, Polars' expressions cost more than the work."""
    return pl.Series(values, dtype=pl.String)


def windows_table(
    recording: str, scores: pl.DataFrame, places: Mapping[str, Floats]
) -> pl.DataFrame:
    """Return the columns of `windows.csv`, from a `scores_table` and its rows' places."""
    columns = {"recording": texts([recording] * len(scores)), **scores.to_dict(), **places}
    ordered = {name: columns[name] for name in WINDOW_COLUMNS}
    return pl.DataFrame(ordered, schema(WINDOW_COLUMNS), nan_to_null=True, strict=False)


def scores_table(windows: Sequence[WindowScore]) -> pl.DataFrame:
    """Return windows before they have a recording and a place."""
    return pl.DataFrame(windows, schema(WindowScore._fields), orient="row")
