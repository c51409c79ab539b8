"""Put rides that share no route on one chainage, by their positions."""

from typing import Self

import numpy as np

from railsense.arrays import Floats, Ints, runs_of
from railsense.history.legs import find_legs
from railsense.history.memo import Memo
from railsense.history.rides import Ride
from railsense.track.geodesy import length, to_points
from railsense.track.route import OFF_ROUTE_M, Route

SPACING_M = 5.0
"""Between the points of a course."""
LOOK_M = 15.0
"""A ride is looked up on the course once in so many metres."""
SAME_TRACK_M, AGAIN_M = 25.0, 100.0
"""A ride covers track again if it keeps this near to its earlier path for this long."""


class Centreline:
    """The path of one ride, lengthened by those that go further.

    `points` has the columns latitude, longitude and chainage, which rises.
    """

    def __init__(self, points: Floats) -> None:
        self._points = points
        self._route: Route | None = None

    @classmethod
    def of(cls, ride: Ride, position: Floats) -> Self | None:
        """Begin with a ride's own chainage. Return None if its positions show no movement."""
        legs = find_legs(ride.time_s, np.where(np.isnan(position[:, 0]), np.nan, ride.chainage_m))
        if not legs:
            return None
        leg = max(legs, key=lambda leg: leg.length)
        points = np.column_stack([position[leg.rows], leg.places])
        points = _once(points[_spaced(points[:, :2], leg.places, SPACING_M)])
        return cls(points[:: leg.direction]) if len(points) > 1 else None

    def place(self, ride: Ride, position: Floats, memo: Memo) -> Floats:
        """Return the ride's chainage, NaN off the course, and take in what it adds at the ends."""
        places = memo.call(self._locate, self._points, position)
        for first, last in runs_of(np.isnan(places) & np.isfinite(position[:, 0])):
            for rows in np.arange(last), np.arange(first, len(places))[::-1]:
                if self._lengthen(position[rows], places[rows], last - first):
                    places = memo.call(self._locate, self._points, position)
                    break
        return places

    def _lengthen(self, position: Floats, places: Floats, unplaced: int) -> bool:
        """Add the last rows, which have no place, if they run on from an end of the course."""
        start, end = self._points[[0, -1], 2]
        on_course = np.flatnonzero((start <= places) & (places <= end))
        if not len(on_course) or len(places) == unplaced or np.isfinite(places[-1]):
            return False
        last_place = places[-unplaced - 1]
        if not (last_place < start or last_place > end):
            return False
        beyond = position[on_course[-1] + 1 :]
        beyond = beyond[np.isfinite(beyond[:, 0])]
        way = 1 if last_place > end else -1
        path = np.vstack([self._points[::way, :2], beyond[_spaced(beyond, None, LOOK_M)]])
        gone = _travelled(path[len(self._points) - 1 :])[1:]
        chainage = np.r_[self._points[::way, 2], (end if way > 0 else start) + way * gone]
        points = _once(np.column_stack([path, chainage]))
        if len(points) <= len(self._points):
            return False
        self._points, self._route = points[::way], None
        return True

    def _locate(self, points: Floats, position: Floats) -> Floats:
        self._route = self._route or Route(points[:, 0], points[:, 1])
        places = np.full(len(position), np.nan)
        for first, last in runs_of(np.isfinite(position[:, 0])):
            gone = _travelled(position[first:last])
            rows = np.union1d(_spaced(position[first:last], gone, LOOK_M), [last - first - 1])
            spots = to_points(*position[first:last][rows].T)
            motion = np.gradient(spots, axis=0) if len(spots) > 1 else np.zeros_like(spots)
            along, _ = self._route.locate(spots, motion)
            marks = self._route.marks_m
            found = np.interp(along, marks, points[:, 2]) + along - along.clip(0, marks[-1])
            # Nothing lies between two looks on either side of a ring's seam.
            seam = np.r_[False, abs(np.diff(found)) > np.diff(gone[rows]) + 2 * OFF_ROUTE_M]
            places[first:last] = np.interp(gone, gone[rows], np.where(seam, np.nan, found))
        return places


def _travelled(position: Floats) -> Floats:
    return np.append(0.0, np.cumsum(length(np.diff(to_points(*position.T), axis=0))))


def _spaced(position: Floats, gone: Floats | None, spacing_m: float) -> Ints:
    """Return rows with different positions, about so far apart."""
    stage = (_travelled(position) if gone is None else gone) // spacing_m
    rows = np.flatnonzero(np.r_[True, np.diff(stage) != 0])
    return rows[np.r_[True, (abs(np.diff(position[rows], axis=0)) > 1e-7).any(axis=1)]]


def _once(points: Floats) -> Floats:
    """Cut a path where it turns back on itself, or begins a second lap."""
    from scipy.spatial import KDTree

    gone = _travelled(points[:, :2])
    pairs = KDTree(to_points(*points[:, :2].T)).query_pairs(SAME_TRACK_M, output_type="ndarray")
    earlier, later = pairs[gone[pairs[:, 1]] - gone[pairs[:, 0]] > AGAIN_M].T
    before = np.full(len(points), len(points))
    np.minimum.at(before, later, earlier)
    for first, last in runs_of(before < len(points)):
        if gone[last - 1] - gone[first] >= AGAIN_M:
            turns_back = before[last - 1] < before[first]
            return points[: (before[first] + first) // 2 if turns_back else first]
    return points
