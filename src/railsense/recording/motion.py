"""Whether the vehicle runs or stands, and whether a hand has the sensor, from the signal itself.

The limits were chosen on real rides: four on a metro, three on trams and one on a bus.
"""

import math
from enum import IntEnum
from statistics import median
from typing import NamedTuple

import numpy as np

from railsense.arrays import Bools, Floats
from railsense.recording.cues import Cue, Cues
from railsense.recording.pushes import SECOND
from railsense.recording.ticks import Ticker, Ticks
from railsense.ring import Ring
from railsense.track.journey import STANDSTILL


class State(IntEnum):
    RUNNING = 0
    HUSHED = 1
    """The level fell at once and stayed, as under oil. No vehicle brakes like that."""
    SLOW = 2
    """Quiet since it is leaving or nearing a stop."""
    CREEPING = 3
    """As quiet as at a stop but pushed, or just setting off. It hears only the vehicle itself."""
    STANDING = 4
    HANDLED = 5
    BLIND = 6
    """The recorder gives nothing to judge by."""


RUNNING, HUSHED, SLOW, CREEPING, STANDING, HANDLED, BLIND = State
REASONS = {STANDING: "standstill", HANDLED: "handling"}

SLOW_DB, STANDING_DB = 5.0, 9.5
"""Below the running level."""
SLOW_SHARE = 0.7
"""Of the usual speed, where that is measured."""
PUSH_DB, FADING_PUSH_DB = 14.0, 2.0
"""What a push counts for. A sensor without gravity shows a false one after each stop."""
IDLING_DB, STEADY_DB = 2.5, 1.5
"""An engine fills all octaves, so after a run a level this steady may be so much higher."""
LEAST_HUSH_DB, MOST_HUSH_DB = 7.0, 19.0
"""A sudden fall by this much is quiet track. One that is deeper is a stop after all."""
ROCKING_DB = 7.0
"""A vehicle that has just been stopped shakes this much more along the track than up and down."""
HAND_SHAKE_DB, HAND_DB = 20 * math.log10(0.35), 12.0
"""A hand shakes the sensor every way by 0.35 m/s^2, and so far over the running level."""
BLIND_HAND_DB = 16.0
"""The same without gravity, where a rough curve looks much like a hand."""
LOUD_SHAKE_DB, LOUD_DB = HAND_SHAKE_DB - 12, 5.0
"""The same for the ticks in which it takes hold or lets go."""

# In ticks. A spectrum, and a push, tell of the second before their tick, so spans lean forward.
BEHIND, AHEAD = 2 * SECOND, 3 * SECOND
"""The level is a median over these, which a door's bang does not move."""
SHORTEST_RUN = 8 * SECOND
"""Whatever shakes a standing vehicle for less than this does not move it."""
MEMORY, REFRESH = 600 * SECOND, 4 * SECOND


def smoothed(values: Floats | Bools, span: int = BEHIND + AHEAD + 1) -> Floats:
    """Return the median of each run of ticks; by default, as long as motion is judged by."""
    span = min(len(values), span)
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
    smooth = np.sort(smoothed(known))
    level = smooth[int(0.85 * len(smooth))]
    for _ in range(8):
        near = smooth[np.searchsorted(smooth, level - STANDING_DB - 1) :]
        level = near[int(0.45 * len(near))]
    return float(level)


class _Usual:
    """The medians of the last minutes' running. The level is held within some bounds."""

    def __init__(self, least_db: float, most_db: float) -> None:
        self._least_db, self._most_db = least_db, most_db
        self._earlier, self._due = Ring(MEMORY, 4), 1
        self._lately: list[tuple[float, ...]] = []
        self.level = self.vertical = least_db
        self.power, self.speed, self.has_run = math.inf, 0.0, False

    def add(self, cue: Cue) -> None:
        self._lately.append((cue.level, cue.vertical, cue.power, cue.speed))
        if len(self._lately) < self._due:
            return
        self._earlier.extend(np.array(self._lately))
        self._lately.clear()
        ordered = np.sort(self._earlier.rows(), axis=0)
        level, self.vertical, self.power, _ = ordered[len(ordered) // 2].tolist()
        self.level = min(max(level, self._least_db), self._most_db)
        speeds = ordered[:, 3][ordered[:, 3] > 0]
        self.speed = float(speeds[len(speeds) // 2]) if len(speeds) else 0.0
        self.has_run = len(ordered) > 2 * SHORTEST_RUN
        self._due = max(min(len(ordered), REFRESH), len(ordered) // 8)


class _Hush(NamedTuple):
    """It lasts while the level stays between two bounds."""

    least_db: float
    most_db: float
    state: State


class Expected(NamedTuple):
    """What is known of a stream's running level before it begins, in dB."""

    least_db: float = -math.inf
    most_db: float = math.inf
    """The running level is the stream's own so far, held within these two."""
    loudest_db: float = -math.inf
    """What a hand must exceed besides the running level, since known track is as loud."""
    put_down: bool = True
    """Whether the first seconds wait, to show whether a hand laid the sensor down."""


class MotionSensor:
    """Gives each tick a `State`: at once where it plainly runs, else a few seconds later."""

    def __init__(self, ticker: Ticker, expected: Expected) -> None:
        self._ticker, self._expected = ticker, expected
        self._usual = _Usual(expected.least_db, expected.most_db)
        self._under_way: set[State | None] = {RUNNING, SLOW}
        if not (expected.put_down and ticker.is_accelerometer):
            self._under_way.add(None)
        self._begin_piece()

    def push(self, ticks: Ticks, speeds: Floats) -> list[State]:
        """Take ticks with their measured speeds or NaN. Return the states of the next in turn."""
        self._cues.extend(ticks, speeds, keep=2 * BEHIND)
        return self._decide(final=False)

    def close(self) -> list[State]:
        """End the current piece, and return the states of its remaining ticks."""
        states = self._decide(final=True)
        self._begin_piece()
        return states

    def _begin_piece(self) -> None:
        self._cues = Cues(self._ticker)
        self._state: State | None = None
        self._hush: _Hush | None = None
        self._left: float = math.inf
        """How many ticks ago the vehicle last stood."""

    def _decide(self, *, final: bool) -> list[State]:
        states = []
        for ahead in range(self._cues.ahead, -1, -1):
            cue = self._cues.now
            state = self._judge(cue, math.inf if final else ahead)
            if state is None:
                break
            if state is RUNNING or state is SLOW:
                self._usual.add(cue)
            if state is not HUSHED and state is not SLOW:
                self._hush = None
            self._state, self._left = state, 0 if state is STANDING else self._left + 1
            self._cues.advance()
            states.append(state)
        return states

    def _judge(self, cue: Cue, ahead: float) -> State | None:
        """Return the state of a tick, or None if that takes more than the `ahead` that follow."""
        if cue.speed < STANDSTILL:
            return STANDING
        if math.isnan(cue.level):
            return BLIND
        if self._state in self._under_way and not self._is_loud(cue):
            if cue.speed > 0:
                return self._by_speed(cue)
            vibrates = self._cues.level(-2, 0) > self._usual.level - SLOW_DB
            if vibrates and not cue.jolted and not (cue.still and self._knows_no_running):
                return RUNNING
        from_rest = self._state in (None, STANDING, HANDLED)
        if ahead < AHEAD + SHORTEST_RUN * from_rest:
            return None
        if self._ticker.is_accelerometer and self._is_handled():
            return HANDLED
        return self._by_speed(cue) if cue.speed > 0 else self._by_level(from_rest)

    @property
    def _knows_no_running(self) -> bool:
        return self._expected.least_db == -math.inf and not self._usual.has_run

    def _by_speed(self, cue: Cue) -> State:
        usual = self._usual
        sets_off = not usual.has_run and cue.level < usual.level - SLOW_DB
        return SLOW if sets_off or cue.speed < SLOW_SHARE * usual.speed else RUNNING

    def _by_level(self, from_rest: bool) -> State:
        cues, usual = self._cues, self._usual
        self._hush = self._lasting(self._hush) if self._hush else self._new_hush()
        if self._hush:
            return self._hush.state
        # A light vehicle may hardly bounce, and yet vibrate no less than it did.
        may_rest = from_rest or not self._ticker.three_axes
        may_rest = may_rest or median(it.power for it in cues.span(-BEHIND, AHEAD)) < usual.power
        if may_rest and (state := self._at_rest(from_rest)):
            return state
        # The jolt of coming to rest is as loud as running.
        stops_soon = cues.level(AHEAD // 2, AHEAD) < usual.level - STANDING_DB
        if not stops_soon and cues.level(-1, 3) >= usual.level - SLOW_DB:
            return RUNNING
        return CREEPING if self._state in (STANDING, CREEPING) and self._left < AHEAD else SLOW

    def _at_rest(self, from_rest: bool) -> State | None:
        cues = self._cues
        if self._stands(0):
            return STANDING
        is_driven = self._ticker.channel.gravity and self._is_pushed(0)
        later = range(1, min(SHORTEST_RUN, cues.ahead + 1), 2)
        if from_rest and not is_driven and any(map(self._stands, later)):
            in_hand = self._state is not STANDING and any(map(self._is_loud, cues.span(-4, 6)))
            return HANDLED if in_hand else STANDING
        return CREEPING if cues.level(-BEHIND, AHEAD) < self._usual.level - STANDING_DB else None

    def _stands(self, at: int) -> bool:
        cues, usual = self._cues, self._usual
        # The jolt of stopping is no reason to doubt the quiet that follows it.
        since = at - BEHIND if self._state is STANDING else at
        margin_db = usual.level - STANDING_DB - cues.level(since, at + AHEAD)
        if self._knows_no_running and median(it.still for it in cues.span(at - BEHIND, at + AHEAD)):
            margin_db = math.inf
        if usual.has_run and not self._ticker.three_axes and -IDLING_DB < margin_db <= 0:
            return (
                abs(cues.level(at - BEHIND, at) - cues.level(at + SECOND, at + AHEAD)) < STEADY_DB
            )
        push_db = PUSH_DB if self._ticker.channel.gravity else FADING_PUSH_DB
        return margin_db > push_db or (margin_db > 0 and not self._is_pushed(at))

    def _is_pushed(self, at: int) -> bool:
        cues = self._cues.span(at + 2, at + 6)
        return bool(cues) and (cues[0].pushed or any(cue.stepped for cue in cues))

    def _lasting(self, hush: _Hush) -> _Hush | None:
        cues = self._cues
        has_stopped = cues.now.jolted and any(cue.pushed for cue in cues.span(-SECOND, 0))
        is_within = cues.level(0, AHEAD) > hush.least_db and cues.level(1, 5) < hush.most_db
        return hush if is_within and not has_stopped else None

    def _new_hush(self) -> _Hush | None:
        """Return the hush that begins at this tick, if the level falls and no stop explains it."""
        cues, usual = self._cues, self._usual
        if self._state is not RUNNING and self._state is not SLOW:
            return None
        now, later, slow_db = cues.level(1, 5), cues.level(6, AHEAD), usual.level - SLOW_DB
        if not slow_db > later > usual.level - MOST_HUSH_DB:
            return None
        if not min(cues.level(-2 * BEHIND, -9), cues.level(-8, -3)) - now > LEAST_HUSH_DB:
            return None
        # The bounce fades first as a vehicle slows. Then its brakes stop it, and it rocks.
        at_speed = self._vertical(-AHEAD, -SECOND) > usual.vertical - SLOW_DB + 1
        if self._ticker.is_accelerometer:
            spike_db = cues.level(-2 * BEHIND, -BEHIND) + SLOW_DB / 2
            stopped = any(
                (cue.jolted and not at_speed)
                or (cue.level > cue.vertical + ROCKING_DB and (cue.jolted or cue.level > spike_db))
                for cue in cues.span(-9, SECOND)
            )
        else:
            stopped = not at_speed or now - later > SLOW_DB / 2
        if stopped:
            return None
        at_once = self._vertical(-6, -3) - self._vertical(2, 5) > LEAST_HUSH_DB
        braking = any(cue.pushed for cue in cues.span(-BEHIND, AHEAD))
        state = HUSHED if at_speed and at_once and not braking else SLOW
        return _Hush(later - SLOW_DB, max(slow_db, later + SLOW_DB), state)

    def _vertical(self, first: int, last: int) -> float:
        return median(cue.vertical for cue in self._cues.span(first, last))

    def _is_loud(self, cue: Cue) -> bool:
        """Whether a hand could be the cause."""
        return cue.turned or (cue.all_ways > LOUD_SHAKE_DB and cue.level > self._top_db + LOUD_DB)

    def _is_handled(self) -> bool:
        """A hand turns or shakes the sensor. The loud ticks on either side belong to it."""
        if not any(map(self._is_loud, self._cues.span(-2, BEHIND))):
            return False
        in_hand = self._state is HANDLED
        soon = self._cues.span(-SECOND if in_hand else 0, AHEAD)
        over_db = HAND_DB if self._ticker.channel.gravity else BLIND_HAND_DB
        least_db = max(HAND_SHAKE_DB, self._top_db + over_db)
        shaken = sum(cue.all_ways > least_db for cue in soon) > (0 if in_hand else SECOND - 1)
        # Rough track shakes a sensor too, but leaves its mean where it was.
        moved = sum(cue.moved for cue in soon) > (0 if self._ticker.channel.gravity else 2)
        return (shaken and moved) or any(cue.turned for cue in soon)

    @property
    def _top_db(self) -> float:
        """The level that a hand must exceed. Until running is known, none is loud enough."""
        running_db = math.inf if self._knows_no_running else self._usual.level
        return max(running_db, self._expected.loudest_db)
