"""Stretches that are louder than they used to be, whether or not a scan flagged them."""

from typing import NamedTuple

import numpy as np

from railsense.arrays import Floats, runs_of
from railsense.history.baseline import Levels
from railsense.history.passes import Sighting, Traversal
from railsense.history.series import covered, mean, spread, window_means
from railsense.model.labels import UNKNOWN
from railsense.recording.ticks import TICK_S
from railsense.scanning.results import IMPACT, ROUGH, Finding


class Scale(NamedTuple):
    reach: int
    """A level is the mean of a tick and so many on each side."""
    least_db: float


SCALES = (Scale(1, 9.0), Scale(5, 3.75), Scale(20, 6.0))
"""About 1 s, 3 s and 10 s. The short one is noisier, and the long one follows the driving."""
DRIVEN, LEEWAY_DB = 0.5, 0.5
"""This share of the change on either side is put down to the driving. A fall there counts for a
stretch by no more than the second."""
SPREADS = 2.0
"""Where passes differ more than they do on a metro, a change must also be so many deviations."""
USUAL_PASSES = 3
"""The limits are for a history of so many passes. With fewer they rise as its noise does."""
PULLING_AWAY_S, PULLING_AWAY = 5.0, 4 / 3
"""So soon after a stop the level follows how hard the driver starts, so the limits are so many
times higher. Metro rides differ by up to 5 dB there."""
BLOW_S = 1.0
"""A change that lasts no longer is an impact."""
LEAST_SIDE = 12
"""Ticks. The track on either side of a stretch is as long as the stretch, or else this long."""
QUIETEST_PERCENT = 2


def find_changes(run: Traversal, rail: str, levels: Levels) -> list[Sighting]:
    """Return what is louder than that place used to be, and than the track on either side.

    The second condition leaves out what driving does: that changes the level slowly.
    """
    passes = levels.passes.astype(np.float32).clip(1, USUAL_PASSES)
    caution = np.sqrt((1 + 1 / passes) / (1 + 1 / USUAL_PASSES))
    stood = window_means(run.ride.standing.astype(float), -round(PULLING_AWAY_S / TICK_S), 0) > 0
    caution[stood] *= PULLING_AWAY
    found = np.zeros(len(passes))
    for level, change in zip(levels.level.T, levels.change.T, strict=True):
        if np.isfinite(change).any():
            for scale in SCALES:
                _look(level.astype(np.float32), change.astype(np.float32), scale, caution, found)
    time_s, channel = run.ride.time_s, run.channels[rail]
    loudest = np.nan_to_num(mean(levels.level, axis=1), nan=-np.inf)
    heard = run.ride.assessed.get(channel, np.empty((0, 2)))
    findings, changes = [], []
    for first, last in runs_of(found > 0):
        start_s, end_s = float(time_s[first] - TICK_S / 2), float(time_s[last - 1] + TICK_S / 2)
        if covered(heard, np.array([[start_s, end_s]]))[0] > 0:
            findings.append(
                Finding(
                    *(run.ride.name, channel, UNKNOWN, round(start_s, 3), round(end_s, 3), 0.0),
                    kind=IMPACT if end_s - start_s <= BLOW_S else ROUGH,
                    peak_s=float(time_s[first + loudest[first:last].argmax()]),
                )
            )
            changes.append(round(float(found[first:last].max()), 1))
    return run.sight(findings, changes)


def _look(level: Floats, change: Floats, scale: Scale, caution: Floats, found: Floats) -> None:
    """Write into `found` the change of each stretch that this scale shows."""
    reach = scale.reach
    risen = window_means(change, -reach, reach, least=reach + 1)
    limit = np.maximum(scale.least_db * caution, SPREADS * spread(risen[::reach]))
    if not (risen >= limit - LEEWAY_DB).any():
        return
    driven = np.maximum(DRIVEN * _sides(change, reach, 0.0), -LEEWAY_DB)
    # Beside a stop, the other side is as quiet as running gets.
    quietest = float(np.percentile(level[np.isfinite(level)], QUIETEST_PERCENT))
    over = window_means(level, -reach, reach) - _sides(level, reach, quietest)
    for first, last in runs_of((risen - driven >= limit) & (over >= scale.least_db)):
        most, rows = risen[first:last].max(), slice(max(first - reach, 0), last + reach)
        inside = rows.start + np.flatnonzero(change[rows] >= most / 2)
        own = slice(inside[0], inside[-1] + 1)
        found[own] = np.maximum(found[own], most)


def _sides(values: Floats, reach: int, unknown: float) -> Floats:
    """Return the mean of the track before and after each stretch."""
    near, far = reach + 2, reach + 1 + max(2 * reach + 1, LEAST_SIDE)
    before, after = window_means(values, -far, -near), window_means(values, near, far)
    return (np.nan_to_num(before, nan=unknown) + np.nan_to_num(after, nan=unknown)) / 2
