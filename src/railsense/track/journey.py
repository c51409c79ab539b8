"""Where a vehicle was, and how fast it moved, at any time of a recording."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from railsense.arrays import Floats, Ints
from railsense.track.chart import Chart
from railsense.track.estimate import Basis, Clues, Estimate
from railsense.track.fixes import Fixes
from railsense.track.geodesy import to_degrees
from railsense.track.halts import Halts
from railsense.track.inertia import felt_halts
from railsense.track.measuring import Origin
from railsense.track.motion import Motion
from railsense.track.odometry import Odometer, Speedometer
from railsense.track.pace import Pace
from railsense.track.positions import Positions
from railsense.track.route import Route
from railsense.track.series import Series
from railsense.track.smoothing import CONTEXT
from railsense.track.stops import DASH
from railsense.track.trail import POINT, SPEED, Trail

STANDSTILL = 0.3
"""In m/s."""
JITTER = 1.0
"""In m/s: the speed that a receiver may state while its positions show a stop."""
SAMPLES = (np.arange(8) + 0.5) / 8
"""The points of a window at which its speed is read."""
LONGEST_MEMORY_S = 1800.0
"""What a stream keeps of the time since its count of metres last had a reading."""


@dataclass(frozen=True)
class Places:
    """One place for each time that was asked about; NaN where it is unknown."""

    chainage_m: Floats
    latitude: Floats
    longitude: Floats
    direction: Ints
    """+1 towards higher chainage, -1 towards lower, 0 unknown."""
    error_m: Floats
    """How far off the place may be: it is nearer at least nine times in ten."""


class Whereabouts(NamedTuple):
    """A moment, told by the stops. None stands for unknown."""

    between: str | None
    after_stop_s: float | None
    after_stop_m: float | None


class Journey:
    """Speed and place on a recording's clock, from the best of the sources at hand.

    `fixes` is a whole GPS log, whose clock may be `clock_error_s` off; a journey that has one
    ignores `extend`. `speed` is a constant in m/s, and overrides any other. `motion` is what the
    whole recording's signal says.
    """

    def __init__(
        self,
        fixes: Fixes | None = None,
        *,
        speed: float | None = None,
        chart: Chart | None = None,
        motion: Motion | None = None,
        clock_error_s: float = 0.0,
    ) -> None:
        self._chart, self._constant, self._motion = chart or Chart(), speed, motion
        self._clock_error_s = clock_error_s
        self._positions, self._speedometer, self._odometer = Positions(), Speedometer(), Odometer()
        self._trailing, self._halts, self._origin = Series(), Halts(), Origin()
        self._trail: Trail | None = None
        self._estimate: Estimate | None = None
        self._whole, self._finished = fixes is not None, False
        self.problems: list[str] = []
        """What the user should know about these places, each said once. It only grows."""
        if fixes is not None:
            self._add(fixes)

    def extend(self, fixes: Fixes) -> None:
        """Take in fixes from a block or a live receiver. Those that come too late are dropped."""
        if not self._whole and (positions := self._add(fixes)):
            self._trailing.append(*self._positions.trailing_speeds(positions))

    def stand(self, start_s: float, end_s: float) -> None:
        """Learn that the signal shows no movement then. Calls come in time order, and may touch."""
        self._halts.add(start_s, end_s)
        if not self._whole and self._motion is None:
            self._estimate = None

    def finish(self) -> None:
        """Learn that the recording has ended, so that every place may use its future."""
        self._finished = True
        if not self._whole or self._motion is None:
            self._estimate = None
        self._tell_problems()

    @property
    def basis(self) -> Basis | None:
        """What chainage is measured by: a route, a distance column, stops or the metres gone."""
        return self._estimated().basis

    @property
    def route(self) -> Route | None:
        """The route that chainage is measured along."""
        return self._estimated().route

    @property
    def digest(self) -> str | None:
        """Equal for journeys whose chainage is that of one route, or of one list of stops."""
        line = self.route or (self._chart.stops if self.basis == "stops" else None)
        return line.digest if line else None

    def measured_speeds(self, start_s: Floats, end_s: Floats) -> Floats:
        """Return the mean speed of each window in m/s, where an instrument measured it; else NaN.

        Of the fixes that came by `extend`, only those before a window's end count for it, so the
        result does not depend on how they were cut into blocks.
        """
        if self._constant is not None or not self._has_readings:
            return np.full(len(start_s), np.nan)
        times = start_s[:, None] + (end_s - start_s)[:, None] * SAMPLES
        speeds = self._speeds_at(times.ravel(), hindsight=self._whole).reshape(times.shape)
        counts = np.isfinite(speeds).sum(axis=1)
        return np.asarray(np.nansum(speeds, axis=1) / np.where(counts, counts, np.nan))

    def speeds(self, start_s: Floats, end_s: Floats) -> Floats:
        """Return `measured_speeds`, else the constant speed, else what the course implies."""
        if self._constant is not None:
            return np.full(len(start_s), self._constant)
        speeds = self.measured_speeds(start_s, end_s)
        settled = self._whole or (self._motion is not None and not self._has_readings)
        if settled and np.isnan(speeds).any():
            first, last = (self._estimated().course.at(it)[0] for it in (start_s, end_s))
            implied = abs(last - first) / np.maximum(end_s - start_s, 1e-9)
            return np.where(np.isnan(speeds), implied, speeds)
        return speeds

    def places(self, times_s: Floats) -> Places:
        """Return the place at each time."""
        times, estimate = np.asarray(times_s, np.float64), self._estimated()
        self._tell_problems()
        course, trail = estimate.course, self._smoothed()
        metres, error = course.at(times)
        latitude = longitude = np.full(len(times), np.nan)
        if len(trail) or estimate.route is not None:
            rows = trail.at(times)
            points, hidden = rows[:, POINT], np.isnan(rows[:, 0])
            own_error = np.hypot(trail.error_m, np.nan_to_num(rows[:, SPEED]) * self._clock_error_s)
            error = np.where(np.isnan(metres) & ~hidden, own_error, error)
            if estimate.route is not None:
                points[hidden] = estimate.route.points_at(metres[hidden])
            latitude, longitude = to_degrees(points)
        direction = np.where(np.isfinite(metres), course.directions(times), 0).astype(np.int8)
        chainage = course.on_lap(metres, metres) + estimate.offset_m
        return Places(chainage, latitude, longitude, direction, error)

    def spans(self, start_s: Floats, end_s: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the lowest and highest chainage of each stretch of time, and their error.

        A stretch is cut where chainage jumps or is lost: it keeps the part that holds its middle.
        """
        estimate, middle_s = self._estimated(), (start_s + end_s) / 2
        course = estimate.course
        times = np.clip([start_s, middle_s, end_s], *course.reach(middle_s))
        times[1] = middle_s
        metres, error = (it.reshape(3, -1) for it in course.at(times.ravel()))
        chainage = course.on_lap(metres, metres[1]) + estimate.offset_m
        return chainage.min(axis=0), chainage.max(axis=0), error.max(axis=0)

    def whereabouts(self, times_s: Floats) -> list[Whereabouts]:
        """Tell each time by the stops around it: by name if they have one, else by number."""
        counts, last = self._halts.count(times_s), self._halts.count(np.array([np.inf]))[0]
        moments = zip(
            times_s.tolist(), counts.tolist(), self._halts.since_s(times_s).tolist(), strict=True
        )
        told = []
        for time_s, count, since_s in moments:
            after = (
                f"stop {count + 1}" if count < last else "end" if self._finished else "next stop"
            )
            numbered = (f"stop {count}" if count else "start") + DASH + after if last else None
            names, after_m = self._estimated().stops_around(time_s) or (numbered, None)
            told.append(Whereabouts(names, round(since_s, 1) if count else None, after_m))
        return told

    def strays(self) -> bool:
        """Return whether there are positions, and all of them are off every route."""
        return self.basis == "route" and bool(np.isnan(self._estimated().course.rows.metres).all())

    def forget(self, before_s: float) -> None:
        """Release what times from `before_s` on do not need. Chainage carries on."""
        if not self._whole:
            if (count := self._estimated().count) is not None and count.time[0] <= before_s:
                self._origin = count.origin_by(before_s)
                before_s = max(self._origin.time_s, before_s - LONGEST_MEMORY_S)
            for series in self._positions, self._speedometer, self._odometer, self._trailing:
                series.drop_before(before_s, spare=CONTEXT)
            self._trail = self._estimate = None
        self._halts.forget(before_s)

    @property
    def _has_readings(self) -> bool:
        return bool(len(self._positions) or len(self._speedometer) or len(self._odometer))

    def _add(self, fixes: Fixes) -> int:
        count, speeds = self._positions.add(fixes)
        self._speedometer.add(fixes.time_s, speeds)
        self._odometer.add(fixes.time_s, fixes.distance)
        self._trail, self._estimate = None if count else self._trail, None
        return count

    def _smoothed(self) -> Trail:
        if self._trail is None:
            self._trail = Trail.through(self._positions.time, self._positions.values)
        return self._trail

    def _estimated(self) -> Estimate:
        if self._estimate is None:
            trail, motion = self._smoothed(), self._motion
            halts = felt_halts(motion) if motion else self._halts
            speeds = trail.speed if len(trail) else self._speedometer.values[:, 0]
            speeds = np.array([self._constant]) if self._constant else speeds[speeds > JITTER]
            pace = Pace(halts, partial(self._speeds_at, hindsight=True), motion, speeds)
            clues = Clues(
                trail,
                self._speedometer,
                self._odometer,
                self._constant,
                pace,
                self._origin,
                self._clock_error_s,
                self._whole or self._finished,
            )
            self._estimate = Estimate(clues, self._chart)
        return self._estimate

    def _tell_problems(self) -> None:
        self.problems += [it for it in self._estimated().problems if it not in self.problems]

    def _speeds_at(self, times: Floats, *, hindsight: bool) -> Floats:
        if hindsight:
            stated, trail = self._speedometer.interpolate(times)[:, 0], self._smoothed()
            rows = trail.at(times)
            seen = rows[:, SPEED]
            if len(trail):  # a receiver that has lost its position may go on to state a standstill
                stated[np.isnan(rows[:, 0]) & (stated == 0)] = np.nan
        else:
            stated, seen = self._speedometer.latest(times), self._trailing.latest(times)
        stated = np.where(np.isnan(stated), self._odometer.speeds(times), stated)
        overruled = np.isnan(stated) | ((seen == 0) & (stated < JITTER))
        return np.asarray(np.maximum(np.where(overruled, seen, stated), 0))
