"""Deal rows into folds so that no run lies on both sides of a split."""

from collections.abc import Iterator

import numpy as np

from railsense.arrays import Bools, Ints

FOLDS = 5
NEVER_HELD_OUT = -1
"""The fold of a class's only window, which training cannot spare."""


def lone_classes(y: Ints, runs: Ints) -> Ints:
    """Return the classes that have one run only, and so cannot be split by run."""
    classes, counts = np.unique(np.unique(np.stack([y, runs]), axis=1)[0], return_counts=True)
    return np.asarray(classes[counts == 1])


def split_units(y: Ints, runs: Ints, count: int = FOLDS, moments: Ints | None = None) -> Ints:
    """Return what each row stays with: its run or, in a class with one run, a block of time.

    Rows of a run are in time order. Rows with equal `moments`, such as two rails, stay together.
    """
    units = runs.copy()
    moments = np.arange(len(y)) if moments is None else moments
    for label in lone_classes(y, runs):
        rows = y == label
        order = np.unique(moments[rows], return_inverse=True)[1]
        units[rows] = units.max() + 1 + order * count // (order.max() + 1)
    return units


def deal_runs(y: Ints, runs: Ints, count: int = FOLDS, seed: int = 0) -> Ints:
    """Return a fold number for each row, with each class spread evenly over the folds.

    There are fewer than `count` folds where there are fewer runs. Every class is in the training
    rows of every fold; where that cannot be had otherwise, it is `NEVER_HELD_OUT`.
    """
    units = np.unique(split_units(y, runs, count), return_inverse=True)[1]
    sizes = np.zeros((units.max() + 1, y.max() + 1))
    np.add.at(sizes, (units, y), 1)
    shares = sizes / sizes.sum(axis=0).clip(1)
    shuffled = np.random.default_rng(seed).permutation(len(shares))
    filled, fold_of = np.zeros((count, shares.shape[1])), np.zeros(len(shares), int)
    for unit in shuffled[np.argsort(-shares[shuffled].max(axis=1), kind="stable")]:
        fold_of[unit] = np.lexsort((filled.sum(axis=1), filled @ shares[unit]))[0]
        filled[fold_of[unit]] += shares[unit]
    folds = fold_of[units]
    folds[np.isin(y, lone_classes(y, folds))] = NEVER_HELD_OUT
    return folds


def held_out(folds: Ints) -> Iterator[Bools]:
    """Yield each fold's test rows."""
    return (folds == fold for fold in np.unique(folds) if fold != NEVER_HELD_OUT)
