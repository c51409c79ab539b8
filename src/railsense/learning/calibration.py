"""Confidence that is fitted on held-out runs."""

from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np
from scipy.optimize import OptimizeResult, minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, clone

from railsense.arrays import Floats, Ints
from railsense.learning.export import append
from railsense.learning.graph import FEATURES, Graph
from railsense.learning.splits import deal_runs, held_out

INNER_FOLDS = 3
FLOOR = np.float32(1e-4)
"""Added to a probability before its logarithm, since trees and votes give exact zeros."""
SHARPNESS = (0.02, 20.0)


def fit_sharpness(scores: Floats, y: Ints) -> float:
    """Return the factor for which softmax(factor * `scores`) has the least cross-entropy.

    `scores` has shape (rows, classes), and comes from held-out runs. Targets are softened by one
    row's worth, so that a few perfect answers do not buy certainty.
    """
    return float(_sharpest(scores, y).x)


def least_loss(scores: Floats, y: Ints) -> float:
    """Return the cross-entropy for each row that is left at the best sharpness."""
    return float(_sharpest(scores, y).fun / len(y))


def _sharpest(scores: Floats, y: Ints) -> OptimizeResult:
    rows, classes = scores.shape
    targets = (rows * np.eye(classes)[y] + 1) / (rows + classes)

    def loss(factor: float) -> float:
        return float(-(targets * log_softmax(factor * scores, axis=1)).sum())

    return minimize_scalar(loss, bounds=SHARPNESS)


@dataclass
class Calibrated:
    """A classifier whose probabilities are sharpened or flattened. Its top class never changes.

    `trials` is how many inner folds are held out, each at the cost of one more fit; one that would
    leave a class with fewer than `min_rows` is passed over.
    """

    estimator: BaseEstimator
    trials: int = INNER_FOLDS
    min_rows: int = 1
    seed: int = 0

    def fit(self, X: Floats, y: Ints, groups: Ints, *, fitted: BaseEstimator | None = None) -> Self:
        """`groups` are the runs. `fitted` stands in for the estimator's fit to all the rows."""
        self.estimator_ = clone(self.estimator).fit(X, y) if fitted is None else fitted
        self.classes_ = np.unique(y)
        tests = held_out(deal_runs(y, groups, INNER_FOLDS, self.seed))
        feasible = (test for test in tests if np.bincount(y[~test]).min() >= self.min_rows)
        scores, truths = [], []
        for test in islice(feasible, self.trials):
            trial = clone(self.estimator).fit(X[~test], y[~test])
            scores.append(np.log(trial.predict_proba(X[test]) + FLOOR))
            truths.append(y[test])
        self.sharpness_ = 1.0
        if scores:
            self.sharpness_ = fit_sharpness(np.concatenate(scores), np.concatenate(truths))
        return self

    def predict_proba(self, X: Floats) -> Floats:
        logs = np.log(self.estimator_.predict_proba(X) + FLOOR)
        return np.asarray(softmax(self.sharpness_ * logs, axis=1))

    def to_onnx(self, width: int) -> bytes:
        graph = Graph(width)
        raw = append(graph, self.estimator_, FEATURES, width)
        logs = graph.add("Log", graph.add("Add", raw, FLOOR))
        scores = graph.add("Mul", logs, np.float32(self.sharpness_))
        return graph.finish(graph.add("Softmax", scores), len(self.classes_))
