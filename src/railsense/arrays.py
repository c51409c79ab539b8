"""Array types, runs of marked rows, and the one rule that turns seconds into samples."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Complexes: TypeAlias = NDArray[np.complexfloating[Any, Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]


def to_samples(seconds: float, rate: float) -> int:
    """Return the whole number of samples nearest to a time or a duration."""
    return round(seconds * rate)


def runs_of(marked: Bools) -> Ints:
    """Return the first row of each run of marked rows and the row after its last, shape (n, 2)."""
    return np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)
