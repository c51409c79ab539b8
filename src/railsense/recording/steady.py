"""The contaminant paper's cut: segments taken once the vehicle holds its top speed."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from railsense.arrays import Floats

TOP_SHARE = 0.95
SETTLING_S = 1.0
SEGMENT_S = 0.5
SEGMENTS = 2
SMOOTHING = 5
"""Readings in the running median, which keeps one wild reading from setting the top speed."""


def steady_segments(
    time_s: Floats, speed: Floats, *, seconds: float = SEGMENT_S
) -> list[tuple[float, float]]:
    """Return the start and end of two adjacent segments, from 1 s after 95% of the top speed.

    Each pass gives its own two; a new pass begins once the speed has fallen under half the top.
    A segment that would run into the braking is left out. Unknown speeds may be NaN.
    """
    known = np.isfinite(speed)
    if not known.any():
        return []
    around = np.pad(np.abs(speed[known]), SMOOTHING // 2, mode="reflect")
    time_s, speed = time_s[known], np.median(sliding_window_view(around, SMOOTHING), axis=-1)
    passes = np.cumsum(speed < speed.max() / 2)
    fast = (speed >= TOP_SHARE * speed.max()) & (speed > 0)
    segments = []
    for number in np.unique(passes[fast]):
        reached, left = time_s[fast & (passes == number)][[0, -1]]
        starts = reached + SETTLING_S + seconds * np.arange(SEGMENTS)
        segments += [
            (start, start + seconds) for start in starts.tolist() if start + seconds <= left
        ]
    return segments
