"""Where a vehicle was, and how fast it moved, at any time of a recording."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from railsense.arrays import Floats, Ints
from railsense.errors import warn
from railsense.track.fixes import Fixes
from railsense.track.geodesy import to_degrees
from railsense.track.halts import Halts
from railsense.track.odometry import BASE_S, LEG, METRES, Odometer, Origin, Speedometer
from railsense.track.route import OFF_ROUTE_M, Route
from railsense.track.series import SPARSE_GAP_S, Series
from railsense.track.trace import POINT, SPEED, VELOCITY, Trace

STANDSTILL = 0.3
"""In m/s."""
JITTER = 1.0
"""In m/s: the speed that a receiver may state while its positions show a stop."""
SAMPLES = (np.arange(8) + 0.5) / 8
"""The points of a window at which its speed is read."""

Basis: TypeAlias = Literal["route", "column", "travelled"]


@dataclass(frozen=True)
class Places:
    """One place for each time that was asked about; NaN where it is unknown."""

    chainage_m: Floats
    latitude: Floats
    longitude: Floats
    direction: Ints
    """+1 towards higher chainage, -1 towards lower, 0 unknown."""
    error_m: Floats
    """How far off the place may be."""


class Journey:
    """Speed and place on a recording's clock, from the best of the sources at hand.

    `fixes` is a whole GPS log; a journey that has one ignores `extend`. `speed` is a constant in
    m/s, and overrides any other. `start_m` is the chainage at the start of `route`, else at time
    0; without it, chainage starts at 0, or is what a distance column says.
    """

    def __init__(
        self,
        fixes: Fixes | None = None,
        *,
        speed: float | None = None,
        route: Route | None = None,
        start_m: float | None = None,
    ) -> None:
        self.route, self.start_m, self._constant = route, start_m, speed
        self._trace, self._speedometer = Trace(), Speedometer()
        self._odometer, self._trailing = Odometer(), Series()
        self._halts = Halts()
        self._origins: dict[Series, Origin] = {}
        self.problems: list[str] = []
        """What the user should know about these places, each said once."""
        self._whole = fixes is not None
        if fixes is not None:
            self._add(fixes)

    def extend(self, fixes: Fixes) -> None:
        """Take in fixes from a block or a live receiver. Those that come too late are dropped."""
        if not self._whole and (positions := self._add(fixes)):
            self._trailing.append(*self._trace.trailing_speeds(positions))

    def measured_speeds(self, start_s: Floats, end_s: Floats) -> Floats:
        """Return `speeds` where an instrument measured them, and NaN where they are assumed."""
        if self._constant is not None:
            return np.full(len(start_s), np.nan)
        return self.speeds(start_s, end_s)

    def stand(self, start_s: float, end_s: float) -> None:
        """Learn that the signal shows no movement then. Calls come in time order, and may touch."""
        self._halts.add(start_s, end_s)

    def between(self, times_s: Floats) -> list[str | None]:
        """Name the stops before and after each time."""
        return [
            f"stop {count} \N{EN DASH} stop {count + 1}" if count else None
            for count in self._halts.count(times_s).tolist()
        ]

    @property
    def basis(self) -> Basis | None:
        """What chainage is measured by: the route, a distance column, or the metres travelled."""
        if self.route is not None and len(self._trace):
            return "route"
        if len(self._odometer.readings):
            return "column"
        moves = len(self._trace) or len(self._speedometer.speeds) or self._constant is not None
        return "travelled" if moves else None

    def speeds(self, start_s: Floats, end_s: Floats) -> Floats:
        """Return the mean speed of each window in m/s; NaN where it is unknown.

        Of the fixes that came by `extend`, only those before a window's end count for it, so the
        result does not depend on how they were cut into blocks.
        """
        if self._constant is not None or self.basis is None:
            return np.full(len(start_s), np.nan if self._constant is None else self._constant)
        times = start_s[:, None] + (end_s - start_s)[:, None] * SAMPLES
        speeds = self._speeds_at(times.ravel()).reshape(times.shape)
        counts = np.isfinite(speeds).sum(axis=1)
        return np.asarray(np.nansum(speeds, axis=1) / np.where(counts, counts, np.nan))

    def places(self, times_s: Floats) -> Places:
        """Return the place at each time."""
        times = np.asarray(times_s, np.float64)
        latitude = longitude = np.full(len(times), np.nan)
        path = self._trace.at(times)
        if len(self._trace):
            latitude, longitude = to_degrees(path[:, POINT])
        if self.route is not None and len(self._trace):
            chainage, direction = self.route.locate(path[:, POINT], path[:, VELOCITY])
            if (np.isfinite(latitude) & np.isnan(chainage)).any():
                warn(f"positions over {OFF_ROUTE_M:.0f} m from the route have no chainage.")
        else:
            chainage, direction = self._count_metres(times, path)
        direction = np.where(np.isfinite(chainage), direction, 0).astype(np.int8)
        error = np.where(np.isfinite(chainage) | np.isfinite(latitude), 10.0, np.nan)
        return Places(chainage + (self.start_m or 0.0), latitude, longitude, direction, error)

    def strays(self, times_s: Floats) -> bool:
        """Return whether there are positions at these times, and all of them are off the route."""
        points = self._trace.at(times_s[:: len(times_s) // 1000 + 1])[:, POINT]
        if self.route is None or not np.isfinite(points).any():
            return False
        return bool(np.isnan(self.route.locate(points, np.zeros_like(points))[0]).all())

    def forget(self, before_s: float) -> None:
        """Release what times from `before_s` on do not need. Chainage carries on."""
        counts = self._odometer.readings, self._speedometer.travelled
        self._halts.forget(before_s)
        if self._whole or before_s < SPARSE_GAP_S:
            return
        if self._trace.is_stale(before_s):
            self._keep_origin(self._trace.rows)
            self._trace.forget(before_s)
        for count in counts:
            self._keep_origin(count)
        for series in (*counts, self._trailing, self._speedometer.speeds):
            series.drop_before(before_s - 2 * BASE_S, spare=8)

    def _add(self, fixes: Fixes) -> int:
        self._speedometer.add(fixes.time_s, fixes.speed)
        self._odometer.add(fixes.time_s, fixes.distance)
        return self._trace.add(fixes)

    def _speeds_at(self, times: Floats) -> Floats:
        meter = self._speedometer.speeds
        if self._whole:
            stated, seen = meter.interpolate(times)[:, 0], self._trace.at(times)[:, SPEED]
        else:
            stated, seen = meter.latest(times), self._trailing.latest(times)
        stated = np.where(np.isnan(stated), abs(self._odometer.speeds(times)), stated)
        overruled = np.isnan(stated) | ((seen == 0) & (stated < JITTER))
        return np.asarray(np.maximum(np.where(overruled, seen, stated), 0))

    def _count_metres(self, times: Floats, path: Floats) -> tuple[Floats, Ints]:
        """Return chainage from `start_m`, and direction, where there is no route."""
        forward = np.ones(len(times), np.int8)
        if len(readings := self._odometer.readings):
            rows = readings.interpolate(times)
            metres = rows[:, METRES] if self.start_m is None else self._since_start(readings, rows)
            return metres, self._odometer.directions(times).astype(np.int8)
        if len(self._trace):
            return self._since_start(self._trace.rows, path), forward
        if self._constant is not None:
            return self._constant * self._halts.moving_s(times), forward
        travelled = self._speedometer.travelled
        return self._since_start(travelled, travelled.interpolate(times)), forward

    def _since_start(self, count: Series, rows: Floats) -> Floats:
        """Return the metres from time 0 to `rows` of `count`; NaN where an outage hides them."""
        if not len(count):
            return np.full(len(rows), np.nan)
        origin = self._origins.get(count) or Origin.of(count)
        linked = (rows[:, LEG] == origin.leg) & (origin.known or self.start_m is None)
        if (np.isfinite(rows[:, METRES]) & ~linked).any():
            warn(
                "the distance travelled through an outage is unknown, so there is no chainage "
                "after it. With GPS positions, --route gives chainage whatever came before."
            )
        return np.where(linked, rows[:, METRES] - origin.metres, np.nan)

    def _keep_origin(self, count: Series) -> None:
        if count not in self._origins and len(count) > 8:
            self._origins[count] = Origin.of(count)
