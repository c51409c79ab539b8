"""`railsense inspect`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import railsense
from railsense.cli import options
from railsense.cli.printing import exit_if_failed, print_json, print_table

if TYPE_CHECKING:
    from railsense.recording.survey import Survey

_GRAVITY = {True: "with gravity", False: "without gravity", None: ""}


def command(
    files: Annotated[list[Path], Argument(metavar="FILE", help="Recordings, or folders.")],
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw waveform and spectrogram: PNG, PDF or SVG.")
    ] = None,
    rate: options.Rate = None,
    channels: options.Channels = None,
    units: options.Units = None,
    columns: options.Columns = None,
    json: options.Json = False,
) -> None:
    """Show how each file is read, and whether it is usable."""
    result = railsense.inspect(
        files, plot=plot, rate=rate, channels=channels, units=units, columns=columns
    )
    if json:
        print_json(result.to_json())
    else:
        for at, survey in enumerate(result.files):
            _print_survey(survey, result.plots[at] if result.plots else None)
    exit_if_failed(result.failures)


def _print_survey(survey: "Survey", plot: Path | None) -> None:
    facts = [("length", f"{survey.duration_s:.3f} s at {survey.rate_hz:.6g} Hz")]
    if survey.start:
        zone = "" if survey.start.tzinfo else " (no time zone)"
        facts.append(("start", survey.start.isoformat(timespec="milliseconds") + zone))
    if survey.gps_fixes:
        facts.append(("GPS", f"{survey.gps_fixes} fixes"))
    for channel in survey.channels:
        level = (
            "empty" if channel.rms is None else f"rms {channel.rms:.4g}, peak {channel.peak:.4g}"
        )
        facts.append(
            ("channel", f"{channel.name} ({channel.unit}): {level} {_GRAVITY[channel.gravity]}")
        )
    facts += [("assumed", note) for note in survey.assumptions]
    facts += [("problem", problem) for problem in survey.problems]
    verdict = "" if survey.problems else "; no problems found"
    facts.append(("usable", f"{survey.usable_s:.1f} of {survey.duration_s:.1f} s{verdict}"))
    print_table(("file", survey.file), facts + [("plot", str(plot))] * bool(plot))
    print()
