"""`railsense scan`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

from typer import Argument, Option

import railsense
from railsense.cli import options
from railsense.cli.printing import exit_if_failed, print_json, print_rows, printable, quoted
from railsense.model.labels import called

if TYPE_CHECKING:
    from railsense.api.scan import Batch

SHOWN = 10
COLUMNS = (
    *("recording", "channel", "rail", "label", "start_s", "end_s", "start_m", "between"),
    "severity_db",
)


def command(
    paths: Annotated[
        list[Path],
        Argument(
            metavar="[MODEL] RECORDING",
            help="Files or folders of rides. Without a model from `train`, it learns from them.",
        ),
    ],
    output: options.OutputFolder,
    gps: options.Gps = None,
    speed: options.Speed = None,
    start: options.Start = None,
    start_km: options.StartKm = None,
    route: options.Route = None,
    line: options.Line = None,
    stops: options.Stops = None,
    first_stop: options.FirstStop = None,
    last_stop: options.LastStop = None,
    assets: options.Assets = None,
    sensitivity: options.Sensitivity = None,
    rate: options.Rate = None,
    channels: options.Channels = None,
    units: options.Units = None,
    columns: options.Columns = None,
    jobs: options.Jobs = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster: tcp://HOST:8786.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Scan recordings, and write ranked findings and a report."""
    model, recordings = _split(paths)
    batch = railsense.scan(
        model,
        recordings,
        output,
        gps=gps,
        speed=speed,
        start=start,
        start_km=start_km,
        route=route,
        line=line,
        stops=stops,
        first_stop=first_stop,
        last_stop=last_stop,
        assets=assets,
        sensitivity=sensitivity,
        rate=rate,
        channels=channels,
        units=units,
        columns=columns,
        jobs=jobs,
        scheduler=scheduler,
    )
    if json:
        _print_misfits(batch, sys.stderr)
        print_json([finding.row() for finding in batch.findings])
    else:
        print_batch(batch, output)
        print(f"To listen and mark: railsense review {quoted(output)}")
    exit_if_failed(batch.failures)


def _split(paths: list[Path]) -> tuple[Path | None, list[Path]]:
    """Take the first path for the model if it is one, or if it cannot be a recording either."""
    from railsense.model.file import is_model
    from railsense.reading.formats import may_be_recording

    first, *others = paths
    if is_model(first) or (others and not may_be_recording(first)):
        return first, others
    return None, paths


def _print_misfits(batch: "Batch", file: TextIO | None = None) -> None:
    misfits = [scan for scan in batch.scans if scan.misfit]
    for scan in misfits[:SHOWN]:
        print(printable(f"{scan.recording}: {scan.misfit}"), file=file)
    if misfits[SHOWN:]:
        print(f"The model does not fit {len(misfits) - SHOWN:,} more; see the report.", file=file)


def print_batch(batch: "Batch", output: Path) -> None:
    """Print the worst findings, what was not assessed, and where the rest is."""
    from railsense.reporting.wording import counted, duration, percent

    findings, unheard = batch.findings, batch.not_assessed_s
    _print_misfits(batch)
    print_rows(
        COLUMNS, [it.row() | {"label": called(it.label, it.kind)} for it in findings[:SHOWN]]
    )
    resumed = f", {batch.resumed:,} of them scanned earlier" if batch.resumed else ""
    print(
        f"{counted(len(findings), 'finding')} in {counted(len(batch.scans), 'recording')} "
        f"({duration(batch.duration_s)}){resumed}."
    )
    reasons = ", ".join(f"{reason} {duration(seconds)}" for reason, seconds in unheard.items())
    share = percent(sum(unheard.values()) / batch.duration_s)
    print(f"Not assessed: {share} ({reasons})." if unheard else "Not assessed: none.")
    print(f"Report: {output / 'report.html'}")
