"""A study's scores laid out for reading, in percent."""

from collections.abc import Sequence
from dataclasses import dataclass

from railsense.studies.charts import SERIES
from railsense.studies.protocols import BY_RUN
from railsense.studies.results import MEASURES, Results, Score
from railsense.studies.trials import NONE


@dataclass(frozen=True)
class Grid:
    """A table of text."""

    caption: str
    header: list[str]
    rows: list[list[str]]


def accuracies(results: Results, by: Sequence[str]) -> Grid:
    """A row for each method, named by the fields `by`, and a column for each way of testing."""
    columns = [
        {"protocol": protocol, "augment": augment, "split": split}
        for protocol, augment in SERIES
        for split in results.values("split", protocol=protocol, augment=augment)
    ]
    methods = dict.fromkeys(tuple(getattr(it, field) for field in by) for it in results.settings)
    rows = [
        [
            *method,
            *(_spread(results.find(**it, **dict(zip(by, method, strict=True)))) for it in columns),
        ]
        for method in methods
    ]
    names = [f"{SERIES[it['protocol'], it['augment']][0]}, {it['split']}" for it in columns]
    caption = "Accuracy in percent. With several folds: their mean ± standard deviation."
    return Grid(caption, [*by, *names], rows)


def by_class(results: Results, by: Sequence[str], classes: Sequence[str]) -> Grid:
    """Precision, recall and F1 of each class, by run."""
    rows = [
        [getattr(setting, field) for field in by]
        + [" / ".join(_percent(own[it]) for it in MEASURES) for own in score.classes.values()]
        for setting, score in results.scores.items()
        if setting.protocol == BY_RUN and setting.augment == NONE
    ]
    return Grid("Precision / recall / F1 of each class in percent, by run.", [*by, *classes], rows)


def overall(results: Results, by: Sequence[str], split: str) -> Grid:
    """Accuracy, the classes' mean precision, recall and F1, and CTGAN's weight, by run."""
    settings = results.matching(protocol=BY_RUN, split=split, augment=NONE)
    augments = results.values("augment", protocol=BY_RUN)
    rows = []
    for setting in settings:
        scores = [results.scores.get(setting._replace(augment=it)) for it in augments]
        weights = [f"{it.ctgan_weight:.2f}" if it else "" for it in scores[1:]]
        rows.append([*(getattr(setting, field) for field in by), *map(_all, scores), *weights])
    header = [*by, "real rows", "with CTGAN", "generated rows per real row"]
    caption = f"Accuracy / precision / recall / F1 in percent, by run, {split}."
    return Grid(caption, header[: len(rows[0])], rows)


def _percent(share: float) -> str:
    return f"{100 * share:.1f}"


def _spread(score: Score | None) -> str:
    if score is None:
        return ""
    return " ± ".join(_percent(it) for it in (score.fold_mean, score.fold_sd) if it is not None)


def _all(score: Score | None) -> str:
    return " / ".join(map(_percent, [score.accuracy, *map(score.macro, MEASURES)])) if score else ""
