"""How a window's sound or vibration is spread over time: steady, rough, rhythmic or struck.

Windows have shape (n, channels, samples) and no offset, unless `frame_power` takes it off.
"""

from functools import lru_cache

import numpy as np

from railsense.arrays import Floats
from railsense.features.bands import band_matrix, decibels, frame_power, taper

QUANTILES = np.array([0.1, 0.5, 0.9, 1.0])
MODULATION_BANDS = 6
TONALITY_FRAMES = 12
"""Tonality needs the level of every bin, which is slow, so only the loudest frames give it."""


def band_texture(
    windows: Floats, *, segment: int, frames: int, bands: int, top: float, per_half: int = 0
) -> Floats:
    """Return statistics of each band's level over time: shape (n, channels, statistics * bands).

    They are quantiles; the spread and skew of the level and of its changes; the modulation
    spectrum; the correlation with nearby bands; and tonality. Only the quantiles depend on gain.
    """
    matrix = band_matrix(segment, bands, top)
    power = frame_power(windows, segment, frames, per_half)[..., : len(matrix)]
    by_frame = decibels(power @ matrix)
    levels = np.ascontiguousarray(by_frame.swapaxes(1, 2))
    ranks = np.rint(QUANTILES * (levels.shape[-1] - 1)).astype(int)
    swings = levels - levels.mean(axis=-1, keepdims=True)
    parts = [
        np.sort(levels)[..., ranks],
        *_shape_statistics(swings),
        *_shape_statistics(np.diff(levels)),
        _modulation(swings),
        _tonality(power, by_frame, matrix),
    ]
    flat = [part.reshape(*windows.shape[:2], -1) for part in parts]
    return np.concatenate(flat, axis=-1)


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
    matrix = band_matrix(frames, max(1, min(MODULATION_BANDS, frames // 4)), 0.5, knee=1)
    waves = np.fft.rfft(np.diag(taper(frames)), norm="ortho")[:, : len(matrix)]
    return np.hstack([waves.real, waves.imag]).astype(np.float32), np.vstack([matrix, matrix])


def _tonality(power: Floats, levels: Floats, matrix: Floats) -> Floats:
    """Return how far each band's mean power stands above its mean level, and how that varies."""
    loudest = np.argsort(levels.mean(axis=-1), kind="stable")[:, -TONALITY_FRAMES:]
    chosen = np.arange(len(power))[:, None], loudest
    peakiness = (levels[chosen] - decibels(power[chosen]) @ matrix).clip(0)
    summary = np.stack([peakiness.mean(axis=1), peakiness.std(axis=1)], axis=1)
    return np.asarray(np.log(summary + 0.3))


def impulsiveness(windows: Floats) -> Floats:
    """Return kurtosis, skew and crest factor of the waveform and its slope: (n, channels, 6)."""
    length = windows.shape[-1]
    # At unit length, fourth powers fit float32 whatever the signal's scale.
    unit = windows * (1 / (np.sqrt(np.vecdot(windows, windows)) + 1e-18))[..., None]
    sums = np.empty((4, *windows.shape[:2], 2), np.float32)
    for at, wave in enumerate((unit, unit[..., 1:] - unit[..., :-1])):
        square = wave * wave
        sums[..., at] = (
            np.vecdot(wave, wave),
            np.vecdot(square, wave),
            np.vecdot(square, square),
            np.maximum.reduce(square, axis=-1),
        )
    second, third, fourth, peak = sums[0] + 1e-12, sums[1], sums[2], sums[3]
    kurtosis, crest = length * fourth / second**2, length * peak / second
    skew = np.arcsinh(length**0.5 * third / second**1.5)
    return np.concatenate([np.log(kurtosis + 0.1), skew, np.log(crest + 0.1)], axis=-1)
