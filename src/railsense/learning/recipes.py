"""Recipes by name. A recipe is data: features, optional augmentation, a classifier."""

from dataclasses import dataclass, replace

from sklearn.base import BaseEstimator

from railsense.errors import RailsenseError, lookup, require
from railsense.features.kinds import KINDS, FeatureSpec, plan
from railsense.learning.classifiers import CLASSIFIERS, selecting, spectrogram_cnn
from railsense.recording.inputs import Input

AUTO = "auto"
STFT_CNN = "stft-cnn"
NOVELTY_KINDS = ("spectrum", "impulses")
"""Every model measures novelty on these, whatever its classifier takes."""
_SPECTRAL = ("spectrum", "impulses", "covariance")
_TEXTURAL = ("texture", "impulses")
_EVERY = (*_SPECTRAL, "lags", "texture")
AUTO_CANDIDATES = {
    "spectrum linear": (_SPECTRAL, False),
    "spectrum kernel": (_SPECTRAL, True),
    "lags linear": (("lags",), False),
    "lags kernel": (("lags",), True),
    "texture linear": (_TEXTURAL, False),
    "texture kernel": (_TEXTURAL, True),
    "all linear": (_EVERY, False),
}
"""By name, the kinds of feature that a candidate takes, and whether it uses a kernel."""
FEATURE_SETS = {
    "mfcc": ("mfcc",),
    "cqt": ("cqt",),
    "hybrid": ("mfcc", "cqt"),
    "spectrum": ("spectrum",),
    "texture": ("texture",),
}


@dataclass(frozen=True)
class Recipe:
    name: str
    kinds: tuple[str, ...]
    """The kinds of feature that its classifier takes, side by side."""
    classifier: str | None = None
    """A key of `CLASSIFIERS`; None for `auto` and `stft-cnn`, which have their own."""
    select: bool = False
    """Whether a univariate selection of columns comes first."""
    ctgan: bool = False
    window_s: float = 1.0
    replays: int = 0
    """Copies of each training window at other speeds and gains."""

    @property
    def network(self) -> bool:
        """Whether its classifier is a PyTorch network."""
        return CLASSIFIERS[self.classifier].deep if self.classifier else self.name == STFT_CNN

    @property
    def min_rows(self) -> int:
        """Training windows needed of each class."""
        return CLASSIFIERS[self.classifier].min_rows if self.classifier else 1

    def kinds_for(self, wanted: Input) -> tuple[str, ...]:
        """Return `kinds`, less those that compare channels where there is only one."""
        return tuple(kind for kind in self.kinds if KINDS[kind].per_channel or wanted.stacked > 1)

    def specs(self, wanted: Input) -> tuple[FeatureSpec, ...]:
        """Return all that a model of this recipe computes for each window."""
        kinds = dict.fromkeys([*self.kinds_for(wanted), *NOVELTY_KINDS])
        return tuple(plan(kind, wanted.rate, wanted.length, wanted.stacked) for kind in kinds)

    def build(self, wanted: Input, seed: int) -> BaseEstimator:
        """Return the unfitted classifier of any recipe but `auto`, without its augmentation."""
        if self.classifier is not None:
            estimator = CLASSIFIERS[self.classifier].build(seed)
            return selecting(estimator) if self.select else estimator
        settings = plan("stft", wanted.rate, wanted.length).settings
        segment, hop = int(settings["segment"]), int(settings["hop"])
        bins = int(settings.get("bands", segment // 2 + 1))
        shape = wanted.stacked, bins, 1 + (wanted.length - segment) // hop
        return spectrogram_cnn(
            seed, shape=shape, bin_hz=wanted.rate / segment, frame_s=hop / wanted.rate
        )


RECIPES = {
    AUTO: Recipe(AUTO, _EVERY, replays=3),
    STFT_CNN: Recipe(STFT_CNN, ("stft",), window_s=0.5),
    **{
        (name := f"{features}-{classifier}"): Recipe(name, kinds, classifier, features == "hybrid")
        for features, kinds in FEATURE_SETS.items()
        for classifier in CLASSIFIERS
    },
}


def find_recipe(name: str | None, augment: str | None = None) -> Recipe:
    """Return a recipe, having checked that what it needs is installed."""
    if name is not None and name not in RECIPES:
        raise RailsenseError(
            f"unknown recipe {name!r}. Choose {AUTO}, {STFT_CNN} or FEATURES-CLASSIFIER, with "
            f"FEATURES from {', '.join(FEATURE_SETS)} and CLASSIFIER from "
            f"{', '.join(CLASSIFIERS)}."
        )
    recipe = RECIPES[name or AUTO]
    if augment is not None:
        recipe = replace(recipe, ctgan=lookup({"ctgan": True}, augment, "augmentation"))
        if recipe.classifier is None:
            raise RailsenseError(
                f"--augment ctgan goes with a FEATURES-CLASSIFIER recipe such as mfcc-svm; "
                f"{recipe.name} has an augmentation of its own."
            )
    if recipe.network or recipe.ctgan:
        purpose = "--augment ctgan" if recipe.ctgan else f"the recipe {recipe.name}"
        require("torch", extra="deep", purpose=purpose)
    return recipe
