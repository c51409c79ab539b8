"""Whether a table's acceleration includes gravity."""

import math
from collections.abc import Sequence

import numpy as np

from railsense.arrays import Floats
from railsense.reading.tables.layout import Column, in_si
from railsense.reading.tables.table import Chunk
from railsense.reading.units import ACCELERATION, GRAVITY
from railsense.recording.limits import MAX_SQUARED
from railsense.recording.recording import AXES

_ONE_G = (1, GRAVITY, 1000, *(2**n for n in range(8, 15)))
"""What gravity may read where no unit is stated: in g, m/s^2, mg or counts."""
_FEWEST_ROWS, _MOST_ROWS = 8, 2048
_TILT = 0.3
"""In g: what a tilted sensor may miss of gravity, and show of it on a level axis."""
_TURNED = (0.8, 1.1)
"""In g: what a sensor feels in its calmer moments, whichever way it was turned meanwhile."""


def holds_gravity(signals: Sequence[Column], head: Chunk) -> bool | None:
    """Judge by the steady part of the acceleration, then by its name; None if neither tells."""
    axes = [column for column in signals if column.role in AXES[:3]]
    if not axes:
        return None
    values = in_si([column[:_MOST_ROWS] for column in head], axes, np.float32)
    if not np.abs(values).max(initial=0) < MAX_SQUARED:
        values = values[:, (np.abs(values) < MAX_SQUARED).all(axis=0)]
    stated = all(axis.channel.unit == ACCELERATION for axis in axes)
    can_tell = values.shape[1] >= _FEWEST_ROWS and values.any()
    shown = _shows_gravity(values, stated) if can_tell else None
    if not shown and all(axis.role != "az" for axis in axes):
        shown = None  # Level axes show none either way.
    return False if shown is None and axes[0].name.linear else shown


def _shows_gravity(values: Floats, stated: bool) -> bool | None:
    count = values.shape[1]
    outliers = count // 50 + 1
    usual = np.sort(values, axis=1)[:, outliers:-outliers]
    means = usual.sum(axis=1) / usual.shape[1]
    usual -= means[:, None]
    steady, noise = math.hypot(*means), math.sqrt(np.square(usual).sum() / usual.shape[1])
    sizes = (GRAVITY,) if stated else _ONE_G
    stands_out = steady > 3 * noise / math.sqrt(count)
    if stands_out and any(abs(steady / size - 1) < _TILT for size in sizes):
        return True
    if stated and steady + noise > GRAVITY / 2:
        felt = np.percentile(np.linalg.norm(values, axis=0), 25) / GRAVITY
        if _TURNED[0] < felt < _TURNED[1]:
            return True if steady > _TILT * GRAVITY else None
    return False if steady < _TILT * sizes[0] else None
