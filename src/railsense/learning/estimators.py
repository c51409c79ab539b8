"""Scikit-learn classifiers, with ONNX graphs that give their exact answers.

In float32, which skl2onnx uses, naive Bayes loses the difference between classes as soon as one
column has little variance, and nearly equal neighbours change places. Temperature scaling
and the shares of a hard vote it does not convert at all.
"""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from onnx import TensorProto
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import VotingClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from railsense.arrays import Floats
from railsense.learning.export import append
from railsense.learning.graph import FEATURES, Graph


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

    def __init__(self, n_neighbors: int = 5) -> None:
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


class Tempered(CalibratedClassifierCV):  # type: ignore[misc]
    """A linear classifier's scores as probabilities, through a softmax of fitted temperature.

    Unlike a sigmoid per class, this never changes which class wins.
    """

    def __init__(self, estimator: object, *, cv: int = 3) -> None:
        super().__init__(estimator, method="temperature", cv=cv, ensemble=False)

    def to_onnx(self, width: int) -> bytes:
        (fitted,) = self.calibrated_classifiers_
        sides = [[-1], [1]] if len(self.classes_) == 2 else [[1]]
        scale = np.array(sides) * fitted.calibrators[0].beta_
        weights, bias = scale * fitted.estimator.coef_, scale[:, 0] * fitted.estimator.intercept_
        graph = Graph(width)
        rows = graph.add("Cast", FEATURES, to=TensorProto.DOUBLE)
        scores = graph.add("Gemm", rows, weights, bias, transB=1)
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
