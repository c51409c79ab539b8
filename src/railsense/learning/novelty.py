"""How unlike the training data a window is, on a scale where 1 is the limit of the familiar."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from railsense.arrays import Bools, Floats, Ints
from railsense.features.bands import band_corners
from railsense.features.kinds import FeatureSpec
from railsense.learning.graph import FEATURES, Graph
from railsense.learning.splits import FOLDS, deal_runs, held_out

CORE = 0.6
"""The share of each class that first defines it, so that faults or an odd run cannot."""
READMITTED = 1.8
"""Then the rest joins, as far as it lies within this multiple of the median distance."""
FLOOR_MARGIN = 3.0
"""A band this many dB quieter than training ever was is empty; how much emptier means nothing."""
STEADY_TOP = 0.37
"""As a share of the rate."""
SHRINKAGE = 0.1
LEAST_SCALE = 0.05
SPREADS = 2.0
LEAST_LIMIT = 1.5
"""As a multiple of the median distance of held-out runs."""
UNTESTED_LIMIT = 3.0


@dataclass(frozen=True)
class _Metric:
    """Mahalanobis distance, per column, to the nearest class at the nearest range of speed."""

    floor: Floats
    origin: Floats
    whitening: Floats
    means: Floats

    @classmethod
    def of(cls, versions: Floats, y: Ints, floor: Floats) -> "_Metric":
        """Fit to rows (n, versions, columns); each version is one range of replayed speed."""
        versions = np.maximum(versions, floor)
        labels, y = np.unique(y, return_inverse=True)
        means = np.stack([versions[y == label].mean(axis=0) for label in range(len(labels))])
        residuals = (versions - means[y]).reshape(-1, versions.shape[-1])
        covariance = (residuals.T @ residuals / len(residuals)).astype(np.float64)
        scale = np.diag(covariance.diagonal() + LEAST_SCALE**2)
        root = np.linalg.cholesky(len(scale) * ((1 - SHRINKAGE) * covariance + SHRINKAGE * scale))
        means = means.reshape(-1, len(scale))
        origin, whitening = means.mean(axis=0), np.linalg.inv(root).T.astype(np.float32)
        return cls(floor, origin, whitening, (means - origin) @ whitening)

    def distances(self, rows: Floats) -> Floats:
        white = (np.maximum(rows, self.floor) - self.origin) @ self.whitening
        return np.asarray(cdist(white, self.means).min(axis=1))


def steady_columns(spectrum: FeatureSpec, channels: int, width: int) -> Ints:
    """Return the columns, of rows that start with `spectrum`, less its bands near half the rate.

    What those hold depends on the recorder's anti-alias filter more than on the track.
    """
    segment, bands = int(spectrum.settings["segment"]), int(spectrum.settings["bands"])
    peaks = band_corners(segment, bands, spectrum.settings["top"])[1:-1] / segment
    return np.delete(np.arange(width), np.flatnonzero(np.tile(peaks > STEADY_TOP, channels)))


@dataclass
class Novelty:
    """Distance to the nearest class, as a multiple of a limit that held-out runs set."""

    columns: Ints
    """Those that count."""
    seed: int = 0

    def fit(self, X: Floats, y: Ints, groups: Ints, replays: Floats) -> Self:
        """Fit to rows `X` and their `replays`, (rows, replays, columns). `groups` are the runs."""
        versions = np.concatenate([X[:, None], replays], axis=1)[..., self.columns]
        held = [
            _fit_robustly(versions[~test], y[~test]).distances(versions[test, 0])
            for test in held_out(deal_runs(y, groups, FOLDS, self.seed))
        ]
        self.limit_ = _limit(np.concatenate(held)) if held else UNTESTED_LIMIT
        self.metric_ = _fit_robustly(versions, y)
        return self

    def score_samples(self, X: Floats) -> Floats:
        return self.metric_.distances(X[:, self.columns]) / self.limit_

    def to_onnx(self, width: int) -> bytes:
        graph, metric = Graph(width), self.metric_
        rows = graph.add("Max", graph.add("Gather", FEATURES, self.columns, axis=1), metric.floor)
        white = graph.add("MatMul", graph.add("Sub", rows, metric.origin), metric.whitening)
        offsets = graph.add("Sub", graph.add("Unsqueeze", white, [1]), metric.means)
        nearest = graph.add(
            "ReduceMin", graph.add("ReduceL2", offsets, axes=[2], keepdims=0), axes=[1]
        )
        return graph.finish(graph.add("Div", nearest, np.float32(self.limit_)), 1, "novelty")


def _fit_robustly(versions: Floats, y: Ints) -> _Metric:
    rows = versions[:, 0]
    floor = (np.percentile(rows, 2, axis=0) - FLOOR_MARGIN).astype(np.float32)
    kept = _core(rows, y)
    distances = _Metric.of(versions[kept], y[kept], floor).distances(rows)
    kept |= distances < READMITTED * np.median(distances)
    return _Metric.of(versions[kept], y[kept], floor)


def _core(rows: Floats, y: Ints) -> Bools:
    """Mark the rows that lie nearest to their class's medians."""
    core = np.zeros(len(y), bool)
    for label in np.unique(y):
        offsets = np.abs(rows[y == label] - np.median(rows[y == label], axis=0))
        distance = np.linalg.norm(offsets / (np.median(offsets, axis=0) + LEAST_SCALE), axis=1)
        core[y == label] = distance <= np.quantile(distance, CORE, method="higher")
    return core


def _limit(distances: Floats) -> float:
    """Return the distance that held-out windows seldom exceed.

    Faults and odd runs can raise the 98th percentile at will, so the limit is also held to a few
    spreads above the median, with the spread read below the median, where they do not reach.
    """
    low, median, high = np.percentile(distances + 1e-3, [16, 50, 98])
    return float(max(LEAST_LIMIT * median, min(high, median * (median / low) ** SPREADS)))
