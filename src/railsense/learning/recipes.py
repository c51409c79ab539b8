"""A recipe is data: features, optional augmentation, a classifier. `auto` is the default one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from railsense.features.kinds import KINDS, FeatureSpec, plan
from railsense.recording.inputs import Input

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

AUTO = "auto"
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


@dataclass(frozen=True)
class Recipe:
    name: str
    kinds: tuple[str, ...]
    """The kinds of feature that its classifier takes, side by side."""
    classifier: "Callable[[Input, int], BaseEstimator] | None" = None
    """Makes its classifier from the input and a seed. None for a blend of candidates."""
    network: bool = False
    """Whether its classifier is a PyTorch network."""
    min_rows: int = 1
    """Training windows needed of each class."""
    augment: "Callable[[BaseEstimator, int], BaseEstimator] | None" = None
    """From a classifier and a seed, one that adds generated rows and is fitted with the runs."""
    window_s: float = 1.0
    replays: int = 0
    """Copies of each training window at other speeds and gains."""

    def kinds_for(self, wanted: Input) -> tuple[str, ...]:
        """Return `kinds`, less those that compare channels where there is only one."""
        return tuple(kind for kind in self.kinds if KINDS[kind].per_channel or wanted.stacked > 1)

    def specs(self, wanted: Input) -> tuple[FeatureSpec, ...]:
        """Return all that a model of this recipe computes for each window."""
        kinds = dict.fromkeys([*self.kinds_for(wanted), *NOVELTY_KINDS])
        return tuple(plan(kind, wanted.rate, wanted.length, wanted.stacked) for kind in kinds)

    def build(self, wanted: Input, seed: int) -> "BaseEstimator":
        """Return the unfitted classifier, without its augmentation."""
        if self.classifier is None:
            raise TypeError(f"{self.name} blends several classifiers")
        return self.classifier(wanted, seed)


AUTO_RECIPE = Recipe(AUTO, _EVERY, replays=3)


@dataclass(frozen=True)
class Plan:
    """All that is settled before any fit."""

    recipe: Recipe
    input: Input
    classes: tuple[str, ...]
    normal: str | None
    sensitivity: float = 1.0
    seed: int = 0
    jobs: int = 1

    @property
    def normal_index(self) -> int | None:
        return None if self.normal is None else self.classes.index(self.normal)

    @property
    def classifier_input(self) -> tuple[str, ...]:
        return self.recipe.kinds_for(self.input) if len(self.classes) > 1 else ()
