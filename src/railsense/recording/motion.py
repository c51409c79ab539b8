"""Whether the vehicle runs or stands, and whether a hand has the sensor, from the signal itself.

All of it rests on one level for each tick: that of the car body's bounce for three axes, and the
mean over all octaves for anything else. A stop lowers it far below its running level.
"""

import math
from dataclasses import replace
from enum import IntEnum
from statistics import median
from typing import NamedTuple

import numpy as np

from railsense.arrays import Bools, Floats
from railsense.recording.pushes import PushMeter
from railsense.recording.ticks import TICK_S, Ticker, Ticks, decibels, in_octaves
from railsense.ring import Ring
from railsense.track.journey import STANDSTILL


class State(IntEnum):
    RUNNING = 0
    HUSHED = 1
    """The level fell at once and stayed, as under oil. No vehicle brakes like that."""
    SLOW = 2
    """Quiet since it is leaving or nearing a stop."""
    CREEPING = 3
    """As quiet as at a stop, but pushed. All that it hears is the vehicle itself."""
    STANDING = 4
    HANDLED = 5
    BLIND = 6
    """The recorder gives nothing to judge by."""


REASONS = {State.STANDING: "standstill", State.HANDLED: "handling"}
UNBOUNDED = (-math.inf, math.inf)

BOUNCE_OCTAVES = 2
"""The lowest two, 1.4 to 5.6 Hz, which an idling engine hardly reaches."""
TONE_DB = 15.0
"""A mean over octaves is never further than this below the loudest, as under a squeal."""
SLOW_DB, STANDING_DB = 5.0, 9.5
"""Below the running level."""
IDLING_DB, STEADY_DB = 2.5, 1.5
"""An engine fills all octaves, so after a run a level this steady may be so much higher."""
CRAWLING_DB = 10.0
HUSH_DB = (7.0, 19.0)
"""A sudden fall by this much is quiet track. One that is deeper is a stop after all."""
SLOW_SHARE = 0.7
"""Of the usual speed, where that is measured."""
STILL_RMS = 0.075
"""In m/s^2. No vehicle runs with less vibration than this."""
ROCKING_DB = 7.0
"""A vehicle that has just been stopped shakes this much more along the track than up and down."""
PUSH_DB, FADING_PUSH_DB = 14.0, 2.0
"""What a push counts for. A sensor without gravity shows a false one after each stop."""
HAND_SHAKE, HAND_DB = 0.35, 12.0
"""A hand shakes the sensor every way by this many m/s^2, and so far over the running level."""
LOUD_DB = 5.0


def _ticks(seconds: float) -> int:
    return round(seconds / TICK_S)


BEHIND, AHEAD = _ticks(2.0), _ticks(3.0)
"""The level is a median over these, which a door's bang does not move. Spectra lag their tick."""
SHORTEST_RUN = _ticks(8)
"""Whatever shakes a standing vehicle for less than this does not move it."""
MEMORY, REFRESH = _ticks(600), _ticks(4)


class _Cue(NamedTuple):
    level: float
    vertical: float
    """Of three axes, that of the vertical alone."""
    power: float
    """The vertical's mean square over all frequencies."""
    all_ways: float
    """The level of shaking in the level plane or along the vertical, whichever is less."""
    pushed: bool
    stepped: bool
    jolted: bool
    turned: bool
    """These four are those of `PushMeter`."""
    still: bool
    speed: float


class _Hush(NamedTuple):
    """It lasts while the level stays between two bounds."""

    least_db: float
    most_db: float
    state: State


def motion_levels(ticker: Ticker, ticks: Ticks) -> Floats:
    """Return the level by which motion is judged, in dB; NaN where the recorder gives nothing."""
    octaves = decibels(in_octaves(ticks.shake))[..., : ticker.heard]
    if ticker.three_axes:
        levels = octaves[..., :BOUNCE_OCTAVES].mean(axis=-1)
    else:
        levels = np.maximum(octaves.mean(axis=-1), octaves.max(axis=-1) - TONE_DB)
    alive = (ticks.power > 0) & ~ticks.repeated
    return np.asarray(np.fmax.reduce(np.where(alive, levels, np.nan), axis=1))


def smoothed(values: Floats | Bools) -> Floats:
    """Return the median of each run of ticks that is as long as those that motion is judged by."""
    span = min(len(values), BEHIND + AHEAD + 1)
    runs = np.lib.stride_tricks.sliding_window_view(values, span)
    return np.asarray(np.sort(runs, axis=1)[:, span // 2], np.float64)


def running_level(levels: Floats) -> float:
    """Return the usual level while running, from a whole ride's `motion_levels`; NaN if none.

    It is the median of all that is not far below it, so stops do not lower it. It is sought from
    above, and slides down from a rough half of the ride to the ordinary one.
    """
    known = levels[np.isfinite(levels)]
    if not len(known):
        return math.nan
    smooth = smoothed(known)
    level = float(np.percentile(smooth, 85))
    for _ in range(8):
        level = float(np.percentile(smooth[smooth > level - STANDING_DB - 1], 45))
    return level


def is_still(ticker: Ticker, ticks: Ticks) -> Bools:
    """Mark the ticks that are too quiet for any running vehicle. That takes a known unit."""
    return np.asarray(ticker.is_accelerometer & (ticks.shake.sum(axis=(1, 2)) < STILL_RMS**2))


class MotionSensor:
    """Gives each tick a `State`: at once where it plainly runs, else a few seconds later.

    The running level is the stream's own so far, held within `running_db`, which a model learnt.
    """

    def __init__(
        self,
        ticker: Ticker,
        running_db: tuple[float, float] = UNBOUNDED,
        *,
        put_down: bool = True,
        one_surface: bool = True,
    ) -> None:
        """With `put_down`, the first seconds wait to show whether a hand laid the sensor down.

        Without `one_surface`, a loud surface says nothing of how quiet the next may be, and the
        running level is that of crawling over the quietest.
        """
        low, high = running_db[0] - (0 if one_surface else CRAWLING_DB), running_db[1]
        self._ticker, self._bounds = ticker, (low, high)
        self._highest_db = high if one_surface else low
        self._under_way: set[State | None] = {State.RUNNING, State.SLOW}
        if not (put_down and ticker.is_accelerometer):
            self._under_way.add(None)
        self._run, self._usual_speed = Ring(MEMORY, 4), 0.0
        self._power = math.inf
        self._lately: list[tuple[float, ...]] = []
        self._running_db = self._vertical_db = low
        self._begin_piece()

    def push(self, ticks: Ticks, speeds: Floats) -> list[State]:
        """Take ticks with their measured speeds or NaN. Return the states of the next in turn."""
        self._cues += self._read(ticks, speeds)
        return self._decide(final=False)

    def close(self) -> list[State]:
        """End the current piece, and return the states of its remaining ticks."""
        states = self._decide(final=True)
        self._begin_piece()
        return states

    def _begin_piece(self) -> None:
        self._cues: list[_Cue] = []
        self._next = 0
        self._state: State | None = None
        self._hush: _Hush | None = None
        self._pushes = PushMeter()

    def _read(self, ticks: Ticks, speeds: Floats) -> list[_Cue]:
        ticker = self._ticker
        levels = vertical = motion_levels(ticker, ticks)
        all_ways = decibels(np.zeros(len(ticks)))
        pushes: Bools = np.zeros((4, len(ticks)), bool)
        if ticker.three_axes:
            vertical = motion_levels(ticker, replace(ticks, shake=ticks.thirds))
        if ticker.is_accelerometer:
            both = np.stack([(ticks.shake - ticks.thirds) / 2, ticks.thirds])[:, :, 0]
            all_ways = decibels(both[..., : 3 * BOUNCE_OCTAVES].sum(axis=-1).min(axis=0).clip(0))
            pushes = self._pushes.read(ticks)
        still = is_still(ticker, ticks) & (self._bounds == UNBOUNDED)
        columns = levels, vertical, ticks.power[:, 0], all_ways, *pushes, still, speeds
        return list(map(_Cue, *(column.tolist() for column in columns)))

    def _decide(self, *, final: bool) -> list[State]:
        states = []
        while self._next < len(self._cues):
            state = self._judge(self._next, math.inf if final else len(self._cues) - self._next - 1)
            if state is None:
                break
            if state in (State.RUNNING, State.SLOW):
                self._remember(self._cues[self._next])
            self._state = state
            if state not in (State.HUSHED, State.SLOW):
                self._hush = None
            self._next += 1
            states.append(state)
        spent = max(0, self._next - 2 * BEHIND)
        del self._cues[:spent]
        self._next -= spent
        return states

    def _remember(self, cue: _Cue) -> None:
        self._lately.append((cue.level, cue.vertical, cue.power, cue.speed))
        if len(self._lately) < max(min(len(self._run), REFRESH), len(self._run) // 24):
            return
        self._run.extend(np.array(self._lately))
        self._lately.clear()
        levels, verticals, powers, speeds = self._run.rows().T
        self._running_db = min(max(float(np.median(levels)), self._bounds[0]), self._highest_db)
        self._vertical_db = float(np.median(verticals))
        self._power = float(np.median(powers)) if self._ticker.three_axes else math.inf
        self._usual_speed = float(np.median(speeds[speeds > 0])) if (speeds > 0).any() else 0.0

    def _judge(self, at: int, ahead: float) -> State | None:
        """Return the state of a tick, or None if that takes more than the `ahead` that follow."""
        cue = self._cues[at]
        if cue.speed < STANDSTILL:
            return State.STANDING
        if math.isnan(cue.level):
            return State.BLIND
        under_way = self._state in self._under_way and not self._is_loud(cue)
        if under_way and cue.speed > 0:
            return self._by_speed(cue)
        vibrates = self._level(at - 2, at) > self._running_db - SLOW_DB
        if under_way and vibrates and not cue.jolted and (self._has_run or not cue.still):
            return State.RUNNING
        from_rest = self._state in (None, State.STANDING, State.HANDLED)
        if ahead < AHEAD + SHORTEST_RUN * from_rest:
            return None
        if self._is_handled(at):
            return State.HANDLED
        return self._by_speed(cue) if cue.speed > 0 else self._by_level(at, from_rest)

    def _by_speed(self, cue: _Cue) -> State:
        return State.SLOW if cue.speed < SLOW_SHARE * self._usual_speed else State.RUNNING

    def _by_level(self, at: int, from_rest: bool) -> State:
        self._hush = self._hush_at(at)
        if self._hush:
            return self._hush.state
        # A light vehicle may hardly bounce, and yet vibrate no less than it did.
        power = median(cue.power for cue in self._around(at - BEHIND, at + AHEAD))
        if (from_rest or power < self._power) and (state := self._at_rest(at, from_rest)):
            return state
        # The jolt of coming to rest is as loud as running.
        soon_db = self._level(at + 6, at + AHEAD) + STANDING_DB - SLOW_DB
        is_slow = min(self._level(at - 1, at + 3), soon_db) < self._running_db - SLOW_DB
        return State.SLOW if is_slow else State.RUNNING

    def _at_rest(self, at: int, from_rest: bool) -> State | None:
        if self._stands(at):
            return State.STANDING
        later = range(at + 1, min(at + SHORTEST_RUN, len(self._cues)))
        if from_rest and not self._drives(at) and any(map(self._stands, later[::2])):
            is_loud = any(map(self._is_loud, self._around(at - 4, at + 6)))
            return State.HANDLED if is_loud and self._state != State.STANDING else State.STANDING
        is_quiet = self._level(at - BEHIND, at + AHEAD) < self._running_db - STANDING_DB
        return State.CREEPING if is_quiet else None

    def _stands(self, at: int) -> bool:
        near = self._around(at - BEHIND, at + AHEAD)
        # The jolt of stopping is no reason to doubt the quiet that follows it.
        since = at - BEHIND if self._state == State.STANDING else at
        margin_db = self._running_db - STANDING_DB - self._level(since, at + AHEAD)
        if not self._has_run and 2 * sum(cue.still for cue in near) > len(near):
            margin_db = math.inf
        if self._has_run and not self._ticker.three_axes and self._is_steady(at):
            margin_db += IDLING_DB
        if not self._is_pushed(at):
            return margin_db > 0
        return margin_db > (PUSH_DB if self._ticker.channel.gravity else FADING_PUSH_DB)

    def _is_steady(self, at: int) -> bool:
        return abs(self._level(at - BEHIND, at) - self._level(at + 4, at + AHEAD)) < STEADY_DB

    def _drives(self, at: int) -> bool:
        return bool(self._ticker.channel.gravity) and self._is_pushed(at)

    def _is_pushed(self, at: int) -> bool:
        """Cues tell of the second before them, so those a little later tell of this tick."""
        pushed = any(cue.pushed for cue in self._around(at + 2, at + 2))
        return pushed or any(cue.stepped for cue in self._around(at + 2, at + 6))

    def _hush_at(self, at: int) -> _Hush | None:
        """Return the hush that begins or goes on at a tick, if any."""
        now = self._level(at + 1, at + 5)
        if hush := self._hush:
            if any(cue.pushed for cue in self._around(at - 4, at)) and self._cues[at].jolted:
                return None
            return (
                hush if self._level(at, at + AHEAD) > hush.least_db and now < hush.most_db else None
            )
        before = min(self._level(at - 2 * BEHIND, at - 9), self._level(at - 8, at - 3))
        later, slow_db = self._level(at + 6, at + AHEAD), self._running_db - SLOW_DB
        fell = before - now > HUSH_DB[0] and slow_db > later > self._running_db - HUSH_DB[1]
        if not fell or self._state not in (State.RUNNING, State.SLOW):
            return None
        # The bounce fades first as a vehicle slows. Then its brakes stop it, and it rocks.
        bounce_db = median(cue.vertical for cue in self._around(at - 12, at - 4))
        at_speed = bounce_db > self._vertical_db - SLOW_DB + 1
        if self._ticker.is_accelerometer:
            jolts = [cue for cue in self._around(at - 9, at + 4) if cue.jolted]
            stopped = any(not at_speed or cue.level > cue.vertical + ROCKING_DB for cue in jolts)
        else:
            stopped = not at_speed or now - later > SLOW_DB / 2
        if stopped:
            return None
        was, bounce_now = (
            median(cue.vertical for cue in self._around(at + first, at + first + 3))
            for first in (-6, 2)
        )
        braking = any(cue.pushed for cue in self._around(at - BEHIND, at + AHEAD))
        is_track = at_speed and was - bounce_now > HUSH_DB[0] and not braking
        state = State.HUSHED if is_track else State.SLOW
        return _Hush(later - SLOW_DB, max(slow_db, later + SLOW_DB), state)

    def _is_loud(self, cue: _Cue) -> bool:
        """Whether a hand could be the cause."""
        shaken = cue.all_ways > 20 * math.log10(HAND_SHAKE / 4)
        return cue.turned or (shaken and cue.level > self._loudest_db + LOUD_DB)

    def _is_handled(self, at: int) -> bool:
        """A hand turns or shakes the sensor. The loud ticks on either side belong to it."""
        near = self._around(at - 2, at + BEHIND)
        if not any(map(self._is_loud, near)):
            return False
        soon = self._around(at - 4 * (self._state == State.HANDLED), at + AHEAD)
        least_db = max(20 * math.log10(HAND_SHAKE), self._loudest_db + HAND_DB)
        shaken = sum(cue.all_ways > least_db for cue in soon)
        # Rough track shakes a sensor too, but leaves its mean where it was.
        shaken *= sum(cue.jolted for cue in soon) > 2
        return shaken > _ticks(1.25) * (self._state != State.HANDLED) or any(
            cue.turned for cue in soon
        )

    @property
    def _loudest_db(self) -> float:
        """The running level that a hand must exceed; none is known before the vehicle has run."""
        if self._bounds != UNBOUNDED:
            return self._bounds[1]
        return self._running_db if self._has_run and self._highest_db > 0 else math.inf

    @property
    def _has_run(self) -> bool:
        return len(self._run) > 2 * SHORTEST_RUN

    def _around(self, first: int, last: int) -> list[_Cue]:
        return self._cues[max(first, 0) : max(last + 1, 0)]

    def _level(self, first: int, last: int) -> float:
        """Return the median level of some ticks; NaN, which fails every test, if they have none."""
        levels = [cue.level for cue in self._around(first, last) if not math.isnan(cue.level)]
        return median(levels) if levels else math.nan
