"""How files are read, and whether they are usable."""

import warnings
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from railsense.api.arguments import PathLike, Paths, as_paths, recordings_in
from railsense.errors import RailsenseError, RailsenseWarning, lookup
from railsense.output import staged_file
from railsense.progress import steps
from railsense.reading.formats import open_recording
from railsense.reading.options import Names, ReadOptions, Units
from railsense.recording.recording import Recording
from railsense.recording.survey import Survey, survey

PLOT_TYPES = dict.fromkeys([".png", ".pdf", ".svg", ".jpg"])


@dataclass(frozen=True)
class Inspection:
    """What `inspect` found."""

    files: tuple[Survey, ...]
    plots: tuple[Path, ...]
    failures: tuple[str, ...]
    """A message for each file that could not be read."""

    def to_json(self) -> list[dict[str, Any]]:
        """Return what `inspect --json` prints."""
        return [
            asdict(file) | {"start": file.start and file.start.isoformat()} for file in self.files
        ]


def inspect(
    files: Paths,
    *,
    plot: PathLike | None = None,
    rate: float | None = None,
    channels: Names = None,
    units: Units = None,
    columns: Names = None,
) -> Inspection:
    """Read files or folders to their end, and report what was assumed and what is wrong.

    `plot` is a picture of the waveform and the spectrogram. Several recordings get one each,
    numbered in order: `plot-1.png`, `plot-2.png`.
    """
    options = ReadOptions.parse(rate=rate, channels=channels, units=units, columns=columns)
    paths = recordings_in(as_paths(files))
    if plot is not None:
        lookup(PLOT_TYPES, Path(plot).suffix.lower(), "type of plot")
    surveys, plots, failures = [], [], []
    for path in steps(paths, "Inspecting", len(paths)):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RailsenseWarning)  # They are the survey's problems.
            try:
                recording = open_recording(path, options)
                surveys.append(survey(recording))
            except (RailsenseError, OSError) as error:
                if len(paths) == 1:
                    raise
                failures.append(str(error))
                continue
            if plot is not None:
                number = f"-{len(surveys)}" if len(paths) > 1 else ""
                plots.append(Path(plot).with_stem(Path(plot).stem + number))
                _draw(recording, surveys[-1].duration_s, plots[-1])
    return Inspection(tuple(surveys), tuple(plots), tuple(failures))


def _draw(recording: Recording, duration_s: float, path: Path) -> None:
    from railsense.reporting.signal_figure import draw_signal

    with staged_file(path) as staged:
        draw_signal(recording, duration_s, staged)
