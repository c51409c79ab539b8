"""How far a GPS log's clock is from a recording's, by what both say about the same movement."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from railsense.arrays import Bools, Floats, runs_of
from railsense.track.fixes import Fixes
from railsense.track.inertia import felt_halts, unfaded
from railsense.track.journey import Journey
from railsense.track.motion import Motion

STEP_S = 0.5
MOST_S = 300.0
"""The largest error that is looked for."""
USUAL_S = 10.0
"""Most clocks are nearer than this, so a larger error needs more evidence."""
DRIFTS = np.linspace(-200e-6, 200e-6, 21)
"""A recorder's crystal runs fast or slow by up to this share."""
PIECE_S = 240.0
"""The signal is compared in pieces this long, since the sensor's gain and axes may change."""
FACT_S = 5.0
"""The signal tells one independent fact about the movement in so many seconds."""
SHORTEST_S = 4 * FACT_S
PEAK_S, SURE = 3.0, 0.99
"""An error is known if it is this probable to lie so near the best."""
CHANCE = 6.0
"""The logarithm of the odds that chance alone may reach."""
LEAST_ERROR_S = 0.3


@dataclass(frozen=True)
class ClockError:
    """What must be added to a log's times: `shift_s` at time 0, and `drift` more each second."""

    shift_s: float
    drift: float
    error_s: float

    def corrected(self, fixes: Fixes) -> Fixes:
        return replace(fixes, time_s=fixes.time_s * (1 + self.drift) + self.shift_s)


def find_clock_error(fixes: Fixes, motion: Motion) -> ClockError | None:
    """Return the error, or None if the ride is too even to tell.

    The push against the change of speed tells best. Without it, as with a microphone, the level
    is compared with the speed.
    """
    if len(motion.time_s) < 2 or np.ptp(motion.time_s) < SHORTEST_S:
        return None
    reach = round(MOST_S / STEP_S)
    time = STEP_S * np.arange(-reach, round(motion.time_s[-1] / STEP_S) + reach)
    speed = Journey(fixes).measured_speeds(time - STEP_S / 2, time + STEP_S / 2)
    own = time[reach:-reach]
    ticks = np.searchsorted(motion.time_s[:-1], own)
    usable = (motion.standing | motion.running)[ticks] & (abs(motion.time_s[ticks] - own) < STEP_S)
    push = np.interp(own, motion.time_s, unfaded(motion, felt_halts(motion).spans))
    pushed = usable & np.isfinite(motion.push[ticks, 0])
    level = np.interp(own, motion.time_s, np.log(np.maximum(motion.level, 1e-12)))
    heard = usable & np.isfinite(level)
    if heard.any():  # faults say nothing about the speed
        level = np.clip(level, *np.percentile(level[heard], [1, 85]))
    comparisons = (
        (_changes(push), pushed, _changes(np.gradient(speed, STEP_S))),
        (level, heard, np.log(speed + 1)),
    )
    for signal, known, logged in comparisons:
        pieces = list(_pieces(known))
        scores = [_agreement(signal[it], logged[it.start : it.stop + 2 * reach]) for it in pieces]
        if pieces and (
            found := _best(np.array(scores), np.array([own[it].mean() for it in pieces]))
        ):
            return found
    return None


def _changes(push: np.ndarray) -> np.ndarray:
    """Keep what lasts from 2 to 60 s: neither shaking, nor gradients and a sensor's drift."""
    known, values = np.isfinite(push), np.nan_to_num(push)

    def mean(seconds: float) -> np.ndarray:
        kernel = np.ones(round(seconds / STEP_S) + 1)
        total, count = (
            np.convolve(it, kernel)[len(kernel) // 2 :][: len(push)] for it in (values, known)
        )
        return np.asarray(total / np.maximum(count, 1))

    return np.where(known, mean(2) - mean(60), np.nan)


def _pieces(known: Bools) -> Iterator[slice]:
    for first, end in runs_of(known).tolist():
        if (seconds := (end - first) * STEP_S) >= SHORTEST_S:
            edges = np.linspace(first, end, round(seconds / PIECE_S + 0.5) + 1).astype(int)
            yield from map(slice, edges[:-1], edges[1:])


def _agreement(signal: np.ndarray, logged: Floats) -> Floats:
    """Return the logarithm of the odds that the two belong together, at each lag of the log.

    A complex signal is a push in the level plane, and is taken along the axis that fits best.
    """
    known, logged = np.isfinite(logged) * 1.0, np.nan_to_num(logged)
    ones = np.ones(len(signal))

    def total(log_part: Floats, own_part: np.ndarray) -> np.ndarray:
        return np.correlate(log_part, own_part, "valid")

    count = np.maximum(total(known, ones), 1)
    log_sum, own_sum = total(logged, ones), total(known, signal)
    shared = total(logged, signal) - log_sum * own_sum / count
    log_spread = total(logged**2, ones) - log_sum**2 / count
    own_spread = total(known, abs(signal) ** 2) - abs(own_sum) ** 2 / count
    shared = abs(shared) if np.iscomplexobj(signal) else np.maximum(shared, 0)
    explained = shared**2 / (abs(log_spread * own_spread) + 1e-6 * count**2)
    facts = count * STEP_S / FACT_S
    return np.asarray(
        -np.maximum(facts - 2, 0) / 2 * np.log1p(-0.99 * np.minimum(explained, 1)) - 1
    )


def _best(scores: Floats, middles_s: Floats) -> ClockError | None:
    """Return the error on which the pieces agree. `scores` has shape (pieces, lags)."""
    reach = scores.shape[1] // 2
    shifts = STEP_S * np.arange(-reach, reach + 1)
    centre_s = float(middles_s.mean())
    drifts = DRIFTS if np.ptp(middles_s) * DRIFTS[-1] > STEP_S else np.zeros(1)
    totals = np.array(
        [
            sum(
                np.interp(shifts + drift * (middle_s - centre_s), shifts, score[::-1])
                for score, middle_s in zip(scores, middles_s, strict=True)
            )
            for drift in drifts
        ]
    ) - np.log1p(abs(shifts) / USUAL_S)
    row, peak = np.unravel_index(totals.argmax(), totals.shape)
    odds = np.exp(totals[row] - totals.max())
    near = abs(shifts - shifts[peak]) <= PEAK_S
    beats_chance = totals.max() >= CHANCE + len(scores)
    stands_alone = odds[near].sum() >= SURE * odds.sum()
    if not (beats_chance and stands_alone and 0 < peak < 2 * reach):
        return None
    before, best, after = totals[row, peak - 1 : peak + 2]
    bend = max(2 * best - before - after, 1e-9)
    shift_s = shifts[peak] + STEP_S * (after - before) / (2 * bend)
    error_s = float(np.hypot(LEAST_ERROR_S, STEP_S / np.sqrt(bend)))
    return ClockError(float(shift_s - drifts[row] * centre_s), float(drifts[row]), error_s)
