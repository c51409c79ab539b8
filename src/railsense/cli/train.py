"""`railsense train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import railsense
from railsense.cli import options
from railsense.cli.evaluate import print_normal, print_scores
from railsense.cli.printing import print_json


def command(
    data: Annotated[
        list[Path],
        Argument(metavar="DATA", help="Class folders, manifests, or ordinary track alone."),
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="File to write.")],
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
    """Fit a recipe, and save it with its cross-validated score."""
    card = railsense.train(
        data,
        output,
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
    ).card
    if json:
        print_json(card.model_dump(mode="json", exclude={"test_vector"}))
        return
    if card.scores:
        print_scores(card.scores)
    else:
        print_normal(card.normal)
        print("No score, as there is nothing to test. A scan reports departures as unknown.")
    names = ", ".join(f"{channel.name} ({channel.unit})" for channel in card.channels)
    print(f"Input: {names} at {card.rate_hz:g} Hz, in windows of {card.window_s:g} s")
    if card.chosen:
        print("Chose:", ", ".join(f"{name} {share:.2f}" for name, share in card.chosen.items()))
    print(f"Saved {output}")
