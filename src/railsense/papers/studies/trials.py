"""One fold of a study: fit every classifier on the training rows, and predict the test rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import has_fit_parameter

from railsense.arrays import Bools, Floats, Ints
from railsense.errors import RailsenseError
from railsense.learning.metrics import mean_by_group
from railsense.papers.augment import GeneratedRows, choose_weight, generate
from railsense.papers.classifiers import CLASSIFIERS

NONE, CTGAN = "none", "ctgan"


class Setting(NamedTuple):
    """What a score is the score of."""

    protocol: str
    split: str
    channels: str
    features: str
    classifier: str = ""
    augment: str = NONE


@dataclass(frozen=True)
class Truth:
    """What is known of each row."""

    labels: NDArray[np.str_]
    runs: Ints
    windows: Ints
    """Equal for the two rails' rows of one window, which are split and scored together."""

    @property
    def y(self) -> Ints:
        return np.unique(self.labels, return_inverse=True)[1]


@dataclass(frozen=True)
class Entry:
    """Rows of features, and the unfitted classifiers to try on them."""

    channels: str
    features: str
    X: Floats
    estimators: Mapping[str, BaseEstimator]


@dataclass(frozen=True)
class Outcome:
    """One classifier's answers on one fold: class numbers, for each test window."""

    setting: Setting
    truth: tuple[int, ...] = ()
    predicted: tuple[int, ...] = ()
    weight: float | None = None
    """Generated rows for each real row, as chosen on held-out training runs."""
    curves: dict[str, list[float]] | None = None
    note: str | None = None
    """Why there are no answers."""


@dataclass(frozen=True)
class Trial:
    """The work on one fold. Its generator is fitted once, and serves every classifier."""

    setting: Setting
    entry: Entry
    truth: Truth
    test: Bools
    seed: int
    ctgan: bool = False
    """Whether to try each classifier with generated training rows too."""
    curves: bool = False
    """Whether a network records its score on the test rows at each epoch. No choice rests on it."""

    def __call__(self) -> list[Outcome]:
        plain = [self._plain(name) for name in self.entry.estimators]
        if not self.ctgan:
            return plain
        try:
            generated = generate(*self._training, self.truth.runs[~self.test], seed=self.seed)
        except RailsenseError as error:
            settings = (outcome.setting._replace(augment=CTGAN) for outcome in plain)
            return plain + [Outcome(setting, note=str(error)) for setting in settings]
        return plain + [self._augmented(outcome, generated) for outcome in plain]

    @property
    def _training(self) -> tuple[Floats, NDArray[np.str_]]:
        return self.entry.X[~self.test], self.truth.labels[~self.test]

    def _plain(self, name: str) -> Outcome:
        setting = self.setting._replace(classifier=name)
        X, labels = self._training
        needed = CLASSIFIERS[name].min_rows
        for label in np.unique(self.truth.labels).tolist():
            if (count := np.count_nonzero(labels == label)) < needed:
                note = (
                    f"{name} needs {needed} training rows of each class; {label!r} has {count}. "
                    "Add runs of it."
                )
                return Outcome(setting, note=note)
        estimator = clone(self.entry.estimators[name])
        if not (self.curves and has_fit_parameter(estimator, "validation")):
            return self._answers(setting, estimator.fit(X, labels))
        watched = self.entry.X[self.test], self.truth.labels[self.test]
        estimator.fit(X, labels, validation=watched)
        return replace(self._answers(setting, estimator), curves=estimator.history_)

    def _augmented(self, plain: Outcome, generated: GeneratedRows) -> Outcome:
        """Do as `Augmented` does, but without fitting again where no generated row helps."""
        outcome = replace(plain, setting=plain.setting._replace(augment=CTGAN))
        if plain.note:
            return outcome
        estimator = self.entry.estimators[plain.setting.classifier]
        weight = choose_weight(estimator, *self._training, generated)
        if weight:
            fitted = clone(estimator).fit(*generated.added_to(*self._training, weight))
            outcome = self._answers(outcome.setting, fitted)
        return replace(outcome, weight=weight)

    def _answers(self, setting: Setting, fitted: Any) -> Outcome:
        by_row = fitted.predict_proba(self.entry.X[self.test])
        by_window, first = mean_by_group(by_row, self.truth.windows[self.test])
        truth, predicted = self.truth.y[self.test][first], by_window.argmax(axis=1)
        return Outcome(setting, tuple(truth.tolist()), tuple(predicted.tolist()))
