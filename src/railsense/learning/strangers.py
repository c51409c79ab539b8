"""Windows that fall between the classes, or beside them, in the few directions that part them.

A new kind of track that resembles the known ones is no further from them, over all features, than
their own odd windows are. But where the known classes differ from each other, it tends to differ
too, and to agree with none of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple, Self

import numpy as np

from railsense.arrays import Floats, Ints
from railsense.learning.graph import Graph
from railsense.learning.splits import deal_runs, held_out
from railsense.learning.versions import Versions
from railsense.model.card import LEVELS

LEAST_CLASSES = 3
"""Two classes differ in one direction only, and what lies between them is just doubtful."""
LEAST_WINDOWS = 100
LEAST_IN_GROUP = 15
FOLDS = 12
"""Many, or a class with few runs would look stranger to itself than it does to the final fit."""
MOST_ROWS = 4000
FLAGGED = 0.04
"""The most that is flagged of held-out runs. With the distance to a class, that makes 5%."""
SEPARATION = 0.4
"""A window is no stranger while it is nearer to a class than this share of the way to the next
class. So where the classes lie far apart, none of their own windows are flagged."""
POOLED = 0.2
"""The share of a group's covariance that is taken from all groups."""
USUAL = 0.5
"""Sets the scale of the novelty above the limit: the median window is this far up to it."""
STEEPNESS = 6


class Misfit(Enum):
    """How to measure a window against the nearest group of training windows."""

    SHAPED = auto()
    """The distance, by that group's own covariance."""
    LESS = auto()
    """The squared distance less that to all groups: an odd window is far from those too."""
    OVER = auto()
    """The distance over that to all groups."""


class View(NamedTuple):
    """Some of the features, and how to judge them."""

    columns: Ints
    shrinkage: float
    misfit: Misfit
    groups: int = 1
    """Into which each class is split by loudness, which mostly follows speed."""


def views_of(spectral: Ints, other: Ints) -> list[View]:
    """Return the views of the spectral columns and, if there are any, of those of another kind."""
    views = [
        View(spectral, 0.8, Misfit.LESS),
        View(spectral, 0.8, Misfit.OVER, groups=3),
        View(other, 0.2, Misfit.SHAPED),
        View(other, 0.8, Misfit.SHAPED, groups=3),
    ]
    return [view for view in views if len(view.columns)]


@dataclass(frozen=True)
class _Rays:
    """More of a fault lies further along the line from normal track through that fault.

    So beyond a fault, only the distance from that line counts, and less the further out it is.
    """

    normal: int
    lengths: Floats
    """Squared, from normal track to each class."""
    halves: Floats
    """Half the inverse of those, and 0 for normal track itself."""

    @classmethod
    def of(cls, normal: int, lengths: Floats) -> "_Rays":
        halves = (np.arange(len(lengths)) != normal) / (2 * lengths)
        return cls(normal, lengths.astype(np.float32), halves.astype(np.float32))

    def shorten(self, squares: Floats) -> Floats:
        """Take the squared distances to each class."""
        along = np.maximum((squares[:, [self.normal]] - squares) * self.halves + 0.5, 1)
        return np.asarray((squares - (along - 1) ** 2 * self.lengths) / along**2)

    def append_to(self, graph: Graph, squares: str) -> str:
        add, half, one = graph.add, np.float32(0.5), np.float32(1)
        nearer = add("Sub", add("Gather", squares, [self.normal], axis=1), squares)
        along = add("Max", add("Add", add("Mul", nearer, self.halves), half), one)
        beyond = add("Sub", along, one)
        across = add("Sub", squares, add("Mul", add("Mul", beyond, beyond), self.lengths))
        return add("Div", across, add("Mul", along, along))


@dataclass(frozen=True)
class _Space:
    """The discriminant directions of one view, in which a group spreads by about 1."""

    view: View
    centre: Floats
    directions: Floats
    whitening: Floats
    """Shape (directions, (groups + 1) x directions): for each group, then for all together."""
    offsets: Floats
    gaps: Floats
    """The squared distance from each group to the nearest one of another class."""
    rays: "_Rays | None"

    @classmethod
    def of(cls, view: View, X: Floats, y: Ints, loudness: Floats, normal: int | None) -> "_Space":
        rows, (group_of, class_of) = X[:, view.columns], _grouped(y, loudness, view.groups)
        groups = range(len(class_of))
        means = np.stack([rows[group_of == group].mean(axis=0) for group in groups])
        centre, residuals = means.mean(axis=0), rows - means[group_of]
        within = (residuals.T @ residuals).astype(np.float64) / len(rows)
        diagonal = within.diagonal() + 1e-4 * rows.var(axis=0) + 1e-9
        shrunk = (1 - view.shrinkage) * within + view.shrinkage * np.diag(diagonal)
        weights = np.linalg.solve(shrunk, (means - centre).T)
        lengths, turn = np.linalg.eigh((means - centre) @ weights)
        directions = weights @ (turn[:, 1:] / np.sqrt(lengths[1:].clip(1e-3)))
        places, spread = (means - centre) @ directions, residuals @ directions
        unit = np.eye(len(groups) - 1)
        shapes = [unit] * len(groups)
        if view.misfit is Misfit.SHAPED:
            owns = (spread[group_of == group] for group in groups)
            shapes = [(1 - POOLED) * _spread(own) + POOLED * _spread(spread) for own in owns]
        roots = [
            np.linalg.inv(np.linalg.cholesky(shape + 1e-4 * unit)).T
            for shape in [*shapes, unit + _spread(places)]
        ]
        white = np.stack([places @ root for root in roots[:-1]])
        own = white[groups, groups]
        apart = np.square(white - own[:, None]).sum(axis=2) + 1e-6
        gaps = apart.min(axis=1, where=class_of[:, None] != class_of, initial=np.inf)
        arrays = centre, directions, np.hstack(roots), np.vstack([own, 0 * own[0]]), gaps
        rays = None
        if normal is not None and view.groups == 1 and view.misfit is not Misfit.SHAPED:
            rays = _Rays.of(normal, apart[normal])
        centre, directions, whitening, offsets, gaps = (it.astype(np.float32) for it in arrays)
        return cls(view, centre, directions, whitening, offsets, gaps, rays)

    def measure(self, X: Floats) -> tuple[Floats, Floats]:
        """Return how badly rows fit any group, and the squared share of the way to the next."""
        white = (X[:, self.view.columns] - self.centre) @ self.directions @ self.whitening
        squares = np.square(white.reshape(len(X), *self.offsets.shape) - self.offsets).sum(axis=2)
        each, whole = squares[:, :-1], squares[:, -1]
        misfit = each.min(axis=1)
        if self.view.misfit is Misfit.LESS:
            misfit = misfit - whole
        else:
            misfit = np.sqrt(misfit / (whole + 1) if self.view.misfit is Misfit.OVER else misfit)
        each = self.rays.shorten(each) if self.rays else each
        return misfit, (each / self.gaps).min(axis=1)

    def append_to(self, graph: Graph, rows: str) -> tuple[str, str]:
        add = graph.add
        centred = add("Sub", graph.columns(rows, self.view.columns), self.centre)
        white = add("MatMul", add("MatMul", centred, self.directions), self.whitening)
        apart = add("Sub", add("Reshape", white, [0, *self.offsets.shape]), self.offsets)
        squares = add("ReduceSumSquare", apart, axes=[2], keepdims=0)
        each, whole = graph.add_with_outputs(2, "Split", squares, [len(self.gaps), 1], axis=1)
        misfit = add("ReduceMin", each, axes=[1])
        if self.view.misfit is Misfit.OVER:
            misfit = add("Div", misfit, add("Add", whole, np.float32(1)))
        misfit = (
            add("Sub", misfit, whole) if self.view.misfit is Misfit.LESS else add("Sqrt", misfit)
        )
        each = self.rays.append_to(graph, each) if self.rays else each
        return misfit, add("ReduceMin", add("Div", each, self.gaps), axes=[1])


def _spread(rows: Floats) -> Floats:
    return np.asarray(rows.T @ rows / len(rows))


def _grouped(y: Ints, loudness: Floats, most: int) -> tuple[Ints, Ints]:
    """Return each row's group, and each group's class."""
    group_of, class_of = np.zeros_like(y), list[int]()
    for label in np.unique(y):
        ranks = loudness[y == label].argsort().argsort()
        count = max(1, min(most, len(ranks) // LEAST_IN_GROUP))
        group_of[y == label] = len(class_of) + ranks * count // len(ranks)
        class_of += [label] * count
    return group_of, np.array(class_of)


@dataclass
class Strangers:
    """A novelty for each window, whatever its class, on a scale where 1 is the limit."""

    views: Sequence[View]
    normal: int | None = None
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
        X = versions.take(rows).reshape(count * len(rows), -1) if replayed else versions.real(rows)
        y, loudness = y[rows].repeat(count), X[:, versions.columns([LEVELS])].mean(axis=1)
        held = []
        for test in held_out(folds):
            known = X[~test], y[~test], loudness[~test], None
            held.append([_Space.of(view, *known).measure(X[test])[0] for view in self.views])
        misfits = np.hstack(held)
        usual, high = np.percentile(misfits, [50, 90], axis=1)
        weights = 1 / (high - usual + 1e-6)
        usual, limit = np.quantile(weights @ misfits, [0.5, 1 - FLAGGED])
        slope = (1 - USUAL**2) / (limit - usual + 1e-6)
        self.weights_, self.bias_ = (slope * weights).astype(np.float32), 1 - slope * limit
        self.spaces_ = [_Space.of(view, X, y, loudness, self.normal) for view in self.views]
        return self

    def score_samples(self, X: Floats) -> Floats:
        """Return (rows, 1)."""
        misfits, ways = zip(*(space.measure(X) for space in self.spaces_), strict=True)
        misfit = self.weights_ @ np.stack(misfits) + self.bias_
        squares = np.minimum(misfit, np.min(ways, axis=0) / SEPARATION**2)
        # Under the limit it falls fast, so that it takes no confidence from familiar windows.
        novelty = np.sqrt(squares.clip(0))[:, None]
        return np.asarray(np.minimum(novelty, novelty**STEEPNESS))

    def append_to(self, graph: Graph, rows: str) -> str:
        add = graph.add
        misfits, ways = zip(*(space.append_to(graph, rows) for space in self.spaces_), strict=True)
        terms = (add("Mul", *pair) for pair in zip(misfits, self.weights_, strict=True))
        misfit = add("Sum", *terms, np.float32(self.bias_))
        squares = add("Min", misfit, add("Div", add("Min", *ways), np.float32(SEPARATION**2)))
        novelty = add("Sqrt", add("Relu", squares))
        return add("Min", novelty, add("Pow", novelty, np.float32(STEEPNESS)))
