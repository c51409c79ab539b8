"""What the user said about where a run went, turned into a `Journey`."""

import math
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from functools import cached_property
from pathlib import Path

from railsense.errors import RailsenseError
from railsense.reading.gps.clock import align, parse_start
from railsense.reading.gps.files import log_beside, read_gps
from railsense.reading.gps.log import GpsLog
from railsense.recording.recording import Recording
from railsense.recording.ride import sense_motion
from railsense.track.assets import Assets
from railsense.track.chart import Chart
from railsense.track.fixes import Fixes
from railsense.track.journey import Journey
from railsense.track.motion import Motion
from railsense.track.odometry import TOP_SPEED
from railsense.track.route import OFF_ROUTE_M
from railsense.track.sync import find_clock_error
from railsense.track.units import KMH

DELAY_S = 1.0
"""A receiver's fixes may come this late. A clock that is no further off needs no mention."""
UNCHECKED_S = 3.0
"""The error that is allowed for in a clock that could not be checked."""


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
        if self.speed_kmh is not None and not 0 < self.speed_kmh <= KMH * TOP_SPEED:
            raise RailsenseError(
                f"--speed is {self.speed_kmh:g}, but must be above 0 and at most "
                f"{KMH * TOP_SPEED:.0f} km/h."
            )
        if self.start_km is not None and not math.isfinite(self.start_km):
            raise RailsenseError(f"--start-km is {self.start_km}, but must be a number.")
        if isinstance(self.start, str):
            parse_start(self.start)
        for option, value, needed, given in (
            ("--line", self.line_name, "--route", self.route),
            ("--first-stop", self.first_stop, "--stops", self.stops),
            ("--last-stop", self.last_stop, "--stops", self.stops),
        ):
            if value is not None and given is None:
                raise RailsenseError(f"{option} needs {needed}, the file that holds it.")
        for path in (self.route, self.assets, self.stops):
            if path is not None and (not path.exists() or path.is_dir()):
                raise RailsenseError(f"{path}: no such file. Check the name.")

    def read_maps(self) -> None:
        """Read the route, the stops and the assets now, so that a fault in one is told once."""
        _ = self.chart

    @property
    def log(self) -> GpsLog | None:
        """That of `gps`. A live receiver may be plugged in later, so only this requires it."""
        if self.gps is not None and not self.gps.exists():
            raise RailsenseError(f"{self.gps}: no such file. Check the name.")
        return read_gps(self.gps) if self.gps else None

    @cached_property
    def chart(self) -> Chart:
        start_m = None if self.start_km is None else 1000 * self.start_km
        if not (self.route or self.stops or self.assets):
            return Chart(start_m=start_m)
        from railsense.reading.gps.assets import read_assets, read_stops
        from railsense.reading.gps.routes import read_routes

        return Chart(
            read_routes(self.route, self.line_name) if self.route else (),
            start_m,
            read_stops(self.stops, self.first_stop, self.last_stop) if self.stops else None,
            self.first_stop,
            self.last_stop,
            read_assets(self.assets) if self.assets else Assets(),
        )

    @property
    def known_assets(self) -> Assets:
        return self.chart.assets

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

    @property
    def speed(self) -> float | None:
        """In m/s."""
        return None if self.speed_kmh is None else self.speed_kmh / KMH

    def journey(self, fixes: Fixes | None = None) -> Journey:
        """Return the journey of a live stream; without a finished log, it waits to be extended."""
        chart = self.chart
        if fixes is None and (route := chart.sole_route()):
            chart = replace(chart, routes=(route,))
        return Journey(fixes, speed=self.speed, chart=chart)


def plan_journey(recording: Recording, placement: Placement) -> Journey:
    """Place a recording by `--gps`, else by its own track, else by a log of the same stem.

    Extend the journey with each block's fixes: it takes them if it has none of those. With a log
    or stops, this reads the recording through once.
    """
    problems: list[str] = []
    if placement.gps is not None and (log := placement.log) is not None:
        fixes: Fixes | None = _aligned(log, placement.gps, recording, placement, problems)
    else:
        fixes = recording.fixes or _fixes_beside(recording, placement, problems)
    motion = sense_motion(recording) if fixes or placement.stops or recording.traced else None
    shared = fixes is recording.fixes
    if fixes is None and recording.traced:  # A speed from past positions alone lags by seconds.
        parts = [block.fixes for block in recording.blocks() if block.fixes]
        fixes = Fixes.join(parts) if parts else None
    error_s = 0.0
    if fixes and motion:
        fixes, error_s = _set_clock(fixes, motion, problems, shared=shared)
    journey = Journey(
        fixes, speed=placement.speed, chart=placement.chart, motion=motion, clock_error_s=error_s
    )
    journey.problems += problems
    if fixes and placement.route and journey.strays():
        raise RailsenseError(
            f"{placement.route}: no position of {recording.name} lies within {OFF_ROUTE_M:.0f} m "
            "of this route. Check that it is the right line, with longitude before latitude."
        )
    return journey


def _set_clock(
    fixes: Fixes, motion: Motion, problems: list[str], *, shared: bool
) -> tuple[Fixes, float]:
    """Return the fixes on the signal's clock, and how far off that may still be.

    With `shared`, one device stamped both, so only the receiver's delay lies between them.
    """
    found = find_clock_error(fixes, motion)
    if shared and (found is None or abs(found.shift_s) < DELAY_S):
        return fixes, DELAY_S
    if found is None:
        problems.append(
            "its clock could not be checked against the GPS log, which takes a few changes of "
            f"speed. Places allow for an error of {UNCHECKED_S:.0f} s."
        )
        return fixes, UNCHECKED_S
    if abs(found.shift_s) >= DELAY_S:
        side = "ahead of" if found.shift_s > 0 else "behind"
        problems.append(
            f"its clock is {abs(found.shift_s):.1f} s {side} the GPS log's, to judge by how the "
            "vehicle moved. The places are corrected for that."
        )
    return found.corrected(fixes), found.error_s


def _aligned(
    log: GpsLog, path: Path, recording: Recording, placement: Placement, problems: list[str]
) -> Fixes:
    problems += [f"{path.name}: {problem}" for problem in log.problems]
    return align(
        log,
        path,
        name=recording.name,
        start=placement.clock(recording),
        duration_s=lambda: recording.duration_s,
        report=problems.append,
    )


def _fixes_beside(recording: Recording, placement: Placement, problems: list[str]) -> Fixes | None:
    """Read the log beside a recording. Nobody asked for it, so if it is no use the scan goes on."""
    path = log_beside(recording.path) if recording.path else None
    if path is None:
        return None
    try:
        return _aligned(read_gps(path), path, recording, placement, problems)
    except RailsenseError as error:
        cause = str(error).removeprefix(f"{recording.name}: ")
        problems.append(f"{cause} For now, {path.name} is not used.")
        return None
