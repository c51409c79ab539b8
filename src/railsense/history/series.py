"""Small operations on series that have holes, which are NaN."""

import numpy as np

from railsense.arrays import Floats, Ints


def union(stretches: Floats) -> Floats:
    """Merge stretches of shape (n, 2) wherever they overlap or touch."""
    if not len(stretches):
        return np.empty((0, 2))
    starts, ends = stretches[np.argsort(stretches[:, 0])].T
    reach = np.maximum.accumulate(ends)
    apart = np.flatnonzero(starts[1:] > reach[:-1] + 1e-6)
    return np.column_stack([starts[np.r_[0, apart + 1]], reach[np.r_[apart, -1]]])


def covered(stretches: Floats, spans: Floats) -> Floats:
    """Return how much of each span lies in `stretches`, which are in order and apart."""
    if not len(stretches):
        return np.zeros(len(spans))
    before = np.r_[0, np.cumsum(np.diff(stretches)[:, 0])].repeat(2)[1:-1]
    return np.asarray(np.diff(np.interp(spans, stretches.ravel(), before))[:, 0])


def interpolate(at: Floats, knots: Floats, values: Floats) -> Floats:
    """Interpolate along straight lines, which run on beyond the two ends."""
    if len(knots) < 2:
        return np.full(np.shape(at), values[0] if len(knots) else np.nan)
    inside = np.interp(at, knots, values)
    first, last = (np.diff(values[it]) / np.diff(knots[it]) for it in ([0, 1], [-2, -1]))
    before = np.where(at < knots[0], first * (at - knots[0]), 0)
    return np.asarray(inside + before + np.where(at > knots[-1], last * (at - knots[-1]), 0))


def mean(values: Floats, axis: int) -> Floats:
    """Return the mean of the known values; NaN where there are none."""
    known = np.isfinite(values)
    total = np.where(known, values, 0).sum(axis=axis, dtype=np.float32)
    return divide(total, known.sum(axis=axis))


def divide(total: Floats, count: Floats | Ints) -> Floats:
    return np.asarray(total / np.where(count > 0, count, np.nan).astype(total.dtype))


def window_means(values: Floats, first: int, last: int, least: int = 1) -> Floats:
    """Return for each row the mean from `first` rows after it to `last` rows after it.

    It is NaN where fewer than `least` of these are known.
    """
    known, reach = np.isfinite(values), max(abs(first), abs(last)) + 1
    totals = np.zeros((2, len(values) + 2 * reach))
    totals[:, reach:-reach] = np.where(known, values, 0), known
    totals = totals.cumsum(axis=1)
    ends, starts = totals[:, reach + last :], totals[:, reach + first - 1 :]
    total, count = ends[:, : len(values)] - starts[:, : len(values)]
    return np.asarray(total / np.where(count >= least, count, np.nan))


def spread(values: Floats) -> float:
    """Return the standard deviation of the ordinary values, as their quartiles give it."""
    known = values[np.isfinite(values)]
    return float(np.ptp(np.percentile(known, [25, 75]))) / 1.35 if len(known) else 0.0
