"""`railsense study`."""

import textwrap
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import railsense
from railsense.cli import options
from railsense.cli.printing import print_json, print_table


def command(
    kind: Annotated[str, Argument(metavar="contaminants|faults", help="Which paper's study.")],
    data: Annotated[list[Path], Argument(metavar="DATA", help="Class folders or a manifest.")],
    output: options.OutputFolder,
    window: Annotated[
        float | None,
        Option(metavar="SECONDS", help="Window length. [default: 0.5; for faults, whole clips]"),
    ] = None,
    classifiers: Annotated[
        str | None, Option(metavar="A,B", help="Only these, such as svm,rf. [default: all]")
    ] = None,
    features: Annotated[
        str | None, Option(metavar="A,B", help="Faults: only some of mfcc, cqt and hybrid.")
    ] = None,
    ctgan: Annotated[bool, Option(help="Faults: try generated rows too.")] = True,
    paper: Annotated[bool, Option(help="Run the paper's own protocol too.")] = True,
    steady: options.Steady = False,
    epochs: Annotated[
        int | None, Option(metavar="N", min=1, help="Contaminants: the CNN's epochs. [default: 50]")
    ] = None,
    rate: options.Rate = None,
    channels: options.Channels = None,
    units: options.Units = None,
    columns: options.Columns = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    json: options.Json = False,
) -> None:
    """Run all of one paper's experiments. Run it again to resume."""
    done = railsense.study(
        kind,
        data,
        output,
        window=window,
        classifiers=classifiers,
        features=features,
        ctgan=ctgan,
        paper=paper,
        steady=steady,
        epochs=epochs,
        seed=seed,
        jobs=jobs,
        rate=rate,
        channels=channels,
        units=units,
        columns=columns,
    )
    if json:
        print_json(done.results.to_dicts())
        return
    print(textwrap.fill(done.summary.caption, 100))
    print_table(done.summary.header, done.summary.rows)
    print()
    for protocol, meaning in done.protocols.items():
        print(textwrap.fill(f"{protocol}: {meaning}", 100, subsequent_indent="  "))
    print()
    for sentence in done.answer:
        print(textwrap.fill(sentence, 100))
    if done.simulated:
        print("The data is simulated, so these scores say nothing of accuracy on real track.")
    print(f"Wrote {done.page}")
