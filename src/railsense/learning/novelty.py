"""How unlike the training data a window is, on a scale where 1 is the limit of the familiar."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from railsense.arrays import Bools, Floats, Ints
from railsense.learning.graph import FEATURES, Graph
from railsense.learning.splits import FOLDS, deal_runs, held_out

KEPT = 0.8
"""The share of each class that defines it. Faults or an odd run among the rest change nothing."""
SHRINKAGE = 0.15
LEAST_SCALE = 0.05
SPREADS = 3.0
"""The limit lies this many spreads above the median log distance of held-out runs."""
LEAST_SPREAD = 0.08
UNTESTED_LIMIT = 3.0


@dataclass(frozen=True)
class _Metric:
    """Mahalanobis distance, per column, to the nearest class mean."""

    origin: Floats
    whitening: Floats
    means: Floats

    @classmethod
    def of(cls, versions: Floats, y: Ints) -> "_Metric":
        """Fit to rows (n, versions, columns)."""
        labels, y = np.unique(y, return_inverse=True)
        means = np.stack([versions[y == label].mean(axis=(0, 1)) for label in range(len(labels))])
        residuals = (versions - means[y, None]).reshape(-1, versions.shape[-1])
        covariance = (residuals.T @ residuals / len(residuals)).astype(np.float64)
        scale = np.diag(covariance.diagonal() + LEAST_SCALE**2)
        root = np.linalg.cholesky(len(scale) * ((1 - SHRINKAGE) * covariance + SHRINKAGE * scale))
        origin, whitening = means.mean(axis=0), np.linalg.inv(root).T.astype(np.float32)
        return cls(origin, whitening, (means - origin) @ whitening)

    def distances(self, rows: Floats) -> Floats:
        white = (rows - self.origin) @ self.whitening
        return np.min([np.linalg.norm(white - mean, axis=1) for mean in self.means], axis=0)


@dataclass
class Novelty:
    """Distance to the nearest class, as a multiple of a limit that held-out runs set."""

    seed: int = 0

    def fit(self, X: Floats, y: Ints, groups: Ints, replays: Floats) -> Self:
        """Fit to rows `X` and their `replays`, (rows, replays, columns). `groups` are the runs."""
        versions = np.concatenate([X[:, None], replays], axis=1)
        held = [
            _fit_core(versions[~test], y[~test]).distances(X[test])
            for test in held_out(deal_runs(y, groups, FOLDS, self.seed))
        ]
        self.limit_ = _limit(np.concatenate(held)) if held else UNTESTED_LIMIT
        self.metric_ = _fit_core(versions, y)
        return self

    def score_samples(self, X: Floats) -> Floats:
        return self.metric_.distances(X) / self.limit_

    def to_onnx(self, width: int) -> bytes:
        graph, metric = Graph(width), self.metric_
        white = graph.add("MatMul", graph.add("Sub", FEATURES, metric.origin), metric.whitening)
        offsets = graph.add("Sub", graph.add("Unsqueeze", white, [1]), metric.means)
        nearest = graph.add(
            "ReduceMin", graph.add("ReduceL2", offsets, axes=[2], keepdims=0), axes=[1]
        )
        return graph.finish(graph.add("Div", nearest, np.float32(self.limit_)), 1)


def _fit_core(versions: Floats, y: Ints) -> _Metric:
    return _Metric.of(versions[core := _core(versions[:, 0], y)], y[core])


def _core(rows: Floats, y: Ints) -> Bools:
    """Mark the rows that lie nearest to their class's medians."""
    core = np.zeros(len(y), bool)
    for label in np.unique(y):
        offsets = np.abs(rows[y == label] - np.median(rows[y == label], axis=0))
        distance = np.linalg.norm(offsets / (np.median(offsets, axis=0) + LEAST_SCALE), axis=1)
        core[y == label] = distance <= np.quantile(distance, KEPT, method="higher")
    return core


def _limit(distances: Floats) -> float:
    """The spread is read below the median, where faults and odd runs do not reach."""
    low, median = np.percentile(np.log(distances + 1e-3), [16, 50])
    return float(np.exp(median + SPREADS * max(median - low, LEAST_SPREAD)))
