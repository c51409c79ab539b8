"""The candidates of recipe `auto`: shrinkage LDA, and ridge regression on an RBF kernel.

Both are solved from sums over rows. So one pass serves the final fit and every inner fold, and
time and memory grow in proportion to the rows.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.special import logsumexp

from railsense.arrays import Floats, Ints
from railsense.features.frames import spans
from railsense.learning.graph import Graph
from railsense.learning.splits import held_out

SHRINKAGE = 0.2
"""Of the linear discriminant's covariance, towards its diagonal."""
KERNEL_WIDTH = 0.5
KERNEL_RIDGE = 0.05
ROUNDING = 1e-4
"""The share of its diagonal that a kernel's scatter gains, to outweigh rounding in float32."""
BALANCE = 0.5
"""A row weighs its class's rarity to this power, so that a rare fault is not drowned."""
VALUES_AT_A_TIME = 2**22


@dataclass(frozen=True)
class Kernel:
    """The RBF similarity of rows to some training rows."""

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
    modes: int
    """Columns of `weights` for each class. A class scores the soft maximum of its modes."""

    def scores(self, rows: Floats) -> Floats:
        """Return (rows, classes)."""
        by_mode = _mapped(rows.take(self.columns, axis=1), self.kernel) @ self.weights + self.bias
        return np.asarray(logsumexp(by_mode.reshape(len(rows), -1, self.modes), axis=2))

    def append_to(self, graph: Graph, rows: str, factor: float) -> str:
        """Add `factor` times the scores to a graph."""
        picked = graph.add("Gather", rows, self.columns.astype(np.int64), axis=1)
        mapped = self.kernel.append_to(graph, picked) if self.kernel else picked
        flat = graph.add("Gemm", mapped, self.weights, self.bias)
        by_mode = graph.add("Reshape", flat, [0, -1, self.modes])
        scores = graph.add("ReduceLogSumExp", by_mode, axes=[2], keepdims=0)
        return graph.add("Mul", scores, np.float32(factor))


def fit_discriminant(
    versions: Floats, y: Ints, folds: Ints, columns: Ints, landmarks: Floats | None
) -> tuple[Discriminant, Floats]:
    """Return the discriminant of all rows, and each row's scores from the one that never saw it.

    `versions` has shape (rows, 1 + replays, all columns), with the real row first. `landmarks`,
    with all columns too, make it a kernel discriminant. A linear one gives each class a mean for
    each version, since no one plane parts the classes at all speeds.
    """
    kernel = None if landmarks is None else Kernel(landmarks[:, columns])
    among = kernel(kernel.landmarks) if kernel else None
    # Sums about a point near the mean lose fewer digits in float32.
    origin = np.zeros(len(columns), np.float32) if among is None else among.mean(axis=0)
    sizes, modes = np.bincount(y), 1 if kernel else versions.shape[1]
    mode_of = y[:, None] * modes + np.arange(versions.shape[1]) % modes
    emphasis = ((sizes.mean() / sizes) ** (BALANCE / 2)).astype(np.float32)

    def sums(rows: Ints) -> Floats:
        """Return the weighted products of the rows' mapped columns and class indicators."""
        total = np.zeros((len(origin) + len(sizes) * modes,) * 2)
        for span in spans(len(rows), versions.shape[1] * len(origin), VALUES_AT_A_TIME):
            picked = versions[rows[span]].reshape(-1, versions.shape[2]).take(columns, axis=1)
            labels = mode_of[rows[span]].ravel()
            members = np.eye(len(sizes) * modes, dtype=np.float32)[labels]
            joined = np.hstack([_mapped(picked, kernel) - origin, members])
            joined *= emphasis[labels // modes, None]
            total += joined.T @ joined
        return total

    def solve(total: Floats) -> Discriminant:
        moments = total[: len(origin), : len(origin)], total[: len(origin), len(origin) :]
        counts = total.diagonal()[len(origin) :]
        weights, bias = (
            _fisher(*moments, counts) if among is None else _ridge(*moments, counts, among)
        )
        bias = bias - origin @ weights
        return Discriminant(
            columns, kernel, weights.astype(np.float32), bias.astype(np.float32), modes
        )

    by_fold = {fold: sums(np.flatnonzero(folds == fold)) for fold in np.unique(folds)}
    everything = np.asarray(sum(by_fold.values()))
    scores = np.zeros((len(y), len(sizes)))
    for test in held_out(folds):
        scores[test] = solve(everything - by_fold[folds[test][0]]).scores(versions[test, 0])
    return solve(everything), scores


def _mapped(rows: Floats, kernel: Kernel | None) -> Floats:
    return kernel(rows) if kernel else rows


def _fisher(products: Floats, class_sums: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Return the weights and bias of shrinkage LDA, with equal priors."""
    means = class_sums / counts
    scatter = products - class_sums @ means.T
    scatter[np.diag_indices_from(scatter)] = scatter.diagonal() / (1 - SHRINKAGE) + 1
    centre = means.mean(axis=1, keepdims=True)
    weights = _solve(scatter, counts.sum() * (means - centre))
    return weights, -((means + centre) / 2 * weights).sum(axis=0)


def _ridge(
    products: Floats, class_sums: Floats, counts: Floats, among: Floats
) -> tuple[Floats, Floats]:
    """Return the weights and bias of kernel ridge regression on the class indicators."""
    mean = class_sums.sum(axis=1) / counts.sum()
    scatter = products - np.outer(counts.sum() * mean, mean) + KERNEL_RIDGE * among
    scatter[np.diag_indices_from(scatter)] += ROUNDING * (products.diagonal() + 10)
    weights = _solve(scatter, class_sums - np.outer(mean, counts))
    return weights, counts / counts.sum() - mean @ weights


def _solve(matrix: Floats, targets: Floats) -> Floats:
    # NumPy's factorisation lets other threads run meanwhile.
    upper = np.linalg.cholesky(matrix).T
    return np.asarray(linalg.cho_solve((upper, False), targets, check_finite=False))
