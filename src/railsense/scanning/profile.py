"""The profile: levels and comfort along the line, in rows of 10 m or of a second."""

import numpy as np
import polars as pl

from railsense.arrays import Bools, Floats, Ints
from railsense.recording.motion import State
from railsense.recording.ticks import TICK_S, decibels
from railsense.scanning.locate import place_columns
from railsense.scanning.measured import Measured
from railsense.scanning.swaying import SLOW_THIRDS_HZ, Sway
from railsense.scanning.tables import texts
from railsense.scanning.verdicts import STANDSTILL
from railsense.track.journey import Journey
from railsense.track.units import KMH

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


def profile(
    recording: str, measured: Measured, sway: Sway | None, journey: Journey
) -> pl.DataFrame:
    """Return the rows of `profile.csv`. A cell is empty where its channel was not heard."""
    ticks, channels = measured.ticks, measured.channels
    time_s, standing = ticks.time_s, measured.reasons == STANDSTILL
    speeds = journey.speeds(time_s - TICK_S / 2, time_s + TICK_S / 2)
    heard = (measured.reasons == "") | standing
    # A stop is no part of its ten metres. Where rows are seconds, it has rows like any other.
    kept = np.flatnonzero(~standing.any(axis=1) | np.isnan(measured.places.chainage_m))
    firsts = _row_starts(time_s[kept], measured.places.chainage_m[kept])
    first, last = kept[firsts], kept[np.r_[firsts, len(kept)][1:] - 1]

    hz, thirds, comfort = _with_sway(measured, sway)
    by_wavelength, octaves = _by_wavelength(thirds, hz, speeds), measured.octaves
    tick_kmh = np.broadcast_to(KMH * speeds[:, None], heard.shape)
    values = np.array([tick_kmh, ticks.power, *by_wavelength.values(), *octaves.values()])
    means = _row_means(values[:, kept], heard[kept], firsts)
    kmh, rms, levels = means[0], np.sqrt(means[1]), decibels(means[2:]).round(2)
    levels[len(by_wavelength) :, ~np.isnan(kmh)] = np.nan  # Octaves stand in for wavelengths.
    peak = np.fmax.reduceat(np.where(heard, ticks.peak, np.nan)[kept], firsts)
    felt = _felt(comfort, time_s, measured.states == State.HANDLED)[last]
    sizes = _rounded(np.array([rms, peak, *(felt.T[..., None] + 0 * rms)]))

    start_s, end_s = np.maximum(time_s[first] - TICK_S / 2, 0), time_s[last] + TICK_S / 2
    places = place_columns(journey, start_s, end_s)
    by_row = {"start_s": start_s.round(3), "end_s": end_s.round(3)}
    by_row |= {name: places[name] for name in ("start_m", "end_m")}
    by_channel = {
        "speed_kmh": kmh.round(2),
        "rms": sizes[0],
        "peak": sizes[1],
        **dict(zip([*by_wavelength, *octaves], levels, strict=True)),
        **dict(zip(COMFORT, sizes[2:], strict=True)),
    }
    columns = {
        "recording": texts([recording] * rms.size),
        "channel": texts(channels * len(rms)),
        **{name: values.repeat(len(channels)) for name, values in by_row.items()},
        **{name: values.ravel() for name, values in by_channel.items()},
    }
    return pl.DataFrame(columns, nan_to_null=True)


def _row_means(values: Floats, heard: Bools, firsts: Ints) -> Floats:
    """Average (columns, ticks, channels) over the ticks of each row that were heard."""
    known = heard & np.isfinite(values)
    totals = np.add.reduceat(np.where(known, values, 0), firsts, axis=1)
    counts = np.add.reduceat(known, firsts, axis=1, dtype=np.float64)
    return np.asarray(totals / np.where(counts, counts, np.nan))


def _row_starts(time_s: Floats, chainage_m: Floats) -> Ints:
    placed = np.isfinite(chainage_m)
    slots = np.where(placed, np.nan_to_num(chainage_m) // ROW_M, time_s // ROW_S)
    changes = (np.diff(slots) != 0) | np.diff(placed)
    return np.flatnonzero(np.r_[True, changes | _gaps(time_s)][: len(time_s)])


def _gaps(time_s: Floats) -> Bools:
    return np.asarray(np.diff(time_s) > 1.5 * TICK_S)


def _with_sway(measured: Measured, sway: Sway | None) -> tuple[Floats, Floats, Floats]:
    """Return the middles of all thirds, each tick's mean squares in them, and its comfort."""
    hz, ticks = measured.ticker.thirds_hz, measured.ticks
    if sway is None:
        return hz, ticks.thirds, np.full((len(ticks), 3), np.nan)
    at = np.searchsorted(sway.time_s, ticks.time_s - TICK_S / 2).clip(max=len(sway.time_s) - 1)
    fast = hz > SLOW_THIRDS_HZ[-1] * 1.1
    thirds = np.concatenate([sway.thirds[at], ticks.thirds[..., fast]], axis=-1)
    return np.r_[SLOW_THIRDS_HZ, hz[fast]], thirds, sway.comfort[at]


def _felt(comfort: Floats, time_s: Floats, handled: Bools) -> Floats:
    """Return the rms over the 5 s that end with each tick, less what a gap or a hand cuts off."""
    at = np.arange(len(time_s))
    since = np.maximum.accumulate(np.where(np.r_[True, _gaps(time_s) | handled[:-1]], at, 0))
    first = np.maximum(at + 1 - COMFORT_TICKS, since)
    totals = np.vstack([np.zeros(3), comfort.cumsum(axis=0, dtype=np.float64)])
    return np.asarray(np.sqrt((totals[at + 1] - totals[first]) / (at + 1 - first)[:, None]))


def _by_wavelength(thirds: Floats, hz: Floats, speeds: Floats) -> dict[str, Floats]:
    """Return the mean square in each band of wavelengths; NaN where rate or speed rule it out."""
    if np.isnan(speeds).all():
        return dict.fromkeys(WAVELENGTHS_M, np.full(thirds.shape[:2], np.nan))
    bottom, bands = 3 * np.log2(hz[0]) - 0.5, {}
    for name, metres in WAVELENGTHS_M.items():
        # Where the band's ends lie, counted in thirds from the lowest one's lower edge.
        low, high = 3 * np.log2(np.fmax(speeds, 1e-9) / np.array(metres)[::-1, None]) - bottom
        edges = np.arange(len(hz))
        shares = (np.minimum(high[:, None], edges + 1) - np.maximum(low[:, None], edges)).clip(0)
        covered = shares.sum(axis=1) >= LEAST_COVERED * (high - low)
        bands[name] = np.where(covered[:, None], np.einsum("tvb,tb->tv", thirds, shares), np.nan)
    return bands


def _rounded(values: Floats) -> Floats:
    """Keep four digits."""
    scale = 10.0 ** (3 - np.floor(np.log10(np.fmax(values, 1e-30), dtype=np.float64)))
    return np.asarray(np.rint(values * scale) / scale)
