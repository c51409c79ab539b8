"""A recording's ticks as tables: `Scan.ticks`, and the profile along the line."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from railsense.arrays import Floats, Ints
from railsense.model.labels import NOT_ASSESSED
from railsense.recording.motion import REASONS, State
from railsense.recording.ride import level_pushes, tick_speeds
from railsense.recording.ticks import TICK_S, Ticker, Ticks, decibels, in_octaves
from railsense.scanning.listener import Judged
from railsense.scanning.locate import place_columns
from railsense.scanning.swaying import SLOW_THIRDS_HZ, Sway
from railsense.scanning.verdicts import DOUBTFUL, KMH, UNTRAINED_SPEED
from railsense.track.journey import Journey

ROW_M, ROW_S = 10.0, 1.0
WAVELENGTHS_M = {
    "mm_10_30": (0.01, 0.03),
    "mm_30_100": (0.03, 0.1),
    "mm_100_300": (0.1, 0.3),
    "mm_300_1000": (0.3, 1.0),
    "m_1_3": (1.0, 3.0),
    "m_3_25": (3.0, 25.0),
}
LEAST_COVERED = 0.8
"""The share of a band of wavelengths, in octaves, that must lie within the measured frequencies."""
COMFORT = ("comfort_x", "comfort_y", "comfort_z")
COMFORT_TICKS = round(5 / TICK_S)
_MEASURED_ALL_THE_SAME = (DOUBTFUL, UNTRAINED_SPEED)
"""Reasons that tell of the model, and not of the signal."""


class Measurements:
    """Gathers a scan's ticks, and turns them into tables when it has ended."""

    def __init__(self, ticker: Ticker) -> None:
        self._ticker = ticker
        self._ticks: list[Ticks] = []
        self._states: list[Ints] = []

    def add(self, judged: Judged) -> None:
        self._ticks.append(replace(judged.ticks, shake=judged.ticks.shake[..., :0].copy()))
        self._states.append(judged.states)

    def tables(
        self, views: Sequence[str], windows: pl.DataFrame, sway: Sway | None, journey: Journey
    ) -> tuple[pl.DataFrame | None, pl.DataFrame | None]:
        """Return `Scan.ticks` and `Scan.profile`, given the scan's `windows`."""
        if not self._ticks:
            return None, None
        ticks, states = Ticks.join(self._ticks), np.concatenate(self._states)
        self._ticks.clear()
        time_s, places = ticks.time_s, journey.places(ticks.time_s)
        push, yaw = level_pushes(self._ticker, ticks, states)
        speeds = journey.speeds(time_s - TICK_S / 2, time_s + TICK_S / 2)
        common = {
            "push_1": push[:, 0],
            "push_2": push[:, 1],
            "yaw": yaw,
            "speed_kmh": tick_speeds(ticks, journey) * KMH,
            "chainage_m": places.chainage_m,
            "latitude": places.latitude,
            "longitude": places.longitude,
            "direction": np.where(places.direction, places.direction, np.nan),
            "error_m": places.error_m,
        }
        names = [f"hz_{hz:.0f}" for hz in self._ticker.octaves_hz]
        tables, rows = [], []
        for view, channel in enumerate(_channels(views, windows)):
            thirds = _undelayed(ticks.thirds[:, view], self._ticker.lag_ticks)
            octaves = dict(zip(names, in_octaves(thirds).T, strict=True))
            reasons = _reasons(time_s, states, windows.filter(channel=channel))
            own = {"level_db": decibels(ticks.power[:, view]), "peak": ticks.peak[:, view]}
            own |= {"peak_s": ticks.peak_s[:, view], **{k: decibels(v) for k, v in octaves.items()}}
            table = pl.DataFrame(
                {"time_s": time_s, "reason": reasons, **own, **common}, nan_to_null=True
            )
            tables.append(table.select(pl.lit(channel).alias("channel"), pl.all()))

            hz, comfort = self._ticker.thirds_hz, np.full((len(time_s), 3), np.nan)
            if sway is not None:
                at = np.searchsorted(sway.time_s, time_s - TICK_S / 2).clip(
                    max=len(sway.time_s) - 1
                )
                fast = hz > SLOW_THIRDS_HZ[-1] * 1.1
                hz, thirds = (
                    np.r_[SLOW_THIRDS_HZ, hz[fast]],
                    np.hstack([sway.thirds[at, view], thirds[:, fast]]),
                )
                comfort = sway.comfort[at]
            powers = {"rms": ticks.power[:, view], **_by_wavelength(thirds, hz, speeds), **octaves}
            columns = {"time_s": time_s, "chainage_m": places.chainage_m, "speed_kmh": speeds * KMH}
            columns |= {
                "peak": ticks.peak[:, view],
                **powers,
                **dict(zip(COMFORT, comfort.T, strict=True)),
            }
            ticked = pl.DataFrame({**columns, "reason": reasons}, nan_to_null=True)
            rows.append(
                _profile(ticked, names, journey).select(pl.lit(channel).alias("channel"), pl.all())
            )
        narrow = pl.exclude(
            "channel", "reason", "time_s", "peak_s", "chainage_m", "latitude", "longitude"
        )
        return (
            pl.concat(tables).with_columns(narrow.cast(pl.Float32)).cast({"direction": pl.Int8}),
            pl.concat(rows, how="diagonal").sort("start_s", maintain_order=True),
        )


def _channels(views: Sequence[str], windows: pl.DataFrame) -> list[str]:
    """Name the views as most of their windows do: one that was copied to both rails is mono."""
    counts = dict(windows["channel"].value_counts().iter_rows())
    first = "mono" if counts.get("mono", 0) > counts.get(views[0], 0) else views[0]
    return [first, *views[1:]]


def _undelayed(thirds: Floats, lag_ticks: float) -> Floats:
    """Give each tick the spectrum that is centred on it, as near as can be."""
    at = np.arange(len(thirds))
    earlier, later = (
        np.minimum(at + it, at[-1]) for it in (int(lag_ticks + 0.25), int(lag_ticks + 0.75))
    )
    return np.asarray((thirds[earlier] + thirds[later]) / 2)


def _reasons(time_s: Floats, states: Ints, windows: pl.DataFrame) -> pl.Series:
    """Return why each tick tells nothing of the track, by its own state or its nearest window."""
    middles = ((windows["start_s"] + windows["end_s"]) / 2).to_numpy()
    nearest = windows[np.searchsorted((middles[1:] + middles[:-1]) / 2, time_s)]
    reason = pl.col("reason")
    unheard = (pl.col("label") == NOT_ASSESSED) & ~reason.is_in(_MEASURED_ALL_THE_SAME)
    own = pl.Series(states).replace_strict({int(k): v for k, v in REASONS.items()}, default=None)
    return nearest.select(pl.when(unheard).then(reason).otherwise(own)).to_series()


def _by_wavelength(thirds: Floats, hz: Floats, speeds: Floats) -> dict[str, Floats]:
    """Return the mean square in each band of wavelengths; NaN where rate or speed rule it out."""
    bottom, bands = 3 * np.log2(hz[0]) - 0.5, {}
    totals = np.hstack([np.zeros((len(thirds), 1)), thirds.cumsum(axis=1, dtype=np.float64)])
    ticks = np.arange(len(thirds))
    for name, metres in WAVELENGTHS_M.items():
        # Where the band's ends lie, counted in thirds from the lowest one's lower edge.
        ends = 3 * np.log2(np.fmax(speeds, 1e-9) / np.array(metres)[::-1, None]) - bottom
        within = ends.clip(0, len(hz))
        whole = within.astype(int).clip(max=len(hz) - 1)
        low, high = totals[ticks, whole] + (within - whole) * thirds[ticks, whole]
        covered = np.diff(within, axis=0)[0] >= LEAST_COVERED * np.diff(ends, axis=0)[0]
        bands[name] = np.where(covered, high - low, np.nan)
    return bands


def _profile(ticks: pl.DataFrame, octaves: Sequence[str], journey: Journey) -> pl.DataFrame:
    """Sum up one channel's ticks in rows of 10 m, or of a second where there is no chainage."""
    time_s, chainage = pl.col("time_s"), pl.col("chainage_m")
    heard, piece = (
        pl.col("reason").is_null(),
        (time_s.diff() > 1.5 * TICK_S).fill_null(False).cum_sum(),
    )
    # Comfort is felt over the 5 s that end with a row, or as much of them as the piece has.
    felt = pl.when(pl.col("reason").ne_missing(REASONS[State.HANDLED])).then(pl.col(COMFORT))
    slot = pl.coalesce(chainage // ROW_M, time_s // ROW_S)
    rows = (
        ticks.with_columns(piece=piece)
        .with_columns(felt.rolling_mean(COMFORT_TICKS, min_samples=1).over("piece"))
        .with_columns(
            row=pl.struct(slot=slot, placed=chainage.is_null(), heard=heard, piece="piece").rle_id()
        )
        .filter(heard)
        .group_by("row", maintain_order=True)
        .agg(
            pl.mean("speed_kmh", "rms", *WAVELENGTHS_M, *octaves),
            pl.max("peak"),
            pl.last(*COMFORT),
            start_s=time_s.first() - TICK_S / 2,
            end_s=time_s.last() + TICK_S / 2,
        )
    )
    places = place_columns(journey, rows["start_s"].to_numpy(), rows["end_s"].to_numpy())
    no_speed = pl.col("speed_kmh").is_null()
    return rows.select(
        pl.col("start_s", "end_s").clip(0).round(3),
        *(pl.Series(name, places[name], nan_to_null=True) for name in ("start_m", "end_m")),
        pl.col("speed_kmh").round(2),
        pl.col("rms").cast(pl.Float64).sqrt().round_sig_figs(4),
        pl.col("peak").cast(pl.Float64).round_sig_figs(4),
        _level(pl.col(list(WAVELENGTHS_M))),
        *(_level(pl.when(no_speed).then(name)).alias(name) for name in octaves),
        pl.col(COMFORT).cast(pl.Float64).clip(0).sqrt().round_sig_figs(4),
    )


def _level(power: pl.Expr) -> pl.Expr:
    return (power.cast(pl.Float64).clip(1e-30).log10() * 10).round(2)
