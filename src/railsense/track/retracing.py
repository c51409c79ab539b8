"""Chainage without a route: the ride draws its own line, and track keeps its first chainage."""

import numpy as np

from railsense.arrays import Bools, Floats, Ints, runs_of
from railsense.track.geodesy import dot, length, level_plane
from railsense.track.trail import Trail

SPACING_M = 10.0
BESIDE_M = 25.0
"""A vehicle this near its earlier trail, and parallel to it, is on that track again."""
PARALLEL = np.cos(np.radians(35))
SHORTEST_M = 80.0
"""It must stay there for this long; and leaving it for no longer does not count."""


def fold(trail: Trail, travelled: Floats) -> tuple[Floats, Floats]:
    """Return chainage at each row, and how far the vehicle had `travelled` when first there.

    Track that is new at either end of the line extends it. A branch follows the highest chainage.
    """
    moving = np.flatnonzero(trail.speed > 0)
    if len(moving) < 2:
        return travelled, travelled
    gone, points, headings = _samples(trail, travelled, moving)
    earlier, way = _first_visits(gone, points, headings)
    again = _lasting(np.isfinite(earlier))
    if not again.any():
        return travelled, travelled
    # At each sample, chainage is offset + sign * travelled.
    sign, chainage, first = np.ones(len(gone)), gone.copy(), gone.copy()
    edges = np.r_[runs_of(again).ravel(), len(gone)].tolist()
    for start, end, later in zip(edges[:-1:2], edges[1::2], edges[2::2], strict=True):
        for row in range(start, end):  # a lap may rest on the one before
            if np.isfinite(earlier[row]):
                then = min(int(np.searchsorted(gone, earlier[row] - SPACING_M / 2)), row - 1)
                sign[row], first[row] = sign[then] * way[row], first[then]
                chainage[row] = chainage[then] + sign[then] * (earlier[row] - gone[then])
            else:
                sign[row], first[row] = sign[row - 1], first[row - 1]
                chainage[row] = chainage[row - 1] + sign[row] * (gone[row] - gone[row - 1])
        here, heading = chainage[end - 1], sign[end - 1]
        if (heading * (chainage[:end] - here)).max() > SHORTEST_M:
            here, heading = chainage[:end].max(), 1.0
        chainage[end:later] = here + heading * (gone[end:later] - gone[end - 1])
        sign[end:later] = heading
    nearest = np.searchsorted((gone[1:] + gone[:-1]) / 2, travelled)
    metres = chainage[nearest] + sign[nearest] * (travelled - gone[nearest])
    return metres, np.where(again[nearest], first[nearest], travelled)


def _samples(trail: Trail, travelled: Floats, moving: Ints) -> tuple[Floats, Floats, Floats]:
    """Return metres travelled, points and headings at even steps, where the trail is not hidden."""
    gone = np.arange(travelled[0], travelled[-1], SPACING_M)
    steps = np.searchsorted(travelled, gone, "right") - 1
    gone, steps = gone[~trail.hidden[steps]], steps[~trail.hidden[steps]]
    points = np.column_stack([np.interp(gone, travelled, it) for it in trail.points.T])
    return gone, points, trail.headings[moving[np.searchsorted(moving[:-1], steps)]]


def _first_visits(gone: Floats, points: Floats, headings: Floats) -> tuple[Floats, Floats]:
    """Return the metres travelled when first at each sample's place, or NaN, and which way."""
    import shapely

    earlier, way = np.full((2, len(gone)), np.nan)
    if not len(gone):
        return earlier, way
    plane = level_plane(points)
    flat, (east, north) = points @ plane, (headings @ plane).T
    # Only the first sample in each cell is a candidate, so a hundred laps cost no more than one.
    cells = np.column_stack([flat // SPACING_M, np.arctan2(north, east) % np.pi // (np.pi / 4)])
    firsts = np.sort(np.unique(cells, axis=0, return_index=True)[1])
    around = shapely.box(*(flat - BESIDE_M).T, *(flat + BESIDE_M).T)
    rows, found = shapely.STRtree(shapely.points(flat[firsts])).query(around)
    rows, then = rows[firsts[found] < rows], firsts[found][firsts[found] < rows]
    offsets, agreement = points[rows] - points[then], dot(headings[rows], headings[then])
    along, lapped = dot(offsets, headings[then]), gone[rows] - gone[then] > 2 * SHORTEST_M
    fits = (length(offsets) <= BESIDE_M) & (abs(along) <= SPACING_M)
    fits &= (agreement < -PARALLEL) | (lapped & (agreement > PARALLEL))
    rows, then, along, agreement = rows[fits], then[fits], along[fits], agreement[fits]
    order = np.lexsort((then, rows))
    best = order[np.unique(rows[order], return_index=True)[1]]
    earlier[rows[best]], way[rows[best]] = gone[then[best]] + along[best], np.sign(agreement[best])
    return earlier, way


def _lasting(found: Bools) -> Bools:
    """Keep the runs of samples that are long, with their short holes closed."""
    lasting, least = found.copy(), SHORTEST_M / SPACING_M
    for first, end in runs_of(~found).tolist():
        lasting[first:end] = first > 0 and end < len(found) and end - first < least
    for first, end in runs_of(lasting).tolist():
        lasting[first:end] = found[first:end].sum() >= least
    return lasting
