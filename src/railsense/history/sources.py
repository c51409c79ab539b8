"""What a review keeps of a scan: how to find its recording again, and some ordinary track."""

from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from railsense.arrays import Bools, Floats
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
        labels = scan.windows["label"]
        judged = np.flatnonzero((labels != NOT_ASSESSED).to_numpy())
        normal = np.flatnonzero(labels.eq_missing(scan.normal).to_numpy())
        start_s, end_s = (scan.windows[name].to_numpy() for name in ("start_s", "end_s"))
        window_s = round(float((end_s - start_s)[judged[:1]].sum()), 3) or 1.0
        clear = normal[_is_clear(scan, start_s[normal], end_s[normal], window_s)]
        channels = scan.windows["channel"].gather(clear)
        # Keeping one window in each slot of time leaves out those that overlap it.
        slots = (start_s[clear] / window_s + 0.25).astype(int)
        lanes = channels.rank("dense").to_numpy().astype(int) * (slots.max(initial=0) + 1)
        apart = np.unique(lanes + slots, return_index=True)[1]
        spread = np.linspace(0, len(apart) - 1, min(len(apart), MAX_ORDINARY)).round().astype(int)
        chosen = apart[spread]
        times = (it[clear[chosen]].tolist() for it in (start_s, end_s))
        ordinary = tuple(zip(channels.gather(chosen).to_list(), *times, strict=True))
        return cls.named(scan).model_copy(update={"window_s": window_s, "ordinary": ordinary})


def _is_clear(scan: Scan, start_s: Floats, end_s: Floats, window_s: float) -> Bools:
    """A window is clear if every finding that begins before its end is over by its start."""
    margin_s = CLEARANCE_WINDOWS * window_s
    starts = np.sort([finding.start_s - margin_s for finding in scan.findings])
    ends = np.sort([finding.end_s + margin_s for finding in scan.findings])
    return np.asarray(np.searchsorted(starts, end_s) == np.searchsorted(ends, start_s, "right"))
