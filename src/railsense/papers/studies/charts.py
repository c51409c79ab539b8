"""Figures of a study's scores, in percent, and narrow enough to read on a phone.

A colour has one meaning in all of them. Blue is a score on runs that the method has not heard,
grey is one on data that it has, and red is chance.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from railsense.papers.studies.protocols import BY_RUN, COLUMNS, PAPER, SHUFFLED
from railsense.papers.studies.results import MEASURES, Results, Score
from railsense.papers.studies.trials import CTGAN, NONE
from railsense.reporting import figures
from railsense.reporting.figures import BLUE, GREY, INK, PALE_BLUE, PALE_GREY, RED, plain

WIDTH = 4.2
"""In inches. Text of 10 points is then 11 pixels high on a phone."""
LINE = 0.24
"""The height of a row of a table or a bar chart, in inches."""
MOST_CLASSES_SIDE_BY_SIDE = 5
"""With more, two confusion matrices do not fit in `WIDTH`."""
MARKERS = {(PAPER, NONE): "o", (PAPER, CTGAN): "D", (SHUFFLED, NONE): "x", (SHUFFLED, CTGAN): "+"}


def grid(
    count: int, per_row: int, height: float, *, extra: float = 0.6, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    """Return a figure and its `count` panels. Each row is `height` inches, and the rest `extra`."""
    rows, columns = math.ceil(count / per_row), min(count, per_row)
    figure = figures.sized(WIDTH, extra + rows * height)
    panels = figure.subplots(rows, columns, squeeze=False, **sharing).ravel().tolist()
    for at in range(count, len(panels)):
        panels[at].remove()
        panels[at - columns].tick_params(labelbottom=True)
    return figure, panels[:count]


def title(axes: Axes, text: str) -> None:
    # A given height spares Matplotlib from searching for one, which is slow.
    axes.set_title(plain(text, 40), loc="left", fontsize=10, fontweight="bold", y=1, pad=4)


def comparison(results: Results, *, panels: str, across: str) -> Figure:
    """Bars by run, and marks for the other protocols. The two names are fields of `Setting`."""
    names, ticks = results.values(panels), results.values(across)
    shown = [key for key in COLUMNS if results.matching(protocol=key[0], augment=key[1])]
    figure, rows = grid(len(names), 1, 0.6 + 1.3 * LINE * len(ticks), extra=1.2)
    places, paired = np.arange(len(ticks)), (BY_RUN, CTGAN) in shown
    for name, axes in zip(names, rows, strict=True):
        drawn: dict[str, Any] = {}
        for key in shown:
            where = {panels: name, "protocol": key[0], "augment": key[1]}
            scores = [results.find(**where, **{across: tick}) for tick in ticks]
            means, spreads, chances = 100 * np.array([_bar(it) for it in scores]).T
            if key in MARKERS:
                (drawn[COLUMNS[key]],) = axes.plot(
                    means, places - 0.36, MARKERS[key], color=GREY, mfc="none", ms=4, clip_on=False
                )
            elif key[1] == CTGAN:
                drawn[COLUMNS[key]] = axes.barh(places + 0.25, means, 0.16, color=PALE_BLUE)
            else:
                at, height = (places - 0.02, 0.38) if paired else (places + 0.06, 0.54)
                drawn["by-run (quote this)"] = axes.barh(at, means, height, color=BLUE)
                axes.errorbar(means, at, xerr=spreads, fmt="none", color=INK, linewidth=0.8)
                chance = axes.vlines(chances, places - 0.5, places + 0.5, RED)
        axes.set_yticks(places, [plain(it, 16) for it in ticks])
        axes.set(xlim=(0, 100), ylim=(len(ticks) - 0.5, -0.6))
        axes.grid(axis="x", color=PALE_GREY)
        figures.tidy(axes)
        title(axes, name)
    rows[-1].set_xlabel("accuracy (%)")
    _legend(figure, [*drawn.values(), chance], [*drawn, "chance"])
    return figure


def class_tables(scores: Mapping[str, Score], classes: Sequence[str]) -> Figure:
    """Precision, recall and F1 of each class, with a row for each of `scores`."""
    figure, rows = grid(len(MEASURES), 1, 0.35 + LINE * len(scores), extra=0.9, sharex=True)
    for measure, axes in zip(MEASURES, rows, strict=True):
        shares = np.array(
            [[it.classes[name][measure] for name in classes] for it in scores.values()]
        )
        figures.shaded_table(axes, shares, 100 * shares, list(scores), classes)
        title(axes, f"{'F1' if measure == 'f1' else measure} (%)")
    return figure


def confusions(scores: Mapping[str, Score], classes: Sequence[str]) -> Figure:
    """What each true class was taken for, with a panel for each of `scores`."""
    per_row = 2 if len(classes) <= MOST_CLASSES_SIDE_BY_SIDE else 1
    height = 0.35 + LINE * len(classes)
    figure, panels = grid(len(scores), per_row, height, extra=1.2, sharex=True, sharey=True)
    for axes, (name, score) in zip(panels, scores.items(), strict=True):
        figures.confusion(axes, score.confusion, classes)
        title(axes, name)
    name_axes(figure, "taken for (% of the row)", "true class")
    return figure


def curves(histories: Mapping[str, Mapping[str, list[float]]], measure: str) -> Figure:
    """A network's loss or accuracy at each epoch, on its training rows and on held-out runs."""
    figure, panels = grid(len(histories), 2, 1.3, extra=0.9, sharex=True, sharey=True)
    scale = 100 if measure == "accuracy" else 1
    for axes, (name, history) in zip(panels, histories.items(), strict=True):
        epochs = np.arange(1, len(history[measure]) + 1)
        axes.plot(epochs, scale * np.array(history[measure]), color=GREY, label="training rows")
        axes.plot(epochs, scale * np.array(history[f"val_{measure}"]), color=BLUE, label="new runs")
        figures.tidy(axes)
        title(axes, name)
    panels[0].set_ylim(0, 102 if measure == "accuracy" else None)
    panels[0].xaxis.set_major_locator(MaxNLocator(4, integer=True))
    _legend(figure, *panels[0].get_legend_handles_labels())
    name_axes(figure, "epoch", "accuracy (%)" if measure == "accuracy" else measure)
    return figure


def name_axes(figure: Figure, across: str, up: str) -> None:
    """Name the axes that all panels share."""
    figure.supxlabel(across, fontsize=10)
    figure.supylabel(up, fontsize=10)


def _bar(score: Score | None) -> tuple[float, float, float]:
    return (score.fold_mean, score.fold_sd or 0, score.chance) if score else (np.nan,) * 3


def _legend(figure: Figure, handles: Sequence[Any], labels: Sequence[str]) -> None:
    figure.legend(handles, labels, loc="outside upper center", ncols=2, frameon=False)
