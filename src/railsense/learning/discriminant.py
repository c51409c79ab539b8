"""The candidates of recipe `auto`: linear discriminants on features, or on their RBF kernel.

Both are solved from sums over rows. So one pass serves the final fit and every inner fold, and
time and memory grow in proportion to the rows.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from railsense.arrays import Floats, Ints
from railsense.features.frames import spans
from railsense.learning.graph import Graph
from railsense.learning.splits import held_out

SHRINKAGE = 0.2
"""Of the linear discriminant's covariance, towards its diagonal."""
LANDMARKS = 1200
KERNEL_WIDTH = 0.6
KERNEL_RIDGE = 0.3
VALUES_AT_A_TIME = 2**22


@dataclass(frozen=True)
class Kernel:
    """The RBF similarity of rows to some training rows, less its mean among those."""

    landmarks: Floats

    def __call__(self, rows: Floats) -> Floats:
        gamma = KERNEL_WIDTH / rows.shape[1]
        exponent = rows @ (2 * gamma * self.landmarks).T
        exponent -= gamma * np.vecdot(self.landmarks, self.landmarks)
        exponent -= gamma * np.vecdot(rows, rows)[:, None]
        return np.asarray(np.exp(exponent, out=exponent))

    def append_to(self, graph: Graph, rows: str) -> str:
        gamma = KERNEL_WIDTH / self.landmarks.shape[1]
        own = -gamma * np.vecdot(self.landmarks, self.landmarks)
        cross = graph.add("Gemm", rows, self.landmarks, own, alpha=2 * gamma, transB=1)
        norms = graph.add("Mul", graph.add("ReduceSumSquare", rows, axes=[1]), np.float32(gamma))
        return graph.add("Exp", graph.add("Sub", cross, norms))


@dataclass(frozen=True)
class Discriminant:
    """A score for each class, from some of the standardised columns."""

    columns: Ints
    kernel: Kernel | None
    weights: Floats
    bias: Floats

    def scores(self, rows: Floats) -> Floats:
        """Return (rows, classes)."""
        return _mapped(rows[:, self.columns], self.kernel) @ self.weights + self.bias

    def append_to(self, graph: Graph, rows: str, factor: float) -> str:
        """Add `factor` times the scores to a graph."""
        picked = graph.add("Gather", rows, self.columns.astype(np.int64), axis=1)
        mapped = self.kernel.append_to(graph, picked) if self.kernel else picked
        return graph.add("Gemm", mapped, self.weights, self.bias, alpha=factor, beta=factor)


def fit_discriminant(
    versions: Floats, y: Ints, folds: Ints, columns: Ints, landmarks: Floats | None
) -> tuple[Discriminant, Floats]:
    """Return the discriminant of all rows, and each row's scores from the one that never saw it.

    `versions` has shape (rows, 1 + replays, all columns), with the real row first. `landmarks`,
    with all columns too, make it a kernel discriminant.
    """
    kernel = None if landmarks is None else Kernel(landmarks[:, columns])
    origin, penalty = _regularisation(kernel, len(columns))
    classes = int(y.max()) + 1

    def sums(rows: Ints) -> Floats:
        """Return the products of the rows' mapped columns with those and with their classes."""
        total = np.zeros((len(origin) + classes,) * 2)
        for span in spans(len(rows), versions.shape[1] * len(origin), VALUES_AT_A_TIME):
            picked = versions[rows[span]].reshape(-1, versions.shape[2])[:, columns]
            members = np.eye(classes, dtype=np.float32)[y[rows[span]].repeat(versions.shape[1])]
            joined = np.hstack([_mapped(picked, kernel) - origin, members])
            total += joined.T @ joined
        return total

    def solve(total: Floats) -> Discriminant:
        counts = total.diagonal()[-classes:]
        means = total[:-classes, -classes:] / counts
        scatter = total[:-classes, :-classes] - (means * counts) @ means.T
        covariance = (scatter + penalty(scatter)) / counts.sum()
        means -= (centre := means.mean(axis=1, keepdims=True))
        weights = linalg.cho_solve(linalg.cho_factor(covariance, check_finite=False), means)
        bias = -np.vecdot(means / 2 + centre + origin[:, None], weights, axis=0)
        return Discriminant(columns, kernel, weights.astype(np.float32), bias.astype(np.float32))

    by_fold = {fold: sums(np.flatnonzero(folds == fold)) for fold in np.unique(folds)}
    everything = np.sum(list(by_fold.values()), axis=0)
    scores = np.zeros((len(y), classes))
    for test in held_out(folds):
        scores[test] = solve(everything - by_fold[folds[test][0]]).scores(versions[test, 0])
    return solve(everything), scores


def _mapped(rows: Floats, kernel: Kernel | None) -> Floats:
    return kernel(rows) if kernel else rows


def _regularisation(kernel: Kernel | None, width: int) -> tuple[Floats, Callable[[Floats], Floats]]:
    """Return a point near the mapped rows' mean, and what to add to their scatter."""
    if kernel is None:
        odds = SHRINKAGE / (1 - SHRINKAGE)
        return np.zeros(width, np.float32), lambda it: np.diag(odds * it.diagonal() + 1)
    among = kernel(kernel.landmarks)
    penalty = KERNEL_RIDGE * among
    # The part of the scatter's diagonal is there to outweigh its rounding in float32.
    return among.mean(axis=0), lambda it: penalty + np.diag(1e-4 * it.diagonal() + 1e-3)
