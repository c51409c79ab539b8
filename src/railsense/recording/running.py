"""Find the level at which a whole ride ordinarily runs, among its stops and its rough parts."""

import numpy as np

from railsense.arrays import Bools, Floats
from railsense.recording.motion import (
    BEHIND,
    MOST_HUSH_DB,
    SHORTEST_RUN,
    SLOW_DB,
    STANDING_DB,
    running_level,
    smoothed,
)

LEAST_GAP_DB = 3.5
"""Two levels that lie closer are one."""
SUDDEN_TICKS = 4
"""A change of track passes the middle third between two levels within this. Braking does not."""
LEAST_ORDINARY = 0.6
"""Quieter track is the ordinary kind only if it is at least this common, against the louder."""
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
    at = slice(BEHIND, BEHIND + len(smooth))
    quieter = _after_sudden_falls(smooth, stepped[at], level)
    return _where_pushed(smooth, stepped[at], level) if quieter is None else quieter


def _after_sudden_falls(smooth: Floats, stepped: Bools, level: float) -> float | None:
    """Return a common lower level to which the ride changes at once, and without braking."""
    high = float(np.median(smooth[smooth > np.percentile(smooth, 80) - LEAST_GAP_DB]))
    lower = smooth[(smooth < high - LEAST_GAP_DB) & (smooth > high - MOST_HUSH_DB)]
    if len(lower) < LEAST_ORDINARY * np.count_nonzero(smooth >= high - LEAST_GAP_DB):
        return None
    low = float(np.median(lower))
    between = (smooth - low) / (high - low)
    changes = np.flatnonzero(np.diff(between > 0.5))
    braked = np.convolve(stepped, np.ones(2 * BEHIND + 1), "same")[changes] > 0
    is_sudden = np.count_nonzero(abs(between - 0.5) < 1 / 6) <= SUDDEN_TICKS * len(changes)
    return min(low, level) if is_sudden and 2 * braked.sum() < len(changes) else None


def _where_pushed(smooth: Floats, stepped: Bools, level: float) -> float:
    """False stops give themselves away: far from their ends, the vehicle brakes or turns."""
    span = 2 * SHORTEST_RUN + 1
    if len(smooth) < span:
        return level
    inside = np.convolve(smooth < level - SLOW_DB, np.ones(span), "same") == span
    pushed = smooth[inside & stepped]
    return running_level(pushed) if len(pushed) > LEAST_PUSHED * len(smooth) else level
