"""`railsense evaluate`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import railsense
from railsense.cli import options
from railsense.cli.printing import print_json, print_table


def command(
    data: Annotated[list[Path], Argument(metavar="DATA", help="Class folders or manifests.")],
    model: Annotated[
        Path | None, Option("--model", metavar="MODEL", help="Test this model instead.")
    ] = None,
    recipe: options.Recipe = None,
    encoder: options.Encoder = None,
    amount: options.Amount = None,
    augment: options.Augment = None,
    window: options.Window = None,
    normal: options.Normal = None,
    sensitivity: options.Sensitivity = None,
    speed: options.Speed = None,
    gps: options.Gps = None,
    start: options.Start = None,
    route: options.Route = None,
    steady: options.Steady = False,
    rate: options.Rate = None,
    channels: options.Channels = None,
    units: options.Units = None,
    columns: options.Columns = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    json: options.Json = False,
) -> None:
    """Cross-validate a recipe by run, or test a model on new data."""
    evaluation = railsense.evaluate(
        data,
        model=model,
        recipe=recipe,
        encoder=encoder,
        amount=amount,
        augment=augment,
        window=window,
        normal=normal,
        sensitivity=sensitivity,
        speed=speed,
        gps=gps,
        start=start,
        route=route,
        steady=steady,
        rate=rate,
        channels=channels,
        units=units,
        columns=columns,
        seed=seed,
        jobs=jobs,
    )
    (print_json if json else print_scores)(evaluation.to_dict())


def print_normal(normal: str | None) -> None:
    """Say which class counts as ordinary track."""
    print(f"Normal class: {normal or 'none, so a scan reports every label'}")


def print_scores(scores: Mapping[str, Any]) -> None:
    """Print an evaluation."""
    print(f"Recipe: {scores['recipe']}\nSplit: {scores['split']}")
    print_normal(scores["normal"])
    if amount := scores["amount"]:
        fit = "" if amount["r2"] is None else f", R2 {amount['r2']:.3f}"
        print(
            f"Amount ({amount['column']}): mean error {amount['mae']:.3g}{fit}. Its 90% intervals "
            f"are {amount['width']:.3g} wide, and hold {amount['coverage']:.1%} of the true ones."
        )
    if scores["classes"]:
        _print_class_scores(scores)


def _print_class_scores(scores: Mapping[str, Any]) -> None:
    from railsense.reporting.claims import too_little

    if doubt := too_little(scores):
        print(doubt)
    bounds = scores["accuracy_interval"]
    interval = f" (95% interval {bounds[0]:.1%} to {bounds[1]:.1%})" if bounds else ""
    print(
        f"Accuracy: {scores['accuracy']:.1%} of windows{interval}, "
        f"{scores['recording_accuracy']:.1%} of recordings\n"
        f"Macro F1: {scores['macro_f1']:.3f}   "
        f"Calibration error: {scores['calibration_error']:.3f}\n"
        f"Unknown: {scores['unknown_rate']:.1%}   Not assessed: {scores['not_assessed_rate']:.1%}"
    )
    if events := scores["events"]:
        per_km = events["false_alarms_per_km"]
        print(
            f"Events found: {events['found']} of {events['labelled']}   "
            f"False alarms: {events['false_alarms_per_hour']:.1f} per hour"
            + ("" if per_km is None else f", {per_km:.2f} per km")
        )
    rows = zip(scores["classes"].items(), scores["confusion"], strict=True)
    print()
    print_table(
        ["class", "precision", "recall", "f1", "support", "predicted, in this order"],
        ([name, *own.values(), " ".join(f"{n:4}" for n in row)] for (name, own), row in rows),
    )
    print()
