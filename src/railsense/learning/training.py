"""From a data set to a model or an evaluation."""

from dataclasses import replace
from typing import Any

import numpy as np

from railsense.cores import limit_threads
from railsense.errors import RailsenseError, warn
from railsense.learning.dataset import Dataset
from railsense.learning.evaluation import Evaluation, cross_validate, evaluate_model
from railsense.learning.fitting import fit_model
from railsense.learning.recipes import NOVELTY_KINDS, Plan
from railsense.learning.table import WindowTable, explain_unusable, tabulate
from railsense.model.scorer import Scorer
from railsense.recording import axes

MIN_ORDINARY_WINDOWS = 10


def train_model(plan: Plan, dataset: Dataset) -> Scorer:
    """Fit a model to all the data. With several classes, its card has the cross-validated score."""
    if not plan.has_score:
        # Labels may rest on the axes as they lie. Ordinary track must not.
        linear = axes.triple(plan.input.channels, axes.ACCELEROMETER)
        wanted = replace(
            plan.input, upright=bool(linear and plan.input.channels[linear[0]].gravity)
        )
        plan = replace(plan, recipe=replace(plan.recipe, kinds=NOVELTY_KINDS), input=wanted)
    table = _training_table(plan, dataset)
    if len(plan.classes) == 1 and len(table) < MIN_ORDINARY_WINDOWS:
        raise RailsenseError(
            f"the data has too little to learn from (usable windows: {len(table)}"
            f"{''.join(f', {count} lost to {why}' for why, count in table.unusable.items())}). "
            f"Learning ordinary track needs at least {MIN_ORDINARY_WINDOWS}, and better several "
            "runs of a few minutes."
        )
    with _threads(plan):
        scores = cross_validate(plan, dataset, table) if plan.has_score else None
        return fit_model(plan, table, scores.to_dict() if scores else None)


def evaluate_recipe(plan: Plan, dataset: Dataset) -> Evaluation:
    """Cross-validate a recipe."""
    if not plan.has_score:
        dataset.require_two_classes("an evaluation")
    table = _training_table(plan, dataset)
    with _threads(plan):
        scores = cross_validate(plan, dataset, table)
    if scores is None:
        raise RailsenseError(
            "each class has one window, and an evaluation needs at least 2 of each."
        )
    return scores


def evaluate_trained(scorer: Scorer, dataset: Dataset, seed: int, jobs: int) -> Evaluation:
    """Test a model on new data."""
    card = scorer.card
    if not card.classifier_input and not dataset.amount:
        raise RailsenseError(
            "the model knows only one class, and an evaluation needs two. Use `scan` with it."
        )
    table = tabulate(dataset, card.input, card.features, encoder=scorer.encoder, jobs=jobs)
    with limit_threads():
        return evaluate_model(scorer, dataset, table, seed)


def _threads(plan: Plan) -> Any:
    """BLAS threads wait by spinning, which is ruinous on a busy machine; fits run side by side."""
    return limit_threads(openmp=plan.jobs)


def _training_table(plan: Plan, dataset: Dataset) -> WindowTable:
    recipe = plan.recipe
    specs = recipe.specs(plan.input)
    table = tabulate(
        dataset,
        plan.input,
        specs,
        encoder=recipe.encoder,
        replays=recipe.replays,
        seed=plan.seed,
        jobs=plan.jobs,
    )
    for label in np.setdiff1d(dataset.y, table.y):
        explanation = explain_unusable(table.unusable, plan.input.window_s)
        raise RailsenseError(f"the class {dataset.classes[label]!r} {explanation}")
    if len(lost := np.setdiff1d(np.arange(len(dataset.examples)), table.examples)):
        warn(
            f"{len(lost)} of {len(dataset.examples)} recordings or spans hold no usable window of "
            f"{plan.input.window_s:g} s, and count as wrong. The first is in "
            f"{dataset.examples[lost[0]].path}."
        )
    return table
