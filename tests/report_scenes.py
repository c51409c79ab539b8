"""Scans with known contents, for the tests of the report."""

import json
import re

import numpy as np
import polars as pl

from railsense.model.card import Card
from railsense.scanning.results import Finding, Scan
from railsense.scanning.tables import WINDOW_COLUMNS, schema

HOSTILE = (
    "=1+1",
    '<script>alert("x")</script>',
    "</script><img src=x onerror=alert(1)>",
    "<a href='x'>b</a> %{x} $a^2$ &amp;",
    'two\nlines,\t"quoted"; é',
)


def make_card(rate=8000, channels=(("left", "FS"), ("right", "FS")), **changes):
    fields = {
        "railsense_version": "0",
        "recipe": "auto",
        "rate_hz": rate,
        "window_s": 1,
        "channels": [{"name": name, "unit": unit} for name, unit in channels],
        "features": [{"kind": "spectrum", "settings": {}}],
        "classifier_input": ["spectrum"],
        "novelty_input": ["spectrum"],
        "classes": ["burn", "normal"],
        "normal": "normal",
        "normal_levels": None,
        "speeds_kmh": None,
    }
    return Card.model_validate(fields | changes)


def tone(hertz, rate=8000, level=0.3, seed=0):
    """Return one second of a tone in faint noise, of shape (1, rate)."""
    noise = np.random.default_rng(seed).normal(0, 0.01, (1, rate))
    return (level * np.sin(2 * np.pi * hertz * np.arange(rate) / rate) + noise).astype(np.float32)


def make_scan(
    name="run.wav",
    seconds=60,
    found=(),
    unheard=(),
    *,
    heading=1,
    rate=8000,
    channels=("left", "right"),
):
    """Return a run at 10 m/s, with no speed or place if `heading` is None.

    `found` holds (channel, label, start_s, end_s), worst first, and `unheard` likewise a reason.
    """
    starts = np.repeat(np.arange(0, seconds - 0.75, 0.5), len(channels))
    lanes = np.resize(channels, len(starts))
    labels, reasons = np.full(len(starts), "normal", object), np.full(len(starts), None)

    def rows(channel, start_s, end_s):
        first, last = (round(2 * it) * len(channels) for it in (start_s, end_s - 0.5))
        return slice(first + channels.index(channel), last, len(channels))

    def place(start_s, end_s):
        if heading is None:
            return {}
        ends = [10.0 * (it if heading > 0 else seconds - it) for it in (start_s, end_s)]
        low, high = ends[::heading]
        position = {
            "latitude": np.round(47 + low / 3e5, 6),
            "longitude": np.round(8 + low / 8e4, 6),
        }
        return {"start_m": low, "end_m": high, "speed_kmh": 36.0, "direction": heading, **position}

    for channel, label, *span in found:
        labels[rows(channel, *span)] = label
    for channel, reason, *span in unheard:
        labels[rows(channel, *span)], reasons[rows(channel, *span)] = "not_assessed", reason
    columns = {"recording": name, "channel": lanes, "start_s": starts, "end_s": starts + 1}
    columns |= {"label": labels.tolist(), "reason": reasons.tolist(), **place(starts, starts + 1)}
    windows = pl.DataFrame(dict.fromkeys(WINDOW_COLUMNS) | columns, schema(WINDOW_COLUMNS))
    loud = tone(rate / 8, rate)
    findings = tuple(
        Finding(name, *row, 0.9, 30 / (1 + rank), excerpt=loud, **place(*row[2:]))
        for rank, row in enumerate(found)
    )
    quiet = dict.fromkeys(channels, tone(0, rate))
    return Scan(name, findings, windows, seconds, "normal", f"/runs/{name}", normal_excerpts=quiet)


def page_data(folder):
    """Return what `report.html` gives to its scripts."""
    page = (folder / "report.html").read_text(encoding="utf-8")
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])
