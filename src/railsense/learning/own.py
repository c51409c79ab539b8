"""A user's scikit-learn classifier as a recipe, so that it meets the same splits and checks."""

from collections.abc import Sequence

from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.pipeline import Pipeline

from railsense.errors import RailsenseError, lookup
from railsense.features.kinds import KINDS
from railsense.learning.recipes import AUTO_RECIPE, Recipe
from railsense.recording.inputs import Input

SCALING_FOLDS = 3


def own_recipe(classifier: object, features: str | Sequence[str] | None) -> Recipe:
    """Return the recipe that gives a copy of `classifier` some kinds of feature, unscaled."""
    if not isinstance(classifier, BaseEstimator) or not is_classifier(classifier):
        raise RailsenseError(
            f"classifier must be a scikit-learn classifier, such as RandomForestClassifier(), or "
            f"a pipeline that ends in one, not {classifier!r:.60}."
        )
    kinds = features.split(",") if isinstance(features, str) else features or AUTO_RECIPE.kinds
    kinds = tuple(dict.fromkeys(kind.strip() for kind in kinds))
    for kind in kinds:
        lookup(KINDS, kind, "feature")
    has_chances = hasattr(classifier, "predict_proba")

    def build(_: Input, seed: int) -> BaseEstimator:
        copy = clone(classifier)
        unseeded = [
            name
            for name, value in copy.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        ]
        copy.set_params(**dict.fromkeys(unseeded, seed))
        return copy if has_chances else _with_chances(copy)

    name = f"own {type(_last(classifier)).__name__}"
    return Recipe(name, kinds, build, min_rows=1 if has_chances else SCALING_FOLDS)


def _last(estimator: BaseEstimator) -> BaseEstimator:
    return _last(estimator[-1]) if isinstance(estimator, Pipeline) else estimator


def _with_chances(estimator: BaseEstimator) -> BaseEstimator:
    """Give a classifier probabilities. skl2onnx gets a pipeline inside the calibration wrong."""
    if not isinstance(estimator, Pipeline):
        return CalibratedClassifierCV(estimator, cv=SCALING_FOLDS, ensemble=False)
    name, last = estimator.steps[-1]
    return Pipeline([*estimator.steps[:-1], (name, _with_chances(last))])
