"""How files are read, and whether they are usable."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from railsense.api.checking import checked
from railsense.api.inputs import Inputs, PathLike, found_in, listed, opened
from railsense.errors import RailsenseError, lookup
from railsense.output import check_target, staged_file
from railsense.progress import steps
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


@checked
def inspect(
    files: Inputs,
    *,
    plot: PathLike | None = None,
    rate: float | None = None,
    channels: Names = None,
    units: Units = None,
    columns: Names = None,
) -> Inspection:
    """Read recordings to their end, and report what was assumed and what is wrong.

    Parameters
    ----------
    files
        Files, folders or `Recording`s.
    plot
        A picture of the waveform and the spectrogram: PNG, PDF, SVG or JPG. Several recordings get
        one each, numbered in order: `plot-1.png`, `plot-2.png`.
    rate, channels, units, columns
        How files are read; see `railsense.read`.

    Examples
    --------
    >>> import numpy as np, railsense
    >>> silence = railsense.Recording.from_array(np.zeros(8000), 8000)
    >>> railsense.inspect(silence).files[0].problems
    ('silence in mono: the whole recording',)
    """
    options = ReadOptions.parse(rate=rate, channels=channels, units=units, columns=columns)
    items = found_in(listed(files))
    targets = [] if plot is None else _targets(Path(plot), items)
    surveys, failures = [], []
    for item in steps(items, "Inspecting", len(items)):
        try:
            recording = opened(item, options)
            surveys.append(survey(recording))
        except (RailsenseError, OSError) as error:
            if len(items) == 1:
                raise
            failures.append(str(error))
            continue
        if targets:
            _draw(recording, surveys[-1].duration_s, targets[len(surveys) - 1])
    return Inspection(tuple(surveys), tuple(targets[: len(surveys)]), tuple(failures))


def _targets(plot: Path, items: list[Path | Recording]) -> list[Path]:
    lookup(PLOT_TYPES, plot.suffix.lower(), "type of plot")
    numbers = [f"-{at + 1}" for at in range(len(items))] if len(items) > 1 else [""]
    targets = [plot.with_stem(plot.stem + number) for number in numbers]
    for target in targets:
        check_target(target, (it for it in items if isinstance(it, Path)), ours=_is_plot)
    return targets


def _is_plot(path: Path) -> bool:
    """Matplotlib signs a PDF at its end, and other pictures at their start."""
    with path.open("rb") as file:
        start = file.read(2048)
        file.seek(max(0, path.stat().st_size - 2**14))
        return b"Matplotlib" in start + file.read()


def _draw(recording: Recording, duration_s: float, path: Path) -> None:
    from railsense.reporting.signal_figure import draw_signal

    with staged_file(path, ours=_is_plot) as staged:
        draw_signal(recording, duration_s, staged)
