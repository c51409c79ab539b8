"""A scan, boiled down to what comparing needs: about a megabyte for an hour."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from railsense.arrays import Bools, Floats
from railsense.history.series import interpolate, union
from railsense.history.sources import Source
from railsense.model.labels import NOT_ASSESSED
from railsense.scanning.results import Scan
from railsense.scanning.verdicts import HANDLING, STANDSTILL

BANDS_HZ = (2, 8, 32, 128, 512, 2048, 8192)
"""A band is this octave and the next. One octave alone shifts too much with speed."""
VIEWS = (slice(0, 2), slice(2, 4), slice(4, 7))
"""The bands that are averaged to judge a level: sway and bounce, blows and rumble, and hiss."""
RANGE_DB = 100.0
"""A level is held this near to the usual one, or digital silence would swamp every mean."""
SOUND_HZ, WIND_HZ = 2048, 32
"""A channel that reaches the first is a microphone's, and hears only wind below the second."""


@dataclass(frozen=True)
class Ride:
    """Arrays have a row for each of `time_s`, and NaN for what is unknown.

    The rows are the scan's ticks. A scan that has none gives the ends of its windows, and no
    levels.
    """

    name: str
    folder: Path | None
    source: Source
    scan: Scan
    """Without its tables."""
    assessed: Mapping[str, Floats]
    """By channel, the times that were assessed: shape (n, 2), in order and apart."""
    time_s: Floats
    chainage_m: Floats
    error_m: Floats
    position: Floats | None
    """Latitude and longitude, shape (rows, 2)."""
    speed_kmh: Floats
    standing: Bools
    handled: Bools
    push: Floats | None
    """Shape (rows, 2), as in `track.motion.Motion`."""
    gain_db: float
    """Its usual level, in dB re 1 of its unit."""
    checksum: float
    """Of all its levels. A fingerprint samples a file, and may miss an edit."""
    levels: Mapping[str, Floats]
    """By channel, in dB over the ride's usual, a column for each band. Only running has any."""

    @property
    def has_chainage(self) -> bool:
        return bool(np.isfinite(self.chainage_m).any())

    @property
    def running(self) -> Bools:
        return ~(self.standing | self.handled)

    @property
    def key(self) -> str:
        """Names the recording, whatever it is scanned with and wherever it is moved."""
        start = self.scan.start and self.scan.start.replace(tzinfo=None).isoformat()
        return (
            f"{self.source.fingerprint} {start}" if self.source.fingerprint else start or self.name
        )


def boil_down(scan: Scan, folder: Path | None = None) -> Ride:
    rows = scan.ticks
    if rows is None or len(rows) < 2:
        rows = _rows_of_windows(scan.windows)
    by_channel = rows.partition_by("channel")
    first = by_channel[0] if len({len(it) for it in by_channel}) == 1 else rows.unique("time_s")
    first = first.sort("time_s")
    time_s = first["time_s"].to_numpy().astype(float)
    position, push = _columns(first, "latitude", "longitude"), _columns(first, "push_1", "push_2")
    heard = scan.windows.select("channel", "start_s", "end_s", "label")
    heard = heard.filter(pl.col("label") != NOT_ASSESSED)
    findings = tuple(
        it if it.excerpt is None else replace(it, excerpt=None) for it in scan.findings
    )
    return Ride(
        name=scan.recording,
        folder=folder,
        source=Source.of(scan),
        scan=replace(
            scan,
            findings=findings,
            windows=scan.windows.clear(),
            normal_excerpts={},
            profile=None,
            ticks=None,
            own_card=None,
        ),
        assessed={
            it["channel"][0]: union(_columns(it, "start_s", "end_s"))
            for it in heard.partition_by("channel")
        },
        time_s=time_s,
        chainage_m=_columns(first, "chainage_m")[:, 0],
        error_m=np.nan_to_num(_columns(first, "error_m")[:, 0]).astype(np.float32),
        position=position if np.isfinite(position).any() else None,
        speed_kmh=_columns(first, "speed_kmh")[:, 0].astype(np.float32),
        standing=first["reason"].eq_missing(STANDSTILL).to_numpy(),
        handled=first["reason"].eq_missing(HANDLING).to_numpy(),
        push=push.astype(np.float32) if np.isfinite(push).any() else None,
        gain_db=_usual_db(rows),
        checksum=round(float(np.nansum(_columns(first, "level_db"), dtype=float)), 1),
        levels={
            it["channel"][0]: levels
            for it in by_channel
            if np.isfinite(levels := _levels(it, time_s)).any()
        },
    )


def views(levels: Floats) -> Floats:
    """Return levels in bands as levels in `VIEWS`."""
    by_band = levels.T.astype(np.float32)
    return np.array([_together(by_band[bands]) for bands in VIEWS]).T


def _over_usual(level: Floats, running: Bools) -> Floats:
    known = level[running & np.isfinite(level)][::4]
    return np.asarray(
        (level - np.median(known)).clip(-RANGE_DB, RANGE_DB) if len(known) else level, "f"
    )


def _together(levels: Floats) -> Floats:
    """Average amplitudes, each over its usual one. A tone would hardly move a mean of decibels."""
    known = levels[np.isfinite(levels).any(axis=1)]
    if len(known) < 2:
        return np.asarray(known[0] if len(known) else levels[0])
    return np.asarray(20 * np.log10(np.exp(known * np.float32(np.log(10) / 20)).mean(axis=0)))


def _usual_db(ticks: pl.DataFrame) -> float:
    levels = _columns(ticks, "level_db")[ticks["reason"].is_null().to_numpy(), 0]
    known = levels[np.isfinite(levels)]
    return float(np.median(known)) if len(known) else np.nan


def _columns(table: pl.DataFrame, *names: str) -> Floats:
    absent = np.full(len(table), np.nan)
    return np.column_stack([table[it].to_numpy() if it in table else absent for it in names])


def _levels(ticks: pl.DataFrame, time_s: Floats) -> Floats:
    levels = np.full((len(BANDS_HZ), len(time_s)), np.nan, np.float16)
    octaves = [it.name for it in ticks if it.name.startswith("hz_") and it.count()]
    lowest_hz = WIND_HZ if f"hz_{SOUND_HZ}" in octaves else 0
    rows = np.searchsorted(time_s, ticks["time_s"].to_numpy())
    running = ticks["reason"].is_null().to_numpy()
    for band, hz in enumerate(BANDS_HZ):
        own = [ticks[it].to_numpy() for it in (f"hz_{hz}", f"hz_{2 * hz}") if it in octaves]
        if own and hz >= lowest_hz:
            level = _together(np.array([_over_usual(it, running) for it in own]))
            levels[band, rows] = np.where(running & np.isfinite(level), level, np.nan)
    return levels.T


def _rows_of_windows(windows: pl.DataFrame) -> pl.DataFrame:
    """Return the place of each window's two ends, in the shape of ticks."""
    start_s, end_s, low, high, way = _columns(
        windows, "start_s", "end_s", "start_m", "end_m", "direction"
    ).T
    times = np.r_[start_s, end_s]
    chainage = np.r_[np.where(way < 0, high, low), np.where(way < 0, low, high)]
    # A time may end a window with no place, and begin one that has a place.
    order = np.argsort(np.isnan(chainage), kind="stable")
    time_s, first = np.unique(times[order], return_index=True)
    middles, rows = np.unique((start_s + end_s) / 2, return_index=True)
    position = _columns(windows, "latitude", "longitude")[rows]
    return pl.DataFrame(
        {
            "time_s": time_s,
            "chainage_m": chainage[order][first],
            "error_m": np.tile(_columns(windows, "error_m")[:, 0], 2)[order][first],
            "latitude": interpolate(time_s, middles, position[:, 0]),
            "longitude": interpolate(time_s, middles, position[:, 1]),
        }
    ).with_columns(channel=pl.lit(""), reason=pl.lit(None, pl.String))
