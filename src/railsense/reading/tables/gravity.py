"""Whether an accelerometer's readings include gravity."""

import numpy as np

from railsense.arrays import Floats
from railsense.reading import units


def shows_gravity(values: Floats, *, stated: bool) -> bool | None:
    """Judge by the steady part of the acceleration; None where that does not tell.

    `values` has shape (axes, samples), in m/s^2 if `stated`. Otherwise gravity may show as 1 g,
    9.81 m/s^2, 1000 mg or a power of two counts.
    """
    if values.shape[1] < 8 or not values.any():
        return None
    trim = values.shape[1] // 50 + 1
    usual = np.sort(values, axis=1)[:, trim:-trim]
    steady = float(np.linalg.norm(usual.mean(axis=1)))
    noise = float(np.linalg.norm(usual.std(axis=1)))
    sizes = [units.GRAVITY] if stated else [1.0, units.GRAVITY, 1000.0, *2.0 ** np.arange(8, 15)]
    sure = steady > 3 * noise / np.sqrt(values.shape[1])
    if sure and any(0.7 < steady / size < 1.3 for size in sizes):
        return True
    if stated and 0.8 < np.percentile(np.linalg.norm(values, axis=0), 25) / units.GRAVITY < 1.1:
        return True if steady > 0.3 * units.GRAVITY else None  # The sensor was being turned.
    return False if steady < 0.3 * sizes[0] else None
