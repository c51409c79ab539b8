"""Fit a recipe's classifier. This needs SciPy and scikit-learn, which one class does without."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

import numpy as np

from railsense.arrays import Ints
from railsense.errors import RailsenseError
from railsense.learning.blend import Blend
from railsense.learning.calibration import INNER_FOLDS, Calibrated
from railsense.learning.recipes import Plan
from railsense.learning.table import WindowTable
from railsense.model.scorer import side_by_side
from railsense.model.session import start_graph

Classifier: TypeAlias = Blend | Calibrated


def fit_classifier(plan: Plan, table: WindowTable, runs: Ints) -> Classifier:
    """Return the classifier of all rows, calibrated on held-out `runs`."""
    recipe, kinds = plan.recipe, plan.classifier_input
    if recipe.classifier is None:
        candidates = {name: it for name, it in recipe.candidates.items() if {*it.kinds} & {*kinds}}
        return Blend(candidates, plan.seed, plan.jobs).fit(table.versions(kinds), table.y, runs)

    rows = side_by_side(table.features, kinds)
    estimator = recipe.build(plan.input, plan.seed)
    # The inner fits that calibrate are made without generated rows, which would take minutes.
    calibrated = Calibrated(
        estimator, 1 if recipe.network else INNER_FOLDS, recipe.min_rows, plan.seed
    )
    if recipe.augment is None:
        with _blaming(recipe.name, "could not be fitted"):
            return calibrated.fit(rows, table.y, runs)
    names = np.array(plan.classes)[table.y]  # sorted as their numbers are, and fit for messages
    augmented = recipe.augment(estimator, plan.seed).fit(rows, names, runs)
    return calibrated.fit(rows, table.y, runs, fitted=augmented)


def export_classifier(classifier: Classifier, name: str, width: int) -> bytes:
    """Return a classifier's graph, having checked that ONNX Runtime accepts it."""
    if isinstance(classifier, Blend):
        return classifier.to_onnx(width)
    with _blaming(name, "cannot be converted to ONNX, in which models are scored and saved"):
        graph = classifier.to_onnx(width)
        start_graph(graph)
        return graph


@contextmanager
def _blaming(name: str, what: str) -> Iterator[None]:
    """A user's own classifier may fail in any way. Its traceback stays, as the cause."""
    try:
        yield
    except (RailsenseError, MemoryError):
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise RailsenseError(
            f"the classifier ({name}) {what}: {cause:.300} Change its settings, or use another."
        ) from error
