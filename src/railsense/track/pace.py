"""The likely speed where no position tells: from a speedometer, the push, or halts alone."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from railsense.arrays import Floats, runs_of
from railsense.track.halts import Halts
from railsense.track.inertia import Inertia
from railsense.track.motion import Motion
from railsense.track.odometry import TOP_SPEED

STEP_S = 0.5
USUAL_ACCELERATION = 1.0
"""In m/s^2: how a vehicle with passengers starts and brakes."""
USUAL_SPEED = 14.0
"""In m/s: the cruising speed that is assumed where nothing tells."""
CRUISE_PERCENTILE = 70
FEW = 0.1
"""The share of a stretch's readings that may be missing."""
LONGEST_PUSH_S = 150.0
"""Over a longer run, gradients and drift swamp the speed that the push adds up to."""


@dataclass(frozen=True)
class Trust:
    """How far a source of speed may be off, as shares of a stretch's length."""

    length: float
    """The standard deviation of the length that it adds up to."""
    shape: float
    """The error in the middle of a stretch whose length is known."""


MEASURED, FELT, ASSUMED = Trust(0.02, 0.02), Trust(0.08, 0.06), Trust(0.22, 0.1)


@dataclass(frozen=True)
class Guess:
    """The metres travelled at even steps through a stretch of time."""

    time: Floats
    metres: Floats
    trust: Trust

    @property
    def length_m(self) -> float:
        return float(self.metres[-1])

    @property
    def error_m(self) -> float:
        """Two standard deviations of the length."""
        return 2 * self.trust.length * self.length_m

    @property
    def shares(self) -> Floats:
        """From 0 to 1."""
        if self.length_m > 0:
            return self.metres / self.length_m
        return np.linspace(0, 1, len(self.time))


@dataclass(frozen=True)
class Pace:
    halts: Halts
    stated: Callable[[Floats], Floats]
    """Returns the speed that an instrument states at some times, or NaN."""
    motion: Motion | None
    known_speeds: Floats
    """Speeds at which the vehicle is known to have run."""

    @cached_property
    def cruise(self) -> float:
        """The speed that the vehicle usually reaches."""
        speeds = self.known_speeds
        if not len(speeds):
            runs = self.spans.ravel()[1:-1].reshape(-1, 2).tolist()
            felt = (self._feel(_steps(*run), np.zeros(2), USUAL_SPEED) for run in runs)
            speeds = np.concatenate([speeds, *(it for it in felt if it is not None)])
        return float(np.percentile(speeds, CRUISE_PERCENTILE)) if len(speeds) else USUAL_SPEED

    @cached_property
    def inertia(self) -> Inertia | None:
        return Inertia.of(self.motion, self.halts) if self.motion else None

    @cached_property
    def spans(self) -> Floats:
        return self.halts.spans

    @cached_property
    def span(self) -> tuple[float, float] | None:
        """From when to when the signal shows a ride."""
        if self.motion is None:
            return None
        time = self.motion.time_s[self.motion.standing | self.motion.running]
        return (float(time[0]) - STEP_S, float(time[-1]) + STEP_S) if len(time) else None

    def guess(
        self, start_s: float, end_s: float, speeds: Floats, length_m: float | None = None
    ) -> Guess:
        """Return the progress through a time, from the two `speeds` at its ends (NaN if unknown).

        `length_m` is what it is known to come to. It sets the cruising speed, but the result is
        not scaled to it.
        """
        time = _steps(start_s, end_s)
        stated = self.stated(time)
        known = np.isfinite(stated)
        if known.mean() > 1 - FEW:
            guess = Guess(
                time, _add_up(time, np.interp(time, time[known], stated[known])), MEASURED
            )
            if guess.length_m >= (length_m or 0) / 2:  # or it froze with the position
                return guess
        moving = np.searchsorted(self.spans.ravel(), time) % 2 == 0
        runs = [slice(max(first - 1, 0), end + 1) for first, end in runs_of(moving).tolist()]
        edges = np.zeros(len(time))
        edges[[0, -1]] = np.where(moving[[0, -1]], speeds, 0)
        if self.motion is not None and self.span is not None:  # a standstill too brief for a halt
            ticks = np.searchsorted(self.motion.time_s[:-1], time)
            edges[np.isnan(edges) & self.motion.standing[ticks]] = 0
        speed = self._assume(time, runs, edges, length_m)
        assumed_m = felt_m = 0.0
        for run in runs:
            felt = self._feel(time[run], edges[run][[0, -1]], speed[run].mean())
            if felt is None:
                assumed_m += speed[run].sum()
            else:
                speed[run], felt_m = felt, felt_m + felt.sum()
        trust = FELT if felt_m > 3 * assumed_m else ASSUMED
        if trust is ASSUMED and len(runs) > 1:  # one run may have been a crawl
            trust = replace(trust, shape=1.5 * trust.shape)
        return Guess(time, _add_up(time, speed), trust)

    def across(self, guess: Guess) -> Floats | None:
        """Return the push to the left at a guess's times, by the gyroscope if there is one."""
        if self.motion is None or self.inertia is None or self.span is None:
            return None
        yaw = np.interp(guess.time, self.motion.time_s, self.motion.yaw)
        felt = np.interp(guess.time, self.inertia.time_s, self.inertia.across)
        across = np.where(np.isnan(yaw), felt, yaw * np.gradient(guess.metres, guess.time))
        return np.nan_to_num(across) if np.isnan(across).mean() < FEW else None

    def _assume(
        self, time: Floats, runs: list[slice], edges: Floats, length_m: float | None
    ) -> Floats:
        """Return the speed of a vehicle that speeds up, cruises and brakes in each run."""
        lowest, highest = np.zeros((2, len(time)))
        for run in runs:
            change = USUAL_ACCELERATION * abs(time[run, None] - time[run][[0, -1]])
            ends = edges[run][[0, -1]]
            lowest[run] = np.fmax.reduce(ends - change, axis=1, initial=0)
            highest[run] = np.fmin.reduce(ends + change, axis=1, initial=TOP_SPEED)
        at_speed = edges[[0, -1]].min() > self.cruise / 2
        cruise = float(edges[[0, -1]].mean()) if at_speed else self.cruise
        if length_m is not None:
            choices = np.geomspace(0.1, TOP_SPEED, 48)
            lengths = [np.clip(it, lowest, highest).mean() * np.ptp(time) for it in choices]
            cruise = float(np.interp(length_m, lengths, choices))
        return np.asarray(np.clip(cruise, lowest, highest))

    def _feel(self, time: Floats, ends: Floats, assumed: float) -> Floats | None:
        """Return the speed that the push adds up to in one run, if that is believable."""
        if self.inertia is None or self.span is None or np.ptp(time) > LONGEST_PUSH_S:
            return None
        # Only a known speed at both ends takes the drift out, and only a halt shows the zero.
        if np.isnan(ends).any() or time[0] <= self.span[0] or time[-1] >= self.span[1]:
            return None
        along = np.interp(time, self.inertia.time_s, self.inertia.along)
        if np.isnan(along).mean() > FEW:
            return None
        speed = _add_up(time, np.nan_to_num(along))
        speed += np.interp(time, time[[0, -1]], ends - speed[[0, -1]])
        hardly_reverses = speed.min() > -speed.max() / 3
        is_near_assumed = assumed / 4 < speed.mean() < 3 * assumed
        return np.maximum(speed, 0) if hardly_reverses and is_near_assumed else None


def _steps(start_s: float, end_s: float) -> Floats:
    return np.linspace(start_s, end_s, round((end_s - start_s) / STEP_S) + 2)


def _add_up(time: Floats, rate: Floats) -> Floats:
    return np.asarray(np.r_[0, np.cumsum(np.diff(time) * (rate[1:] + rate[:-1]) / 2)])
