"""Scores of predictions against the truth.

The libraries are imported where they are used, since a scan without a model comes by here.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from railsense.arrays import Bools, Floats, Ints

RESAMPLES = 2000
TAIL = 0.025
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
    from sklearn import metrics

    labels = np.arange(len(classes))
    scores = metrics.precision_recall_fscore_support(
        truth, predicted, labels=labels, zero_division=0
    )
    columns = dict(zip(("precision", "recall", "f1", "support"), scores, strict=True))
    columns["support"] = columns["support"].astype(int)
    return {
        "accuracy": float(metrics.accuracy_score(truth, predicted)),
        "macro_f1": float(metrics.f1_score(truth, predicted, average="macro")),
        "classes": {
            name: {key: column[at].item() for key, column in columns.items()}
            for at, name in enumerate(classes)
        },
        "confusion": metrics.confusion_matrix(truth, predicted, labels=labels).tolist(),
    }


def amount_scores(truth: Floats, estimates: Floats) -> dict[str, float | None]:
    """Score rows of an estimate and its interval's ends. R² is None if the truth never varies."""
    from sklearn import metrics

    estimate, low, high = estimates.T
    truth = truth.astype(np.float32)  # as the ends are, which may equal it
    return {
        "mae": float(metrics.mean_absolute_error(truth, estimate)),
        "r2": float(metrics.r2_score(truth, estimate)) if np.ptp(truth) else None,
        "coverage": float(((low <= truth) & (truth <= high)).mean()),
        "width": float((high - low).mean()),
    }


def accuracy_interval(correct: Bools, runs: Ints, seed: int) -> list[float] | None:
    """Return a 95% interval from resampling whole runs; None with only one.

    Resampling cannot draw a kind of run that it has not seen, so a few runs that are all right
    would give 100% to 100%. The interval therefore also allows for runs, wholly wrong or wholly
    right, that are too rare to have come up yet: as many as Clopper and Pearson's bound does.
    """
    members = np.unique(runs, return_inverse=True)[1]
    right, total = np.bincount(members, correct), np.bincount(members)
    if len(total) < 2:
        return None
    rng = np.random.default_rng(seed)
    draws = (rng.integers(len(total), size=len(total)) for _ in range(RESAMPLES))
    accuracies = [right[draw].sum() / total[draw].sum() for draw in draws]
    low, high = np.percentile(accuracies, [100 * TAIL, 100 * (1 - TAIL)])
    unseen, accuracy = 1 - TAIL ** (1 / len(total)), correct.mean()
    least, most = accuracy * (1 - unseen), accuracy + (1 - accuracy) * unseen
    return [float(min(low, least)), float(max(high, most))]


def calibration_error(confidence: Floats, correct: Bools) -> float:
    """Return the expected calibration error: the mean gap between confidence and accuracy."""
    bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - correct)).sum() / len(bins))
