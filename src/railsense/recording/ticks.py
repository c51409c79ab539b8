"""A signal measured four times a second: its level, its peak, its octaves and its slow pushes.

Motion, the findings that need no training and the profile all read these, never the samples.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Self

import numpy as np

from railsense.arrays import Bools, Floats, Ints
from railsense.features.bands import taper
from railsense.features.frames import offsets, power_spectra
from railsense.features.kinds import TOP_HZ
from railsense.recording import axes
from railsense.recording.backlog import Backlog
from railsense.recording.faults import Repeats
from railsense.recording.inputs import Input
from railsense.recording.recording import FULL_SCALE, Block, Channel, Recording

TICK_S = 0.25
FRAME_TICKS = 4
"""A spectrum covers the second that ends with its tick; that of sound, most of the tick alone."""
SOUND_HZ = 8000
LEAST_TICK = 4
"""Samples. Under 16 Hz ticks overlap."""
UP_TICKS = 480
"""Without gravity, the vertical follows from the pushes of so many ticks."""
TOP = 0.45
"""The share of the rate up to which bands reach."""
ACCELERATION = "m/s^2"
TINY, SILENT_DB = 1e-30, -250.0


def decibels(power: Floats) -> Floats:
    """Return mean squares as levels."""
    return np.asarray(10 * np.log10(power + TINY))


@dataclass(frozen=True)
class Ticks:
    """One row for each tick. Columns are views: rails, or one stack. NaN where samples lack."""

    time_s: Floats
    """The middle of each."""
    power: Floats
    """(ticks, views): the mean square. Of three axes, that of the vertical."""
    peak: Floats
    peak_s: Floats
    thirds: Floats
    """(ticks, views, bands): the mean square in each of `Ticker.thirds_hz`."""
    shake: Floats
    """(ticks, views, bands): the same, but of all three axes together."""
    repeated: Bools
    """(ticks, views): whether it is an exact copy of earlier samples."""
    slow: Floats
    """(ticks, 3): the accelerometer's mean, in its own axes."""
    up: Floats
    spin: Floats
    """(ticks, 3): the gyroscope's mean."""

    def __len__(self) -> int:
        return len(self.time_s)

    @property
    def crests(self) -> Floats:
        """Each peak over its rms."""
        return np.asarray(self.peak / np.sqrt(self.power + TINY))

    def __getitem__(self, rows: slice | Bools | Ints) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Put one or more parts end to end."""
        if len(parts) == 1:
            return parts[0]
        return cls(*(np.concatenate([getattr(it, f.name) for it in parts]) for f in fields(cls)))


class Ticker:
    """Measures each unbroken piece of a stream, with the same result for any size of block.

    It takes the recording's `channels` that `wanted` listens to, in the order of its views.
    """

    def __init__(self, recording: Recording, wanted: Input, channels: Sequence[Channel]) -> None:
        self.rate, self.views = recording.rate, len(channels) if wanted.per_rail else 1
        taken = [recording.channels.index(channel) for channel in channels]
        linear = [taken[at] for at in axes.triple(channels, axes.ACCELEROMETER)]
        alike = [at for at in taken if recording.channels[at].unit == channels[0].unit]
        self.lanes = linear or alike
        """Where the channels that are measured lie in a block."""
        self._turning = axes.triple(recording.channels, axes.GYROSCOPE) if linear else []
        self.channel = recording.channels[self.lanes[-1]]
        """One of those that are measured. All have its unit."""
        self.three_axes = bool(linear)
        self.is_accelerometer = self.three_axes and self.channel.unit == ACCELERATION
        """Whether it has three axes in a known unit, so that physical limits apply."""
        self.is_sound = self.channel.unit == FULL_SCALE

        self._step = TICK_S * self.rate
        self._length = max(LEAST_TICK, math.ceil(self._step))
        self._frame = FRAME_TICKS * self._length
        if self.rate >= SOUND_HZ:
            self._frame = 2 ** int(math.log2(self._length))
        self._span = max(self._length, self._frame)
        self.lag_ticks = max(0.0, (self._frame - self._length) / 2 / self._step)
        """How far the middle of a spectrum lies before that of its tick."""
        self.thirds_hz, self._weights = _thirds(self._frame, self.rate)
        self.heard = max(1, int((self.octaves_hz <= _highest_hz(wanted.rate)).sum()))
        """How many of the octaves `wanted` would have at its own rate. Only those judge."""
        self._repeats = Repeats(self.rate, len(self.lanes))
        self._spreads: Floats = np.zeros((0, 3, 3))
        self._begin_piece(0)

    @property
    def octaves_hz(self) -> Floats:
        """The middle of each octave, which holds three thirds."""
        return self.thirds_hz[1::3]

    def push(self, block: Block) -> Ticks | None:
        """Take the next block, and return the ticks that it completes. `close` before a gap."""
        if block.start > self._held.end:
            self._begin_piece(block.start)
        taken = self.lanes + self._turning
        whole = taken == list(range(len(block.samples)))
        self._held.append(block.samples if whole else block.samples[taken])
        first = self._count + 1
        if self._held.end - self._held.origin < max(round(first * self._step), self._span):
            return None
        most = int((self._held.end - self._held.origin + 0.5) / self._step)
        ends = self._held.origin + np.rint(np.arange(first, most + 2) * self._step).astype(int)
        ends = ends[ends <= self._held.end]
        self._count += len(ends)
        return self._measure(ends)

    def close(self) -> Ticks | None:
        """End the current piece, with one more tick laid against its end."""
        left = self._held.end - self._held.origin - round(self._count * self._step)
        ticks = self._measure(np.array([self._held.end])) if self._count and left > 0 else None
        self._begin_piece(self._held.end)
        return ticks

    def _begin_piece(self, start: int) -> None:
        self._held, self._count = Backlog(start), 0
        self._repeats.forget()

    def _measure(self, ends: Ints) -> Ticks:
        held, lanes = self._held, len(self.lanes)
        starts = np.maximum(ends - self._length, held.origin)
        samples = held.slices(starts, self._length)
        spin = samples[:, lanes:].mean(axis=-1) if self._turning else _unknown(len(ends))
        samples = samples[:, :lanes]
        with np.errstate(invalid="ignore", over="ignore"):
            highest = samples.argmax(axis=-1)
            repeated = self._repeats.find(held, samples, starts, highest)
            slow = offsets(samples)[..., 0]
            if self._frame > self._length:
                frame_starts = np.maximum(ends - self._frame, held.origin)
                frames = held.slices(frame_starts, self._frame)[:, :lanes]
                middle = frames.mean(axis=-1)
                frames -= middle[..., None]
                samples -= middle[..., None]
            else:
                middle = slow
                samples -= middle[..., None]
                frames = samples[..., -self._frame :]
            shake = thirds = self._spectra(frames)
            up = _unknown(len(ends))
            if self.three_axes:
                up = self._up(middle).astype(np.float32)
                samples, thirds = up[:, None] @ samples, self._spectra(up[:, None] @ frames)
            by_view = samples.reshape(len(ends), self.views, -1)
            power = np.vecdot(by_view, by_view) / np.float32(self._length)
        at, peak = _peaks(by_view, highest if lanes == self.views else by_view.argmax(axis=-1))
        held.forget(before=held.end - max(self._span + self._length, self._repeats.reach))
        return Ticks(
            (ends - self._step / 2) / self.rate,
            power,
            peak,
            (starts[:, None] + at % self._length) / self.rate,
            thirds,
            shake,
            np.asarray(repeated.reshape(len(ends), self.views, -1).all(axis=-1)),
            slow if self.three_axes else up,
            up,
            spin,
        )

    def _spectra(self, frames: Floats) -> Floats:
        """Return (ticks, views, bands) for frames of shape (ticks, lanes, samples)."""
        power = power_spectra(frames, taper(self._frame))
        bands = power.reshape(-1, power.shape[-1])[:, : len(self._weights)] @ self._weights
        return np.asarray(bands.reshape(len(frames), self.views, -1, bands.shape[-1]).sum(axis=2))

    def _up(self, means: Floats) -> Floats:
        if self.channel.gravity:
            return axes.unit(means)
        spreads = np.concatenate([self._spreads, axes.push_spread(means)])
        totals = np.concatenate([np.zeros((1, 3, 3)), spreads.cumsum(axis=0)])
        last = np.arange(len(self._spreads), len(spreads)) + 1
        first = np.maximum(last - UP_TICKS, 0)
        self._spreads = spreads[-UP_TICKS:]
        return axes.up_from_spread((totals[last] - totals[first]) / (last - first)[:, None, None])


def in_octaves(thirds: Floats) -> Floats:
    """Sum mean squares in thirds of an octave, on the last axis, into octaves."""
    return np.asarray(thirds[..., 0::3] + thirds[..., 1::3] + thirds[..., 2::3])


def _highest_hz(rate: float) -> float:
    return min(TOP * rate, TOP_HZ) / 1.2


@lru_cache(maxsize=8)
def _thirds(frame: int, rate: float) -> tuple[Floats, Floats]:
    """Return the middles of the thirds of whole octaves, and weights of shape (bins, thirds).

    The octaves run from the lowest that a frame resolves to the last that is mostly below `TOP`.
    """
    bin_hz = rate / frame
    lowest = math.ceil(math.log2(1.8 * bin_hz))
    highest = max(lowest, math.floor(math.log2(_highest_hz(rate))))
    middles = 2.0 ** (np.arange(3 * lowest - 1, 3 * highest + 2) / 3)
    bins = np.arange(min(frame // 2 + 1, int(middles[-1] * 2 ** (1 / 6) / bin_hz) + 2))[:, None]
    low, high = (middles * 2 ** (side / 6) / bin_hz for side in (-1, 1))
    shares = (np.minimum(bins + 0.5, high) - np.maximum(bins - 0.5, low)).clip(0)
    return middles, np.asarray(shares * 2 / (taper(frame) ** 2).mean(), np.float32)


def _peaks(samples: Floats, highest: Ints) -> tuple[Ints, Floats]:
    """Return where along the last axis the largest magnitude is, and that magnitude."""
    ends = np.stack([highest, samples.argmin(axis=-1)], axis=-1)
    sizes = np.abs(np.take_along_axis(samples, ends, axis=-1))
    larger = sizes.argmax(axis=-1, keepdims=True)
    return np.take_along_axis(ends, larger, axis=-1)[..., 0], sizes.max(axis=-1)


def _unknown(count: int) -> Floats:
    return np.full((count, 3), np.nan, np.float32)
