"""How far a level stands from normal track, in the bands that set it apart."""

import numpy as np

from railsense.arrays import Floats
from railsense.model.card import NormalLevels

CLEARLY = 2.0
"""A band stands apart when it is this many spreads from its normal level."""
LEADING = 0.05
"""The share of the bands that sets a finding apart."""


def normal_levels(levels: Floats) -> NormalLevels:
    """Summarise the band levels (windows, bands) of normal track, ignoring a few odd windows."""
    low, median, high = np.percentile(levels, [25, 50, 75], axis=0)
    return NormalLevels(median=median.tolist(), spread=((high - low) / 1.35 + 1).tolist())


def severity_db(excess: Floats, normal: NormalLevels) -> float:
    """Return the mean of `excess`, in dB over normal track, in the bands where it is greatest.

    Their number is fixed, so more of a fault never gives less. Where they are not clearly louder
    and the quietest are clearly quieter, as under oil, it is the mean of the quieter half.
    """
    count = max(2, round(LEADING * len(excess)))
    order = np.argsort(excess)
    quietest, loudest = order[:count], order[-count:]
    departure = excess / normal.spread
    damped = departure[loudest].mean() < CLEARLY < -departure[quietest].mean()
    return float(excess[order[: len(order) // 2 + 1] if damped else loudest].mean())
