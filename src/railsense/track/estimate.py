"""One estimate of a ride's course, from the best of the sources at hand."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from railsense.arrays import Floats
from railsense.track.bridging import Bridges
from railsense.track.chart import Chart, followed
from railsense.track.course import Anchor, Course, Waypoints
from railsense.track.measuring import Count, Marks, Origin, by_column, by_constant, on_route
from railsense.track.odometry import Odometer, Speedometer
from railsense.track.pace import MEASURED, Pace
from railsense.track.retracing import fold
from railsense.track.route import OFF_ROUTE_M, Route
from railsense.track.series import REACH_S
from railsense.track.stops import Stations
from railsense.track.trail import Trail

Basis: TypeAlias = Literal["route", "column", "stops", "travelled"]


@dataclass(frozen=True)
class Clues:
    """All that is known of a ride so far."""

    trail: Trail
    speedometer: Speedometer
    odometer: Odometer
    constant: float | None
    pace: Pace
    origin: Origin
    clock_error_s: float
    finished: bool
    """Whether the whole ride is here. Only then can it be laid on itself, or on a list of stops."""


class Estimate:
    """The `course`, whose chainage lacks `offset_m`, and what it was measured by."""

    def __init__(self, clues: Clues, chart: Chart) -> None:
        self._clues, self._chart = clues, chart
        self.basis: Basis | None = None
        self.route: Route | None = None
        self.offset_m = chart.start_m or 0.0
        self.count: Count | None = None
        self.course = Course()
        self.stations: Stations | None = None
        self._bounds: Floats = np.empty((0, 4))
        """See `Bridges.bounds`; in time order."""
        self.problems: list[str] = []
        if (marks := self._measure()) is not None:
            self.stations = self._place_stops(marks)
            self._fill(marks)
        if chart.stops is not None and self.stations is None:
            self._go_by_stops()
        self._mention_unused()

    def stops_around(self, time_s: float) -> tuple[str, float] | None:
        """Name the stops that the vehicle surely was between, and say how far past the first."""
        times = np.array([time_s])
        metres, error = (float(it[0]) for it in self.course.at(times))
        if self.stations is None or np.isnan(metres):
            return None
        low = high = metres
        at = int(np.searchsorted(self._bounds[:, 0], time_s, "right")) - 1
        if at >= 0 and time_s <= self._bounds[at, 1]:
            low, high = np.clip([metres - error, metres + error], *self._bounds[at, 2:])
        found = self.stations.around(low, high, int(self.course.directions(times)[0]))
        return found and (found[0], round(abs(metres - found[1]), 1))

    def _measure(self) -> Marks | None:
        clues = self._clues
        if len(clues.trail) and self._chart.routes:
            return self._measure_on_route()
        if len(clues.odometer):
            return self._read_column()
        if not (len(clues.trail) or len(clues.speedometer) or clues.constant):
            return None
        self.basis = "travelled"
        if clues.constant and not len(clues.trail):
            return by_constant(clues.constant, clues.pace.halts)
        whole = (
            Count.along(clues.trail, clues.pace)
            if len(clues.trail)
            else Count.by(clues.speedometer, clues.pace)
        )
        binding = self._chart.start_m is not None or clues.origin != Origin()
        count = self.count = whole.since(clues.origin, clues.pace, binding=binding)
        if not len(clues.trail):
            marks = count.marks(1 + MEASURED.length * count.metres)
        else:
            trail = clues.trail.from_row(len(whole.time) - len(count.time))
            folded = fold(trail, count.metres) if clues.finished else None
            marks = count.marks(trail.error_m, folded)
        runs_back = (np.diff(marks.rows.metres) < 0).sum() > len(count.time) / 100
        if runs_back:
            self.problems.append(
                "it runs back over its own track, so chainage falls again there. Left and right "
                "are taken as seen in the direction of travel."
            )
        if np.isnan(marks.rows.metres).any():
            self.problems.append(
                "the distance travelled through an outage is unknown, so there is no chainage "
                "after it. With GPS positions, --route gives chainage whatever came before."
            )
        return marks

    def _measure_on_route(self) -> Marks:
        trail, routes = self._clues.trail, self._chart.routes
        moving = trail.points[trail.speed > 0] if (trail.speed > 0).any() else trail.points
        if len(routes) > 1:
            routes = followed(routes, moving, within_m=OFF_ROUTE_M) or routes
            if routes[0].name:
                self.problems.append(
                    f"of the lines in --route, it is measured along {routes[0].name}."
                )
        self.basis, self.route = "route", routes[0]
        marks = on_route(trail, self.route)
        off = np.isnan(marks.rows.metres) & (trail.time >= 0)
        if off.any():
            self.problems.append(
                f"positions over {OFF_ROUTE_M:.0f} m from the route have no chainage."
            )
        return marks

    def _read_column(self) -> Marks:
        self.basis, clues = "column", self._clues
        marks = by_column(clues.odometer)
        if self._chart.start_m is None:
            return marks
        self.offset_m -= clues.odometer.at_start
        jumped = clues.odometer.values[:, 1] > 0
        if jumped.any():
            self.problems.append(
                "the distance column jumps, so --start-km gives no chainage after that. If the "
                "column holds the line's own chainage, leave out --start-km."
            )
        return replace(
            marks, rows=replace(marks.rows, metres=np.where(jumped, np.nan, marks.rows.metres))
        )

    def _place_stops(self, marks: Marks) -> Stations | None:
        """Return the stops on the marks' chainage, if that can be done without the halts."""
        chart, trail = self._chart, self._clues.trail
        if chart.stops is None:
            return None
        if self.route is not None:
            return self._stops_on(self.route)
        if chart.stops.has_positions and len(trail):
            return Stations.of(
                chart.stops, chart.stops.beside(trail, Course(marks.rows).at(trail.time)[0])
            )
        line_chainage = self.basis == "column" or chart.start_m is not None
        if chart.stops.has_chainage and line_chainage and not (chart.first_stop or chart.last_stop):
            return Stations.of(chart.stops, chart.stops.stated_m - self.offset_m)
        return None

    def _stops_on(self, route: Route | None) -> Stations | None:
        stops, start_m = self._chart.stops, self._chart.start_m or 0.0
        assert stops is not None
        if route is not None and stops.has_positions:
            metres = stops.along(route)
        else:
            metres = stops.spaced_m - start_m * stops.has_chainage
        return Stations.of(stops, metres, route.lap_m if route else None)

    def _fill(self, marks: Marks) -> None:
        """Make the course of the marks, and of what can be said between and beyond them."""
        clues, rows = self._clues, marks.rows
        error = np.hypot(rows.error_m, np.nan_to_num(marks.speed) * clues.clock_error_s)
        marks = replace(marks, rows=replace(rows, error_m=error))
        bridges = Bridges(clues.pace, self.stations, self.route)
        known = np.isfinite(rows.metres)
        for at in np.flatnonzero(marks.hidden & ~marks.broken & known[1:] & known[:-1]).tolist():
            bridges.span(marks.anchor(at), marks.anchor(at + 1))
        for row, order in (0, -1), (len(rows) - 1, 1):
            if known[row]:
                self._reach_out(bridges, marks.anchor(row), order)
        breaks = Waypoints.unknown((rows.time[1:] + rows.time[:-1])[marks.broken] / 2)
        lap_m = self.route.lap_m if self.route else None
        merged = Waypoints.merged([marks.rows, breaks, *bridges.rows])
        self._adopt(Course(merged, lap_m, marks.turning_m, sparse=len(clues.trail) > 0), bridges)

    def _reach_out(self, bridges: Bridges, known: Anchor, order: int) -> None:
        """Carry the course on from its first or its last mark."""
        span = self._clues.pace.span
        if span is not None and order * (span[order > 0] - known.time_s) > REACH_S:
            bridges.lead(known, span[order > 0])
        else:
            onward_m = order * REACH_S * np.nan_to_num(known.speed) * known.direction
            row = known.time_s + order * REACH_S, known.metres + onward_m, known.error_m
            bridges.rows.append(Waypoints(*np.array(row)[:, None]))

    def _adopt(self, course: Course, bridges: Bridges) -> None:
        self.course, self._bounds = course, np.array(sorted(bridges.bounds)).reshape(-1, 4)

    def _go_by_stops(self) -> None:
        chart, pace = self._chart, self._clues.pace
        assert chart.stops is not None
        if self.basis == "route" or pace.span is None:
            if self._clues.finished or self.basis == "route":
                self.problems.append(
                    "--stops is not used: the positions do not pass them in their order."
                )
            return
        route = chart.sole_route()
        if (stations := self._stops_on(route)) is None:
            self.problems.append(
                "--stops is not used: the stops do not lie along --route in their order."
            )
            return
        first_m, last_m = (
            stations.metres[np.isin(stations.listed, chart.stops.find(name) if name else [])]
            for name in (chart.first_stop, chart.last_stop)
        )
        straightened = route is None and not chart.stops.has_chainage
        bridges = Bridges(pace, stations, route, straightened)
        fits = bridges.tour(*pace.span, first_m, last_m)
        if bridges.rows:
            self.basis, self.route, self.stations = "stops", route, stations
            self.offset_m, self.count = chart.start_m or 0.0, None
            self._adopt(Course(Waypoints.merged(bridges.rows), stations.lap_m), bridges)
        self._mention_doubt(bridges, fits)

    def _mention_doubt(self, bridges: Bridges, fits: bool) -> None:
        chart = self._chart
        ends = {"--first-stop": chart.first_stop, "--last-stop": chart.last_stop}
        lacking = [option for option, given in ends.items() if not given]
        hint = f" Say where it began or ended with {' or '.join(lacking)}." if lacking else ""
        if not fits:
            self.problems.append(
                "its halts do not fit --stops, so they are only numbered. Check the list, and the "
                "names of the first and the last stop." + hint
            )
        elif not bridges.rows:
            self.problems.append(
                "which halt was at which of --stops is ambiguous, so they are only numbered." + hint
            )
        elif bridges.doubtful:
            self.problems.append(
                f"for {bridges.doubtful} of its halts it is ambiguous which stop they were at, so "
                "places near them are rough or empty." + hint
            )
        if bridges.turns > 1:  # Evenly spaced stops fit any ride, if it may shuttle between them.
            self.problems.append(
                f"to fit --stops, it must have turned back {bridges.turns} times. If it did not, "
                "its places are wrong: list every stop that the ride passed."
            )

    def _mention_unused(self) -> None:
        chart, has_positions = self._chart, bool(len(self._clues.trail) or self.route)
        if chart.routes and self.route is None:
            self.problems.append(
                "has no positions, so --route is not used. Give a log with --gps, or the line's "
                "stops with --stops."
            )
        missed = chart.assets.out_of_reach(
            by_chainage=self.basis is not None, by_position=has_positions
        )
        if missed:
            lacks = "positions" if self.basis else "chainage"
            self.problems.append(
                f"has no {lacks}, so {missed} of the {len(chart.assets)} in --assets are not used. "
                "Give a log with --gps, or --stops and --route."
            )
