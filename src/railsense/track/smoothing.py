"""Noisy positions, about one a second, to a vehicle's motion: outliers out, stops found."""

from dataclasses import dataclass

import numpy as np

from railsense.arrays import Bools, Floats, Ints
from railsense.track.geodesy import length

NOISE_M = 15.0
"""How far noise may throw a fix that is still worth having."""
ACCELERATION = 3.0
"""In m/s^2: more than a tram's emergency brake."""
WITNESSES = 5
"""Pairs of neighbours that vote on whether a fix is an outlier."""

NARROW_S, WIDE_S = 2.0, 4.0
"""Standard deviations of the two time kernels: one follows braking, one sees through noise."""
NEIGHBOURS = 10
SLOW, CREEPING = 1.5, 0.6
"""In m/s. A vehicle stands where the narrow fit is slow and a wide fit nearby creeps."""
NEARBY_S = 6.0

CONTEXT = 64
"""No result depends on a fix that is more than this many fixes away."""


@dataclass(frozen=True)
class Smoothed:
    """Points and velocities have shape (n, 3)."""

    time: Floats
    points: Floats
    velocity: Floats
    """Exactly zero at a standstill."""
    moved_m: Floats
    """How far smoothing moved each fix."""


def smooth(
    time: Floats, points: Floats, *, trailing: bool = False, pieces: Ints | None = None
) -> Smoothed:
    """Smooth positions by local straight-line fits, each within its one of the `pieces`.

    With `trailing`, the result at a fix uses no later fix. That takes kernels twice as long for
    the same noise, and lags by about three seconds.
    """
    offsets = np.arange(-2 * NEIGHBOURS, 1) if trailing else np.arange(-NEIGHBOURS, NEIGHBOURS + 1)
    wanted = np.arange(len(time))[:, None] + offsets
    rows = np.clip(wanted, 0, len(time) - 1)
    if pieces is not None:
        first, end = (np.searchsorted(pieces, pieces, side) for side in ("left", "right"))
        rows = np.clip(rows, first[:, None], end[:, None] - 1)
    lag, shift = time[rows] - time[:, None], points[rows] - points[:, None]
    stretch = 2 if trailing else 1
    correction, velocity = _fit_lines(lag, shift, rows == wanted, stretch * NARROW_S)
    _, drift = _fit_lines(lag, shift, rows == wanted, stretch * WIDE_S)
    creeps = (length(drift)[rows] < CREEPING) & (np.abs(lag) <= NEARBY_S)
    velocity[(length(velocity) < SLOW) & creeps.any(axis=1)] = 0
    velocity[np.ptp(lag, axis=1) < NARROW_S] = np.nan
    return Smoothed(time, points + correction, velocity, length(correction))


def _fit_lines(lag: Floats, shift: Floats, real: Bools, width_s: float) -> tuple[Floats, Floats]:
    """Return intercept and slope, each (n, 3), of `shift` (n, k, 3) against `lag` (n, k)."""
    # The faint tail lets the nearest fixes give a slope where a log is sparse.
    weights = real * (np.exp(-0.5 * (lag / width_s) ** 2) + 1e-4 / (1 + lag**2) ** 2)
    weights /= weights.sum(axis=1, keepdims=True)
    centre = (weights * lag).sum(axis=1, keepdims=True)
    lever = weights * (lag - centre)
    spread = np.maximum((lever * (lag - centre)).sum(axis=1, keepdims=True), 1e-30)
    slope = np.einsum("nk,nkd->nd", lever, shift) / spread
    return np.einsum("nk,nkd->nd", weights, shift) - centre * slope, slope


def outliers(time: Floats, points: Floats, *, trailing: bool = False) -> Bools:
    """Mark fixes that no vehicle could have reached, by the word of most pairs of neighbours."""
    row, reach = np.arange(len(time))[:, None], np.arange(1, WITNESSES + 1)
    first, second = _witnesses(row, reach, len(time), trailing)
    heard = (np.minimum(first, second) >= 0) & (np.maximum(first, second) < len(time))
    first, second = np.where(heard, first, 0), np.where(heard, second, 0)
    since, until = time[row] - time[first], time[second] - time[row]
    share = since / np.where(heard, since + until, 1)
    expected = points[first] + share[..., None] * (points[second] - points[first])
    allowed = NOISE_M * (abs(share) + abs(1 - share)) + ACCELERATION / 2 * abs(since * until)
    against = heard & (length(points[row] - expected) > allowed)
    return np.asarray(against.sum(axis=1) > heard.sum(axis=1) / 2)


def _witnesses(row: Ints, reach: Ints, count: int, trailing: bool) -> tuple[Ints, Ints]:
    """Return pairs of rows around each row, or on one side of it where the other has none."""
    no_later = (row + reach >= count) | trailing
    no_earlier = (row < reach) & ~no_later
    first = np.where(no_earlier, row + reach + WITNESSES, row - reach)
    return first, np.where(no_later, row - reach - WITNESSES, row + reach)
