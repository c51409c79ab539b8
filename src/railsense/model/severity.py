"""How far a level stands from normal track, in the bands that set it apart."""

import numpy as np

from railsense.arrays import Floats
from railsense.model.card import NormalLevels

CLEARLY = 2.0
"""A band stands apart when it is this many spreads from its normal level."""
LEADING = 0.7
"""The bands that count are those with at least this share of the largest departure."""


def normal_levels(levels: Floats) -> NormalLevels:
    """Summarise the band levels (windows, bands) of normal track, ignoring a few odd windows."""
    low, median, high = np.percentile(levels, [25, 50, 75], axis=0)
    return NormalLevels(median=median.tolist(), spread=((high - low) / 1.35 + 1).tolist())


def severity_db(excess: Floats, normal: NormalLevels) -> float:
    """Return the mean of `excess`, in dB over normal track, in the bands that depart most.

    It is negative where no band is clearly louder and some are clearly quieter, as under oil.
    """
    departure = excess / normal.spread
    if departure.max() < CLEARLY < -departure.min() or departure.max() < 0:
        departure = -departure
    return float(excess[departure >= LEADING * departure.max()].mean())
