"""The through lines in a heap of pieces of track, without platforms, sidings and second tracks."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from railsense.arrays import Bools, Floats, Ints
from railsense.track.geodesy import dot, length, level_plane, to_points
from railsense.track.route import OFF_ROUTE_M

SPACING_M = 40.0
"""Long segments get points this far apart, so that whatever is near them is found."""
MOST_ADDED = 100_000
SHARED_M = 0.01
"""Points this near each other are one node of the map."""
BESIDE_M = 30.0
"""Tracks this near each other are one line."""
HOLE_M = 300.0
"""Two pieces whose ends face each other this near were joined by one that the map lacks."""
FACING = 0.8
"""The cosine of the angle by which such an end may point past the other."""
LEAP = 4.0
"""A metre without track counts as so many with it."""
SHORTEST_BRANCH_M = 400.0
MOST_LINES = 32

Links = list[list[tuple[int, float]]]
"""For each point, its neighbours and what it costs to go there."""


def through_lines(pieces: Sequence[Floats]) -> list[Floats]:
    """Return the main line, and then each other line that has track of its own.

    Pieces and lines are longitude and latitude, shape (points, 2). A branch's line begins at an end
    of the main line. Lines run the way of the first piece that they use.
    """
    if len(pieces) == 1:
        return list(pieces)
    graph = _Graph(pieces)
    return [graph.degrees[graph.tidied(way)] for way in islice(graph.ways(), MOST_LINES)]


class _Graph:
    def __init__(self, pieces: Sequence[Floats]) -> None:
        import shapely

        self.degrees, self._given, self._piece = _densified(pieces)
        self._points = to_points(self.degrees[:, 1], self.degrees[:, 0])
        flat = self._points @ level_plane(self._points)
        self._spots = shapely.points(flat)
        self._index = shapely.STRtree(self._spots)
        joined = np.flatnonzero(np.diff(self._piece) == 0)
        track = np.column_stack([joined, joined + 1])
        tips = np.flatnonzero(np.bincount(track.ravel(), minlength=len(self._piece)) < 2)
        shared = self._pairs(np.flatnonzero(self._given), SHARED_M)
        leaps = np.r_[self._pairs(tips, OFF_ROUTE_M), self._holes(tips, track)]
        beside = self._pairs(
            np.unique(flat // (BESIDE_M / 2), axis=0, return_index=True)[1], BESIDE_M
        )
        self._along = self._links((track, 1), (shared, 1), (leaps, LEAP))
        self._across = self._links((track, 1), (leaps, 1), (beside, 1))

    def ways(self) -> Iterator[Ints]:
        """Yield the points of each line: first those of the part that has the most track."""
        parts, seen = [], set[int]()
        for point in range(len(self._piece)):
            if point not in seen:
                parts.append(_search(self._across, point)[0])
                seen.update(parts[-1])
        for number, reach in enumerate(heapq.nlargest(MOST_LINES, parts, key=len)):
            if not number or max(reach.values()) >= SHORTEST_BRANCH_M / 2:
                yield from self._ways_from(_furthest(reach))

    def tidied(self, way: Ints) -> Ints:
        """Turn a way to run as its first piece does, and drop the points that were added to it."""
        within = np.diff(self._piece[way]) == 0
        within &= abs(np.diff(way)) == 1
        first = within & (
            self._piece[way[1:]] == self._piece[way[1:]][within].min(initial=len(self._piece))
        )
        if np.diff(way)[first].sum() < 0:
            way, within = way[::-1], within[::-1]
        kept = way[self._given[way] | ~(np.r_[False, within] & np.r_[within, False])]
        if way[0] == way[-1]:  # a ring begins where its first piece does
            kept = np.roll(kept[:-1], -int(kept.argmin()))
            kept = np.r_[kept, kept[0]]
        return np.asarray(kept)

    def _ways_from(self, start: int) -> Iterator[Ints]:
        # The ends are found with the tracks tied together, or a double track would seem a loop.
        main = self._rounded(self._longest(start, _furthest(_search(self._across, start)[0])))
        yield main
        covered = self._beside(main)
        while True:
            away = _search(self._across, *np.flatnonzero(covered).tolist())[0]
            if away[tip := _furthest(away)] < SHORTEST_BRANCH_M:
                return
            branch = max((_way(self._along, int(end), tip) for end in main[[0, -1]]), key=len)
            covered |= self._beside(np.r_[branch, tip])
            if len(branch) > 1:
                yield branch

    def _longest(self, start: int, end: int) -> Ints:
        """Return the way between two ends of a line, on one track if it has several."""
        here, there = (self._pairs(np.array([it]), BESIDE_M)[:, 1] for it in (start, end))
        best = _way(self._along, start, end)
        for piece in np.intersect1d(self._piece[here], self._piece[there])[:1]:
            own = np.flatnonzero(self._piece == piece)
            runs_end_to_end = {own[0], own[-1]} <= {*here, *there}
            is_no_detour = len(own) < 1.2 * len(best) + 2
            if runs_end_to_end and is_no_detour:
                return own
        return best if len(best) else _way(self._across, start, end)

    def _rounded(self, way: Ints) -> Ints:
        """Carry on a way that ends halfway round a ring, or halfway round a terminal loop."""
        ends = self._points[way[[0, -1]]]
        inner = length(self._points[way, None] - ends).min(axis=1) > 3 * BESIDE_M
        if not inner.any():
            return way
        blocked = self._beside(way[inner]).tolist()
        links = [[] if out else it for it, out in zip(self._along, blocked, strict=True)]
        if len(back := _way(links, int(way[-1]), int(way[0]))):
            return np.concatenate([way, back[1:]])
        for _ in range(2):
            reach = _search(links, int(way[-1]))[0]
            rejoins = {point: metres for point, metres in reach.items() if blocked[point]}
            if max(rejoins.values(), default=0) > SHORTEST_BRANCH_M / 2:
                way = np.r_[way, _way(links, int(way[-1]), _furthest(rejoins))[1:]]
            way = way[::-1]
        return way

    def _beside(self, way: Ints) -> Bools:
        near = np.zeros(len(self._piece), bool)
        near[self._pairs(way, BESIDE_M)[:, 1]] = True
        return near

    def _pairs(self, rows: Ints, within_m: float) -> Ints:
        which, found = self._index.query(self._spots[rows], "dwithin", within_m)
        return np.column_stack([rows[which], found])

    def _holes(self, tips: Ints, track: Ints) -> Ints:
        """Return the pairs of loose ends that point at each other."""
        inward = np.arange(len(self._piece))
        inward[track[:, 1]], inward[track[:, 0]] = track[:, 0], track[:, 1]
        near = self._pairs(tips, OFF_ROUTE_M)
        tips = np.setdiff1d(
            tips, near[(np.diff(self._piece[near])[:, 0] != 0) & self._ahead(near, inward), 0]
        )
        pairs = self._pairs(tips, HOLE_M)
        pairs = pairs[np.isin(pairs[:, 1], tips)]
        return pairs[self._ahead(pairs, inward) & self._ahead(pairs[:, ::-1], inward)]

    def _ahead(self, pairs: Ints, inward: Ints) -> Bools:
        """Return whether each pair's second point is at its first, a tip, or lies on from it."""
        tip, other = self._points[pairs.T]
        out, on = tip - self._points[inward[pairs[:, 0]]], other - tip
        return np.asarray(dot(out, on) >= FACING * length(out) * length(on))

    def _links(self, *kinds: tuple[Ints, float]) -> Links:
        links: Links = [[] for _ in self._piece]
        for pairs, cost in kinds:
            metres = cost * length(self._points[pairs[:, 0]] - self._points[pairs[:, 1]])
            for one, other, it in zip(*pairs.T.tolist(), metres.tolist(), strict=True):
                links[one].append((other, it))
                links[other].append((one, it))
        return links


def _search(links: Links, *starts: int) -> tuple[dict[int, float], dict[int, int]]:
    """Return the distance of each point in reach, and the point before it.

    This is Dijkstra's search. SciPy has it, but is not installed on board.
    """
    reach: dict[int, float] = {}
    before, queue = {}, [(0.0, start, start) for start in sorted(starts)]
    while queue:
        metres, point, last = heapq.heappop(queue)
        if point not in reach:
            reach[point], before[point] = metres, last
            for other, step in links[point]:
                if other not in reach:
                    heapq.heappush(queue, (metres + step, other, point))
    return reach, before


def _way(links: Links, start: int, end: int) -> Ints:
    """Return the points of the shortest way; none if there is no way."""
    before, way = _search(links, start)[1], [end]
    while way[-1] in before and way[-1] != start:
        way.append(before[way[-1]])
    return np.array(way[::-1] if way[-1] == start else [], int)


def _furthest(reach: dict[int, float]) -> int:
    return max(reach, key=reach.__getitem__)


def _densified(pieces: Sequence[Floats]) -> tuple[Floats, Bools, Ints]:
    """Return all points with more between them, which of them were given, and each one's piece."""
    degrees = np.concatenate(pieces)
    piece = np.repeat(np.arange(len(pieces)), [len(it) for it in pieces])
    steps_m = length(np.diff(to_points(degrees[:, 1], degrees[:, 0]), axis=0)) * (
        np.diff(piece) == 0
    )
    counts = np.r_[steps_m // max(SPACING_M, steps_m.sum() / MOST_ADDED), 0].astype(int) + 1
    rows = np.repeat(np.arange(len(counts)), counts)
    shares = (np.arange(len(rows)) - np.searchsorted(rows, rows)) / counts[rows]
    onward = (np.diff(degrees, axis=0, append=degrees[-1:]) + 180) % 360 - 180
    return degrees[rows] + shares[:, None] * onward[rows], shares == 0, piece[rows]
