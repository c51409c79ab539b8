"""Scans, comparisons and marks with known contents, for the tests of the pages."""

import json
import re
import secrets
from datetime import UTC, datetime, timedelta
from itertools import count

import numpy as np
import polars as pl

from railsense.history.marks import Mark
from railsense.history.results import Comparison, LevelMap, Pass, Site, Visit
from railsense.history.sources import Source
from railsense.model.card import Card
from railsense.output import staged_folder
from railsense.reporting.scan_folder import write_reports
from railsense.scanning.folder import write_scans
from railsense.scanning.results import Finding, Scan
from railsense.scanning.tables import WINDOW_COLUMNS, schema
from railsense.track.rails import rail_of

HOSTILE = (
    "=1+1",
    '<script>alert("x")</script>',
    "</script><img src=x onerror=alert(1)>",
    "<a href='x'>b</a> %{x} $a^2$ &amp;",
    'two\nlines,\t"quoted"; é',
)
MONDAY = datetime(2026, 3, 2, 9, tzinfo=UTC)
_SECONDS = count()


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
        Finding(
            name,
            *row,
            0.9,
            30 / (1 + rank),
            excerpt=loud,
            rail=rail_of(row[0], heading),
            **place(*row[2:]),
        )
        for rank, row in enumerate(found)
    )
    quiet = dict.fromkeys(channels, tone(0, rate))
    return Scan(name, findings, windows, seconds, "normal", f"/runs/{name}", normal_excerpts=quiet)


def make_profile(scan):
    """Return a row a second, level but for a peak and loud long waves from 30 to 32 s."""
    rows = scan.windows.filter(pl.col("start_s") % 1 == 0)
    loud = pl.col("start_s").is_between(30, 31).cast(pl.Float64)
    return rows.select(
        *("recording", "channel", "start_s", "end_s", "start_m", "end_m", "speed_kmh"),
        rms=0.1 + loud,
        peak=0.3 + 4 * loud,
        mm_10_30=pl.lit(None, pl.Float64),
        mm_100_300=pl.lit(-30.0),
        m_1_3=-20 + 9 * loud,
        comfort_z=0.2 + loud,
    )


def write_scan_folder(folder, scans, card=None, **options):
    """Write a folder as `scan` does."""
    with staged_folder(folder, "scan") as stage:
        write_scans(scans, stage)
        write_reports(scans, card or make_card(), stage, marks_from=folder, **options)
    return folder


def make_comparison(trends, *, passes=4, length_m=12_000, spacing_m=400, **changes):
    """Return weekly passes at 10 m/s, and a site for each trend: `S0` at 100 m, and so on.

    A site's first pass is clear; on the others it is 10 dB plus the number of the pass.
    """
    assessed = {"left": np.array([[0.0, length_m]])}
    runs = tuple(
        Pass(name, None, MONDAY + timedelta(weeks=at), 1, assessed, source=Source(name=name))
        for at, name in enumerate(f"ride_{number}.wav" for number in range(passes))
    )
    level_db = np.zeros((passes, 1000))
    level_db[0, 500:] = np.nan

    def site(number, trend):
        span = 100.0 + number * spacing_m, 120.0 + number * spacing_m
        times = span[0] / 10, span[1] / 10
        seen = (Visit("seen", "left", *times, 10.0 + at, span=span) for at in range(1, passes))
        level_db[1:, int(1000 * span[0] / length_m)] = 10 + np.arange(1, passes)
        return Site(
            site=f"S{number}",
            label="burn",
            found_label="burn",
            rail="left",
            start_m=span[0],
            end_m=span[1],
            span=span,
            trend=trend,
            seen=passes - 1,
            passes=passes,
            severity_db=9.0 + passes,
            latitude=47 + span[0] / 3e5,
            longitude=8 + span[0] / 8e4,
            expected=None,
            also=None,
            last_seen=f"{runs[-1].start:%Y-%m-%d}",
            between="Saint-Germain-des-Prés – Saint-Sulpice",
            error_m=5.0,
            change_db=1.0,
            history=(Visit("clear", "left", *times), *seen),
        )

    sites = tuple(site(number, trend) for number, trend in enumerate(trends))
    levels = LevelMap(0, length_m, {"left": level_db})
    return Comparison(sites, runs, (), **{"levels": levels, **changes})


def make_mark(mark="confirmed", span=("left", 30, 32), **changes):
    """Return a mark on run.wav. Each is later than the one before."""
    fields = dict(zip(("channel", "start_s", "end_s"), span, strict=True))
    fields |= {"recording": "run.wav", "marked_at": MONDAY + timedelta(seconds=next(_SECONDS))}
    return Mark(mark=mark, id=f"m{secrets.token_hex(8)}", **fields | changes)


def page_data(folder, name="report.html", part="data"):
    """Return what a page gives to its scripts."""
    page = (folder / name).read_text(encoding="utf-8")
    return json.loads(re.search(f'id="{part}" type="application/json">(.*?)</script>', page)[1])
