"""Windows held as the parts that they are made of.

A scan's windows overlap by half, so each half lies in two of them. Held as halves, it is resampled
and measured once. What a window gives still depends on that window alone, to the last bit.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import as_strided

from railsense.arrays import Floats, Ints
from railsense.features.frames import offsets, spans
from railsense.features.resample import resample

SEAM = 256
"""Samples on each side of a join that are mended after resampling. Further off, only a faint
ringing at the new Nyquist frequency differs."""
MEASURED_VALUES = 2**19
"""At a time. Fewer would suit the cache, but threads would queue for the interpreter."""


@dataclass(frozen=True)
class Parted:
    """A batch of windows. Index it to pick windows and channels; that copies no samples."""

    parts: Floats
    """Shape (parts, samples)."""
    index: Ints
    """Shape (windows, channels, 1 or 2): a window's one part, or its two halves."""
    mends: Floats | None = None
    """Shape (windows, channels, samples): what to add about the join of resampled halves."""

    @classmethod
    def of(cls, windows: Floats) -> Self:
        """Take (windows, channels, samples). Those that overlap by half in memory share halves."""
        count, channels, length = windows.shape
        along, across, item = windows.strides
        if count > 1 and length % 2 == 0 and along == length // 2 * item:
            halves = as_strided(windows, (channels, count + 1, length // 2), (across, along, item))
            firsts = np.arange(count)[:, None] + (count + 1) * np.arange(channels)
            return cls(_rows(halves), np.stack([firsts, firsts + 1], axis=-1))
        return cls(_rows(windows), np.arange(count * channels).reshape(count, channels, 1))

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, picked: Any) -> Self:
        mends = None if self.mends is None else self.mends[picked]
        return type(self)(self.parts, self.index[picked], mends)

    @property
    def shape(self) -> tuple[int, int, int]:
        """That of `whole()`."""
        count, channels, each = self.index.shape
        return count, channels, each * self.parts.shape[1]

    def split(self, stacks: int) -> Self:
        """Make so many windows of each, by dealing its channels into that many stacks."""
        shape = len(self) * stacks, self.shape[1] // stacks
        mends = None if self.mends is None else self.mends.reshape(*shape, self.mends.shape[2])
        return type(self)(self.parts, self.index.reshape(*shape, self.index.shape[2]), mends)

    def whole(self) -> Floats:
        """Return a copy of the windows: (windows, channels, samples)."""
        return self._mended(self.parts[self.index].reshape(self.shape))

    def window(self, at: int) -> Floats:
        """Return a copy of one: (channels, samples)."""
        return np.asarray(self[at : at + 1].whole()[0])

    def glance(self, step: int) -> Floats:
        """Return one sample in every `step` of each window, as if nothing were mended."""
        some = self.parts[:, ::step][self.index]
        return np.asarray(some.reshape(*some.shape[:2], some.shape[2] * some.shape[3]))

    def halved(self) -> Self:
        """Return the same windows, whose length is even, as halves, with none that they lack."""
        parts, index = self.parts, self.index
        if index.shape[2] == 1:
            parts, index = parts.reshape(-1, parts.shape[1] // 2), 2 * index + np.arange(2)
        used = np.bincount(index.ravel(), minlength=len(parts)) > 0
        if not used.all():
            parts, index = parts[used], (used.cumsum() - 1)[index]
        return replace(self, parts=parts, index=index)

    def resampled(self, length: int) -> Self:
        """Return what `resample` makes of the windows; by halves, where the lengths allow that.

        Up to 0.48 of the lower rate, where the features' bands end, the two differ by under -70 dB.
        """
        size = self.shape[2]
        if size == length:
            return self
        steps = math.gcd(size, length)
        reach = -(-SEAM * steps // length)
        if steps % 2 or reach > steps / 16:
            return self.of(resample(self.whole(), length))
        halves, given = self.halved(), reach * length // steps
        join = halves.about_join(2 * reach * size // steps)
        apart = resample(join.reshape(*join.shape[:2], 2, join.shape[2] // 2), given)
        mends = resample(join, 2 * given) - apart.reshape(*join.shape[:2], 2 * given)
        return type(self)(resample(halves.parts, length // 2), halves.index, mends)

    def about_join(self, size: int) -> Floats:
        """Return so many samples about the middle of each window, which is held as halves."""
        before = self.parts[:, -size // 2 :][self.index[..., 0]]
        after = self.parts[:, : size // 2][self.index[..., 1]]
        return self._mended(np.concatenate([before, after], axis=-1))

    def measured(self, measures: Sequence[Callable[[Floats], Floats]]) -> list[Floats]:
        """Apply each measure to all parts (parts, samples), less their offsets.

        Return its results for each channel of each window: (windows x channels, 1 or 2, ...).
        """
        results: list[list[Floats]] = [[] for _ in measures]
        for some in spans(*self.parts.shape, MEASURED_VALUES):
            centred = self.parts[some] - offsets(self.parts[some])
            for measure, found in zip(measures, results, strict=True):
                found.append(measure(centred))
        index = self.index.reshape(-1, self.index.shape[2])
        return [np.concatenate(found)[index] for found in results]

    def _mended(self, middle: Floats) -> Floats:
        if self.mends is not None:
            reach = min(middle.shape[2], self.mends.shape[2]) // 2
            _middle(middle, reach)[...] += _middle(self.mends, reach)
        return middle


def as_array(windows: Floats | Parted) -> Floats:
    """Return windows as contiguous float32."""
    if isinstance(windows, Parted):
        return windows.whole()
    return np.ascontiguousarray(windows, np.float32)


def as_parted(windows: Floats | Parted) -> Parted:
    """Return windows as parts."""
    return windows if isinstance(windows, Parted) else Parted.of(windows)


def _rows(samples: Floats) -> Floats:
    return as_array(samples).reshape(-1, samples.shape[-1])


def _middle(samples: Floats, reach: int) -> Floats:
    return samples[..., samples.shape[-1] // 2 - reach : samples.shape[-1] // 2 + reach]
