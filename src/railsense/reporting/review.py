"""What the page needs in order to turn an inspector's marks into a manifest for `train`."""

import hashlib
import os
import shlex
import subprocess
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from railsense.model.card import Card
from railsense.model.labels import RESERVED, UNKNOWN
from railsense.reading.options import ReadOptions
from railsense.recording.recording import RAILS
from railsense.scanning.results import Finding, Scan
from railsense.spreadsheet import FORMULA

MAX_NORMAL_SAMPLES = 400
CLEARANCE_WINDOWS = 2
"""A sample of normal track is at least this far from any finding, on either rail."""


def review_settings(
    scans: Sequence[Scan], findings: Sequence[Finding], windows: pl.DataFrame, card: Card
) -> dict[str, Any]:
    """Return the names and rules of a review, and the windows that it adds as normal."""
    key = _digest(scans, findings)
    return {
        "key": key,
        "file_name": f"review-{key[:8]}.csv",
        "classes": card.classes,
        "normal": card.normal or "normal",
        "unknown": UNKNOWN,
        "reserved": RESERVED,
        "rails": RAILS if card.input.per_rail else (),
        "window_s": card.window_s,
        "formula": FORMULA,
        "normal_samples": _normal_samples(scans, windows, card).to_dict(as_series=False),
    }


def train_command(manifest: str, card: Card, reading: ReadOptions) -> str:
    """Return the command that trains on a review with this model's input, quoted for a shell."""
    stack = () if card.input.per_rail else [channel.name for channel in card.channels]
    options = {
        "--normal": card.normal,
        "--window": card.window_s != 1 and f"{card.window_s:.10g}",
        "--rate": reading.rate and f"{reading.rate:.10g}",
        "--columns": ",".join(reading.columns or ()),
        "--channels": ",".join(reading.channels or stack),
        "--units": ",".join(map("=".join, reading.units)),
    }
    words = ["railsense", "train", manifest, "-o", "reviewed.model"]
    words += [word for name, value in options.items() if value for word in (name, value)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _digest(scans: Sequence[Scan], findings: Sequence[Finding]) -> str:
    """Name these findings of these files, so that a browser keeps their marks apart."""
    files = [(scan.recording, scan.path, scan.duration_s) for scan in scans]
    found = [
        (it.recording, it.channel, it.label, it.start_s, it.end_s, it.confidence) for it in findings
    ]
    return hashlib.sha256(repr((files, found)).encode()).hexdigest()[:32]


def _normal_samples(scans: Sequence[Scan], windows: pl.DataFrame, card: Card) -> pl.DataFrame:
    """Return windows that the model called normal, spread evenly and clear of all findings."""
    start, end, label = pl.col("start_s"), pl.col("end_s"), pl.col("label")
    is_normal = label.eq_missing(pl.lit(card.normal, pl.String))
    flagged = pl.col("assessed") & ~is_normal
    since = (start - pl.when(flagged).then(end).forward_fill()).over("recording")
    until = (pl.when(flagged).then(start).backward_fill() - end).over("recording")
    clearance = pl.min_horizontal(since, until).fill_null(np.inf)
    has_file = pl.col("recording").is_in([at for at, scan in enumerate(scans) if scan.path])
    # Keeping one window in each slot of time leaves out those that overlap it.
    slot = (start / card.window_s + 0.25).floor()
    clear = (
        windows.lazy()
        .sort("recording", "start_s", maintain_order=True)
        .filter(is_normal, has_file, clearance >= CLEARANCE_WINDOWS * card.window_s)
        .filter(pl.struct("recording", "channel", slot).is_first_distinct())
        .sort("recording", "channel", maintain_order=True)
        .select("recording", "channel", "start_s", "end_s")
        .collect()
    )
    count = min(len(clear), MAX_NORMAL_SAMPLES)
    return clear[np.linspace(0, len(clear) - 1, count).round().astype(int)]
