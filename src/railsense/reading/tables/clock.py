"""The rate of a column of time stamps, and how far its single stamps can be trusted.

Stamps are *even* if they are exact, merely rounded, or shared by batches of rows. Rows are then
consecutive samples, and the stamps only show gaps and drift. Other stamps *jitter*, and the
signal is interpolated between them. Stamps that were given *on arrival* come late now and then,
and catch up in a burst; without that lateness they are even.
"""

import math
from dataclasses import dataclass

import numpy as np

from railsense.arrays import Bools, Floats, Ints, runs_of

BRIDGE = 3.5
"""Rows further apart than this many periods have a gap between them."""
SAME_STAMP = 0.1
"""Rows closer together than this many periods came in one batch."""
STALL = 2.0
BURST = 0.6
"""A stamp `STALL` periods late, with rows under `BURST` periods apart after it, is catching up."""
CATCH_UP_ROWS = 256
"""Rows within which a late stamp is back in step."""

_EXACT = 0.01
"""Periods by which the stamps of a clock may stray, and need no further thought."""
_ROUNDED = 1.05
"""Rounded stamps spread by their resolution; this much more allows for an error in the rate."""
_STEADY = 0.1
"""Periods by which a step may miss a whole number of them, and still count lost rows."""
_MOSTLY = 0.8
"""The share of steps that must be that steady."""
_LEAST_SLACK = 0.6
"""Just over half a period, so that a single lost row shows."""
_SHARED = 0.1
"""The share of stamps that several rows must have for them to have come in batches."""
_MOST_ROUNDING = 0.02
"""How far a rate may be moved to make it a round number."""
_CROWDED = 0.8
"""Rows this much closer than their long-run mean have time missing between them."""
_LONGEST_FIRST_STEP = 100
_OPENING_STAMPS, _OPENING_ROWS = 64, 256
_WHOLE = 0.05
"""How near a whole number of ticks a rounded stamp lies."""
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
    on_arrival: bool = False
    is_exact: bool = False
    """Whether every row of the table's head lies on the grid."""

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
        if not (seconds > 0).any():  # One step is all that there is.
            seconds, rows = np.array([np.ptp(times)]), np.array([len(times) - 1])
        period = float(np.median((seconds / rows)[seconds > 0]))
        regular = (seconds > -period) & (seconds <= period * np.maximum(BRIDGE, 2 * rows))
        return cls(seconds, rows, period, regular)

    @property
    def batched(self) -> bool:
        return bool(np.mean(self.rows > 1) > _SHARED)


def exact_rate(times: Floats) -> float | None:
    """Return the rate of stamps that lie on a line."""
    period = float(times[-1] - times[0]) / max(1, len(times) - 1)
    strays = times - period * np.arange(len(times), dtype=float)
    stray = float(max(strays.max() - times[0], times[0] - strays.min()))
    if not stray < _EXACT * period / 10:
        return None
    return _roundest(1 / period, 4 * stray / period / len(times) + 1e-9)


def earliest(at: Floats) -> Floats:
    """Move each of some consecutive rows back to where the rows after it show that it belongs.

    A stamp is never early, so a row lies at least one period before the next. `at` is in periods.
    """
    count = np.arange(len(at))
    late, span = at - count, 1
    while span < CATCH_UP_ROWS:
        late[:-span] = np.minimum(late[:-span], late[span:])
        span *= 2
    return np.asarray(late + count)


def without_lateness(times: Floats) -> Floats | None:
    """Return when rows that were stamped on arrival were measured; None if they were not."""
    span = max(1, min(CATCH_UP_ROWS, len(times) // 4))
    period = float(np.median(times[span:] - times[:-span])) / span
    if not period > 0:
        return None
    steps, first = _Steps.of(times), np.diff(times[:_OPENING_STAMPS]).mean()
    # Rows that keep one fast pace from the start are no bursts, but stretches with gaps between.
    if abs(first / steps.period - 1) < 2 * _STEADY and max(first, steps.period) < _CROWDED * period:
        return None
    periods = steps.seconds / period
    stalls = periods[:-1] > steps.rows[:-1] + STALL
    bursts = (periods[1:] > 0) & (periods[1:] < BURST * steps.rows[1:])
    if not (stalls & bursts).any():
        return None
    forward = np.diff(times, prepend=times[0]) / period
    return np.asarray(times[0] + period * earliest(np.cumsum(np.where(forward < 0, 1, forward))))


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
    if rate := exact_rate(times):
        return rate
    measured = without_lateness(times)
    steps = _Steps.of(times if measured is None else measured)
    seconds, rows = steps.seconds, steps.rows.astype(float)
    run = _longest_run(steps.regular)
    period, spread = _fit(seconds[run], rows[run])
    if spread > _ROUNDED * (period if steps.batched else _resolution(times)) + _EXACT * period:
        rows = _count_lost_rows(steps)
        period, spread = _fit(seconds[run], rows[run])
        if spread > _STEADY * period:
            period = seconds[steps.regular].sum() / rows[steps.regular].sum()
    stray = np.abs(seconds / period - rows)[steps.regular].max()
    stray = stray if measured is None else max(stray, _STEADY * 2)
    return _roundest(1 / period, min(_MOST_ROUNDING, 2 * stray / rows[run].sum() + 1e-9))


def exact_clock(times: Floats) -> Clock | None:
    """Return the clock of stamps that lie on a line, as most do; None for any others."""
    rate = exact_rate(times)
    return Clock(rate, times[0], _LEAST_SLACK, is_exact=True) if rate else None


def fit_clock(times: Floats, rate: float) -> Clock:
    """Judge the stamps, in seconds, of rows that are to lie on a grid of `rate`."""
    if (measured := without_lateness(times)) is not None:
        return Clock(rate, measured[0], 1 + _LEAST_SLACK, on_arrival=True)
    times = times[: opening(times)]
    steps = _Steps.of(times)
    stray = (steps.seconds * rate - steps.rows)[steps.regular]
    spread = float(np.ptp(np.cumsum(np.append(0, stray))))
    if steps.batched:
        first = int(np.argmax(np.diff(times) * rate > SAME_STAMP)) + 1
        lead = (times[first] - times[0]) * rate - first
        batch = int(steps.rows[steps.regular].max())
        slack = math.ceil(2 * spread) + _LEAST_SLACK
        return Clock(rate, times[0], slack, batch, lead if 0 < lead < batch else 0.0)
    # The first stamp of a stream may be cut or stale.
    is_near = [-BRIDGE < step * rate < _LONGEST_FIRST_STEP for step in np.diff(times[:3])]
    stale = is_near == [False, True]
    origin = times[1] - 1 / rate if stale else times[0]
    but_for_lost_rows = np.ptp(np.cumsum(stray - np.rint(stray)))
    rounding = min(1.0, _resolution(times) * rate)
    if but_for_lost_rows < _EXACT:
        return Clock(rate, origin, _LEAST_SLACK)
    if but_for_lost_rows < _STEADY or spread < _ROUNDED * rounding + 2 * _EXACT:
        return Clock(rate, origin, _LEAST_SLACK + rounding)
    return Clock(rate, origin)


def _longest_run(flags: Bools) -> slice:
    edges = runs_of(flags)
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
    whole = np.abs(periods - np.rint(periods)) < _STEADY
    steady = whole[steps.regular].mean() > _MOSTLY and not steps.batched
    return np.where(whole & steady, np.maximum(1, np.rint(periods)), steps.rows)


def _resolution(times: Floats) -> float:
    """Return the power of ten or of two to which the stamps were rounded, or 0."""
    counts = (times[:_OPENING_ROWS] - times[0]) / _TICKS[:, None]
    are_whole = (np.abs(counts - np.rint(counts)) < _WHOLE).all(axis=1)
    return float(_TICKS[are_whole & (counts.max(axis=1) > 1 - _WHOLE)].max(initial=0))


def _roundest(rate: float, tolerance: float) -> float:
    """Prefer a rate, or a period, of few digits: loggers are set to those."""
    for digits in range(1, 5) if 1e-100 < rate < 1e100 else ():
        for near in (float(f"{rate:.{digits}g}"), 1 / float(f"{1 / rate:.{max(1, digits - 1)}g}")):
            if abs(near / rate - 1) <= tolerance:
                return near
    return float(rate)
