"""Find the level at which a whole ride ordinarily runs, among its stops and its rough parts."""

import numpy as np

from railsense.arrays import Bools, Floats
from railsense.recording.motion import (
    AHEAD,
    BEHIND,
    MOST_HUSH_DB,
    SHORTEST_RUN,
    SLOW_DB,
    STANDING_DB,
    running_level,
    smoothed,
)
from railsense.recording.pushes import SECOND

LEAST_GAP_DB = 3.5
"""Two levels that lie closer are one."""
SUDDEN_TICKS = 6
"""A change of track passes the middle half between two levels within this. Braking does not."""
LEAST_ORDINARY = 0.38
"""Quieter track is the ordinary kind only if it is at least this share of the running."""
LEAST_PUSHED = 0.05
"""The share of a ride. At real stops, knocks give under a fiftieth."""


def ordinary_level(levels: Floats, stepped: Bools, still: Bools | None) -> float:
    """Return the `running_level`, put right where most of a ride stands or half of it is rough.

    `stepped` marks the ticks in which the push changes, and `still` those that are too quiet for
    a running vehicle, where that can be told.
    """
    level = running_level(levels)
    known = np.isfinite(levels)
    if known.sum() < 2 * SHORTEST_RUN:
        return level
    levels, stepped = levels[known], stepped[known]
    smooth = smoothed(levels)
    louder = smooth[smooth > level + STANDING_DB]
    if len(louder) > 2 * SHORTEST_RUN:
        top = running_level(louder)
        if top - level > MOST_HUSH_DB - 1 if still is None else still[known].mean() > 0.5:
            return top
    quieter = _after_sudden_falls(smoothed(levels, 2 * SECOND + 1), stepped[SECOND:-SECOND], level)
    return _where_pushed(smooth, stepped[BEHIND:-AHEAD], level) if quieter is None else quieter


def _after_sudden_falls(smooth: Floats, stepped: Bools, level: float) -> float | None:
    """Return a common lower level to which the ride changes at once, and without braking."""
    within = smooth > np.percentile(smooth, 80) - MOST_HUSH_DB
    low, high = np.percentile(smooth[within], [20, 80])
    lower = smooth[within & (smooth < (low + high) / 2)]
    if high - low < LEAST_GAP_DB or len(lower) < LEAST_ORDINARY * within.sum():
        return None
    between = (smooth - low) / (high - low)
    settled = np.flatnonzero(abs(between - 0.5) > 0.25)
    changes = np.flatnonzero(np.diff(between[settled] > 0.5))
    braked = np.convolve(stepped, np.ones(2 * BEHIND + 1), "same")[settled[changes]] > 0
    if 2 * braked.sum() >= len(changes) or np.median(np.diff(settled)[changes]) > SUDDEN_TICKS:
        return None
    return min(float(np.median(lower)), level)


def _where_pushed(smooth: Floats, stepped: Bools, level: float) -> float:
    """False stops give themselves away: far from their ends, the vehicle brakes or turns."""
    span = 2 * SHORTEST_RUN + 1
    if len(smooth) < span:
        return level
    inside = np.convolve(smooth < level - SLOW_DB, np.ones(span), "same") == span
    pushed = smooth[inside & stepped]
    return running_level(pushed) if len(pushed) > LEAST_PUSHED * len(smooth) else level
