"""The rate of a column of time stamps, and how far its single stamps can be trusted.

Stamps are *even* if they are exact, merely rounded, or shared by batches of rows. Rows are then
consecutive samples, and the stamps only show gaps and drift. Other stamps *jitter*, and the
signal is interpolated between them.
"""

import math
from dataclasses import dataclass

import numpy as np

from railsense.arrays import Bools, Floats, Ints

BRIDGE = 3.5
"""Rows further apart than this many periods have a gap between them."""
SAME_STAMP = 0.1
"""Rows closer together than this many periods came in one batch."""

_OPENING_STAMPS, _OPENING_ROWS = 64, 256
_TICKS = np.append(10.0 ** np.arange(-5, 7), 2.0 ** np.arange(-15, 0))


@dataclass(frozen=True)
class Clock:
    """How rows are laid on a grid."""

    rate: float
    origin: float = 0.0
    """The stamp of sample 0, in seconds."""
    slack: float | None = None
    """How many periods an even stamp may stray from its row's count; None for jitter."""
    batch: int = 1
    """The most rows that share a stamp."""
    lead: float = 0.0
    """Periods from the first stamp to the first row, if the file began in mid-batch."""

    @property
    def reach(self) -> float:
        """The longest ordinary step between two stamps, in periods."""
        return BRIDGE + 2 * (self.batch - 1)


@dataclass(frozen=True)
class _Steps:
    """From each new stamp to the next."""

    seconds: Floats
    rows: Ints
    period: float
    regular: Bools

    @classmethod
    def of(cls, times: Floats) -> "_Steps":
        span = max(1, min(32, len(times) // 4))
        rough = max(0.0, float(np.median(times[span:] - times[:-span])) / span)
        new = np.flatnonzero(np.abs(np.diff(times)) > SAME_STAMP * rough) + 1
        if len(new) < 2 or new[0] == 1:
            new = np.append(0, new)  # Otherwise the first batch may be partial, and is left out.
        seconds, rows = np.diff(times[new]), np.diff(new)
        period = float(np.median((seconds / rows)[seconds > 0]))
        regular = (seconds > -period) & (seconds <= period * np.maximum(BRIDGE, 2 * rows))
        return cls(seconds, rows, period, regular)

    @property
    def batched(self) -> bool:
        return bool(np.mean(self.rows > 1) > 0.1)


def opening(times: Floats) -> int | None:
    """Count the first rows that show a clock's character; None if there are too few so far.

    A live stream waits for these and no more, and a file is judged by the same rows.
    """
    new = np.flatnonzero(np.diff(times) > 0) + 2
    if len(new) >= _OPENING_STAMPS and new[_OPENING_STAMPS - 1] <= _OPENING_ROWS:
        return int(new[_OPENING_STAMPS - 1])
    if len(new) >= 4 and len(times) >= _OPENING_ROWS:
        return max(_OPENING_ROWS, int(new[3]))
    return None


def estimate_rate(times: Floats) -> float:
    """Return rows per unit of time, leaving out gaps, and rounded as far as the stamps allow."""
    steps = _Steps.of(times)
    seconds, rows = steps.seconds, steps.rows.astype(float)
    run = _longest_run(steps.regular)
    period, spread = _fit(seconds[run], rows[run])
    if spread > 1.05 * (period if steps.batched else _resolution(times)) + 0.01 * period:
        rows = _count_lost_rows(steps)
        period, spread = _fit(seconds[run], rows[run])
        if spread > 0.1 * period:
            period = seconds[steps.regular].sum() / rows[steps.regular].sum()
    stray = np.abs(seconds / period - rows)[steps.regular].max()
    return _roundest(1 / period, min(0.02, 2 * stray / rows[run].sum() + 1e-9))


def fit_clock(times: Floats, rate: float) -> Clock:
    """Judge the stamps, in seconds, of rows that are to lie on a grid of `rate`."""
    times = times[: opening(times)]
    steps = _Steps.of(times)
    stray = (steps.seconds * rate - steps.rows)[steps.regular]
    spread = float(np.ptp(np.cumsum(np.append(0, stray))))
    if steps.batched:
        first = int(np.argmax(np.diff(times) * rate > SAME_STAMP)) + 1
        lead = (times[first] - times[0]) * rate - first
        batch = int(steps.rows[steps.regular].max())
        slack = math.ceil(2 * spread) + 0.6
        return Clock(rate, times[0], slack, batch, lead if 0 < lead < batch else 0.0)
    # The first stamp of a stream may be cut or stale.
    is_near = [-BRIDGE < step * rate < 100 for step in np.diff(times[:3])]
    stale = is_near == [False, True]
    origin = times[1] - 1 / rate if stale else times[0]
    but_for_lost_rows = np.ptp(np.cumsum(stray - np.rint(stray)))
    rounding = min(1.0, _resolution(times) * rate)
    if but_for_lost_rows < 0.01:
        return Clock(rate, origin, 0.6)
    if but_for_lost_rows < 0.1 or spread < 1.05 * rounding + 0.02:
        return Clock(rate, origin, 0.6 + rounding)
    return Clock(rate, origin)


def _longest_run(flags: Bools) -> slice:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
    return slice(*edges[np.argmax(edges[:, 1] - edges[:, 0])])


def _fit(seconds: Floats, rows: Floats) -> tuple[float, float]:
    """Fit a line to consecutive steps; return its period and the spread of the stamps about it."""
    x, y = np.cumsum(np.append(0, rows)), np.cumsum(np.append(0, seconds))
    x -= x.mean()
    period = float((x * y).sum() / (x * x).sum())
    return period, float(np.ptp(y - period * x))


def _count_lost_rows(steps: _Steps) -> Floats:
    """Where stamps are steady, a step of two or three whole periods has lost rows."""
    periods = steps.seconds / steps.period
    whole = np.abs(periods - np.rint(periods)) < 0.1
    steady = whole[steps.regular].mean() > 0.8 and not steps.batched
    return np.where(whole & steady, np.maximum(1, np.rint(periods)), steps.rows)


def _resolution(times: Floats) -> float:
    """Return the power of ten or of two to which the stamps were rounded, or 0."""
    counts = (times[:_OPENING_ROWS] - times[0]) / _TICKS[:, None]
    fits = (np.abs(counts - np.rint(counts)) < 0.05).all(axis=1) & (counts.max(axis=1) > 0.9)
    return float(_TICKS[fits].max(initial=0))


def _roundest(rate: float, tolerance: float) -> float:
    """Prefer a rate, or a period, of few digits: loggers are set to those."""
    for digits in range(1, 5):
        for near in (float(f"{rate:.{digits}g}"), 1 / float(f"{1 / rate:.{max(1, digits - 1)}g}")):
            if abs(near / rate - 1) <= tolerance:
                return near
    return float(rate)
