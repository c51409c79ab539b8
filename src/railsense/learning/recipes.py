"""A recipe is data: features, optional augmentation, a classifier. `auto` is the default one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from railsense.features.kinds import KINDS, FeatureSpec, plan
from railsense.model.card import ENCODED
from railsense.model.encoder import Encoder
from railsense.recording.inputs import Input

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

AUTO, AUTO_DEEP = "auto", "auto-deep"
NOVELTY_KINDS = ("spectrum", "impulses")
"""Every model measures novelty on these, whatever its classifier takes."""
SPECTRAL = ("spectrum", "impulses", "covariance")
TEXTURAL = ("texture", "impulses")
EVERY = (*SPECTRAL, "lags", "texture")


class Candidate(NamedTuple):
    """One member of a blend. By default it is a linear discriminant."""

    kinds: tuple[str, ...]
    kernel: bool = False
    """Whether it is ridge regression on an RBF kernel."""
    network: "Callable[[int, int], BaseEstimator] | None" = None
    """From the number of training rows and a seed, the classifier that it is instead."""
    deep: bool = False
    """Deep candidates are blended with each other first, and then as one with the rest."""


AUTO_CANDIDATES = {
    "spectrum linear": Candidate(SPECTRAL),
    "spectrum kernel": Candidate(SPECTRAL, kernel=True),
    "lags linear": Candidate(("lags",)),
    "lags kernel": Candidate(("lags",), kernel=True),
    "texture linear": Candidate(TEXTURAL),
    "texture kernel": Candidate(TEXTURAL, kernel=True),
    "all linear": Candidate(EVERY),
}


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
    candidates: Mapping[str, Candidate] = field(default_factory=dict, hash=False)
    """Those of its blend, by name."""
    encoder: Encoder | None = None
    """Adds the kinds of feature in `ENCODED`."""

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


AUTO_RECIPE = Recipe(AUTO, EVERY, replays=3, candidates=AUTO_CANDIDATES)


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
    amount: str | None = None
    """The name of the amount to estimate."""

    @property
    def normal_index(self) -> int | None:
        return None if self.normal is None else self.classes.index(self.normal)

    @property
    def classifier_input(self) -> tuple[str, ...]:
        encoded = ENCODED if self.recipe.encoder else ()
        return (*self.recipe.kinds_for(self.input), *encoded) if len(self.classes) > 1 else ()

    @property
    def has_score(self) -> bool:
        """Whether there is anything that a model could get wrong."""
        return len(self.classes) > 1 or self.amount is not None
