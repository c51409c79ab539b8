"""Cross-validate a recipe, or test a model, on windows that it has never heard."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from railsense.arrays import Bools, Floats
from railsense.drawable import Drawable
from railsense.errors import RailsenseError
from railsense.learning import metrics
from railsense.learning.dataset import Dataset
from railsense.learning.events import EventTally
from railsense.learning.fitting import fit_model
from railsense.learning.folds import choose_folds
from railsense.learning.recipes import Plan
from railsense.learning.splits import held_out, split_units
from railsense.learning.table import WindowTable
from railsense.model.labels import NOT_ASSESSED, UNKNOWN
from railsense.model.scorer import Scorer
from railsense.progress import steps
from railsense.scanning import verdicts

_OF_CLASSES = "accuracy", "accuracy_interval", "macro_f1", "recording_accuracy", "calibration_error"


@dataclass(frozen=True)
class Evaluation(Drawable, view="evaluation"):
    """The result of `evaluate`. Shares are from 0 to 1.

    With an amount and no classes, the scores of classes are None or empty.
    """

    recipe: str
    split: str
    normal: str | None
    accuracy: float | None
    """Of the top class, over single windows, with two rails' probabilities averaged."""
    accuracy_interval: list[float] | None
    """A 95% interval, from resampling runs."""
    macro_f1: float | None
    recording_accuracy: float | None
    """Over recordings or labelled spans; one without a usable window counts as wrong."""
    classes: dict[str, dict[str, float]]
    confusion: list[list[int]]
    """A row for each true class and a column for each predicted one, in the order of `classes`."""
    calibration_error: float | None
    unknown_rate: float
    not_assessed_rate: float
    events: dict[str, Any] | None
    chosen: list[dict[str, float]]
    """What training chose inside each fold."""
    amount: dict[str, Any] | None = None
    """Its `column`; over windows, `mae`, `r2`, and the intervals' `coverage` and mean `width`."""

    def to_dict(self) -> dict[str, Any]:
        """Return what `evaluate --json` prints."""
        return asdict(self)


def cross_validate(plan: Plan, dataset: Dataset, table: WindowTable) -> Evaluation | None:
    """Fit everything anew in each fold. Return None if no window can be held out."""
    folds, words = choose_folds(dataset, table, plan.seed)
    tests = list(held_out(folds))
    for test in tests or [np.zeros(len(table), bool)]:
        _require_rows(plan, np.bincount(table.y[~test], minlength=len(plan.classes)), table)
    trials = ((fit_model(plan, table.take(~test)), test) for test in tests)
    shown = steps(trials, "Cross-validating", len(tests))
    return _evaluate(shown, dataset, table, words, plan.seed) if tests else None


def evaluate_model(scorer: Scorer, dataset: Dataset, table: WindowTable, seed: int) -> Evaluation:
    """Test a finished model on data that has its classes."""
    words = "no split: a trained model on all of this data, which should be new to it"
    return _evaluate([(scorer, np.ones(len(table), bool))], dataset, table, words, seed)


def _require_rows(plan: Plan, training: Iterable[int], table: WindowTable) -> None:
    for label, count in enumerate(training):
        if count < plan.recipe.min_rows:
            raise RailsenseError(
                f"{plan.recipe.name} needs {plan.recipe.min_rows} windows of each class in every "
                f"training fold, but {plan.classes[label]!r} has {count} in one "
                f"({np.count_nonzero(table.y == label)} in all). Add runs of it, or use auto."
            )


def _evaluate(
    trials: Iterable[tuple[Scorer, Bools]],
    dataset: Dataset,
    table: WindowTable,
    split: str,
    seed: int,
) -> Evaluation:
    """Score each model, through its ONNX graphs, on the rows that come with it."""
    probabilities = np.zeros((len(table), len(dataset.classes)))
    tested, labels, chosen = np.zeros(len(table), bool), [], []
    amounts, events = np.zeros((len(table), 3)), EventTally(dataset, table)
    for scorer, test in trials:
        card, rows = scorer.card, table.take(test)
        scores = scorer.score_features(rows.features)
        probabilities[test], tested[test] = scores.probabilities, True
        if scores.amounts is not None:
            amounts[test] = scores.amounts
        tops, strangeness = scores.probabilities.argmax(axis=1), scores.novelty * card.sensitivity
        columns = tops, scores.probabilities.max(axis=1), strangeness, rows.speed_kmh
        for top, probability, strange, kmh in zip(*columns, strict=True):
            doubt = verdicts.doubt_about_speed(card, None if np.isnan(kmh) else kmh)
            labels.append(verdicts.judge(card, top, probability, strange, doubt).label)
        chosen.append(card.chosen)
        if card.classifier_input:
            events.add(scorer, test)

    heard, lost_windows = table.take(tested), table.unusable.total()
    amount = None
    if heard.amounts is not None:
        amount = {"column": dataset.amount, **metrics.amount_scores(heard.amounts, amounts[tested])}
    lost_examples = len(dataset.examples) - len(np.unique(table.examples))
    of_classes: dict[str, Any] = dict.fromkeys(_OF_CLASSES) | {"classes": {}, "confusion": []}
    if card.classifier_input:
        of_classes = _class_scores(heard, probabilities[tested], card.classes, lost_examples, seed)
    return Evaluation(
        recipe=card.recipe,
        split=split,
        normal=card.normal,
        unknown_rate=labels.count(UNKNOWN) / (len(labels) + lost_windows),
        not_assessed_rate=(labels.count(NOT_ASSESSED) + lost_windows)
        / (len(labels) + lost_windows),
        events=events.summary(),
        chosen=chosen,
        amount=amount,
        **of_classes,
    )


def _class_scores(
    heard: WindowTable, probabilities: Floats, classes: Sequence[str], lost_examples: int, seed: int
) -> dict[str, Any]:
    windows = heard.examples * (heard.moments.max() + 1) + heard.moments
    by_window, first = metrics.mean_by_group(probabilities, windows)
    correct = by_window.argmax(axis=1) == heard.y[first]
    by_example, opening = metrics.mean_by_group(probabilities, heard.examples)
    right_examples = int((by_example.argmax(axis=1) == heard.y[opening]).sum())
    units = split_units(heard.y, heard.runs, moments=heard.moments)
    return metrics.class_scores(heard.y[first], by_window.argmax(axis=1), classes) | {
        "accuracy_interval": metrics.accuracy_interval(correct, units[first], seed),
        "recording_accuracy": right_examples / (len(opening) + lost_examples),
        "calibration_error": metrics.calibration_error(by_window.max(axis=1), correct),
    }
