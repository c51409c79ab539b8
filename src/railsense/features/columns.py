"""A name for each feature, which says at what frequency it is: `cqt_32.7hz`."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from railsense.arrays import Floats
from railsense.features.bands import band_corners
from railsense.features.constant_q import cqt_frequencies
from railsense.features.covariance import NEIGHBOURS, bins_per_band
from railsense.features.kinds import KINDS, FeatureSpec, Settings
from railsense.features.texture import QUANTILES, modulation_bands


def column_names(spec: FeatureSpec, rate: float, length: int, channels: Sequence[str]) -> list[str]:
    """Name the columns that `kinds.extract` gives for windows of `length` samples.

    Where channels are stacked, a name starts with its channel, or with the two that it compares.
    """
    kind, settings = spec.kind, spec.settings
    if not KINDS[kind].per_channel:
        return _between_channels(kind, settings, rate, length, channels)
    starts = [""] if len(channels) == 1 else [f"{channel}_" for channel in channels]
    ends = _of_one_channel(kind, settings, rate, length)
    return [f"{start}{kind}_{end}" for start in starts for end in ends]


def _of_one_channel(kind: str, settings: Settings, rate: float, length: int) -> list[str]:
    if kind == "mfcc":
        return list(map(str, range(int(settings["n_mfcc"]))))
    if kind == "waveform":
        return list(map(str, range(length)))
    if kind == "impulses":
        return _joined(["kurtosis", "skew", "crest"], ["wave", "slope"])
    if kind == "cqt":
        return _hertz(cqt_frequencies(rate, fmin=settings["fmin"], n_bins=int(settings["n_bins"])))
    segment, bins = int(settings["segment"]), np.arange(settings["segment"] // 2 + 1)
    if "bands" in settings:
        bins = band_corners(segment, int(settings["bands"]), settings.get("top", 0.5))[1:-1]
    bands = _hertz(bins * rate / segment)
    if kind == "stft":
        frames = range(1 + (length - segment) // int(settings["hop"]))
        return _joined(bands, [f"frame{at}" for at in frames])
    return bands if kind == "spectrum" else _texture(bands, int(settings["frames"]))


def _texture(bands: list[str], frames: int) -> list[str]:
    names = _joined(bands, [f"p{100 * share:.0f}" for share in QUANTILES])
    for series in ("level", "change"):
        for statistic in ("spread", "skew", "kurtosis"):
            names += _joined(bands, [f"{series}_{statistic}"])
        for apart in (1, 3):
            names += _joined(bands[:-apart], [f"{series}_correlation{apart}"])
    rhythms = range(modulation_bands(frames))
    names += _joined(bands, [f"modulation{at}" for at in rhythms])
    return names + _joined(bands, ["tonality"]) + _joined(bands, ["tonality_spread"])


def _between_channels(
    kind: str, settings: Settings, rate: float, length: int, channels: Sequence[str]
) -> list[str]:
    pairs = [
        (other - one, f"{channels[one]}_{channels[other]}_" * (len(channels) > 1) + kind)
        for one, other in product(range(len(channels)), repeat=2)
    ]
    if kind == "lags":
        lags = range(int(settings["lags"]))
        return [f"{name}_{lag}" for lag in lags for apart, name in pairs if lag or apart >= 0]
    count = int(settings["bands"])
    width = bins_per_band(length, count, settings["top"])
    bands = _hertz((0.5 + width * (np.arange(count) + 0.5)) * rate / length)
    return [f"{name}_{it}" for it in bands for apart, name in pairs if 0 <= apart <= NEIGHBOURS]


def _hertz(centres: Floats) -> list[str]:
    return [
        np.format_float_positional(it, precision=4, fractional=False, trim="-") + "hz"
        for it in centres
    ]


def _joined(firsts: Sequence[str], seconds: Sequence[str]) -> list[str]:
    return [f"{first}_{second}" for first in firsts for second in seconds]
