"""What a review keeps of a scan: how to find its recording again, and some ordinary track."""

from typing import Self

import numpy as np
import polars as pl
from pydantic import BaseModel, ConfigDict

from railsense.model.labels import NOT_ASSESSED
from railsense.reading.options import ReadOptions
from railsense.scanning.results import Scan

MAX_ORDINARY = 200
CLEARANCE_WINDOWS = 2
"""A sample of ordinary track is at least this far from any finding, on either rail."""


class Source(BaseModel):
    """A recording that was scanned."""

    model_config = ConfigDict(frozen=True)

    name: str
    path: str | None = None
    fingerprint: str | None = None
    reading: ReadOptions = ReadOptions()
    normal: str | None = None
    """The label of ordinary track."""
    window_s: float = 1.0
    ordinary: tuple[tuple[str, float, float], ...] = ()
    """The channel, start and end of windows that the model called normal, spread evenly."""

    @classmethod
    def named(cls, scan: Scan) -> Self:
        """Return what it takes to make and to place marks, without reading the scan's windows."""
        return cls(
            name=scan.recording,
            path=scan.path,
            fingerprint=scan.fingerprint,
            reading=scan.reading or ReadOptions(),
            normal=scan.normal,
        )

    @classmethod
    def of(cls, scan: Scan) -> Self:
        """Return also what it takes to train on them."""
        judged = scan.windows.filter(pl.col("label") != NOT_ASSESSED).head(1)
        window_s = round(float((judged["end_s"] - judged["start_s"]).sum()), 3) or 1.0
        learnt = {"window_s": window_s, "ordinary": _ordinary(scan, window_s)}
        return cls.named(scan).model_copy(update=learnt)


def _ordinary(scan: Scan, window_s: float) -> tuple[tuple[str, float, float], ...]:
    # Keeping one window in each slot of time leaves out those that overlap it.
    slot = (pl.col("start_s") / window_s + 0.25).floor()
    normal = (
        scan.windows.select("channel", "start_s", "end_s", "label")
        .filter(pl.col("label").eq_missing(pl.lit(scan.normal, pl.String)))
        .filter(slot.is_first_distinct().over("channel"))
        .drop("label")
        .sort("channel", "start_s")
    )
    margin_s = CLEARANCE_WINDOWS * window_s
    starts = np.sort([finding.start_s - margin_s for finding in scan.findings])
    ends = np.sort([finding.end_s + margin_s for finding in scan.findings])
    begun = np.searchsorted(starts, normal["end_s"].to_numpy(), side="left")
    over = np.searchsorted(ends, normal["start_s"].to_numpy(), side="right")
    clear = normal.filter(begun == over)
    chosen = np.linspace(0, len(clear) - 1, min(len(clear), MAX_ORDINARY)).round().astype(int)
    return tuple(clear[chosen].rows())
