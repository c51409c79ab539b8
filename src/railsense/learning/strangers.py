"""Windows that fall between the classes, or beside them, in the few directions that part them.

A new kind of track that resembles the known ones is no further from them, over all features, than
their own odd windows are. But where the known classes differ from each other, it tends to differ
too, and to agree with none of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from railsense.arrays import Floats, Ints
from railsense.learning.graph import Graph
from railsense.learning.splits import deal_runs, held_out
from railsense.learning.versions import Versions

LEAST_CLASSES = 3
"""Two classes differ in one direction only, and what lies between them is just doubtful."""
LEAST_WINDOWS = 100
FOLDS = 12
"""Many, or a class with few runs would look stranger to itself than it does to the final fit."""
MOST_ROWS = 8000
FLAGGED = 0.065
"""The most that is flagged of held-out runs. The final fit knows more runs, and flags fewer."""
SEPARATION = 0.4
"""A window is no stranger while it is nearer to a class than this share of the way to the next
class. So where the classes lie far apart, none of their own windows are flagged."""
POOLED = 0.2
"""The share of a class's covariance that is taken from all classes."""
USUAL = 0.5
"""The novelty of the median window, as it is for the distance to a class."""


class View(NamedTuple):
    """Some of the features, and how to judge them."""

    columns: Ints
    shrinkage: float
    relative: bool
    """Whether the distance to all classes is taken off, or else each class has its own shape."""


def views_of(spectral: Ints, other: Ints) -> list[View]:
    """Return the views of the spectral columns and, if there are any, of those of another kind."""
    views = [View(spectral, 0.8, relative=True), View(other, 0.3, relative=False)]
    return [view for view in views if len(view.columns)]


@dataclass(frozen=True)
class _Space:
    """The discriminant directions of one view, in which a class spreads by about 1."""

    view: View
    centre: Floats
    directions: Floats
    whitening: Floats
    """Shape (directions, (classes + 1) x directions): for each class, then for all together."""
    offsets: Floats
    gaps: Floats
    """The squared distance from each class to the nearest other one."""

    @classmethod
    def of(cls, view: View, X: Floats, y: Ints) -> "_Space":
        rows, labels = X[:, view.columns], range(y.max() + 1)
        means = np.stack([rows[y == label].mean(axis=0) for label in labels])
        centre, residuals = means.mean(axis=0), rows - means[y]
        within = (residuals.T @ residuals).astype(np.float64) / len(rows)
        diagonal = within.diagonal() + 1e-4 * rows.var(axis=0) + 1e-9
        shrunk = (1 - view.shrinkage) * within + view.shrinkage * np.diag(diagonal)
        weights = np.linalg.solve(shrunk, (means - centre).T)
        lengths, turn = np.linalg.eigh((means - centre) @ weights)
        directions = weights @ (turn[:, 1:] / np.sqrt(lengths[1:].clip(1e-6)))
        places, spread = (means - centre) @ directions, residuals @ directions
        unit, pooled = np.eye(len(labels) - 1), np.cov(spread.T)
        shapes = [
            unit if view.relative else (1 - POOLED) * own.T @ own / len(own) + POOLED * pooled
            for own in (spread[y == label] for label in labels)
        ]
        shapes.append(unit + places.T @ places / len(places))
        roots = [np.linalg.inv(np.linalg.cholesky(it + 1e-4 * unit)).T for it in shapes]
        white = np.stack([places @ root for root in roots[:-1]])
        own = white[labels, labels]
        gaps = np.sort(np.square(white - own[:, None]).sum(axis=2), axis=1)[:, 1] + 1e-6
        arrays = centre, directions, np.hstack(roots), np.vstack([own, 0 * own[0]]), gaps
        return cls(view, *(it.astype(np.float32) for it in arrays))

    def measure(self, X: Floats) -> tuple[Floats, Floats]:
        """Return how badly rows fit each class, and the squared share of the way to the next."""
        white = (X[:, self.view.columns] - self.centre) @ self.directions @ self.whitening
        squares = np.square(white.reshape(len(X), *self.offsets.shape) - self.offsets).sum(axis=2)
        own, whole = squares[:, :-1], squares[:, -1:]
        return own - whole if self.view.relative else np.sqrt(own), own / self.gaps

    def append_to(self, graph: Graph, rows: str) -> tuple[str, str]:
        add, classes = graph.add, len(self.gaps)
        centred = add("Sub", add("Gather", rows, self.view.columns, axis=1), self.centre)
        white = add("MatMul", add("MatMul", centred, self.directions), self.whitening)
        apart = add("Sub", add("Reshape", white, [0, *self.offsets.shape]), self.offsets)
        squares = add("ReduceSumSquare", apart, axes=[2], keepdims=0)
        own, whole = graph.add_with_outputs(2, "Split", squares, [classes, 1], axis=1)
        misfit = add("Sub", own, whole) if self.view.relative else add("Sqrt", own)
        return misfit, add("Div", own, self.gaps)


@dataclass
class Strangers:
    """A novelty for each window, whatever its class, on a scale where 1 is the limit."""

    views: Sequence[View]
    seed: int = 0

    def fit(self, versions: Versions, y: Ints, groups: Ints, *, replayed: bool) -> Self:
        """Set the limit on held-out runs, which `groups` names.

        Replays blur the differences that this rests on. So they count only if `replayed`, which
        is for sound, whose gain means nothing.
        """
        count = versions.shape[1] if replayed else 1
        step = -(-len(y) * count // MOST_ROWS)
        by_class = (np.flatnonzero(y == label) for label in np.unique(y))
        rows = np.concatenate([own[:: max(1, min(step, len(own) // 50))] for own in by_class])
        folds = deal_runs(y[rows], groups[rows], FOLDS, self.seed).repeat(count)
        X, y = versions.take(rows)[:, :count].reshape(count * len(rows), -1), y[rows].repeat(count)
        held = []
        for test in held_out(folds):
            spaces = (_Space.of(view, X[~test], y[~test]) for view in self.views)
            held.append(np.stack([space.measure(X[test])[0] for space in spaces], axis=-1))
        misfits = np.concatenate(held)
        usual, high = np.percentile(misfits.min(axis=1), [50, 90], axis=0)
        weights = 1 / (high - usual + 1e-6)
        usual, limit = np.quantile((misfits @ weights).min(axis=1), [0.5, 1 - FLAGGED])
        slope = (1 - USUAL**2) / (limit - usual + 1e-6)
        self.weights_, self.bias_ = (slope * weights).astype(np.float32), 1 - slope * limit
        self.spaces_ = [_Space.of(view, X, y) for view in self.views]
        return self

    def score_samples(self, X: Floats) -> Floats:
        """Return (rows, 1)."""
        misfits, ways = zip(*(space.measure(X) for space in self.spaces_), strict=True)
        misfit = np.stack(misfits, axis=-1) @ self.weights_ + self.bias_
        squares = np.minimum(misfit, np.min(ways, axis=0) / SEPARATION**2)
        return np.asarray(np.sqrt(squares.min(axis=1, keepdims=True).clip(0)))

    def append_to(self, graph: Graph, rows: str) -> str:
        add = graph.add
        misfits, ways = zip(*(space.append_to(graph, rows) for space in self.spaces_), strict=True)
        terms = (add("Mul", *pair) for pair in zip(misfits, self.weights_, strict=True))
        misfit = add("Sum", *terms, np.float32(self.bias_))
        squares = add("Min", misfit, add("Div", add("Min", *ways), np.float32(SEPARATION**2)))
        return add("Sqrt", add("Relu", add("ReduceMin", squares, axes=[1])))
