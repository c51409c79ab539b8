"""Tables as a page holds them."""

from typing import Any

import polars as pl


def as_columns(table: pl.DataFrame) -> dict[str, list[Any]]:
    """Return a list for each column, with None for what is unknown."""
    numbers = pl.col(pl.Float32, pl.Float64).cast(pl.Float64)
    return table.with_columns(pl.when(numbers.is_finite()).then(numbers)).to_dict(as_series=False)


def rounded(table: pl.DataFrame) -> pl.DataFrame:
    """Round times, distances and speeds to what a chart can show."""
    return table.with_columns(pl.col("^.*_(s|m|kmh)$").round(2))
