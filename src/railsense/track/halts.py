"""The times at which a vehicle stood."""

import numpy as np

from railsense.arrays import Bools, Floats, Ints, runs_of

SHORTEST_RUN_S = 5.0
"""Less movement between two standstills is a lurch, or the doors: it is all one halt."""
SHORTEST_HALT_S = 3.0
"""A briefer standstill gets no number."""


class Halts:
    """Standstills in time order. Old ones can be forgotten; the counts carry on."""

    def __init__(self) -> None:
        self._spans: list[list[float]] = []
        self._forgotten = 0
        self._forgotten_s = 0.0

    @classmethod
    def where(cls, time_s: Floats, standing: Bools) -> "Halts":
        """Return the halts among evenly spaced moments."""
        halts, half = cls(), float(np.median(np.diff(time_s))) / 2 if len(time_s) > 1 else 0.0
        for first, end in runs_of(standing).tolist():
            halts.add(time_s[first] - half, time_s[end - 1] + half)
        return halts

    def add(self, start_s: float, end_s: float) -> None:
        """Take in a standstill that starts no earlier than the last one did."""
        if self._spans and start_s - self._spans[-1][1] < SHORTEST_RUN_S:
            self._spans[-1][1] = max(self._spans[-1][1], end_s)
        else:
            self._spans.append([start_s, end_s])

    @property
    def spans(self) -> Floats:
        """The start and end of each halt that has a number, shape (n, 2)."""
        spans = np.array(self._spans, np.float64).reshape(-1, 2)
        return spans[spans[:, 1] - spans[:, 0] >= SHORTEST_HALT_S]

    @property
    def edges(self) -> Floats:
        """The times at which each standstill, however brief, starts and ends."""
        return np.array(self._spans, np.float64).ravel()

    def since_s(self, times: Floats) -> Floats:
        """Return how long ago the last halt ended: 0 during one, and NaN before the first."""
        ends = np.r_[np.nan, self.spans[:, 1]]
        return np.asarray(np.maximum(times - ends[self.count(times) - self._forgotten], 0))

    def count(self, times: Floats) -> Ints:
        """Return how many halts have begun by each time."""
        return self._forgotten + np.searchsorted(self.spans[:, 0], times, "right")

    def moving_s(self, times: Floats) -> Floats:
        """Return how long the vehicle has moved since time 0."""
        edges = np.array(self._spans or [[0.0, 0.0]])
        stood = np.cumsum(np.diff(edges, prepend=edges[:, :1]))
        return np.asarray(times - self._forgotten_s - np.interp(times, edges.ravel(), stood))

    def forget(self, before_s: float) -> None:
        """Release the halts before the last one that ended by `before_s`."""
        while len(self._spans) > 1 and self._spans[1][1] <= before_s:
            start_s, end_s = self._spans.pop(0)
            self._forgotten += end_s - start_s >= SHORTEST_HALT_S
            self._forgotten_s += end_s - start_s
