"""A study's scores laid out for reading, in percent."""

from collections.abc import Sequence
from dataclasses import dataclass

from railsense.papers.studies.protocols import BY_RUN, COLUMNS
from railsense.papers.studies.results import MEASURES, Results, Score
from railsense.papers.studies.trials import NONE


@dataclass(frozen=True)
class TextTable:
    """A table whose cells are ready to print."""

    title: str
    caption: str
    header: list[str]
    rows: list[list[str]]
    names: int
    """How many of the columns name a row; the rest hold numbers."""
    flattered: int = 0
    """How many of the last columns are no evidence of the score on a new run."""


def accuracies(results: Results, by: Sequence[str], *, single_split: bool = False) -> TextTable:
    """A row for each method, named by the fields `by`, and a column for each protocol.

    A protocol is shown cross-validated where it is, unless its `single_split` is asked for.
    """
    splits = {
        protocol: results.values("split", protocol=protocol)[0 if single_split else -1]
        for protocol in results.protocols
    }
    columns = {
        name: {"protocol": protocol, "split": splits[protocol], "augment": augment}
        for (protocol, augment), name in COLUMNS.items()
        if results.matching(protocol=protocol, augment=augment)
    }
    rows = []
    for names in dict.fromkeys(tuple(getattr(it, key) for key in by) for it in results.settings):
        method = dict(zip(by, names, strict=True))
        scores = (results.find(**method, **it) for it in columns.values())
        rows.append([*names, *(score.spread if score else "" for score in scores)])
    tested = "; ".join(_tested(results, *pair) for pair in splits.items())
    caption = (
        "Accuracy in percent, ± one standard deviation over any folds. Quote by-run. "
        f"The splits are {tested}."
    )
    title = "Accuracy" + " on one split" * single_split
    flattered = sum(it["protocol"] != BY_RUN for it in columns.values())
    return TextTable(title, caption, [*by, *columns], rows, len(by), flattered)


def by_class(results: Results, by: Sequence[str], classes: Sequence[str]) -> TextTable:
    """Precision, recall and F1 of each class, by run."""
    rows = [
        [getattr(setting, field) for field in by]
        + [" / ".join(_percent(own[it]) for it in MEASURES) for own in score.classes.values()]
        for setting, score in results.scores.items()
        if setting.protocol == BY_RUN and setting.augment == NONE
    ]
    caption = "Precision / recall / F1 in percent, over the test windows of all folds."
    return TextTable("Each class, by run", caption, [*by, *classes], rows, len(by))


def overall(results: Results, by: Sequence[str], split: str) -> TextTable:
    """Accuracy, the classes' mean precision, recall and F1, and CTGAN's weight, by run."""
    settings = results.matching(protocol=BY_RUN, split=split, augment=NONE)
    augments = results.values("augment", protocol=BY_RUN)
    rows = []
    for setting in settings:
        scores = [results.scores.get(setting._replace(augment=it)) for it in augments]
        weights = [f"{it.ctgan_weight:.2f}" if it else "" for it in scores[1:]]
        rows.append([*(getattr(setting, field) for field in by), *map(_all, scores), *weights])
    header = [*by, "real rows", "with CTGAN", "generated rows per real row"]
    caption = (
        "Accuracy / precision / recall / F1 in percent; the last three are means over classes."
    )
    return TextTable(f"By run, {split}", caption, header[: len(rows[0])], rows, len(by))


def _percent(share: float) -> str:
    return f"{100 * share:.1f}"


def _tested(results: Results, protocol: str, split: str) -> str:
    settings = results.matching(protocol=protocol, split=split, augment=NONE)
    chances = [
        f", chance {_percent(results.scores[it].chance)}" for it in settings if it in results.scores
    ]
    return f"{protocol}: {split}{''.join(chances[:1])}"


def _all(score: Score | None) -> str:
    return " / ".join(map(_percent, [score.accuracy, *map(score.macro, MEASURES)])) if score else ""
