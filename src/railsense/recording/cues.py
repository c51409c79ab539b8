"""What each tick says about motion, and the last few seconds of that.

Most rests on one level: that of the car body's bounce for three axes, and the mean over all
octaves for anything else. A stop lowers it far below its running level.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from railsense.arrays import Bools, Floats
from railsense.recording.pushes import PushMeter
from railsense.recording.ticks import Ticker, Ticks, decibels, in_octaves

BOUNCE_OCTAVES = 2
"""The lowest two, 1.4 to 5.6 Hz, which an idling engine hardly reaches."""
TONE_DB = 15.0
"""A mean over octaves is never further than this below the loudest, as under a squeal."""
STILL_RMS = 0.075
"""In m/s^2. No vehicle runs with less vibration than this."""


class Cue(NamedTuple):
    level: float
    vertical: float
    """Of three axes, the level of the vertical alone."""
    power: float
    """The vertical's mean square over all frequencies."""
    all_ways: float
    """The level of shaking in the level plane or along the vertical, whichever is less."""
    pushed: bool
    stepped: bool
    jolted: bool
    moved: bool
    turned: bool
    """These five are those of `PushMeter`."""
    still: bool
    speed: float


def motion_levels(ticker: Ticker, ticks: Ticks) -> Floats:
    """Return the level by which motion is judged, in dB; NaN where the recorder gives nothing."""
    octaves = decibels(in_octaves(ticks.shake))[..., : ticker.heard]
    if ticker.three_axes:
        levels = octaves[..., :BOUNCE_OCTAVES].mean(axis=-1)
    else:
        levels = np.maximum(octaves.mean(axis=-1), octaves.max(axis=-1) - TONE_DB)
    alive = (ticks.power > 0) & ~ticks.repeated
    return np.asarray(np.fmax.reduce(np.where(alive, levels, np.nan), axis=1))


def is_still(ticker: Ticker, ticks: Ticks) -> Bools:
    """Mark the ticks that are too quiet for any running vehicle. That takes a known unit."""
    return np.asarray(ticker.is_accelerometer & (ticks.shake.sum(axis=(1, 2)) < STILL_RMS**2))


class Cues:
    """Those of one piece. Spans count in ticks from the one that is being judged, ends included."""

    def __init__(self, ticker: Ticker) -> None:
        self._ticker, self._pushes = ticker, PushMeter(gravity=ticker.channel.gravity)
        self._cues: list[Cue] = []
        self._levels: list[float] = []
        self._at = 0

    @property
    def now(self) -> Cue:
        return self._cues[self._at]

    @property
    def ahead(self) -> int:
        """How many have come after the one that is being judged; -1 if all are judged."""
        return len(self._cues) - self._at - 1

    def extend(self, ticks: Ticks, speeds: Floats, *, keep: int) -> None:
        """Take more ticks with their measured speeds, and `keep` so many of those judged."""
        spent = max(0, self._at - keep)
        del self._cues[:spent], self._levels[:spent]
        self._at -= spent
        ticker = self._ticker
        levels = vertical = motion_levels(ticker, ticks)
        all_ways = decibels(np.zeros(len(ticks)))
        pushes: Bools = np.zeros((5, len(ticks)), bool)
        if ticker.three_axes:
            vertical = motion_levels(ticker, replace(ticks, shake=ticks.thirds))
        if ticker.is_accelerometer:
            both = np.stack([(ticks.shake - ticks.thirds) / 2, ticks.thirds])[:, :, 0]
            all_ways = decibels(both[..., : 3 * BOUNCE_OCTAVES].sum(axis=-1).min(axis=0).clip(0))
            pushes = self._pushes.read(ticks)
        still = is_still(ticker, ticks)
        columns = levels, vertical, ticks.power[:, 0], all_ways, *pushes, still, speeds
        self._cues += map(Cue._make, zip(*(column.tolist() for column in columns), strict=True))
        self._levels += levels.tolist()

    def advance(self) -> None:
        self._at += 1

    def span(self, first: int, last: int) -> list[Cue]:
        first, last = self._at + first, self._at + last + 1
        return self._cues[first if first > 0 else 0 : last if last > 0 else 0]

    def level(self, first: int, last: int) -> float:
        """Return the median level of a span; NaN, which fails every test, if it has none."""
        first, last = self._at + first, self._at + last + 1
        levels = self._levels[first if first > 0 else 0 : last if last > 0 else 0]
        if math.isnan(sum(levels)):
            levels = [level for level in levels if not math.isnan(level)]
        levels.sort()
        half = len(levels) // 2
        return (levels[half] + levels[~half]) / 2 if levels else math.nan
