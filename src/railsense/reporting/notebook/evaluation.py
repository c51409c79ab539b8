"""An `Evaluation` in a notebook."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure

from railsense.reporting import figures
from railsense.reporting.figures import plain
from railsense.reporting.notebook.cell import cell
from railsense.reporting.wording import percent

if TYPE_CHECKING:
    from railsense.learning.evaluation import Evaluation

MEASURES = {"precision": "precision", "recall": "recall", "f1": "F1"}


def plot(evaluation: "Evaluation", figure: Figure | None) -> Figure:
    """What each class was taken for, beside its precision, recall and F1."""
    classes = list(evaluation.classes)
    if not classes and evaluation.amount:
        return _plot_amount(evaluation.recipe, evaluation.amount, figures.sized(6, 2.2, figure))
    figure = figures.sized(5 + 0.5 * len(classes), 2.2 + 0.4 * len(classes), figure)
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=[len(classes), len(MEASURES)])
    figures.confusion(left, evaluation.confusion, classes)
    left.set(xlabel="taken for (% of the row)", ylabel="true class")
    shares = np.array([[own[it] for it in MEASURES] for own in evaluation.classes.values()])
    figures.shaded_table(right, shares, 100 * shares, classes, list(MEASURES.values()))
    right.set_xlabel("%")
    figure.suptitle(f"{plain(evaluation.recipe)}: {_accuracy(evaluation)}")
    return figure


def html(evaluation: "Evaluation") -> str:
    supports = [own["support"] for own in evaluation.classes.values()]
    events = evaluation.events
    facts = {
        "Split": evaluation.split,
        "Amount": evaluation.amount and _amount(evaluation.amount),
        "Accuracy": _accuracy(evaluation),
        "Chance": percent(max(supports) / sum(supports)) if supports else None,
        "Recordings right": percent(evaluation.recording_accuracy or 0) if supports else None,
        "Normal class": evaluation.normal,
        "Unknown": percent(evaluation.unknown_rate),
        "Not assessed": percent(evaluation.not_assessed_rate),
        "Events": events
        and f"{events['found']} of {events['labelled']} found, "
        f"{events['false_alarms_per_hour']:.1f} false alarms an hour",
    }
    rows = [
        {"class": name}
        | {title: percent(own[measure]) for measure, title in MEASURES.items()}
        | {"windows": f"{own['support']:,}"}
        for name, own in evaluation.classes.items()
    ]
    return cell(f"Evaluation of {evaluation.recipe}", facts, rows)


def _plot_amount(recipe: str, amount: Mapping[str, Any], figure: Figure) -> Figure:
    axes = figure.subplots()
    shares = [100 * amount["coverage"], 100 * max(amount["r2"] or 0, 0)]
    bars = axes.barh(["inside the 90% interval", "variance explained (R²)"], shares)
    axes.bar_label(bars, fmt="%.1f", padding=3)
    axes.set(xlim=(0, 100), xlabel="%")
    figures.tidy(axes)
    figure.suptitle(f"{plain(recipe)}: {plain(amount['column'])}, mean error {amount['mae']:.3g}")
    return figure


def _amount(amount: Mapping[str, Any]) -> str:
    fit = "" if amount["r2"] is None else f", R² {amount['r2']:.2f}"
    held = f"{percent(amount['coverage'])} inside the 90% interval"
    return f"{amount['column']}: mean error {amount['mae']:.3g}{fit}, {held}"


def _accuracy(evaluation: "Evaluation") -> str | None:
    if evaluation.accuracy is None:
        return None
    bounds = evaluation.accuracy_interval
    interval = f" (95% interval {percent(bounds[0])} to {percent(bounds[1])})" if bounds else ""
    return f"{percent(evaluation.accuracy)} of windows{interval}"
