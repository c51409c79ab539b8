"""A line to measure chainage along."""

import hashlib

import numpy as np

from railsense.arrays import Floats, Ints
from railsense.errors import RailsenseError
from railsense.track.geodesy import dot, left_turn, length, level_plane, to_points, unit

OFF_ROUTE_M = 50.0
"""A position further than this from the line has no chainage."""
SECOND_LOOK_M = 10.0
"""Where the line passes a place twice, heading decides between passes this nearly as close."""
ALIGNED = 0.5
"""The cosine of the angle up to which a vehicle heads along a segment."""
SAME_POINT_M = 1e-3
CHORD_M = 25.0
"""Curvature is measured between chords this long, since maps draw a curve as a few corners."""
QUERIES = 2048
"""Positions located at a time, which bounds memory."""


class Route:
    """A polyline in WGS 84. Chainage is the distance along it from its first point."""

    def __init__(self, latitude: Floats, longitude: Floats, name: str = "") -> None:
        import shapely

        self.name = name
        points = to_points(latitude, longitude)
        moved = np.r_[True, length(np.diff(points, axis=0)) > SAME_POINT_M][: len(points)]
        if moved.sum() < 2:
            raise RailsenseError("a route needs at least two different points.")
        self.latitude, self.longitude = latitude[moved], longitude[moved]
        self._points = points[moved]
        segments = np.diff(self._points, axis=0)
        self._lengths, self._tangents = length(segments), unit(segments)
        self.marks_m: Floats = np.r_[0, np.cumsum(self._lengths)]
        """The chainage of each point."""
        seam_m = float(length(self._points[0] - self._points[-1]))
        closed = seam_m <= min(OFF_ROUTE_M, self.marks_m[-1] / 10)
        self.lap_m = float(self.marks_m[-1] + seam_m) if closed else None
        """The length of a ring; None for a line with two ends."""
        # The index only proposes segments, so a plane that touches the Earth nearby is enough.
        self._plane = level_plane(self._points)
        flat = self._points @ self._plane
        self._index = shapely.STRtree(shapely.linestrings(np.stack([flat[:-1], flat[1:]], axis=1)))

    @property
    def digest(self) -> str:
        """Equal for routes with the same points, whatever file they came from."""
        microdegrees = np.round(np.stack([self.latitude, self.longitude]) * 1e6).astype("<i8")
        return hashlib.sha256(microdegrees.tobytes()).hexdigest()[:16]

    def locate(
        self, points: Floats, velocity: Floats, *, within_m: float = OFF_ROUTE_M
    ) -> tuple[Floats, Ints]:
        """Return chainage and direction for points and velocities of shape (n, 3).

        Chainage is NaN off the route. Direction is +1 along it, -1 against it, else 0.
        """
        chainage, direction = np.full(len(points), np.nan), np.zeros(len(points), np.int8)
        known = np.flatnonzero(np.isfinite(points).all(axis=1))
        headings = unit(np.nan_to_num(velocity))
        for first in range(0, len(known), QUERIES):
            rows = known[first : first + QUERIES]
            found, segments = self._choose_segments(points[rows], headings[rows], within_m)
            rows = rows[found]
            chainage[rows] = self.marks_m[segments] + self._along(points[rows], segments)
            direction[rows] = np.sign(dot(headings[rows], self._tangents[segments]))
        return chainage, direction

    def sampled(self, count: int) -> Floats:
        """Return points at even steps from end to end, shape (count, 3)."""
        return self.points_at(np.linspace(0, self.marks_m[-1], count))

    def points_at(self, chainage_m: Floats) -> Floats:
        """Return the points at some chainages, shape (n, 3); the line's two ends run on."""
        along = chainage_m % self.lap_m if self.lap_m else chainage_m
        segments = np.searchsorted(self.marks_m[1:-1], along)
        beyond = (along - self.marks_m[segments])[:, None]
        return np.asarray(self._points[segments] + beyond * self._tangents[segments])

    def curvature(self, chainage_m: Floats) -> Floats:
        """Return 1 / radius, positive where the line turns left facing increasing chainage."""
        before, here, after = (self.points_at(chainage_m + by) for by in (-CHORD_M, 0, CHORD_M))
        return left_turn(here, here - before, after - here) / CHORD_M

    def _along(self, points: Floats, segments: Ints) -> Floats:
        """Return how far along its segment each point lies; the line's two ends run on."""
        along = dot(points - self._points[segments], self._tangents[segments])
        lowest = np.where(segments == 0, -np.inf, 0)
        highest = np.where(segments == len(self._lengths) - 1, np.inf, self._lengths[segments])
        return np.clip(along, lowest, highest)

    def _choose_segments(
        self, points: Floats, headings: Floats, within_m: float
    ) -> tuple[Ints, Ints]:
        """Return the points that are near the line, and the segment that each is on."""
        import shapely

        spots = shapely.points(points @ self._plane)
        (near, _), nearest_m = self._index.query_nearest(
            spots, max_distance=within_m, return_distance=True, all_matches=False
        )
        which, segments = self._index.query(spots[near], "dwithin", nearest_m + SECOND_LOOK_M)
        rows, tangents = near[which], self._tangents[segments]
        offsets = points[rows] - self._points[segments]
        along = np.clip(dot(offsets, tangents), 0, self._lengths[segments])
        away_m = length(offsets - along[:, None] * tangents)
        agreement = dot(headings[rows], tangents)
        misfit = np.select([agreement > ALIGNED, agreement < -ALIGNED], [0, 1], 2)
        order = np.lexsort((away_m + SECOND_LOOK_M * misfit, rows))
        best = order[np.unique(rows[order], return_index=True)[1]]
        best = best[away_m[best] < 10 * OFF_ROUTE_M]  # not the far side of the Earth
        return rows[best], segments[best]
