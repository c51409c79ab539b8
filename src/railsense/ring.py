"""The latest rows of a stream, in memory that is taken once."""

import numpy as np

from railsense.arrays import Floats


class Ring:
    """Holds up to `size` rows of numbers; each new one then replaces the oldest."""

    def __init__(self, size: int, width: int) -> None:
        self._rows = np.zeros((size, width), np.float32)
        self._added = 0

    def __len__(self) -> int:
        return min(self._added, len(self._rows))

    def extend(self, rows: Floats) -> None:
        self._rows[(self._added + np.arange(len(rows))) % len(self._rows)] = rows
        self._added += len(rows)

    def rows(self) -> Floats:
        """Return them oldest first."""
        return np.roll(self._rows[: len(self)], -self._added % max(len(self), 1), axis=0)
