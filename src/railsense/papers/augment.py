"""Adding generated rows to the training rows, as far as that helps on real, unseen runs.

A weight is a number of generated rows per real row. Counting rows works for every classifier,
whereas some take no sample weights.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils.validation import check_is_fitted, check_X_y

from railsense.arrays import Bools, Floats, Ints
from railsense.errors import RailsenseError, require
from railsense.learning import splits
from railsense.learning.export import to_onnx

WEIGHTS = (0.25, 1.0)
"""Tried beside 0."""
MIN_RUNS = 2
MIN_ROWS = 8
"""Of each class."""
_PARTS = 4  # one part of the runs is held out


@dataclass(frozen=True)
class GeneratedRows:
    """Rows generated from one training set. Any number of classifiers can share them."""

    X: Floats
    y: NDArray[Any]
    """The classes in turn, so that the first rows, however many, are balanced."""
    held_out: Bools
    """For each real row, whether it was kept from the generator."""
    runs: Ints
    """For each real row, the number of its run."""

    def added_to(self, X: Floats, y: NDArray[Any], weight: float) -> tuple[Floats, NDArray[Any]]:
        """Return real rows and labels, followed by `weight` times as many generated ones."""
        count = round(weight * len(y))
        return np.concatenate([X, self.X[:count]]), np.concatenate([y, self.y[:count]])


def generate(
    X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, *, seed: int = 0
) -> GeneratedRows:
    """Fit CTGAN on three quarters of the training runs, and draw rows from it.

    `groups` names each row's run; without it, each row is a run.
    """
    require("torch", extra="deep", purpose="CTGAN augmentation")
    from railsense.papers.ctgan import CTGAN

    rows, labels = check_X_y(X, y)
    classes, numbers = np.unique(labels, return_inverse=True)
    _, runs = np.unique(np.arange(len(rows)) if groups is None else groups, return_inverse=True)
    held_out = _hold_out(classes, numbers, runs, seed)
    generator = CTGAN(seed=seed).fit(rows[~held_out], labels[~held_out])
    wanted = np.resize(classes, round(max(WEIGHTS) * len(rows)))
    return GeneratedRows(generator.sample(wanted, seed=seed), wanted, held_out, runs)


def choose_weight(
    estimator: BaseEstimator, X: Floats, y: NDArray[Any], generated: GeneratedRows
) -> float:
    """Return the weight that puts the most held-out rows right, or 0 if none clearly helps.

    A gain is counted less its standard error over runs, since a few held-out runs are noisy.
    """
    if len(y) != len(generated.held_out):
        raise RailsenseError(
            f"these rows were generated from {len(generated.held_out)} training rows, not from "
            f"the {len(y)} given. Call generate on the same rows as fit."
        )
    held_out = generated.held_out
    _, runs = np.unique(generated.runs[held_out], return_inverse=True)

    def right_per_run(weight: float) -> Floats:
        trial = clone(estimator).fit(*generated.added_to(X[~held_out], y[~held_out], weight))
        return np.bincount(runs, trial.predict(X[held_out]) == y[held_out]).astype(float)

    without = right_per_run(0)
    if np.count_nonzero(without < np.bincount(runs)) < 2:
        return 0.0  # a gain in a single run is never more than its standard error
    merits = {0.0: 0.0}
    for weight in WEIGHTS:
        gains = right_per_run(weight) - without
        merits[weight] = gains.sum() - np.sqrt(np.square(gains).sum())
    return max(merits, key=merits.__getitem__)


class Augmented(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier trained on real rows and on as many CTGAN rows as help it.

    After `fit`, `weight_` is the number of generated rows per real row, which may be 0, and
    `estimator_` is the fitted classifier.
    """

    def __init__(self, estimator: BaseEstimator, *, seed: int = 0) -> None:
        self.estimator = estimator
        self.seed = seed

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        *,
        generated: GeneratedRows | None = None,
    ) -> Self:
        """Train on rows whose runs are `groups`.

        To share one generator between classifiers, pass `generated=generate(X, y, groups)`.
        """
        rows, labels = check_X_y(X, y)
        generated = generated or generate(rows, labels, groups, seed=self.seed)
        self.weight_ = choose_weight(self.estimator, rows, labels, generated)
        self.estimator_ = clone(self.estimator).fit(*generated.added_to(rows, labels, self.weight_))
        self.classes_, self.n_features_in_ = self.estimator_.classes_, rows.shape[1]
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return np.asarray(self.estimator_.predict_proba(np.asarray(X)))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        check_is_fitted(self)
        return np.asarray(self.estimator_.predict(np.asarray(X)))

    def to_onnx(self, width: int) -> bytes:
        check_is_fitted(self)
        return to_onnx(self.estimator_, width)


def _hold_out(classes: NDArray[Any], y: Ints, runs: Ints, seed: int) -> Bools:
    """Mark the rows of about a quarter of the runs, leaving enough of each class to learn from."""
    for number, label in enumerate(classes):
        own = runs[y == number]
        if len(own) < MIN_ROWS or len(set(own)) < MIN_RUNS:
            raise RailsenseError(
                f"CTGAN needs at least {MIN_ROWS} training rows from {MIN_RUNS} runs of each "
                f"class; class {label} has {len(own)} from {len(set(own))}. Record more of it, "
                "or do without augmentation."
            )
    for held_out in splits.held_out(splits.deal_runs(y, runs, _PARTS, seed)):
        if np.bincount(y[~held_out], minlength=len(classes)).min() >= MIN_ROWS // 2:
            return held_out
    raise RailsenseError(
        f"CTGAN needs {MIN_ROWS // 2} rows of each class outside the runs that are held out to "
        "judge it, and no split of these runs leaves that many. Record more runs of the rarest "
        "classes, or do without augmentation."
    )
