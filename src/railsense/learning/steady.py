"""The contaminant paper's cut: segments taken once the vehicle holds its top speed."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from railsense.arrays import Floats
from railsense.errors import RailsenseError, warn
from railsense.learning.dataset import Dataset
from railsense.recording.recording import Recording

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


def steady_cut(dataset: Dataset, seconds: float) -> Dataset:
    """Keep of each example only the segments at steady top speed; see `steady_segments`."""
    segments = {
        path: steady_segments(*_speeds(recording), seconds=seconds)
        for path, recording in dataset.recordings.items()
    }
    examples = tuple(
        replace(example, start_s=start_s, end_s=end_s)
        for example in dataset.examples
        for start_s, end_s in segments[example.path]
        if (example.start_s or 0) <= start_s and end_s <= (example.end_s or end_s)
    )
    if not examples:
        raise RailsenseError(
            f"--steady found no run that holds its top speed for {SETTLING_S + seconds:g} s. "
            "Give it whole runs, or leave --steady out."
        )
    if brief := [str(path) for path, own in segments.items() if not own]:
        warn(f"left out, as they do not hold their top speed for long enough: {', '.join(brief)}")
    return replace(dataset, examples=examples)


def _speeds(recording: Recording) -> tuple[Floats, Floats]:
    sources = [recording.fixes, *(block.fixes for block in recording.blocks())]
    fixes = [it for it in sources if it is not None and np.isfinite(it.speed).any()]
    if not fixes:
        raise RailsenseError(
            f"{recording.name}: --steady needs a speed column with a unit. "
            "State it with --units, as in speed=m/s, or leave --steady out."
        )
    time_s, speed = np.hstack([[it.time_s, it.speed] for it in fixes])
    order = np.argsort(time_s)
    return time_s[order], speed[order]
