"""`railsense features`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import railsense
from railsense.cli import options
from railsense.cli.printing import exit_if_failed


def command(
    files: Annotated[list[Path], Argument(metavar="FILE", help="Recordings, or folders.")],
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="The table: .csv or .parquet.")
    ],
    kind: Annotated[
        str,
        Option(
            metavar="A,B",
            help="Any of mfcc, cqt, stft, spectrum, texture, impulses, covariance, lags, waveform.",
        ),
    ] = "mfcc,cqt",
    window: Annotated[
        float | None, Option(metavar="SECONDS", help="Window length. [default: 1]")
    ] = None,
    whole: Annotated[bool, Option("--whole", help="Take each file as one window.")] = False,
    jobs: options.Jobs = None,
    rate: options.Rate = None,
    channels: options.Channels = None,
    units: options.Units = None,
    columns: options.Columns = None,
) -> None:
    """Write a table of features, with a row for each window and rail."""
    result = railsense.feature_table(
        files,
        kind=kind,
        output=output,
        window=window,
        whole=whole,
        jobs=jobs,
        rate=rate,
        channels=channels,
        units=units,
        columns=columns,
    )
    print(f"{output}: {result.table.height} rows, {result.table.width} columns")
    exit_if_failed(result.failures)
