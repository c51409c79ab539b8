"""`profile.csv`, thinned to what a page can hold."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from railsense.reporting.coverage import LANE, with_rails
from railsense.reporting.tables import rounded
from railsense.scanning.results import Scan

MAX_ROWS = 12_000
_BANDS = "^(mm|m|hz)_[0-9_]+$"
_AMOUNTS = "^(rms|peak|comfort_.)$"


def page_profile(scans: Sequence[Scan], windows: pl.DataFrame) -> pl.DataFrame:
    """Return the profiles with `recording` as an index, and with each row's `rail`.

    Where there are too many rows, neighbours are joined and keep their highest values.
    `windows` are those of `all_windows`.
    """
    parts = {
        at: it.profile for at, it in enumerate(scans) if it.profile is not None and len(it.profile)
    }
    if not parts:
        return pl.DataFrame({"recording": []})
    owners = np.repeat(list(parts), [len(part) for part in parts.values()]).astype(np.int64)
    rows = pl.concat(parts.values(), how="diagonal_relaxed", rechunk=True)
    rows = rows.with_columns(recording=owners).fill_nan(None).sort(*LANE, "start_s")
    stride = -(-len(rows) // MAX_ROWS)
    joined = rows.group_by(*LANE, step=pl.int_range(pl.len()) // stride, maintain_order=True).agg(
        pl.min("start_s", "start_m"),
        pl.max("end_s", "end_m"),
        pl.col(_BANDS).max().cast(pl.Float64).round(1),
        pl.col(_AMOUNTS).max().cast(pl.Float64).round_sig_figs(3),
    )
    headings = windows.select("recording", "start_s", "direction").sort("start_s")
    placed = joined.sort("start_s").join_asof(
        headings, on="start_s", by="recording", strategy="nearest", check_sortedness=False
    )
    table = with_rails(placed).sort(*LANE, "start_s").drop("step", "direction", "channel")
    empty = (it.name for it in table.select(_BANDS, _AMOUNTS) if it.is_null().all())
    return rounded(table.drop(empty))
