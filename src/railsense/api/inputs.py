"""Files, folders and recordings in memory, for the functions that take any of them."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeAlias

from railsense.errors import RailsenseError, warn
from railsense.reading.formats import find_recordings, open_recording
from railsense.reading.options import ReadOptions
from railsense.recording.recording import Recording

PathLike: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = PathLike | Iterable[PathLike]
Inputs: TypeAlias = PathLike | Recording | Iterable[PathLike | Recording]


def as_paths(paths: Paths) -> list[Path]:
    """Return one path or several as a list."""
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(it) for it in paths]


def recordings_in(given: Sequence[Path], *, besides: Path | None = None) -> list[Path]:
    """Return the recordings in some files and folders, less the file `besides`; at least one."""
    found = find_recordings(given, report=warn)
    if besides is not None and besides.exists():
        found = [path for path in found if not (path.exists() and path.samefile(besides))]
    if not found:
        where = ", ".join(map(str, given)) or "an empty list"
        raise RailsenseError(
            f"{where}: holds no recordings. Name sounds, tables or folders of them."
        )
    return found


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
