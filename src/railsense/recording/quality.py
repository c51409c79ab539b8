"""Whether a window holds usable signal, and if not, why."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from railsense.arrays import Floats
from railsense.features.parts import Parted, as_parted
from railsense.recording.recording import FULL_SCALE

GAP = "gap"
TOO_SHORT = "too short"
SILENCE = "silence"
DEAD = "dead channel"
CLIPPING = "clipping"
DROPOUT = "partial silence"
"""Part of the window is silent. The rest may show a known fault, but cannot clear the track."""

AUDIO_SILENCE = 1e-3
"""Audio that never swings this far from its middle (−60 dBFS) is silent."""
HEAVY_CLIPPING = 0.05
"""The share of samples at a limit."""

_STRETCHES = 10
_LEAST_STRETCH = 16
_DROP = 0.1
"""A silent stretch is also this much quieter than its window, which is not merely quiet itself."""
_MIN_CLIPPED = 10
_GLANCE = 499


def assess(windows: Floats | Parted, units: Sequence[str]) -> NDArray[np.object_]:
    """Return a reason, or "", for each window and channel.

    `windows` has shape (windows, channels, samples) and the file's own rate, since resampling
    hides flat stretches and clipping. The result has shape (windows, channels).
    """
    windows = as_parted(windows)
    highs, lows = _extremes(windows)
    high, low = highs.max(axis=-1), lows.min(axis=-1)
    audio = np.array([unit == FULL_SCALE for unit in units])
    least_swing = 2 * AUDIO_SILENCE * audio

    with np.errstate(invalid="ignore", over="ignore"):
        swing, least_stretch = high - low, (highs - lows).min(axis=-1)
    missing, flat = ~np.isfinite(swing), swing <= least_swing
    reasons = np.full(flat.shape, "", dtype=object)
    reasons[least_stretch <= np.minimum(least_swing, swing * _DROP)] = DROPOUT

    # A glance at a few samples spares nearly all windows the full test for clipping.
    glance = windows.glance(max(1, windows.shape[2] // _GLANCE))
    at_limit = (glance == high[..., None]) | (glance == low[..., None])
    suspect = (at_limit.mean(axis=-1) >= HEAVY_CLIPPING / 2) | audio & (swing > 1.96)
    for window, channel in np.argwhere(suspect & ~flat & ~missing):
        if _clipped(windows[:, channel : channel + 1].window(window)[0], audio=audio[channel]):
            reasons[window, channel] = CLIPPING

    reasons[flat] = DEAD
    reasons[flat & flat.all(axis=-1, keepdims=True)] = SILENCE
    reasons[missing] = GAP
    return reasons


def _extremes(windows: Parted) -> list[Floats]:
    """Return the highest and the lowest sample of each stretch: (windows, channels, stretches)."""
    count, channels, length = windows.shape
    stretches = min(_STRETCHES, max(1, length // _LEAST_STRETCH))
    if stretches % windows.index.shape[2]:
        windows = Parted.of(windows.whole())
    edges = (np.arange(stretches) * length // stretches)[: stretches // windows.index.shape[2]]
    by_part = (it.reduceat(windows.parts, edges, axis=-1) for it in (np.maximum, np.minimum))
    return [it[windows.index].reshape(count, channels, stretches) for it in by_part]


def _clipped(samples: Floats, *, audio: bool) -> bool:
    """A limit is an extreme value that is far more common than the value next to it.

    That sets clipping apart from coarse quantisation and from a steady tone. A phone that
    writes each value several times needs that many more.
    """
    held = 0
    for side in (samples, -samples):
        at_top = side == side.max()
        count, below = np.count_nonzero(at_top), side[~at_top]
        if count > 3 * np.count_nonzero(below == below.max()):
            held += int(count)
    if audio:  # A lossy codec smears the flat tops of clipped sound around full scale.
        held = max(held, int(np.count_nonzero(np.abs(np.abs(samples) - 1.01) < 0.03)))
    inside = samples[(samples > samples.min()) & (samples < samples.max())]
    repeats = len(inside) / (1 + np.count_nonzero(np.diff(inside)))
    return held >= max(HEAVY_CLIPPING * len(samples), _MIN_CLIPPED * max(1, round(repeats)))
