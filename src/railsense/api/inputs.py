"""Files, folders and recordings in memory, for the functions that take any of them."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

from railsense.api.arguments import PathLike, recordings_in
from railsense.errors import RailsenseError
from railsense.reading.formats import open_recording
from railsense.reading.options import ReadOptions
from railsense.recording.recording import Recording

Inputs: TypeAlias = PathLike | Recording | Iterable[PathLike | Recording]


def listed(inputs: Inputs) -> list[Path | Recording]:
    """Return one input or several as a list."""
    items = [inputs] if isinstance(inputs, str | os.PathLike | Recording) else inputs
    return [item if isinstance(item, Recording) else Path(item) for item in items]


def found_in(items: list[Path | Recording], besides: Path | None = None) -> list[Path | Recording]:
    """Return the recordings in the files and folders, then those in memory; at least one."""
    paths = [item for item in items if isinstance(item, Path)]
    held = [item for item in items if isinstance(item, Recording)]
    return [*(recordings_in(paths, besides=besides) if paths or not held else []), *held]


def opened(item: Path | Recording, options: ReadOptions) -> Recording:
    """Open a file. A recording in memory has been read already, so no option can apply to it."""
    if isinstance(item, Path):
        return open_recording(item, options)
    if options != ReadOptions():
        raise RailsenseError(
            f"{item.name}: is a Recording already, so rate, channels, units and columns cannot "
            "apply. Give them to railsense.read or Recording.from_array."
        )
    return item
