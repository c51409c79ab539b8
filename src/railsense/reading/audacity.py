"""Audacity's label tracks: start, end and text, in seconds, separated by tabs."""

from dataclasses import dataclass
from pathlib import Path

from railsense.errors import RailsenseError, warn
from railsense.reading.text import read_text, to_number


@dataclass(frozen=True)
class Label:
    """A labelled stretch of a recording."""

    start_s: float
    end_s: float
    text: str


def read_label_track(path: Path) -> list[Label]:
    """Read the labelled regions. Points have no length, and are left out with a warning."""
    labels, unused = [], 0
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not line.strip() or line.lstrip(' "').startswith(("\\", "#")):  # \ marks frequencies.
            continue
        *times, text = (cell.strip().strip('"') for cell in [*line.split("\t"), "", ""][:3])
        start, end = (to_number(time.replace(",", "."), ".") for time in times)
        if start is None or end is None or end < start:
            raise RailsenseError(
                f"{path}, line {number}: {line[:60]!r} is not a label. Each line needs a start, "
                "a later end and a text, with tabs between, as Audacity exports them."
            )
        if end > max(start, 0) and text:
            labels.append(Label(max(start, 0.0), end, text))
        else:
            unused += 1
    if unused:
        warn(f"{path}: {unused} label(s) without a length or a text are left out")
    return labels
