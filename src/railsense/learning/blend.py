"""The classifier of recipe `auto`: cheap candidates, blended by how they do on held-out runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.preprocessing import StandardScaler

from railsense.arrays import Floats, Ints
from railsense.learning import discriminant
from railsense.learning.calibration import fit_weights
from railsense.learning.export import append
from railsense.learning.graph import FEATURES, Graph
from railsense.learning.splits import NEVER_HELD_OUT, deal_runs

INNER_FOLDS = 5
RIDGE = 0.005
"""Spreads the weight over candidates that held-out runs cannot tell apart."""
LEAST_SHARE = 0.03
"""A candidate with less of the blend is not worth its time in a scan."""


@dataclass
class Blend:
    """For each named set of columns in `views`, a linear and a kernel discriminant.

    Their scores are summed with the weights that give held-out runs the least cross-entropy.
    That picks the candidates and calibrates the confidence in one step.
    """

    views: Mapping[str, Ints]
    seed: int = 0

    def fit(self, X: Floats, y: Ints, groups: Ints, replays: Floats) -> Self:
        """Fit to rows `X` and their `replays`, (rows, replays, columns). `groups` are the runs."""
        versions = np.concatenate([X[:, None], replays], axis=1)
        rows = versions.reshape(-1, X.shape[1])
        self.classes_ = np.unique(y)
        self.scaler_ = StandardScaler().fit(rows)
        self.scaler_.transform(rows, copy=False)
        folds = deal_runs(y, groups, INNER_FOLDS, self.seed)
        landmarks = rows[self._pick_landmarks(y.repeat(versions.shape[1]))]
        candidates = {
            f"{name} {form}": discriminant.fit_discriminant(versions, y, folds, columns, marks)
            for name, columns in self.views.items()
            for form, marks in [("linear", None), ("kernel", landmarks)]
        }
        tested = folds != NEVER_HELD_OUT
        scores = np.stack([held[tested] for _, held in candidates.values()], axis=-1)
        weights, shares = _weigh(scores, y[tested])
        kept = [(name, at) for at, name in enumerate(candidates) if weights[at]]
        self.members_ = [(candidates[name][0], float(weights[at])) for name, at in kept]
        self.shares_ = {name: round(float(shares[at]), 3) for name, at in kept}
        return self

    def predict_proba(self, X: Floats) -> Floats:
        rows = self.scaler_.transform(X)
        total = sum(weight * member.scores(rows) for member, weight in self.members_)
        return np.asarray(softmax(total, axis=1))

    def to_onnx(self, width: int) -> bytes:
        graph = Graph(width)
        rows = append(graph, self.scaler_, FEATURES, width)
        scores = [member.append_to(graph, rows, weight) for member, weight in self.members_]
        return graph.finish(graph.add("Softmax", graph.add("Sum", *scores)), len(self.classes_))

    def _pick_landmarks(self, y: Ints) -> Ints:
        """Draw rows so that a rare class gets more than its share."""
        chance = np.bincount(y)[y] ** -0.5
        count = min(discriminant.LANDMARKS, len(y))
        rng = np.random.default_rng(self.seed)
        return rng.choice(len(y), count, replace=False, p=chance / chance.sum())


def _weigh(scores: Floats, y: Ints) -> tuple[Floats, Floats]:
    """Return each candidate's weight and its share, from scores (rows, classes, candidates)."""
    even = np.full(scores.shape[-1], 1 / scores.shape[-1])
    if not len(y):
        return 0.1 * even, even
    spread = np.sqrt(scores.var(axis=1).mean(axis=0)) + 1e-9
    weights = fit_weights(scores / spread, y, least=1e-4, ridge=RIDGE)
    kept = weights >= LEAST_SHARE * weights.sum()
    weights[~kept] = 0
    weights[kept] = fit_weights((scores / spread)[..., kept], y, least=1e-4, ridge=RIDGE)
    return weights / spread, weights / weights.sum()
