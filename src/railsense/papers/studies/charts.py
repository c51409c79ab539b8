"""Figures of a study's scores."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from railsense.papers.studies.protocols import BY_RUN, PAPER, SHUFFLED
from railsense.papers.studies.results import MEASURES, Results, Score
from railsense.papers.studies.trials import CTGAN, NONE

SERIES = {
    (BY_RUN, NONE): ("by-run", "#0b4f8a"),
    (BY_RUN, CTGAN): ("by-run + CTGAN", "#56a0d8"),
    (PAPER, NONE): ("paper", "#c76a00"),
    (PAPER, CTGAN): ("paper + CTGAN", "#f5bd6f"),
    (SHUFFLED, NONE): ("shuffled", "#666666"),
    (SHUFFLED, CTGAN): ("shuffled + CTGAN", "#c4c4c4"),
}
"""The name and colour of each protocol, without and with generated rows."""
WIDTH = 11.0
PER_ROW = 4


def grid(rows: int, columns: int, height: float, **sharing: str) -> tuple[Figure, list[list[Axes]]]:
    """Return a figure as wide as the page, and its rows of axes, each `height` inches high."""
    figure = Figure((WIDTH, 0.6 + rows * height), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False, **sharing)  # type: ignore[call-overload]
    return figure, axes.tolist()


def comparison(results: Results, *, panels: str, across: str) -> Figure:
    """Accuracy under each protocol. `panels` and `across` are fields of `Setting`."""
    names, ticks = results.values(panels), results.values(across)
    shown = [key for key in SERIES if results.matching(protocol=key[0], augment=key[1])]
    figure, rows = grid(len(names), 1, 2.5)
    for name, (axes,) in zip(names, rows, strict=True):
        for place, (protocol, augment) in enumerate(shown):
            where = {panels: name, "protocol": protocol, "augment": augment}
            scores = [results.find(**where, **{across: tick}) for tick in ticks]
            label, colour = SERIES[protocol, augment]
            places, width = np.array(_places(len(ticks), place, len(shown))), 0.8 / len(shown)
            axes.bar(
                places,
                [score.fold_mean if score else np.nan for score in scores],
                width,
                yerr=[score.fold_sd if score and score.fold_sd else np.nan for score in scores],
                error_kw={"linewidth": 0.8},
                color=colour,
                label=label,
            )
            chances = [score.chance if score else np.nan for score in scores]
            edges = places - width / 2, places + width / 2
            lines = axes.hlines(chances, *edges, colors="#d1242f", linewidth=1.2)
        lines.set_label("chance")
        _finish_bars(axes, ticks, "accuracy")
        axes.set_title(name, loc="left")
    _legend(figure, *rows[0][0].get_legend_handles_labels())
    return figure


def class_bars(scores: Mapping[str, Score], classes: Sequence[str]) -> Figure:
    """Precision, recall and F1 for each class, with a bar for each of `scores`."""
    figure, rows = grid(len(MEASURES), 1, 2.3)
    colours = colormaps["tab10" if len(scores) <= 10 else "tab20"]
    for measure, (axes,) in zip(MEASURES, rows, strict=True):
        bars = [
            axes.bar(
                _places(len(classes), place, len(scores)),
                [score.classes[label][measure] for label in classes],
                0.8 / len(scores),
                color=colours(place % colours.N),
            )
            for place, score in enumerate(scores.values())
        ]
        _finish_bars(axes, classes, measure)
    _legend(figure, bars, list(scores))
    return figure


def confusions(scores: Mapping[str, Score], classes: Sequence[str]) -> Figure:
    """Counts of test windows, shaded by their share of the true class."""
    per_row = min(PER_ROW, max(1, 20 // len(classes)))
    figure, panels = _panels(scores, per_row, min(0.9 * WIDTH / per_row, 6))
    for axes, score in zip(panels, scores.values(), strict=True):
        counts = np.array(score.confusion)
        shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.55 else "black"
            axes.text(column, row, counts[row, column], color=colour, ha="center", va="center")
        axes.set_xticks(range(len(classes)), classes, rotation=45, ha="right")
        axes.set_yticks(range(len(classes)), classes)
        axes.set(xlabel="predicted", ylabel="true")
    return figure


def curves(histories: Mapping[str, Mapping[str, list[float]]], measure: str) -> Figure:
    """A network's loss or accuracy at each epoch, on its training rows and on held-out runs."""
    figure, panels = _panels(histories, PER_ROW, 2.1)
    for axes, history in zip(panels, histories.values(), strict=True):
        epochs = np.arange(1, len(history[measure]) + 1)
        axes.plot(epochs, history[measure], label="training")
        axes.plot(epochs, history[f"val_{measure}"], label="held-out runs")
        axes.set_ylim(0, 1.02 if measure == "accuracy" else None)
    _legend(figure, *panels[0].get_legend_handles_labels())
    figure.supxlabel("epoch")
    figure.supylabel(measure)
    return figure


def _panels(titles: Mapping[str, object], per_row: int, height: float) -> tuple[Figure, list[Axes]]:
    figure, rows = grid(math.ceil(len(titles) / per_row), min(per_row, len(titles)), height)
    panels = [axes for row in rows for axes in row]
    for axes in panels[len(titles) :]:
        axes.remove()
    for axes, title in zip(panels, titles, strict=False):
        axes.set_title(title)
    return figure, panels[: len(titles)]


def _legend(figure: Figure, handles: Sequence[Any], labels: Sequence[str]) -> None:
    figure.legend(handles, labels, loc="outside upper center", ncols=8, frameon=False)


def _places(groups: int, place: int, bars: int) -> list[float]:
    return [group - 0.4 + 0.8 * (place + 0.5) / bars for group in range(groups)]


def _finish_bars(axes: Axes, ticks: Sequence[str], measure: str) -> None:
    axes.set_xticks(range(len(ticks)), ticks)
    axes.set(ylim=(0, 1.02), ylabel=measure, axisbelow=True)
    axes.grid(axis="y", color="#e4e4e4")
    axes.spines[["top", "right"]].set_visible(False)
