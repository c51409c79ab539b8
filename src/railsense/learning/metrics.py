"""Scores of predictions against the truth."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from railsense.arrays import Bools, Floats, Ints

RESAMPLES = 2000
CALIBRATION_BINS = 15


def mean_by_group(values: Floats, groups: Ints) -> tuple[Floats, Ints]:
    """Return the mean of each group's rows of `values`, and each group's first row."""
    _, first, members = np.unique(groups, return_index=True, return_inverse=True)
    totals = np.zeros((len(first), values.shape[1]))
    np.add.at(totals, members, values)
    return totals / np.bincount(members)[:, None], first


def class_scores(truth: Ints, predicted: Ints, classes: Sequence[str]) -> dict[str, Any]:
    """Return `accuracy`, `macro_f1`, `classes` and `confusion`.

    The confusion matrix has a row for each true class and a column for each predicted one, in the
    order of `classes`. Macro F1 leaves out classes that are neither present nor predicted.
    """
    confusion = np.zeros((len(classes), len(classes)), int)
    np.add.at(confusion, (truth, predicted), 1)
    right, support, claimed = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    f1 = 2 * right / (support + claimed).clip(1)
    columns = {
        "precision": right / claimed.clip(1),
        "recall": right / support.clip(1),
        "f1": f1,
        "support": support,
    }
    return {
        "accuracy": float(right.sum() / support.sum()),
        "macro_f1": float(f1[support + claimed > 0].mean()),
        "classes": {
            name: {key: column[at].item() for key, column in columns.items()}
            for at, name in enumerate(classes)
        },
        "confusion": confusion.tolist(),
    }


def accuracy_interval(correct: Bools, runs: Ints, seed: int) -> list[float] | None:
    """Return a 95% interval from resampling whole runs; None with only one."""
    members = np.unique(runs, return_inverse=True)[1]
    right, total = np.bincount(members, correct), np.bincount(members)
    if len(total) < 2:
        return None
    rng = np.random.default_rng(seed)
    draws = (rng.integers(len(total), size=len(total)) for _ in range(RESAMPLES))
    accuracies = [right[draw].sum() / total[draw].sum() for draw in draws]
    return [float(bound) for bound in np.percentile(accuracies, [2.5, 97.5])]


def calibration_error(confidence: Floats, correct: Bools) -> float:
    """Return the expected calibration error: the mean gap between confidence and accuracy."""
    bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - correct)).sum() / len(bins))
