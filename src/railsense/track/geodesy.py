"""Positions as Earth-centred points in metres, which are as good at the date line as anywhere."""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from railsense.arrays import Floats

if TYPE_CHECKING:
    from pyproj import Transformer


@cache
def _cartesian() -> "Transformer":
    from pyproj import Transformer

    return Transformer.from_pipeline("+proj=cart +ellps=WGS84")


def to_points(latitude: Floats, longitude: Floats) -> Floats:
    """Return points on the WGS 84 ellipsoid, shape (n, 3), from degrees."""
    # Lists, since pyproj takes an array of one element for a scalar.
    columns = longitude.tolist(), latitude.tolist(), [0.0] * len(latitude)
    return np.column_stack(_cartesian().transform(*columns))


def to_degrees(points: Floats) -> tuple[Floats, Floats]:
    """Return the latitude and longitude of points of shape (n, 3); NaN stays NaN."""
    x, y, z = points.T.tolist()
    degrees = np.array(_cartesian().transform(x, y, z, direction="INVERSE"))
    degrees[~np.isfinite(degrees)] = np.nan
    return degrees[1], degrees[0]


def length(vectors: Floats) -> Floats:
    """Return the length of vectors along the last axis."""
    return np.asarray(np.linalg.norm(vectors, axis=-1))


def dot(first: Floats, second: Floats) -> Floats:
    """Return the scalar products along the last axis."""
    return np.asarray((first * second).sum(axis=-1))


def unit(vectors: Floats) -> Floats:
    """Return vectors of length 1; a vector of length 0 stays as it is."""
    return vectors / np.maximum(length(vectors), 1e-12)[..., None]


def level_plane(points: Floats) -> Floats:
    """Return the matrix (3, 2) that maps points onto the plane that touches the Earth at them."""
    return np.asarray(np.linalg.svd(points.mean(axis=0, keepdims=True))[2][1:].T)


def left_turn(points: Floats, first: Floats, second: Floats) -> Floats:
    """Return the angle from one heading to another at each point, in radians to the left."""
    return np.arctan2(dot(np.cross(first, second), unit(points)), dot(first, second))
