"""How a window's sound or vibration is spread over time: steady, rough or rhythmic.

Windows have shape (n, channels, samples) and no offset.
"""

from functools import lru_cache

import numpy as np

from railsense.arrays import Floats, Ints
from railsense.features.bands import band_matrix, decibels, frame_power, taper
from railsense.features.frames import offsets

QUANTILES = np.array([0.1, 0.5, 0.9, 1.0])
MODULATION_BANDS = 6
TONALITY_FRAMES = 12
"""Tonality needs the level of every bin, which is slow, so only the loudest frames give it."""


def band_texture(windows: Floats, *, segment: int, frames: int, bands: int, top: float) -> Floats:
    """Return statistics of each band's level over time: shape (n, channels, statistics * bands).

    They are quantiles; the spread and skew of the level and of its changes; the modulation
    spectrum; the correlation with nearby bands; and tonality. Only the quantiles depend on gain.
    """
    matrix = band_matrix(segment, bands, top)
    power = frame_power(windows, segment, frames)[..., : len(matrix)]
    by_frame = decibels(power @ matrix)
    loudest = loudest_frames(by_frame)
    texture = level_statistics(by_frame, peakiness(power[loudest], by_frame[loudest], matrix))
    return texture.reshape(*windows.shape[:2], -1)


def loudest_frames(by_frame: Floats) -> tuple[Ints, Ints]:
    """Return an index of the frames that give tonality, from levels (rows, frames, bands)."""
    order = np.argsort(offsets(by_frame)[..., 0], kind="stable")
    return np.arange(len(by_frame))[:, None], order[:, -TONALITY_FRAMES:]


def peakiness(power: Floats, by_frame: Floats, matrix: Floats) -> Floats:
    """Return how far each band's mean power, in dB, stands above the mean level of its bins."""
    return np.asarray(np.maximum(by_frame - decibels(power) @ matrix, 0))


def level_statistics(by_frame: Floats, peaky: Floats) -> Floats:
    """Sum up levels (rows, frames, bands), and the `peakiness` of the loudest frames, in a row."""
    levels = np.ascontiguousarray(by_frame.swapaxes(1, 2))
    ranks = np.rint(QUANTILES * (levels.shape[-1] - 1)).astype(int)
    swings = levels - offsets(levels)
    parts = [
        np.sort(levels)[..., ranks],
        *_shape_statistics(swings),
        *_shape_statistics(np.diff(levels)),
        _modulation(swings),
        np.log(np.stack([peaky.mean(axis=1), peaky.std(axis=1)], axis=1) + 0.3),
    ]
    return np.concatenate([it.reshape(len(it), -1) for it in parts], axis=1)


def modulation_bands(frames: int) -> int:
    """Return into how many bands the modulation spectrum of so many frames is summed."""
    return max(1, min(MODULATION_BANDS, frames // 4))


def _shape_statistics(series: Floats) -> list[Floats]:
    """Return spread, skew, kurtosis and correlations between bands of (rows, bands, frames)."""
    frames = series.shape[-1]
    spread = np.sqrt(np.vecdot(series, series) / frames) + 0.01
    unit = series / spread[..., None]
    square = unit * unit
    return [
        np.log(spread + 0.1),
        np.vecdot(square, unit) / frames,
        np.log(np.vecdot(square, square) / frames + 0.1),
        *(np.vecdot(unit[:, apart:], unit[:, :-apart]) / frames for apart in (1, 3)),
    ]


def _modulation(swings: Floats) -> Floats:
    waves, matrix = _rhythms(swings.shape[-1])
    depth = swings @ waves
    return np.asarray(np.log((depth * depth) @ matrix + 0.02))


@lru_cache(maxsize=32)
def _rhythms(frames: int) -> tuple[Floats, Floats]:
    """Return a tapered DFT as a real matrix, and the bands of its columns.

    An FFT is several times slower where the number of frames is prime.
    """
    matrix = band_matrix(frames, modulation_bands(frames), 0.5, knee=1)
    waves = np.fft.rfft(np.diag(taper(frames)), norm="ortho")[:, : len(matrix)]
    return np.hstack([waves.real, waves.imag]).astype(np.float32), np.vstack([matrix, matrix])
