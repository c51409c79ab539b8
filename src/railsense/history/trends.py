"""A site's history in a word."""

import numpy as np

from railsense.arrays import Floats
from railsense.history.results import Trend
from railsense.history.visits import Story

CLEAR_PASSES = 2
"""A site is gone after this many clear passes in a row."""
NEW_PASSES = 3
"""A site is new, or has returned, for this many passes."""
STALE_PASSES = 2
"""A trend is out of date once this many of the latest passes have not assessed the site."""
GROWTH_DB, GROWTH_M, GROWTH_SHARE = 5.0, 25.0, 1 / 3
"""A site grows if it gets this much louder, or this much longer and by this share."""
BORNE_OUT_DB = 3.0
"""A severity depends on the model and the gain, so the level must have moved this far with it."""
RECENT = 4
"""What so many of the latest sightings do outranks what all of them do."""
_LETTERS = {"seen": "s", "clear": "c", "other": "o"}
"""A history is searched as a word, with a letter for each pass that assessed the site."""


def is_stale(story: Story) -> bool:
    return all(it.state == "not_assessed" for it in story.history[-STALE_PASSES:])


def trend_of(story: Story) -> Trend | None:
    """Return the trend over the passes that assessed the site, however long ago they were."""
    states = "".join(_LETTERS.get(it.state, "") for it in story.history)
    gone = "c" * CLEAR_PASSES
    if len(states) < 2:
        return None
    if states.endswith("c"):
        return "gone" if states.endswith(gone) else "clear once"
    first, lately = states.index("s"), len(states) - NEW_PASSES
    if first > 0 and first >= lately:
        return "new"
    if gone in states[first:] and states.find("s", states.rfind(gone)) >= lately:
        return "returned"
    change = growth(story)
    return "growing" if change > 0 else "improving" if change < 0 else "steady"


def growth(story: Story, since: int = 0) -> int:
    """Return 1 if a site has got worse from that pass on, -1 if better, and else 0."""
    seen = [at for at, it in enumerate(story.history) if it.state == "seen" and at >= since]
    if len(seen) < 2:
        return 0
    if any(it.visit == seen[-1] and it.is_change for it in story.group.sightings):
        return 1
    severity_db = np.array([story.history[at].severity_db for at in seen], float)
    series = np.array([abs(severity_db), story.length_m[seen], story.level_db[seen]])
    found = _direction(*series[:, -RECENT:]) or _direction(*series)
    lengths = series[1, -RECENT:]
    shorter = -_rise(lengths) >= _much_m(lengths)
    # The level is that of the site's present stretch, so it cannot show what was ground off.
    return found or -(story.has_shrunk and bool(shorter))


def _direction(severity_db: Floats, length_m: Floats, level_db: Floats) -> int:
    louder, longer, level = _rise(severity_db), _rise(length_m), _rise(level_db)
    # Levels that only some passes have, as after an upgrade, show only a part of the rise.
    needed = BORNE_OUT_DB * (np.isfinite(level_db).sum() - 1) / (len(level_db) - 1)
    for way in 1, -1:
        scanned = way * louder >= GROWTH_DB or way * longer >= _much_m(length_m)
        is_borne_out = np.isnan(level) or way * level >= needed
        if way * level >= GROWTH_DB or (scanned and is_borne_out):
            return way
    return 0


def _much_m(length_m: Floats) -> float:
    """Return the change of length that counts."""
    return max(GROWTH_M, float(np.fmin.reduce(length_m)) * GROWTH_SHARE)


def _rise(values: Floats) -> float:
    """Return how much a straight line through the known values gains from first to last."""
    known = values[np.isfinite(values)]
    if len(known) < 2:
        return np.nan
    steps = np.arange(len(known)) / (len(known) - 1) - 0.5
    return round(float(steps @ known / (steps @ steps)), 6)
