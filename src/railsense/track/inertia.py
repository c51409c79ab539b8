"""The push on a sensor, resolved along and across the vehicle's way."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from railsense.arrays import Complexes, Floats, runs_of
from railsense.track.halts import SHORTEST_HALT_S, Halts
from railsense.track.motion import Motion

SETTLE_S, REST_S = 2.0, 4.0
"""A halt shows the sensor's zero for REST_S, once the vehicle has been still for SETTLE_S."""
DECAY_S = 12.0
"""How much of a halt is searched for the push of braking dying away."""
FADES_S = (2.0, 30.0)
"""The time constants with which a phone takes a steady push for gravity."""
EXPLAINED = 0.7
"""The share of the push's variance in a halt that such fading must account for."""
JERK, JERK_S = 0.25, 1.5
"""The push changes by more than this, in m/s^2 and this time, when a vehicle stops or starts."""
LAUNCH_S = 8.0
"""For about this long a vehicle speeds up after a halt, and slows down before one."""
WEAKEST = 0.15
"""In m/s^2: a weaker push at a run's ends does not show which way is forward."""


@dataclass(frozen=True)
class Inertia:
    """One row for each tick of a `Motion`, in m/s^2; NaN where it is unknown."""

    time_s: Floats
    along: Floats
    """Forward, whichever way the vehicle runs."""
    across: Floats
    """To the left."""

    @classmethod
    def of(cls, motion: Motion, halts: Halts) -> "Inertia":
        time, spans = motion.time_s, halts.spans
        resolved = np.full(len(time), complex(np.nan, np.nan))
        usable = (motion.standing | motion.running) & np.isfinite(motion.push).all(axis=1)
        if len(time) > 1 and usable.any():
            push = unfaded(motion, spans)
            for first, end in runs_of(usable).tolist():  # handling turns the axes
                resolved[first:end] = _resolve(time[first:end], push[first:end], spans)
        return cls(time, resolved.real.copy(), resolved.imag.copy())


def felt_halts(motion: Motion) -> Halts:
    """Return the halts, from the jerk of stopping to that of starting where there is a push.

    A vehicle hardly shakes at a crawl, so a halt sounds seconds longer than it is.
    """
    heard = _heard_halts(motion)
    if not len(heard.spans):
        return heard
    time, push, halts = motion.time_s, motion.push @ np.array([1, 1j]), Halts()
    before, after = (np.interp(time + it * JERK_S / 2, time, push) for it in (-1, 1))
    jerks_s = time[abs(after - before) > JERK]
    for start_s, end_s in heard.spans.tolist():
        if end_s - time[0] < LAUNCH_S / 2 + 1:  # the recording may have begun with the departure
            continue
        arrives, leaves = start_s > time[0], end_s < time[-1]
        crawl_s = min(LAUNCH_S, (end_s - start_s - SHORTEST_HALT_S) / (1 + (arrives and leaves)))
        moments = start_s, start_s + crawl_s, end_s - crawl_s, end_s
        first, arrived, leaving, end = np.searchsorted(jerks_s, moments)
        halts.add(
            jerks_s[arrived - 1] if first < arrived and arrives else start_s,
            jerks_s[leaving] if leaving < end and leaves else end_s,
        )
    return halts


def _heard_halts(motion: Motion) -> Halts:
    """People end a ride as soon as the vehicle stands, so that counts as a halt, however brief."""
    heard = Halts.where(motion.time_s, motion.standing)
    if len(heard.edges):
        start_s, end_s = heard.edges[-2:].tolist()
        if not motion.running[motion.time_s > end_s + SETTLE_S].any():
            heard.add(start_s, math.ceil(start_s + SHORTEST_HALT_S))
    return heard


def _median(push: Complexes) -> complex:
    return complex(np.median(push.real), np.median(push.imag))


def unfaded(motion: Motion, halts: Floats) -> Complexes:
    """Return the push as complex numbers, with what a phone took for gravity put back."""
    push = np.nan_to_num(motion.push) @ np.array([1, 1j])
    return np.asarray(push + taken_for_gravity(motion.time_s, push, halts))


def taken_for_gravity(time: Floats, push: Complexes, halts: Floats) -> Complexes:
    """Return what a phone has left out of a push; zeros if it shows no fading.

    A phone's "linear acceleration" forgets a steady push within seconds, as a high-pass filter of
    the first order does. Its time constant shows at each halt, where the end of braking leaves a
    push that dies away. Putting it back adds a drift, which the callers take out.
    """
    total = np.cumsum(push) * np.median(np.diff(time))
    rates = []
    for start_s, end_s in halts.tolist():
        last_s = min(start_s + DECAY_S, end_s - SETTLE_S)
        if last_s - start_s - SETTLE_S >= REST_S:
            rows = slice(*np.searchsorted(time, [start_s + SETTLE_S, last_s]))
            rates.append(_decay_rate(total[rows], push[rows]))
    fading = [rate for rate in rates if 1 / FADES_S[1] < rate < 1 / FADES_S[0]]
    return np.asarray(total * (np.median(fading) if len(fading) > len(rates) / 3 else 0))


def _decay_rate(total: Complexes, push: Complexes) -> float:
    """Return the k for which `push + k * total` is steady, or 0 if there is none."""
    if len(push) < 4:
        return 0.0
    total, push = total - total.mean(), push - push.mean()
    shared, spread = np.vdot(total, push).real, np.vdot(total, total).real
    fits = shared**2 > EXPLAINED * spread * np.vdot(push, push).real
    return float(-shared / spread) if fits else 0.0


def _resolve(time: Floats, push: Complexes, halts: Floats) -> Complexes:
    """Return forward + 1j * left for ticks during which the sensor lay one way."""
    halts = halts[(halts[:, 1] > time[0]) & (halts[:, 0] < time[-1])].clip(time[0], time[-1])
    if not len(halts):
        return np.full(len(time), complex(np.nan, np.nan))
    push = push - _zero(time, push, halts)
    total = np.r_[0, np.cumsum(push)]

    def mean_from(start_s: Floats) -> Complexes:
        first, end = np.searchsorted(time, [start_s, start_s + LAUNCH_S])
        return np.asarray((total[end] - total[first]) / np.maximum(end - first, 1))

    # Run k lies before halt k. A vehicle may change ends, so each run has a sign of its own.
    surges = np.r_[0, mean_from(halts[:, 1])] - np.r_[mean_from(halts[:, 0] - LAUNCH_S), 0]
    axis = np.exp(0.5j * np.angle((surges**2).sum()))
    surges = (surges / axis).real
    forward = np.where(abs(surges) >= WEAKEST, np.sign(surges), np.nan) * axis.conjugate()
    return np.asarray(push * forward[np.searchsorted(halts.mean(axis=1), time)])


def _zero(time: Floats, push: Complexes, halts: Floats) -> Complexes:
    """Return what the sensor reads at rest, which changes with the gradient from halt to halt."""
    moments, readings = [], []
    for start_s, end_s in halts.tolist():
        margin_s = min(SETTLE_S, (end_s - start_s) / 3)
        start_s, end_s = start_s + margin_s, end_s - margin_s
        rests = start_s, min(start_s + REST_S, end_s), max(end_s - REST_S, start_s), end_s
        for first, last in list(pairwise(np.searchsorted(time, rests).tolist()))[::2]:
            readings.append(_median(push[first : last + 1]))
        moments += [start_s, end_s]
    return np.asarray(np.interp(time, moments, readings))
