"""The folds' outcomes as scores, and as the table `results.csv`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from railsense.learning.metrics import class_scores
from railsense.papers.studies.protocols import MEANING
from railsense.papers.studies.trials import NONE, Outcome, Setting

MEASURES = ("precision", "recall", "f1")
SCHEMA = {
    **dict.fromkeys([*Setting._fields, "label"], pl.String),
    **dict.fromkeys(["accuracy", *MEASURES], pl.Float64),
    "support": pl.Int64,
    **dict.fromkeys(["chance", "fold_mean", "fold_sd", "ctgan_weight"], pl.Float64),
    "note": pl.String,
    "standing": pl.String,
}


@dataclass(frozen=True)
class Score:
    """How one setting did, over the test windows of all its folds."""

    accuracy: float
    chance: float
    """The accuracy of always naming the most common class of the test windows."""
    classes: dict[str, dict[str, float]]
    confusion: list[list[int]]
    folds: tuple[float, ...]
    """Each fold's accuracy."""
    fold_mean: float
    fold_sd: float | None
    ctgan_weight: float | None
    """The mean of the weights that the folds chose."""
    curves: dict[str, list[float]] | None

    @property
    def spread(self) -> str:
        """The folds' mean and standard deviation, in percent."""
        return " ± ".join(
            f"{100 * it:.1f}" for it in (self.fold_mean, self.fold_sd) if it is not None
        )

    def macro(self, measure: str) -> float:
        """Return a measure's mean over the classes that were tested or predicted."""
        present = np.sum(self.confusion, axis=0) + np.sum(self.confusion, axis=1) > 0
        return float(np.array([it[measure] for it in self.classes.values()])[present].mean())


@dataclass(frozen=True)
class Results:
    settings: tuple[Setting, ...]
    """All that were tried, in the order of the study."""
    scores: dict[Setting, Score]
    notes: dict[Setting, str]
    """Why the other settings have no score."""
    parted: tuple[str, ...] = ()
    """Classes whose runs had to be cut into time blocks."""

    @classmethod
    def of(cls, outcomes: Iterable[Outcome], classes: Sequence[str]) -> "Results":
        """Pool the folds. A setting that could not be fitted in one of them gets no score."""
        folds = defaultdict(list)
        for outcome in outcomes:
            folds[outcome.setting].append(outcome)
        notes = {key: it.note for key, own in folds.items() for it in own if it.note}
        scores = {key: _score(own, classes) for key, own in folds.items() if key not in notes}
        return cls(tuple(folds), scores, notes)

    @property
    def protocols(self) -> dict[str, str]:
        """What each of the protocols that ran is evidence of."""
        return {name: MEANING[name] for name in self.values("protocol")}

    @property
    def shortfalls(self) -> list[str]:
        """What a reader must know: why scores are missing, once for each method, or flattered."""
        by_method = {
            setting.classifier if setting.augment == NONE else setting.augment: note
            for setting, note in self.notes.items()
        }
        missing = [f"Some scores are missing: {it}" for it in dict.fromkeys(by_method.values())]
        flattered = (
            f"Even the by-run scores are flattered for {', '.join(self.parted)}: with one run "
            "only, or by the manifest's folds, a run lies on both sides, cut into time blocks."
        )
        return [*missing, flattered] if self.parted else missing

    def values(self, field: str, **where: str) -> list[str]:
        """Return the values that a field of `Setting` takes, in order, among those that match."""
        return list(dict.fromkeys(getattr(it, field) for it in self.matching(**where)))

    def matching(self, **where: str) -> list[Setting]:
        """Return the settings with these values."""
        return [it for it in self.settings if where.items() <= it._asdict().items()]

    def find(self, **where: str) -> Score | None:
        """Return the score of the last setting that matches: cross-validated, where one is."""
        found = self.matching(**where)
        return self.scores.get(found[-1]) if found else None

    def table(self, standings: Mapping[Setting, str | None]) -> pl.DataFrame:
        """Return a row with no label for each setting, followed by a row for each class."""
        rows = []
        for setting in self.settings:
            overall, *by_class = self._rows(setting)
            overall["standing"] = standings.get(setting)
            rows += [setting._asdict() | row for row in (overall, *by_class)]
        return pl.DataFrame(rows, SCHEMA)

    def _rows(self, setting: Setting) -> list[dict[str, Any]]:
        if setting in self.notes:
            return [{"note": self.notes[setting]}]
        score = self.scores[setting]
        overall = {name: value for name, value in vars(score).items() if name in SCHEMA}
        overall |= {measure: score.macro(measure) for measure in MEASURES}
        overall["support"] = int(np.sum(score.confusion))
        return [overall, *({"label": label, **own} for label, own in score.classes.items())]


def _score(folds: Sequence[Outcome], classes: Sequence[str]) -> Score:
    truth = np.concatenate([fold.truth for fold in folds])
    pooled = class_scores(truth, np.concatenate([fold.predicted for fold in folds]), classes)
    accuracies = [np.equal(fold.truth, fold.predicted).mean() for fold in folds]
    weights = [fold.weight for fold in folds if fold.weight is not None]
    return Score(
        accuracy=pooled["accuracy"],
        chance=float(np.bincount(truth).max() / len(truth)),
        classes=pooled["classes"],
        confusion=pooled["confusion"],
        folds=tuple(accuracies),
        fold_mean=float(np.mean(accuracies)),
        fold_sd=float(np.std(accuracies, ddof=1)) if len(folds) > 1 else None,
        ctgan_weight=float(np.mean(weights)) if weights else None,
        curves=folds[0].curves,
    )
