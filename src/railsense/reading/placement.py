"""What the user said about where a run went, turned into a `Journey`."""

import math
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cached_property
from pathlib import Path

from railsense.errors import RailsenseError, warn
from railsense.reading.gps.assets import read_assets
from railsense.reading.gps.clock import align, parse_start
from railsense.reading.gps.files import log_beside, read_gps
from railsense.reading.gps.log import GpsLog
from railsense.reading.gps.routes import read_route
from railsense.recording.recording import Recording
from railsense.track.assets import Assets
from railsense.track.fixes import Fixes
from railsense.track.journey import Journey
from railsense.track.odometry import TOP_SPEED
from railsense.track.route import OFF_ROUTE_M, Route


@dataclass(frozen=True)
class Placement:
    """The options that locate findings. Its files are read once, however many runs it places."""

    gps: Path | None = None
    speed_kmh: float | None = None
    start: str | datetime | None = None
    """When the recording began, or only the zone of its own clock, such as "Europe/Berlin"."""
    start_km: float | None = None
    route: Path | None = None
    assets: Path | None = None
    line_name: str | None = None
    stops: Path | None = None
    first_stop: str | None = None
    last_stop: str | None = None

    def __post_init__(self) -> None:
        if self.speed_kmh is not None and not 0 < self.speed_kmh <= 3.6 * TOP_SPEED:
            raise RailsenseError(
                f"--speed is {self.speed_kmh:g}, but must be above 0 and at most "
                f"{3.6 * TOP_SPEED:.0f} km/h."
            )
        if self.start_km is not None and not math.isfinite(self.start_km):
            raise RailsenseError(f"--start-km is {self.start_km}, but must be a number.")
        if isinstance(self.start, str):
            parse_start(self.start)
        for path in (self.gps, self.route, self.assets, self.stops):
            if path is not None and (not path.exists() or path.is_dir()):
                raise RailsenseError(f"{path}: no such file. Check the name.")

    def read_maps(self) -> None:
        """Read the route, the stops and the assets now, so that a fault in one is told once."""
        _ = self.line, self.known_assets

    @cached_property
    def log(self) -> GpsLog | None:
        return read_gps(self.gps) if self.gps else None

    @cached_property
    def line(self) -> Route | None:
        return read_route(self.route) if self.route else None

    @cached_property
    def known_assets(self) -> Assets:
        """Ask it `.at(start_m, end_m, latitude, longitude)` for the asset at a finding."""
        return read_assets(self.assets) if self.assets else Assets()

    @property
    def states_a_time(self) -> bool:
        """Whether `start` is a moment, which can be true of one recording only."""
        return isinstance(self._start, datetime)

    @property
    def _start(self) -> datetime | tzinfo | None:
        return parse_start(self.start) if isinstance(self.start, str) else self.start

    def clock(self, recording: Recording) -> datetime | None:
        """Return when a recording began, by `start` or by its own clock."""
        start = self._start
        if not isinstance(start, tzinfo):
            return start or recording.start
        if recording.start is None or recording.start.tzinfo is not None:
            return recording.start
        return recording.start.replace(tzinfo=start)

    def journey(self, fixes: Fixes | None = None) -> Journey:
        """Return a journey with these fixes; without any, it waits to be extended."""
        return Journey(
            fixes,
            speed=None if self.speed_kmh is None else self.speed_kmh / 3.6,
            route=self.line,
            start_m=None if self.start_km is None else 1000 * self.start_km,
        )


def plan_journey(recording: Recording, placement: Placement) -> Journey:
    """Place a recording by `--gps`, else by its own track, else by a log of the same stem.

    Extend the journey with each block's fixes: it takes them if it has none of those.
    """
    if placement.gps is not None and placement.log is not None:
        fixes: Fixes | None = _aligned(placement.log, placement.gps, recording, placement)
    else:
        fixes = recording.fixes or _fixes_beside(recording, placement)
    journey = placement.journey(fixes)
    if fixes and placement.route and journey.strays(fixes.time_s):
        raise RailsenseError(
            f"{placement.route}: no position of {recording.name} lies within {OFF_ROUTE_M:.0f} m "
            "of this route. Check that it is the right line, with longitude before latitude."
        )
    return journey


def _aligned(log: GpsLog, path: Path, recording: Recording, placement: Placement) -> Fixes:
    start = placement.clock(recording)
    return align(
        log, path, name=recording.name, start=start, duration_s=lambda: recording.duration_s
    )


def _fixes_beside(recording: Recording, placement: Placement) -> Fixes | None:
    """Read the log beside a recording. Nobody asked for it, so if it is no use the scan goes on."""
    path = log_beside(recording.path) if recording.path else None
    if path is None:
        return None
    try:
        return _aligned(read_gps(path), path, recording, placement)
    except RailsenseError as error:
        warn(f"{error} For now, {path.name} is not used.")
        return None
