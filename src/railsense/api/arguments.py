"""Arguments that several functions share. Each is the command's option of the same name."""

from datetime import datetime
from pathlib import Path
from typing import TypedDict, Unpack

from railsense.api.inputs import PathLike
from railsense.reading.options import Names, ReadOptions, Units
from railsense.reading.placement import Placement
from railsense.scanning.options import ScanOptions
from railsense.scanning.verdicts import check_sensitivity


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
