"""What takes longer to measure than a tick's spectrum: long waves, and comfort."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from railsense.arrays import Complexes, Floats
from railsense.features.comfort import BAND_HZ, level_weighting, vertical_weighting
from railsense.features.frames import fourier, inverse_fourier
from railsense.recording import axes
from railsense.recording.backlog import Backlog
from railsense.recording.recording import Block, Recording
from railsense.recording.ticks import ACCELERATION, TICK_S, Ticker

CHUNK_TICKS, MARGIN_TICKS = 384, 64
"""The signal is filtered 96 s at a time, with 16 s on either side for the filters to settle."""
SLOW_THIRDS_HZ = 2.0 ** (np.arange(-7, 8) / 3)
"""From 0.2 Hz to 5 Hz. Above, a tick's own spectrum is fine enough."""
SLOW_STEPS = 4
"""Slow bands are worked out at this many points in a tick."""


class Sway(NamedTuple):
    """Mean squares, with a row for each tick."""

    time_s: Floats
    thirds: Floats
    """Shape (ticks, views, `SLOW_THIRDS_HZ`)."""
    comfort: Floats
    """Shape (ticks, 3): weighted acceleration along the track, across it, and up."""


class SwayMeter:
    """Filters each unbroken piece in chunks, by multiplying its spectrum. Sound has no sway."""

    def __init__(self, recording: Recording, ticker: Ticker) -> None:
        self._ticker, self._step = ticker, TICK_S * recording.rate
        self._parts: list[Sway] = []
        self._begin_piece(0)

    def push(self, block: Block) -> None:
        if self._ticker.is_sound:
            return
        if block.start > self._held.end:
            self._end_piece()
            self._begin_piece(block.start)
        self._held.append(block.samples[self._ticker.lanes])
        while self._edge(self._done + CHUNK_TICKS + MARGIN_TICKS) <= self._held.end:
            self._measure(CHUNK_TICKS)

    def result(self) -> Sway | None:
        """End the stream, and return all that was measured."""
        self._end_piece()
        columns = zip(*self._parts, strict=True)
        return Sway(*map(np.concatenate, columns)) if self._parts else None

    def _begin_piece(self, start: int) -> None:
        self._held, self._done = Backlog(start), 0
        self._along: Floats | None = None

    def _end_piece(self) -> None:
        while (left := int((self._held.end - self._edge(self._done) + 0.5) / self._step)) > 0:
            self._measure(min(left, CHUNK_TICKS))

    def _edge(self, tick: int) -> int:
        return self._held.origin + round(tick * self._step)

    def _measure(self, count: int) -> None:
        ticks = 2 ** int(np.ceil(np.log2(count + 2 * MARGIN_TICKS)))
        first, length = self._edge(self._done - MARGIN_TICKS), round(ticks * self._step)
        before = max(self._held.origin - first, 0)
        signal = _bridged(self._held.between(first, first + length))
        if self._ticker.three_axes:
            signal = self._vehicle_axes(signal) @ signal
        padding = [(0, 0), (before, length - before - signal.shape[1])]
        signal = np.pad(signal - signal.mean(axis=1, keepdims=True), padding, mode="symmetric")
        spectrum = fourier(signal.astype(np.float32, copy=False))
        bin_hz, own = self._step / TICK_S / length, slice(MARGIN_TICKS, MARGIN_TICKS + count)
        lanes = spectrum[2:] if self._ticker.three_axes else spectrum
        passbands = _passbands(bin_hz, ticks * SLOW_STEPS // 2)
        thirds = _mean_squares(lanes[:, None], passbands, ticks, SLOW_STEPS)
        by_view = thirds.reshape(self._ticker.views, -1, *thirds.shape[1:]).sum(axis=1)
        time_s = (self._held.origin / self._step + self._done + np.arange(count) + 0.5) * TICK_S
        comfort = self._comfort(spectrum, bin_hz, ticks)
        self._parts.append(Sway(time_s, by_view[..., own].transpose(2, 0, 1), comfort[:, own].T))
        self._done += count
        self._held.forget(before=self._edge(self._done - MARGIN_TICKS))

    def _vehicle_axes(self, signal: Floats) -> Floats:
        """Return the directions along, across and up. A vehicle is pushed most along the track."""
        second = max(1, round(self._step / TICK_S))
        means = np.add.reduceat(signal, np.arange(0, signal.shape[1], second), axis=1)[:, :-1]
        means = means.T.astype(np.float64) / second if means.size else signal.mean(axis=1)[None]
        up = axes.vertical(means, gravity=bool(self._ticker.channel.gravity))
        self._along = axes.push_spread(means - np.median(means, axis=0)).sum(axis=0) + (
            0 if self._along is None else self._along
        )
        plane = axes.level_plane(up)
        principal = np.linalg.eigh(plane @ self._along @ plane.T)[1].T[::-1]
        return np.vstack([principal @ plane, up]).astype(np.float32)

    def _comfort(self, spectrum: Complexes, bin_hz: float, ticks: int) -> Floats:
        comfort = np.full((3, ticks), np.nan, np.float32)
        if directions := _directions(self._ticker):
            steps = min(int(self._step) + 1, round(8 * BAND_HZ[1] * TICK_S))
            weights = _weightings(bin_hz, ticks * steps // 2)[directions]
            comfort[directions] = _mean_squares(spectrum, weights, ticks, steps)
        return comfort


def _directions(ticker: Ticker) -> list[int]:
    """Return which way each measured channel points, if that and its unit are known."""
    if ticker.is_accelerometer:
        return [0, 1, 2]
    is_lone_vertical = len(ticker.lanes) == 1 and ticker.channel.name == axes.ACCELEROMETER[2]
    return [2] if is_lone_vertical and ticker.channel.unit == ACCELERATION else []


@lru_cache(maxsize=8)
def _passbands(bin_hz: float, bins: int) -> Floats:
    """Return gains (thirds, bins) whose squares add up to 1, with soft edges that ring little."""
    thirds = 3 * np.log2(np.maximum(bin_hz * np.arange(bins), 1e-9) / SLOW_THIRDS_HZ[:, None])
    return np.asarray(np.cos(np.pi / 2 * np.abs(thirds).clip(max=1)), np.float32)


@lru_cache(maxsize=8)
def _weightings(bin_hz: float, bins: int) -> Complexes:
    hz = np.arange(bins, dtype=np.float64) * bin_hz
    return np.array([level_weighting(hz)] * 2 + [vertical_weighting(hz)], np.complex64)


def _mean_squares(spectrum: Complexes, gains: Floats | Complexes, ticks: int, steps: int) -> Floats:
    """Filter, and return the mean square in each tick from `steps` points in it."""
    bins = min(spectrum.shape[-1], gains.shape[-1])
    points = inverse_fourier(spectrum[..., :bins] * gains[..., :bins], ticks * steps)
    by_tick = points.reshape(*points.shape[:-1], ticks, steps)
    return np.asarray(np.einsum("...i,...i->...", by_tick, by_tick) * np.float32(ticks**2 * steps))


def _bridged(samples: Floats) -> Floats:
    """Draw a line through missing samples, or one would blank a whole chunk."""
    if np.isfinite(samples).all():
        return samples
    at = np.arange(samples.shape[1])
    rows = ((row, np.isfinite(row)) for row in samples)
    return np.stack([np.interp(at, at[ok], row[ok]) if ok.any() else at * 0.0 for row, ok in rows])
