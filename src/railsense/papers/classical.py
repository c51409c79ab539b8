"""Classical classifiers, with ONNX graphs that give their exact answers.

In float32, which skl2onnx uses, naive Bayes loses the difference between classes as soon as one
column has little variance, and nearly equal neighbours change places. Temperature scaling
and the shares of a hard vote it does not convert at all.
"""

from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import VotingClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC
from sklearn.utils.validation import validate_data

from railsense.arrays import Floats
from railsense.learning.export import append
from railsense.learning.graph import FEATURES, Graph

CALIBRATION_FOLDS = 3
NEIGHBOURS = 5


class NaiveBayes(GaussianNB):  # type: ignore[misc]
    """Gaussian naive Bayes in float64."""

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        super().fit(np.asarray(X, np.float64), y, sample_weight)
        self.var_[self.var_ == 0] = 1  # only where every column is constant
        return self

    def to_onnx(self, width: int) -> bytes:
        graph = Graph(width)
        rows = graph.add("Unsqueeze", graph.add("Cast", FEATURES, to=TensorProto.DOUBLE), [1])
        scores = graph.add("Div", graph.add("Sub", rows, self.theta_), np.sqrt(2 * self.var_))
        distances = graph.add("ReduceSumSquare", scores, axes=[2], keepdims=0)
        peaks = np.log(self.class_prior_) - np.log(self.var_).sum(axis=1) / 2
        return graph.finish(graph.add("Softmax", graph.add("Sub", peaks, distances)), len(peaks))


class NearestNeighbours(KNeighborsClassifier):  # type: ignore[misc]
    """The share of each class among the nearest rows, by Euclidean distance."""

    def __init__(self, n_neighbors: int = NEIGHBOURS) -> None:
        super().__init__(n_neighbors, algorithm="brute")

    def to_onnx(self, width: int) -> bytes:
        graph = Graph(width)
        known = self._fit_X.astype(np.float64)
        rows = graph.add("Cast", FEATURES, to=TensorProto.DOUBLE)
        columns = graph.add("Cast", self._fit_X, to=TensorProto.DOUBLE)
        nearness = graph.add("Gemm", rows, columns, -(known**2).sum(axis=1) / 2, transB=1)
        _, nearest = graph.add_with_outputs(2, "TopK", nearness, [self.n_neighbors])
        labels = graph.add("Gather", self._y.astype(np.int64), nearest)
        return _finish_with_shares(graph, labels, len(self.classes_))


class PairwiseSVM(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A linear SVM for each pair of classes. A class scores its narrowest margin over another.

    The primal solver takes time in proportion to the rows; that of `SVC`, to their square or more.
    """

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = validate_data(self, X, y)
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        count = len(self.classes_)
        self.weights_ = np.zeros((count, self.n_features_in_, count))
        self.biases_ = np.diag(np.full(count, np.inf))  # a class is not its own rival
        svm = LinearSVC(C=self.C, dual=False, tol=1e-3, random_state=0)
        for a, b in combinations(range(count), 2):
            own = (numbers == a) | (numbers == b)
            svm.fit(rows[own], numbers[own] == b)
            self.weights_[a, :, b], self.weights_[b, :, a] = svm.coef_[0], -svm.coef_[0]
            self.biases_[a, b], self.biases_[b, a] = svm.intercept_[0], -svm.intercept_[0]
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return (n, classes); with two classes, as scikit-learn expects, the second's alone."""
        margins: Floats = (np.asarray(X) @ self.weights_ + self.biases_[:, None]).min(axis=0)
        return margins[:, 1] if len(self.classes_) == 2 else margins

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        scores = self.decision_function(X)
        winners = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        return np.asarray(self.classes_[winners])


class CalibratedSVM(CalibratedClassifierCV):  # type: ignore[misc]
    """`PairwiseSVM`'s margins as probabilities, through a softmax of fitted temperature.

    Unlike a sigmoid per class, this never changes which class wins.
    """

    def __init__(self, *, cv: int = CALIBRATION_FOLDS) -> None:
        super().__init__(PairwiseSVM(), method="temperature", cv=cv, ensemble=False)

    def to_onnx(self, width: int) -> bytes:
        (fitted,) = self.calibrated_classifiers_
        graph = Graph(width)
        rows = graph.add("Cast", FEATURES, to=TensorProto.DOUBLE)
        products = graph.add("MatMul", rows, fitted.estimator.weights_)
        margins = graph.add("Add", products, fitted.estimator.biases_[:, None])
        narrowest = graph.add("ReduceMin", margins, axes=[0], keepdims=0)
        scores = graph.add("Mul", narrowest, np.float64(fitted.calibrators[0].beta_))
        return graph.finish(graph.add("Softmax", scores), len(self.classes_))


class Vote(VotingClassifier):  # type: ignore[misc]
    """A vote among classifiers. A hard vote's probabilities are the shares of the votes."""

    def __init__(self, estimators: list[tuple[str, object]], *, voting: str = "hard") -> None:
        super().__init__(estimators, voting=voting)

    def predict_proba(self, X: ArrayLike) -> Floats:
        opinions = np.array([member.predict_proba(X) for member in self.estimators_])
        if self.voting == "hard":
            opinions = np.eye(len(self.classes_))[opinions.argmax(axis=2)]
        shares: Floats = opinions.mean(axis=0)
        return shares

    def to_onnx(self, width: int) -> bytes:
        graph = Graph(width)
        opinions = [append(graph, member, FEATURES, width) for member in self.estimators_]
        if self.voting == "soft":
            return graph.finish(graph.add("Mean", *opinions), len(self.classes_))
        votes = [graph.add("ArgMax", opinion, axis=1) for opinion in opinions]
        return _finish_with_shares(graph, graph.add("Concat", *votes, axis=1), len(self.classes_))


def _finish_with_shares(graph: Graph, votes: str, classes: int) -> bytes:
    """End a graph with each class's share of `votes`: class numbers, (n, voters)."""
    ballots = graph.add("Gather", np.eye(classes, dtype=np.float32), votes)
    return graph.finish(graph.add("ReduceMean", ballots, axes=[1], keepdims=0), classes)
