"""The classifier of recipe `auto`: cheap candidates, blended by how they do on held-out runs."""

import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from railsense.arrays import Floats, Ints
from railsense.learning.calibration import fit_sharpness, least_loss
from railsense.learning.committee import Committee, fit_committee
from railsense.learning.discriminant import MOST_LANDMARKS, Discriminant, fit_discriminant
from railsense.learning.graph import FEATURES, Graph
from railsense.learning.recipes import Candidate
from railsense.learning.splits import NEVER_HELD_OUT, deal_runs
from railsense.learning.versions import Versions

INNER_FOLDS = 4
LARGE_TABLE = 2**26
"""Values. Each fit needs about 250 MB, so beside a larger table they are made one at a time."""
LEAST_SHARE = 0.05
"""A candidate with less of the blend is not worth its time in a scan."""
DEEP_SHARES = np.array([0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.1, 0.9, 0, 1])
"""Those that are tried for the deep candidates together. In a tie the first one wins."""


class _Member(NamedTuple):
    columns: Ints
    fit: Discriminant | Committee
    weight: float


@dataclass
class Blend:
    """A weighted sum of the candidates' scores, calibrated on held-out runs."""

    candidates: Mapping[str, Candidate]
    seed: int = 0
    jobs: int = 1

    def fit(self, versions: Versions, y: Ints, groups: Ints) -> Self:
        """Fit to rows and their replays. `groups` are the runs."""
        self.classes_ = np.unique(y)
        self.versions_ = versions = versions.standardised()
        folds = deal_runs(y, groups, INNER_FOLDS, self.seed)
        rows, which = np.divmod(self._pick_landmarks(y, versions.shape[1]), versions.shape[1])
        tested = folds != NEVER_HELD_OUT

        def fit_one(candidate: Candidate) -> tuple[Discriminant | Committee, Floats]:
            own = versions.only(candidate.kinds)
            marks = own.take(rows)[np.arange(len(rows)), which] if candidate.kernel else None
            fit, held = (
                fit_committee(candidate.network, own, y, folds, self.seed, self.jobs)
                if candidate.network
                else fit_discriminant(own, y, folds, marks)
            )
            # Where nothing can be held out, the fit itself gives each candidate's scale.
            return fit, held[tested] if tested.any() else fit.scores(own.real())

        is_large = math.prod(versions.shape) > LARGE_TABLE
        with ThreadPoolExecutor(1 if is_large else self.jobs) as pool:
            fits, held = zip(*pool.map(fit_one, self.candidates.values()), strict=True)
        scores = np.stack(held, axis=-1)
        spreads = np.sqrt(scores.var(axis=1).mean(axis=0)) + 1e-9
        shares, sharpness = np.full(len(fits), 1 / len(fits)), 1.0
        if tested.any():
            sizes = np.array([fit.size for fit in fits])
            shares = self._weigh(scores / spreads, y[tested], groups[tested], sizes)
            sharpness = fit_sharpness(scores @ (shares / spreads), y[tested])
        columns = [versions.columns(candidate.kinds) for candidate in self.candidates.values()]
        members = map(_Member, columns, fits, (sharpness * shares / spreads).tolist())
        self.members_ = [member for member in members if member.weight]
        named = zip(self.candidates, shares.round(3).tolist(), strict=True)
        self.shares_ = {name: share for name, share in named if share}
        return self

    def predict_proba(self, X: Floats) -> Floats:
        rows = self.versions_.scaled(X.copy())
        total = sum(it.weight * it.fit.scores(rows[:, it.columns]) for it in self.members_)
        return np.asarray(softmax(total, axis=1))

    def to_onnx(self, width: int) -> bytes:
        graph, terms = Graph(width), []
        rows = self.versions_.append_to(graph, FEATURES)
        for columns, fit, weight in self.members_:
            scores = fit.append_to(graph, graph.columns(rows, columns))
            terms.append(graph.add("Mul", scores, np.float32(weight)))
        return graph.finish(graph.add("Softmax", graph.add("Sum", *terms)), len(self.classes_))

    def _pick_landmarks(self, y: Ints, versions: int) -> Ints:
        """Draw up to two rows for each window, so that a rare class gets more than its share."""
        chance = np.bincount(y)[y].repeat(versions) ** -0.5
        count = min(MOST_LANDMARKS, min(2, versions) * len(y))
        rng = np.random.default_rng(self.seed)
        return rng.choice(len(chance), count, replace=False, p=chance / chance.sum())

    def _weigh(self, scores: Floats, y: Ints, runs: Ints, sizes: Ints) -> Floats:
        """Return the shares. Deep candidates err elsewhere, so they can help even when worse."""
        deep = np.array([candidate.deep for candidate in self.candidates.values()])
        shares = np.zeros(len(deep))
        for family in filter(np.any, (deep, ~deep)):
            shares[family] = _shares(scores[..., family], y, runs, sizes[family])
        if not deep.any():
            return shares
        mixes = shares * np.where(deep, DEEP_SHARES[:, None], 1 - DEEP_SHARES[:, None])
        return np.asarray(min(mixes, key=lambda mix: round(least_loss(scores @ mix, y), 3)))


def _shares(scores: Floats, y: Ints, runs: Ints, sizes: Ints) -> Floats:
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
