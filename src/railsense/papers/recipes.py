"""The papers' recipes, and all recipes by name."""

from dataclasses import replace

from sklearn.base import BaseEstimator

from railsense.errors import RailsenseError, lookup, require
from railsense.features.kinds import plan
from railsense.learning.recipes import AUTO, AUTO_DEEP, AUTO_RECIPE, Recipe
from railsense.papers.augment import Augmented
from railsense.papers.classifiers import CLASSIFIERS, selecting
from railsense.recording.inputs import Input

STFT_CNN = "stft-cnn"
FEATURE_SETS = {
    "mfcc": ("mfcc",),
    "cqt": ("cqt",),
    "hybrid": ("mfcc", "cqt"),
    "spectrum": ("spectrum",),
    "texture": ("texture",),
}


def stft_cnn(wanted: Input, seed: int) -> BaseEstimator:
    """Return the contaminant paper's CNN, sized for the spectrograms of these windows."""
    from railsense.papers.networks import SpectrogramCNN

    settings = plan("stft", wanted.rate, wanted.length).settings
    segment, hop = int(settings["segment"]), int(settings["hop"])
    bins = int(settings.get("bands", segment // 2 + 1))
    shape = wanted.stacked, bins, 1 + (wanted.length - segment) // hop
    return SpectrogramCNN(
        shape=shape, bin_hz=wanted.rate / segment, frame_s=hop / wanted.rate, seed=seed
    )


def _pairing(features: str, name: str) -> Recipe:
    classifier = CLASSIFIERS[name]

    def build(_: Input, seed: int) -> BaseEstimator:
        estimator = classifier.build(seed)
        return selecting(estimator) if features == "hybrid" else estimator

    kinds = FEATURE_SETS[features]
    return Recipe(f"{features}-{name}", kinds, build, classifier.deep, classifier.min_rows)


def _with_ctgan(estimator: BaseEstimator, seed: int) -> BaseEstimator:
    return Augmented(estimator, seed=seed)


_PAIRINGS = [_pairing(features, name) for features in FEATURE_SETS for name in CLASSIFIERS]
RECIPES = {
    AUTO: AUTO_RECIPE,
    AUTO_DEEP: replace(AUTO_RECIPE, name=AUTO_DEEP),
    STFT_CNN: Recipe(STFT_CNN, ("stft",), stft_cnn, network=True, window_s=0.5),
    **{recipe.name: recipe for recipe in _PAIRINGS},
}


def find_recipe(name: str | None, augment: str | None = None) -> Recipe:
    """Return a recipe, having checked that what it needs is installed."""
    if name is not None and name not in RECIPES:
        raise RailsenseError(
            f"unknown recipe {name!r}. Choose {AUTO}, {AUTO_DEEP}, {STFT_CNN} or "
            f"FEATURES-CLASSIFIER, with FEATURES from {', '.join(FEATURE_SETS)} and "
            f"CLASSIFIER from {', '.join(CLASSIFIERS)}."
        )
    recipe = RECIPES[name or AUTO]
    if augment is not None:
        recipe = replace(recipe, augment=lookup({"ctgan": _with_ctgan}, augment, "augmentation"))
        if RECIPES[recipe.name] not in _PAIRINGS:
            raise RailsenseError(
                f"--augment ctgan goes with a FEATURES-CLASSIFIER recipe such as mfcc-svm; "
                f"{recipe.name} has an augmentation of its own."
            )
    if recipe.network or recipe.augment:
        purpose = "--augment ctgan" if recipe.augment else f"the recipe {recipe.name}"
        require("torch", extra="deep", purpose=purpose)
    return recipe
