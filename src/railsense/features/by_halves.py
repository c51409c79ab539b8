"""The features of a long window, from what is measured in each of its halves.

Frames lie evenly through the window, one of them on the join. That one is the window's own. All
others lie within a half, which a scan measures once for both windows that hold it.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from railsense.arrays import Floats
from railsense.features.bands import DEPTH, band_matrix, decibels, taper
from railsense.features.frames import frame, offsets, power_spectra
from railsense.features.impulses import POWERS, power_sums, shape_of
from railsense.features.parts import Parted
from railsense.features.texture import level_statistics, loudest_frames, peakiness


class ByHalves(Protocol):
    def measure(self, halves: Floats) -> Floats:
        """Take (halves, samples) with no offset."""

    def join(self, measured: Floats, windows: Parted) -> Floats:
        """Take those measures, (windows x channels, 2, ...). Return a row for each of these."""


@dataclass(frozen=True)
class _Framed:
    segment: int
    frames: int
    """In a window: an odd number."""
    bands: int
    top: float

    @property
    def _matrix(self) -> Floats:
        return band_matrix(self.segment, self.bands, self.top)

    def _power_within(self, halves: Floats) -> Floats:
        count = self.frames // 2
        hop = halves.shape[1] // (count + 1)
        start = (halves.shape[1] - self.segment - (count - 1) * hop) // 2
        return self._power(frame(halves, self.segment, hop, count, start))

    def _power_on_join(self, windows: Parted) -> Floats:
        frames = windows.about_join(self.segment).reshape(-1, 1, self.segment)
        frames -= offsets(frames)
        return self._power(frames)

    def _power(self, frames: Floats) -> Floats:
        return power_spectra(frames, taper(self.segment))[..., : len(self._matrix)]


class Spectrum(_Framed):
    """See `log_spectrum`."""

    def measure(self, halves: Floats) -> Floats:
        return np.asarray(np.add.reduce(self._power_within(halves), axis=1))

    def join(self, measured: Floats, windows: Parted) -> Floats:
        total = self._power_on_join(windows) + measured[:, :1] + measured[:, 1:]
        return decibels(total @ self._matrix / np.float32(self.frames))


class Texture(_Framed):
    """See `band_texture`."""

    def measure(self, halves: Floats) -> Floats:
        """Return the frames' levels, then those of the loudest ones, then their peakiness."""
        power = self._power_within(halves)
        levels = decibels(power @ self._matrix)
        loudest = loudest_frames(levels)
        peaky = peakiness(power[loudest], levels[loudest], self._matrix)
        return np.concatenate([levels, levels[loudest], peaky], axis=1)

    def join(self, measured: Floats, windows: Parted) -> Floats:
        levels, rest = np.split(measured, [self.frames // 2], axis=2)
        tonal, peaky = (it.reshape(len(it), -1, self.bands) for it in np.split(rest, 2, axis=2))
        on_join = decibels(self._power_on_join(windows) @ self._matrix)
        by_frame = np.concatenate([levels[:, 0], on_join, levels[:, 1]], axis=1)
        floor = by_frame.max(axis=(1, 2), keepdims=True) + np.float32(10 * np.log10(DEPTH))
        np.maximum(by_frame, floor, out=by_frame)
        return level_statistics(by_frame, peaky[loudest_frames(tonal)])


class Impulses:
    """See `impulsiveness`."""

    def measure(self, halves: Floats) -> Floats:
        return power_sums(halves)

    def join(self, measured: Floats, windows: Parted) -> Floats:
        sums = measured.sum(axis=1).swapaxes(0, 1)
        sums[-1] = measured[:, :, -1].max(axis=1)
        norms = np.sqrt(sums[0, :, :1]) + 1e-18
        return shape_of(sums / norms ** POWERS[:, None, None], windows.shape[2])
