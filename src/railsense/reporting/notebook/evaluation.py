"""An `Evaluation` in a notebook."""

from typing import TYPE_CHECKING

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
        "Accuracy": _accuracy(evaluation),
        "Chance": percent(max(supports) / sum(supports)),
        "Recordings right": percent(evaluation.recording_accuracy),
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


def _accuracy(evaluation: "Evaluation") -> str:
    bounds = evaluation.accuracy_interval
    interval = f" (95% interval {percent(bounds[0])} to {percent(bounds[1])})" if bounds else ""
    return f"{percent(evaluation.accuracy)} of windows{interval}"
