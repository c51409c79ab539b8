"""Timed rows that grow at one end, and the rule for what may be read between them."""

import numpy as np

from railsense.arrays import Bools, Floats, Ints

SHORT_GAP_S = 15.0
"""A gap up to this long is interpolated; a longer one is an outage."""
SPARSE_GAP_S = 60.0
"""The longest step of a log that is slow by design."""
REGULAR = 2.5
"""In such a log, no step is more than this many times the steps beside it."""
REACH_S = 3.0
"""How long a reading stands where no later one is known."""


class Series:
    """Rows of `width` values at strictly increasing times, appended in amortised O(1)."""

    def __init__(self, width: int = 1) -> None:
        self._rows = np.empty((64, 1 + width), order="F")
        self._count = 0

    def __len__(self) -> int:
        return self._count

    @property
    def time(self) -> Floats:
        return self._rows[: self._count, 0]

    @property
    def values(self) -> Floats:
        """Shape (rows, width)."""
        return self._rows[: self._count, 1:]

    def append(self, time: Floats, values: Floats) -> None:
        """Add rows that are later than all those held."""
        end = self._count + len(time)
        if end > len(self._rows):
            grown = np.empty((2 * end, self._rows.shape[1]), order="F")
            grown[: self._count] = self._rows[: self._count]
            self._rows = grown
        self._rows[self._count : end] = np.column_stack([time, values])
        self._count = end

    def fresh(self, time: Floats, readings: Floats) -> tuple[Floats, Floats]:
        """Return the readings that are known and later than all those held, one per time."""
        fresh = np.isfinite(readings) & (time > (self.time[-1] if self._count else -np.inf))
        time, first = np.unique(time[fresh], return_index=True)
        return time, readings[fresh][first]

    def drop_before(self, time_s: float, *, spare: int) -> None:
        """Drop earlier rows but for the last `spare`, once they are half of what is held."""
        stale = int(np.searchsorted(self.time, time_s)) - spare
        if stale > self._count // 2:
            self._rows[: self._count - stale] = self._rows[stale : self._count]
            self._count -= stale

    def step_at(self, times: Floats) -> Ints:
        """Return for each time the row that begins its step, or the nearest step at the ends."""
        return np.clip(np.searchsorted(self.time, times, "right") - 1, 0, max(len(self) - 2, 0))

    def interpolate(self, times: Floats, *, also: Bools | bool = False) -> Floats:
        """Return the values at `times`, shape (n, width); NaN in outages and beyond reach.

        `also` marks times whose step may be interpolated however long it is.
        """
        if len(self) < 2:
            return self._hold(times)
        time, left = self.time, self.step_at(times)
        share = (times - time[left]) / (time[left + 1] - time[left])
        values = self.values[left] + share[:, None] * (self.values[left + 1] - self.values[left])
        reached = (times >= time[0] - REACH_S) & (times <= time[-1] + REACH_S)
        known = reached & (bridged(time, left) | also | (share == 0))
        return np.where(known[:, None], values, np.nan)

    def latest(self, times: Floats) -> Floats:
        """Return the last reading before each time, shape (n,); NaN once it is overdue."""
        if not len(self):
            return np.full(len(times), np.nan)
        last = np.searchsorted(self.time, times, "right") - 1
        steps = [self.time[np.maximum(last - back, 0)] for back in range(3)]
        usual = np.minimum(steps[0] - steps[1], steps[1] - steps[2])
        due = np.clip(REGULAR * usual, REACH_S, SPARSE_GAP_S)
        return np.where((last >= 0) & (times - steps[0] <= due), self.values[last, 0], np.nan)

    def _hold(self, times: Floats) -> Floats:
        values = np.full((len(times), self.values.shape[1]), np.nan)
        if len(self):
            values[np.abs(times - self.time[0]) <= REACH_S] = self.values[0]
        return values


def bridged(time: Floats, left: Ints) -> Bools:
    """Return whether the steps that begin at the rows `left` are short, or usual for the log."""
    last = len(time) - 2
    before, step, after = (
        time[row + 1] - time[row]
        for row in (np.maximum(left - 1, 0), left, np.minimum(left + 1, last))
    )
    regular = (step <= SPARSE_GAP_S) & (step <= REGULAR * np.minimum(before, after))
    return np.asarray((step <= SHORT_GAP_S) | regular)


def carried(values: Floats, known: Bools) -> Floats:
    """Give each row that is not `known` the last known value, or before any the first."""
    if not known.any():
        return values
    rows = np.maximum.accumulate(np.where(known, np.arange(len(known)), known.argmax()))
    return np.asarray(values[rows])
