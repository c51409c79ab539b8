"""How much of something there is: kernel ridge regression, with an interval from held-out runs."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import linalg, optimize

from railsense.arrays import Floats, Ints
from railsense.errors import RailsenseError
from railsense.features.frames import spans
from railsense.learning.discriminant import MOST_LANDMARKS, Kernel
from railsense.learning.graph import FEATURES, Graph
from railsense.learning.splits import FOLDS, NEVER_HELD_OUT, deal_runs, held_out
from railsense.learning.versions import VALUES_AT_A_TIME

COVERAGE = 0.9
KERNEL_WIDTH = 0.25
RIDGES = (0.02, 0.5)
"""For amounts that the signal tells well, and for those that it hardly tells."""


class _Fit(NamedTuple):
    centre: Floats
    gains: Floats
    """By which each centred column is multiplied."""
    kernel: Kernel
    weights: Floats
    """Shape (landmarks, ridges)."""

    def estimates(self, X: Floats) -> Floats:
        parts = (X[span] for span in spans(len(X), len(self.weights), VALUES_AT_A_TIME))
        return np.vstack(
            [self.kernel((it - self.centre) * self.gains) @ self.weights for it in parts]
        )


@dataclass
class Amounts:
    """Fitted to real windows only: a replay at another gain or speed may mean another amount."""

    seed: int = 0

    def fit(self, X: Floats, amounts: Floats, y: Ints, groups: Ints) -> Self:
        """`groups` are the runs, and `y` their classes, whose amounts may sound different."""
        folds = deal_runs(y, groups, FOLDS, self.seed)
        tested = folds != NEVER_HELD_OUT
        if not tested.any():
            raise RailsenseError("an amount's interval needs more runs. Add at least one.")
        self.mean_, self.unit_ = float(amounts.mean()), float(amounts.std()) or 1.0
        self.least_ = np.float32(0 if amounts.min() >= 0 else np.finfo(np.float32).min)
        targets = (amounts - self.mean_) / self.unit_
        trials = np.zeros((len(y), len(RIDGES)))
        for test in held_out(folds):
            trials[test] = _fit(X[~test], targets[~test], y[~test], self.seed).estimates(X[test])
        best = np.square(trials - targets[:, None])[tested].sum(axis=0).argmin()
        fit = _fit(X, targets, y, self.seed)
        self.fit_ = fit._replace(weights=fit.weights[:, [best]])
        held = (self.mean_ + self.unit_ * trials[tested, best]).clip(self.least_)
        self.margin_ = _margin(held, amounts[tested], len(np.unique(groups[tested])))
        return self

    def predict(self, X: Floats) -> Floats:
        """Return (rows, 3): the estimate, and the ends of its interval."""
        estimate = (self.mean_ + self.unit_ * self.fit_.estimates(X)).clip(self.least_)
        margin = self.margin_[0] + self.margin_[1] * np.abs(estimate)
        return np.asarray((estimate + margin * [0, -1, 1]).clip(self.least_))

    def to_onnx(self, width: int) -> bytes:
        graph, fit = Graph(width), self.fit_
        add, (fixed, growing) = graph.add, self.margin_.astype(np.float32)
        rows = add("Mul", add("Sub", FEATURES, fit.centre), fit.gains)
        weights = (self.unit_ * fit.weights).astype(np.float32)
        estimate = add("MatMul", fit.kernel.append_to(graph, rows), weights)
        estimate = add("Max", add("Add", estimate, np.float32(self.mean_)), self.least_)
        margin = add("Add", add("Mul", add("Abs", estimate), growing), fixed)
        ends = add("Add", estimate, add("Mul", margin, np.array([0, -1, 1], np.float32)))
        return graph.finish(add("Max", ends, self.least_), 3, "amounts")


def _fit(X: Floats, targets: Floats, y: Ints, seed: int) -> _Fit:
    """Solve for each ridge from sums over rows, so that time grows in proportion to them."""
    centre, gains = X.mean(axis=0), _relevance(X, targets, y) / (X.std(axis=0) + 1e-6)
    marks = np.random.default_rng(seed).permutation(len(X))[:MOST_LANDMARKS]
    kernel = Kernel((X[marks] - centre) * gains, KERNEL_WIDTH)
    # In these coordinates the ridge is a plain one, and the sums keep their digits.
    among = kernel(kernel.landmarks).astype(np.float64) + 1e-3 * np.eye(len(marks))
    root = linalg.lapack.dtrtri(linalg.cholesky(among))[0].astype(np.float32)
    products, moments = np.zeros_like(among), np.zeros(len(marks))
    for span in spans(len(X), len(marks), VALUES_AT_A_TIME):
        mapped = kernel((X[span] - centre) * gains) @ root
        products += mapped.T @ mapped
        moments += targets[span] @ mapped
    ridges = np.array(RIDGES) + 1e-6 * products[0, 0]
    factors = (linalg.cho_factor(products + ridge * np.eye(len(marks))) for ridge in ridges)
    weights = np.column_stack([linalg.cho_solve(factor, moments) for factor in factors])
    return _Fit(centre, gains, kernel, root @ weights)


def _relevance(X: Floats, targets: Floats, y: Ints) -> Floats:
    """Return a weight for each column, which grows with how closely it follows the amount.

    That counts over all rows and within each class, since sand makes louder what oil makes quieter.
    """
    explained = np.zeros(X.shape[1])
    for rows in [np.ones(len(y), bool), *(y == label for label in np.unique(y))]:
        offsets = (targets - targets[rows].mean()) * rows
        explained += np.square(offsets @ X) / (offsets @ offsets + 1e-9)
    weights = (explained / (X.var(axis=0) + 1e-6) + 1e-9) ** 0.25
    return np.asarray(weights / np.sqrt(np.square(weights).mean()), np.float32)


def _margin(held: Floats, truth: Floats, runs: int) -> Floats:
    """Return half the interval's width: a fixed part, and a part that grows with the estimate.

    It is scaled to cover the held-out errors. Windows of one run err alike, so it is the number
    of runs that says how far these errors can be trusted: with fewer, more must be covered.
    """
    errors, terms = np.abs(held - truth), np.column_stack([np.ones(len(held)), np.abs(held)])
    shape = optimize.nnls(terms, errors)[0] + [errors.mean() / 4 + 1e-30, 0]
    share = COVERAGE + (1 - COVERAGE) * min(1, 5 / runs)
    return np.asarray(shape * np.quantile(errors / (terms @ shape), share))
