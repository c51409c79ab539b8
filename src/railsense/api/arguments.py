"""Arguments that several functions share. Each is the command's option of the same name."""

import os
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TypeAlias, TypedDict, Unpack

from railsense.errors import RailsenseError, warn
from railsense.reading.formats import find_recordings
from railsense.reading.options import Names, ReadOptions, Units
from railsense.reading.placement import Placement
from railsense.scanning.options import ScanOptions
from railsense.scanning.verdicts import check_sensitivity

PathLike: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = PathLike | Iterable[PathLike]


class ReadingArguments(TypedDict, total=False):
    """How files are read; see `railsense.read`."""

    rate: float | None
    channels: Names
    units: Units
    columns: Names


class Scanning(ReadingArguments, total=False):
    """How recordings are read, located and judged. `speed` is in km/h."""

    gps: PathLike | None
    speed: float | None
    start: str | datetime | None
    start_km: float | None
    route: PathLike | None
    line: str | None
    stops: PathLike | None
    first_stop: str | None
    last_stop: str | None
    assets: PathLike | None
    sensitivity: float | None


def as_paths(paths: Paths) -> list[Path]:
    """Return one path or several as a list."""
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(it) for it in paths]


def scan_options(
    *,
    gps: PathLike | None = None,
    speed: float | None = None,
    start: str | datetime | None = None,
    start_km: float | None = None,
    route: PathLike | None = None,
    line: str | None = None,
    stops: PathLike | None = None,
    first_stop: str | None = None,
    last_stop: str | None = None,
    assets: PathLike | None = None,
    sensitivity: float | None = None,
    **reading: Unpack[ReadingArguments],
) -> ScanOptions:
    """Check the options of a scan."""
    check_sensitivity(sensitivity)
    gps, route, stops, assets = (
        None if it is None else Path(it) for it in (gps, route, stops, assets)
    )
    placement = Placement(
        gps, speed, start, start_km, route, assets, line, stops, first_stop, last_stop
    )
    return ScanOptions(ReadOptions.parse(**reading), placement, sensitivity)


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
