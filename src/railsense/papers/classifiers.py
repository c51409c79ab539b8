"""The papers' classifiers by name. Adding one is adding a row to `CLASSIFIERS`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectPercentile, f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from railsense.arrays import Floats, Ints
from railsense.papers.classical import (
    CALIBRATION_FOLDS,
    NEIGHBOURS,
    CalibratedSVM,
    NaiveBayes,
    NearestNeighbours,
    Vote,
)


@dataclass(frozen=True)
class Classifier:
    """How to make a classifier, and what it needs."""

    bare: Callable[[int], BaseEstimator]
    """From a seed, the estimator for columns that are already standardised."""
    min_rows: int = 1
    """Training rows needed of each class."""
    deep: bool = False
    """Whether it needs PyTorch."""

    def build(self, seed: int) -> BaseEstimator:
        """Return an unfitted estimator that standardises first and has `predict_proba`."""
        return make_pipeline(StandardScaler(), self.bare(seed))


def _tree(seed: int) -> BaseEstimator:
    return DecisionTreeClassifier(max_depth=250, random_state=seed)


def _forest(seed: int) -> BaseEstimator:
    return RandomForestClassifier(200, max_depth=50, random_state=seed)


def _svm(_: int) -> BaseEstimator:
    return CalibratedSVM()


def _logistic(seed: int) -> BaseEstimator:
    return LogisticRegression(max_iter=5000, random_state=seed)


def _perceptron(seed: int) -> BaseEstimator:
    return MLPClassifier(learning_rate_init=3e-3, tol=1e-3, max_iter=5000, random_state=seed)


def _vote(voting: str) -> Classifier:
    def bare(seed: int) -> BaseEstimator:
        members = [("lr", _logistic(seed)), ("nb", NaiveBayes()), ("svm", _svm(seed))]
        return Vote(members, voting=voting)

    return Classifier(bare, min_rows=CALIBRATION_FOLDS)


def _network(layer: str) -> Classifier:
    def bare(seed: int) -> BaseEstimator:
        from railsense.papers.networks import VectorNetwork

        return VectorNetwork(layer, seed=seed)

    return Classifier(bare, deep=True)


CLASSIFIERS = {
    "dt": Classifier(_tree),
    "svm": Classifier(_svm, min_rows=CALIBRATION_FOLDS),
    "knn": Classifier(lambda _: NearestNeighbours(), min_rows=NEIGHBOURS // 2 + 1),
    "lr": Classifier(_logistic),
    "nb": Classifier(lambda _: NaiveBayes(), min_rows=2),
    "rf": Classifier(_forest),
    "vote-hard": _vote("hard"),
    "vote-soft": _vote("soft"),
    "mlp": Classifier(_perceptron),
    "lstm": _network("lstm"),
    "cnn": _network("cnn"),
    "rnn": _network("rnn"),
    "gru": _network("gru"),
}


def selecting(estimator: BaseEstimator) -> BaseEstimator:
    """Put a selection in front: the half of the columns with the best ANOVA F score."""
    return make_pipeline(SelectPercentile(_f_scores, percentile=50), estimator)


def _f_scores(X: Floats, y: Ints) -> Floats:
    """Return each column's F score; 0 for a constant column, where F is undefined."""
    scores, varies = np.zeros(X.shape[1]), np.ptp(X, axis=0) > 0
    if varies.any():
        with np.errstate(divide="ignore", invalid="ignore"):
            scores[varies], _ = f_classif(X[:, varies].astype(np.float64), y)
    return np.nan_to_num(np.abs(scores))
