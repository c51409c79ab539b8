"""How much of something there is: kernel ridge regression, with an interval from held-out runs."""

from collections.abc import Sequence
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
from railsense.learning.versions import VALUES_AT_A_TIME, Versions

COVERAGE = 0.9
KERNEL_WIDTH = 0.25
RIDGES = (0.02, 0.5)
"""For amounts that the signal tells well, and for those that it hardly tells."""


class _Fit(NamedTuple):
    columns: Ints
    kernel: Kernel
    weights: Floats
    held: Floats
    """Each row's estimate from the fit that never saw its run."""


@dataclass
class Amounts:
    """Fitted to real windows only: a replay at another gain or speed may mean another amount."""

    views: Sequence[Sequence[str]]
    """Sets of kinds of feature. The one that does best on held-out runs is used."""
    seed: int = 0

    def fit(self, versions: Versions, amounts: Floats, y: Ints, groups: Ints) -> Self:
        """`groups` are the runs, and `y` their classes, which each inner fold gets a share of."""
        folds = deal_runs(y, groups, FOLDS, self.seed)
        tested = folds != NEVER_HELD_OUT
        if not tested.any():
            raise RailsenseError("an amount's interval needs more runs. Add at least one.")
        self.mean_, self.unit_ = float(amounts.mean()), float(amounts.std()) or 1.0
        self.least_ = np.float32(0 if amounts.min() >= 0 else np.finfo(np.float32).min)
        targets = (amounts - self.mean_) / self.unit_
        self.versions_ = versions = versions.standardised()
        marks = np.random.default_rng(self.seed).permutation(len(y))[:MOST_LANDMARKS]
        views = {tuple(versions.columns(it)): it for it in self.views}.values()
        fits = [fit for kinds in views for fit in _fits(versions, kinds, marks, targets, folds)]
        self.fit_ = min(fits, key=lambda it: float(np.square(it.held - targets)[tested].sum()))
        held = (self.mean_ + self.unit_ * self.fit_.held[tested]).clip(self.least_)
        self.margin_ = _margin(held, amounts[tested], len(np.unique(groups[tested])))
        return self

    def predict(self, X: Floats) -> Floats:
        """Return (rows, 3): the estimate, and the ends of its interval."""
        rows = self.versions_.scaled(X.copy())[:, self.fit_.columns]
        estimate = self.mean_ + self.unit_ * self.fit_.kernel(rows) @ self.fit_.weights
        estimate = estimate.clip(self.least_)[:, None]
        margin = self.margin_[0] + self.margin_[1] * np.abs(estimate)
        return np.asarray((estimate + margin * [0, -1, 1]).clip(self.least_))

    def to_onnx(self, width: int) -> bytes:
        graph, fit = Graph(width), self.fit_
        add, (fixed, growing) = graph.add, self.margin_.astype(np.float32)
        rows = add("Gather", self.versions_.append_to(graph, FEATURES), fit.columns, axis=1)
        weights = (self.unit_ * fit.weights[:, None]).astype(np.float32)
        estimate = add("MatMul", fit.kernel.append_to(graph, rows), weights)
        estimate = add("Max", add("Add", estimate, np.float32(self.mean_)), self.least_)
        margin = add("Add", add("Mul", add("Abs", estimate), growing), fixed)
        ends = add("Add", estimate, add("Mul", margin, np.array([0, -1, 1], np.float32)))
        return graph.finish(add("Max", ends, self.least_), 3, "amounts")


def _fits(
    versions: Versions, kinds: Sequence[str], marks: Ints, targets: Floats, folds: Ints
) -> list[_Fit]:
    """Return a fit for each ridge. All are solved from sums over rows, as the discriminants are."""
    own = versions.only(kinds)
    kernel = Kernel(own.real(marks), KERNEL_WIDTH)
    # In these coordinates the ridge is a plain one, and the sums keep their digits.
    among = kernel(kernel.landmarks).astype(np.float64) + 1e-3 * np.eye(len(marks))
    root = linalg.lapack.dtrtri(linalg.cholesky(among))[0].astype(np.float32)

    def parts(rows: Ints) -> list[Ints]:
        return [rows[span] for span in spans(len(rows), len(marks), VALUES_AT_A_TIME)]

    def sums(rows: Ints) -> Floats:
        total = np.zeros((len(marks) + 1,) * 2, np.float32)
        for part in parts(rows):
            joined = np.hstack([kernel(own.real(part)) @ root, targets[part, None]], dtype="f")
            total += joined.T @ joined
        return total

    def solve(total: Floats, ridge: float) -> Floats:
        products = total[:-1, :-1] + (ridge + 1e-6 * total[0, 0]) * np.eye(len(marks))
        return np.asarray(root @ linalg.cho_solve(linalg.cho_factor(products), total[:-1, -1]))

    by_fold = {fold: sums(np.flatnonzero(folds == fold)) for fold in np.unique(folds)}
    everything, held = np.asarray(sum(by_fold.values())), np.zeros((len(targets), len(RIDGES)))
    for test in held_out(folds):
        rest = everything - by_fold[folds[test][0]]
        weights = np.column_stack([solve(rest, ridge) for ridge in RIDGES])
        for part in parts(np.flatnonzero(test)):
            held[part] = kernel(own.real(part)) @ weights
    return [
        _Fit(versions.columns(kinds), kernel, solve(everything, ridge), estimates)
        for ridge, estimates in zip(RIDGES, held.T, strict=True)
    ]


def _margin(held: Floats, truth: Floats, runs: int) -> Floats:
    """Return half the interval's width: a fixed part, and a part that grows with the estimate.

    It is scaled to cover the held-out errors. Windows of one run err alike, so it is the number
    of runs that says how far these errors can be trusted: with fewer, more must be covered.
    """
    errors, terms = np.abs(held - truth), np.column_stack([np.ones(len(held)), np.abs(held)])
    shape = optimize.nnls(terms, errors)[0] + [errors.mean() / 4 + 1e-30, 0]
    share = COVERAGE + (1 - COVERAGE) * min(1, 5 / runs)
    return np.asarray(shape * np.quantile(errors / (terms @ shape), share))
