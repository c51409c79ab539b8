"""The features of a window, by name. Adding one is a function and a row of `KINDS`.

Settings are chosen once, for a rate and a window length, and stored with the model. So a later
change of defaults cannot change what an existing model computes.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from railsense.arrays import Floats
from railsense.errors import lookup
from railsense.features.bands import band_matrix, half_overlapping, in_bands
from railsense.features.by_halves import ByHalves, Impulses, Spectrum, Texture
from railsense.features.constant_q import cqt, cqt_frequencies
from railsense.features.covariance import band_covariance, lag_covariance
from railsense.features.frames import offsets, spans
from railsense.features.impulses import impulsiveness
from railsense.features.mel import mfcc
from railsense.features.parts import Parted, as_array, as_parted
from railsense.features.spectrum import log_spectrum
from railsense.features.stft import spectrogram
from railsense.features.texture import band_texture

Settings: TypeAlias = dict[str, int | float]

TOP = 0.48
"""The share of the rate up to which bands reach."""
TOP_HZ = 16_000.0
"""Lossy codecs cut what lies above this, so bands stop here."""
CACHED_VALUES = 2**18
BY_HALVES = "by_halves"
"""The setting of a feature that is put together from a window's halves."""
LONG_WINDOW = 8000
"""Samples. From here on, measuring each half once repays the work of joining them."""
LONG_HOP = 0.6
"""About how far one frame of such a window lies from the next, as a share of its length."""
MOST_STFT_BINS, STFT_BANDS = 256, 64


@dataclass(frozen=True)
class FeatureSpec:
    """A kind of feature with all its settings: plain data that a model card holds."""

    kind: str
    settings: Settings


@dataclass(frozen=True)
class FeatureKind:
    compute: Callable[..., Floats]
    """From windows (n, channels, samples), the rate and the settings, to an array (n, ...)."""
    choose: Callable[[float, int, int], Settings]
    """From the rate, the samples in a window and the number of channels, to settings."""
    centred: bool = True
    """Whether each window loses its offset first."""
    per_channel: bool = True
    """Whether the result's second axis is the channel."""
    broadband: bool = False
    """Whether it sums over all frequencies, so that the loss of the highest hardly matters."""
    by_halves: Callable[..., ByHalves] | None = None
    """From the other settings, what stands in for `compute` under `BY_HALVES`."""


def _power_of_two(size: float) -> int:
    return int(2 ** round(math.log2(max(size, 1))))


def _is_long(length: int) -> bool:
    return length >= LONG_WINDOW and length % 2 == 0


def _band_settings(
    rate: float, length: int, segment: int, *, most_bands: int, bins_each: float = 1
) -> Settings:
    """Frames overlap by half. Those of a long window cost more, so they overlap a little less."""
    top, frames = min(TOP, TOP_HZ / rate), half_overlapping(length, segment)
    bands = max(2, min(most_bands, int(top * segment / bins_each)))
    settings: Settings = {"segment": segment, "frames": frames, "bands": bands, "top": top}
    if _is_long(length):
        hops = min(math.ceil(length / 2 / (LONG_HOP * segment)), length // segment)
        settings |= {"frames": 2 * hops - 1, BY_HALVES: 1}
    return settings


def _impulse_settings(rate: float, length: int, channels: int) -> Settings:
    return {BY_HALVES: 1} if _is_long(length) else {}


def _spectrum_settings(rate: float, length: int, channels: int) -> Settings:
    """Frames of a third of the window, but no finer than about 10 Hz, or than 128 samples allow."""
    segment = max(8, _power_of_two(min(length / 3, max(rate / 10, 128))))
    return _band_settings(rate, length, segment, most_bands=min(64, 256 // channels))


def _covariance_settings(rate: float, length: int, channels: int) -> Settings:
    """Up to 12 bands, each with at least a bin for every channel."""
    top = min(TOP, TOP_HZ / rate)
    return {"bands": max(1, min(12, int(top * length / channels))), "top": top}


def _lag_settings(rate: float, length: int, channels: int) -> Settings:
    """Up to 8 lags, with at least two samples for each lagged channel."""
    return {"lags": max(2, min(8, 48 // channels, length // (2 * channels)))}


def _texture_settings(rate: float, length: int, channels: int) -> Settings:
    """About 90 frames, where that leaves a frame from 16 samples to about 25 ms."""
    segment = max(min(16, length // 8 * 2), _power_of_two(min(length / 43, max(rate / 43, 64))))
    return _band_settings(rate, length, segment, most_bands=min(24, 48 // channels), bins_each=1.5)


def _stft_settings(rate: float, length: int, channels: int) -> Settings:
    """The paper's 64 samples for a window of 500, scaled to keep 14 frames or a few more.

    Sound would then have thousands of bins, and its network would train for hours; so it has bands.
    """
    hop = max(1, int(length / 15.6))
    banded = {"bands": STFT_BANDS} if hop > MOST_STFT_BINS else {}
    return {"segment": 2 * hop, "hop": hop, **banded}


def _mfcc_settings(rate: float, length: int, channels: int) -> Settings:
    """The paper's settings, shrunk only for a window of fewer samples than one frame."""
    n_fft = min(1024, 2 ** int(math.log2(length)))
    n_mels = min(128, n_fft // 4)
    return {"n_mfcc": min(40, n_mels), "n_fft": n_fft, "hop": n_fft // 2, "n_mels": n_mels}


def _cqt_settings(rate: float, length: int, channels: int) -> Settings:
    centres = cqt_frequencies(rate)
    hop = min(512, 2 ** int(math.log2(length / 2)))
    return {"hop": hop, "fmin": float(centres[0]), "n_bins": len(centres)}


def _log_spectrogram(
    windows: Floats, rate: float, *, segment: int, hop: int, bands: int | None = None
) -> Floats:
    power = spectrogram(windows, rate, segment=segment, hop=hop)
    if bands:
        power = in_bands(power.swapaxes(-1, -2), band_matrix(segment, bands, 0.5)).swapaxes(-1, -2)
    return np.asarray(np.log(power + np.float32(1e-20)))


def _mean_over_time(transform: Callable[..., Floats]) -> Callable[..., Floats]:
    return lambda windows, rate, **settings: transform(windows, rate, **settings).mean(axis=-1)


def _without_rate(feature: Callable[..., Floats]) -> Callable[..., Floats]:
    return lambda windows, rate, **settings: feature(windows, **settings)


KINDS = {
    "mfcc": FeatureKind(_mean_over_time(mfcc), _mfcc_settings, centred=False),
    "cqt": FeatureKind(_mean_over_time(cqt), _cqt_settings, centred=False),
    "stft": FeatureKind(_log_spectrogram, _stft_settings, centred=False),
    "spectrum": FeatureKind(_without_rate(log_spectrum), _spectrum_settings, by_halves=Spectrum),
    "texture": FeatureKind(_without_rate(band_texture), _texture_settings, by_halves=Texture),
    "impulses": FeatureKind(
        _without_rate(impulsiveness), _impulse_settings, broadband=True, by_halves=Impulses
    ),
    "waveform": FeatureKind(lambda windows, rate: windows, lambda *_: {}, broadband=True),
    "covariance": FeatureKind(
        _without_rate(band_covariance), _covariance_settings, per_channel=False
    ),
    "lags": FeatureKind(
        _without_rate(lag_covariance), _lag_settings, per_channel=False, broadband=True
    ),
}


def plan(kind: str, rate: float, length: int, channels: int = 1) -> FeatureSpec:
    """Choose the settings of a kind of feature for windows of `length` samples."""
    return FeatureSpec(kind, lookup(KINDS, kind, "feature").choose(rate, length, channels))


def highest_hz(specs: Sequence[FeatureSpec], rate: float) -> float:
    """Return the highest frequency that any of some features depends on."""
    banded = [spec for spec in specs if not KINDS[spec.kind].broadband]
    return rate * max((spec.settings.get("top", 0.5) for spec in banded), default=0.5)


def extract(
    specs: Sequence[FeatureSpec], windows: Floats | Parted, rate: float
) -> dict[str, Floats]:
    """Return, by kind, the features of windows (n, channels, samples) as float32 (n, columns).

    A window's features depend on that window alone. Columns run channel by channel.
    """
    joined = [spec for spec in specs if BY_HALVES in spec.settings]
    whole = [spec for spec in specs if BY_HALVES not in spec.settings]
    found = _of_whole(whole, windows, rate) if whole else {}
    found |= _of_halves(joined, windows) if joined else {}
    return {spec.kind: found[spec.kind] for spec in specs}


def _of_whole(
    specs: Sequence[FeatureSpec], windows: Floats | Parted, rate: float
) -> dict[str, Floats]:
    found: dict[str, list[Floats]] = {spec.kind: [] for spec in specs}
    to_centre = [spec.kind for spec in specs if KINDS[spec.kind].centred]
    for span in spans(len(windows), math.prod(windows.shape[1:]), CACHED_VALUES):
        raw = as_array(windows[span])
        centred = raw - offsets(raw) if to_centre else raw
        for spec in specs:
            given = centred if spec.kind in to_centre else raw
            values = KINDS[spec.kind].compute(given, rate, **spec.settings)
            found[spec.kind].append(values.reshape(len(raw), -1))
    return {kind: np.concatenate(blocks, dtype=np.float32) for kind, blocks in found.items()}


def _of_halves(specs: Sequence[FeatureSpec], windows: Floats | Parted) -> dict[str, Floats]:
    halves = as_parted(windows).halved()
    features = {spec.kind: _by_halves(spec) for spec in specs}
    measured = halves.measured([feature.measure for feature in features.values()])
    return {
        kind: feature.join(own, halves).reshape(len(halves), -1).astype(np.float32, copy=False)
        for (kind, feature), own in zip(features.items(), measured, strict=True)
    }


def _by_halves(spec: FeatureSpec) -> ByHalves:
    if (make := KINDS[spec.kind].by_halves) is None:
        raise ValueError(f"{spec.kind} cannot be found by halves")
    return make(**{name: value for name, value in spec.settings.items() if name != BY_HALVES})
