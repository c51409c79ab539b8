"""The classifier of recipe `auto`: cheap candidates, blended by how they do on held-out runs."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax
from sklearn.preprocessing import StandardScaler

from railsense.arrays import Floats, Ints
from railsense.learning.calibration import fit_sharpness
from railsense.learning.discriminant import Discriminant, fit_discriminant
from railsense.learning.export import append
from railsense.learning.graph import FEATURES, Graph
from railsense.learning.splits import NEVER_HELD_OUT, deal_runs

INNER_FOLDS = 4
MOST_LANDMARKS = 2000
"""The training rows that a kernel compares a window with. This cap keeps training linear."""
LEAST_SHARE = 0.05
"""A candidate with less of the blend is not worth its time in a scan."""


class Candidate(NamedTuple):
    columns: Ints
    kernel: bool
    """Whether it is ridge regression on an RBF kernel, rather than a linear discriminant."""


@dataclass
class Blend:
    """A weighted sum of the candidates' scores, calibrated on held-out runs."""

    candidates: Mapping[str, Candidate]
    seed: int = 0
    jobs: int = 1

    def fit(self, X: Floats, y: Ints, groups: Ints, replays: Floats) -> Self:
        """Fit to rows `X` and their `replays`, (rows, replays, columns). `groups` are the runs."""
        versions = np.concatenate([X[:, None], replays], axis=1)
        rows = versions.reshape(-1, X.shape[1])
        self.classes_ = np.unique(y)
        self.scaler_ = StandardScaler().fit(rows)
        self.scaler_.transform(rows, copy=False)
        folds = deal_runs(y, groups, INNER_FOLDS, self.seed)
        landmarks = rows[self._pick_landmarks(y, versions.shape[1])]

        def fit_one(candidate: Candidate) -> tuple[Discriminant, Floats]:
            marks = landmarks if candidate.kernel else None
            return fit_discriminant(versions, y, folds, candidate.columns, marks)

        with ThreadPoolExecutor(self.jobs) as pool:
            fits = list(pool.map(fit_one, self.candidates.values()))
        tested = folds != NEVER_HELD_OUT
        # Where nothing can be held out, the fit itself gives each candidate's scale.
        scores = np.stack(
            [held[tested] if tested.any() else fit.scores(versions[:, 0]) for fit, held in fits], -1
        )
        spreads = np.sqrt(scores.var(axis=1).mean(axis=0)) + 1e-9
        shares, sharpness = np.full(len(fits), 1 / len(fits)), 1.0
        if tested.any():
            shares = _shares(
                scores, y[tested], groups[tested], [len(fit.weights) for fit, _ in fits]
            )
            sharpness = fit_sharpness(scores @ (shares / spreads), y[tested])
        weights = (sharpness * shares / spreads).tolist()
        self.members_ = [
            (fit, weight) for (fit, _), weight in zip(fits, weights, strict=True) if weight
        ]
        named = zip(self.candidates, shares.round(3).tolist(), strict=True)
        self.shares_ = {name: share for name, share in named if share}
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

    def _pick_landmarks(self, y: Ints, versions: int) -> Ints:
        """Draw up to two rows for each window, so that a rare class gets more than its share."""
        chance = np.bincount(y)[y].repeat(versions) ** -0.5
        count = min(MOST_LANDMARKS, min(2, versions) * len(y))
        rng = np.random.default_rng(self.seed)
        return rng.choice(len(chance), count, replace=False, p=chance / chance.sum())


def _shares(scores: Floats, y: Ints, runs: Ints, sizes: Sequence[int]) -> Floats:
    """Return each candidate's share, from held-out scores of shape (rows, classes, candidates).

    A share falls with the evidence, counted over runs, that the candidate is worse than the best.
    With few runs that leaves the shares nearly even, where fitted weights would chase noise. A
    candidate with more weights (`sizes`) than there are windows starts with a handicap.
    """
    right = np.stack([np.bincount(runs, hits) for hits in (y == scores.argmax(axis=1).T)])
    deficits = right[right.sum(axis=1).argmax()] - right
    evidence = deficits.sum(axis=1) / (np.linalg.norm(deficits, axis=1) + 1)
    shares = softmax(-(evidence**2) / 2 - np.log1p(np.square(sizes) / len(y) ** 2))
    shares[shares < LEAST_SHARE] = 0
    return np.asarray(shares / shares.sum())
