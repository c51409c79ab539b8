"""Fit a recipe's classifier. This needs SciPy and scikit-learn, which one class does without."""

from typing import TypeAlias

import numpy as np

from railsense.arrays import Ints
from railsense.learning.blend import Blend, Candidate
from railsense.learning.calibration import INNER_FOLDS, Calibrated
from railsense.learning.recipes import AUTO_CANDIDATES, Plan
from railsense.learning.table import WindowTable
from railsense.model.scorer import side_by_side

Classifier: TypeAlias = Blend | Calibrated


def fit_classifier(plan: Plan, table: WindowTable, runs: Ints) -> Classifier:
    """Return the classifier of all rows, calibrated on held-out `runs`."""
    recipe, kinds = plan.recipe, plan.classifier_input
    rows = side_by_side(table.features, kinds)
    if recipe.classifier is None:
        kind_of = np.repeat(kinds, [table.features[kind].shape[1] for kind in kinds])
        candidates = {
            name: Candidate(np.flatnonzero(np.isin(kind_of, taken)), kernel)
            for name, (taken, kernel) in AUTO_CANDIDATES.items()
            if set(taken) & set(kinds)
        }
        replays = side_by_side(table.replays, kinds)
        return Blend(candidates, plan.seed, plan.jobs).fit(rows, table.y, runs, replays)

    estimator = recipe.build(plan.input, plan.seed)
    # The inner fits that calibrate are made without generated rows, which would take minutes.
    calibrated = Calibrated(
        estimator, 1 if recipe.network else INNER_FOLDS, recipe.min_rows, plan.seed
    )
    if recipe.augment is None:
        return calibrated.fit(rows, table.y, runs)
    names = np.array(plan.classes)[table.y]  # sorted as their numbers are, and fit for messages
    augmented = recipe.augment(estimator, plan.seed).fit(rows, names, runs)
    return calibrated.fit(rows, table.y, runs, fitted=augmented)
