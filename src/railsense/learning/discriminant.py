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
from railsense.learning.versions import VALUES_AT_A_TIME, Versions

SHRINKAGE = 0.2
"""Of the linear discriminant's covariance, towards its diagonal."""
KERNEL_WIDTH = 0.5
KERNEL_RIDGE = 0.05
ROUNDING = 1e-4
"""The share of its diagonal that a kernel's scatter gains, to outweigh rounding in float32."""
BALANCE = 0.5
"""A row weighs its class's rarity to this power, so that a rare fault is not drowned."""
MOST_LANDMARKS = 2000
"""The training rows that a kernel compares a window with. This cap keeps training linear."""


@dataclass(frozen=True)
class Kernel:
    """The RBF similarity of rows to some training rows."""

    landmarks: Floats
    width: float = KERNEL_WIDTH

    def __call__(self, rows: Floats) -> Floats:
        gamma = self.width / rows.shape[1]
        exponent = rows @ (2 * gamma * self.landmarks).T
        exponent -= gamma * np.vecdot(self.landmarks, self.landmarks)
        exponent -= gamma * np.vecdot(rows, rows)[:, None]
        return np.asarray(np.exp(exponent, out=exponent))

    def append_to(self, graph: Graph, rows: str) -> str:
        gamma = self.width / self.landmarks.shape[1]
        own = -gamma * np.vecdot(self.landmarks, self.landmarks)
        cross = graph.add("Gemm", rows, self.landmarks, own, alpha=2 * gamma, transB=1)
        norms = graph.add("Mul", graph.add("ReduceSumSquare", rows, axes=[1]), np.float32(gamma))
        return graph.add("Exp", graph.add("Sub", cross, norms))


@dataclass(frozen=True)
class Discriminant:
    """A score for each class, from standardised rows."""

    kernel: Kernel | None
    weights: Floats
    bias: Floats
    modes: int
    """Columns of `weights` for each class. A class scores the soft maximum of its modes."""

    @property
    def size(self) -> int:
        """How many weights it has for each class."""
        return len(self.weights)

    def scores(self, rows: Floats) -> Floats:
        """Return (rows, classes)."""
        by_mode = _mapped(rows, self.kernel) @ self.weights + self.bias
        return np.asarray(logsumexp(by_mode.reshape(len(rows), -1, self.modes), axis=2))

    def append_to(self, graph: Graph, rows: str) -> str:
        mapped = self.kernel.append_to(graph, rows) if self.kernel else rows
        flat = graph.add("Gemm", mapped, self.weights, self.bias)
        by_mode = graph.add("Reshape", flat, [0, -1, self.modes])
        return graph.add("ReduceLogSumExp", by_mode, axes=[2], keepdims=0)


def fit_discriminant(
    versions: Versions, y: Ints, folds: Ints, landmarks: Floats | None
) -> tuple[Discriminant, Floats]:
    """Return the discriminant of all rows, and each row's scores from the one that never saw it.

    `landmarks` make it a kernel discriminant. A linear one gives each class a mean for
    each version, since no one plane parts the classes at all speeds.
    """
    kernel = None if landmarks is None else Kernel(landmarks)
    among = kernel(kernel.landmarks) if kernel else None
    # Sums about a point near the mean lose fewer digits in float32.
    origin = np.zeros(versions.shape[2], np.float32) if among is None else among.mean(axis=0)
    sizes, modes = np.bincount(y), 1 if kernel else versions.shape[1]
    mode_of = y[:, None] * modes + np.arange(versions.shape[1]) % modes
    emphasis = ((sizes.mean() / sizes) ** (BALANCE / 2)).astype(np.float32)

    def sums(rows: Ints) -> Floats:
        """Return the weighted products of the rows' mapped columns and class indicators."""
        total = np.zeros((len(origin) + len(sizes) * modes,) * 2, np.float32)
        for span in spans(len(rows), versions.shape[1] * len(origin), VALUES_AT_A_TIME):
            picked = versions.take(rows[span]).reshape(-1, versions.shape[2])
            labels = mode_of[rows[span]].ravel()
            members = np.eye(len(sizes) * modes, dtype=np.float32)[labels]
            joined = np.hstack([_mapped(picked, kernel) - origin, members])
            joined *= emphasis[labels // modes, None]
            total += joined.T @ joined
        return total

    def solve(total: Floats) -> Discriminant:
        """This overwrites `total`, which is large."""
        moments = total[: len(origin), : len(origin)], total[: len(origin), len(origin) :]
        counts = total.diagonal()[len(origin) :]
        weights, bias = (
            _fisher(*moments, counts) if among is None else _ridge(*moments, counts, among)
        )
        bias = bias - origin @ weights
        return Discriminant(kernel, weights.astype(np.float32), bias.astype(np.float32), modes)

    by_fold = {fold: sums(np.flatnonzero(folds == fold)) for fold in np.unique(folds)}
    everything = np.asarray(sum(by_fold.values(), np.float64(0)))
    scores = np.zeros((len(y), len(sizes)))
    for test in held_out(folds):
        fit, rows = solve(everything - by_fold.pop(folds[test][0])), np.flatnonzero(test)
        for span in spans(len(rows), len(origin), VALUES_AT_A_TIME):
            scores[rows[span]] = fit.scores(versions.real(rows[span]))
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
    scatter, rounding = products, ROUNDING * (products.diagonal() + 10)
    scatter -= np.outer(counts.sum() * mean, mean)
    scatter += KERNEL_RIDGE * among
    scatter[np.diag_indices_from(scatter)] += rounding
    weights = _solve(scatter, class_sums - np.outer(mean, counts))
    return weights, counts / counts.sum() - mean @ weights


def _solve(matrix: Floats, targets: Floats) -> Floats:
    # NumPy's factorisation lets other threads run meanwhile.
    upper = np.linalg.cholesky(matrix).T
    return np.asarray(linalg.cho_solve((upper, False), targets, check_finite=False))
