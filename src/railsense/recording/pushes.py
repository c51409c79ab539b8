"""What an accelerometer's slow mean says: that the vehicle is driven, or the sensor turned."""

import numpy as np

from railsense.arrays import Bools, Floats, Ints
from railsense.recording.ticks import TICK_S, Ticks

PUSH, STEP = 0.65, 0.3
"""In m/s^2: a vehicle that is pushed so hard, or whose push changes so much, is moving."""
JOLT = 0.4
"""In m/s^2: the push changes by this within a second when the brakes bring a vehicle to rest."""
HAND_TILT = 0.35
"""In radians: 20 degrees. No braking tilts the apparent gravity so far."""
MOVED_TILT = 0.2
"""A tilt that counts as a hand's only if the sensor is shaken too."""
HAND_SPIN = 1.5
"""In rad/s."""
SECOND = round(1 / TICK_S)
STEP_TICKS, REST_TICKS = 3 * SECOND // 2, 60 * SECOND


class PushMeter:
    """Reads the ticks of one unbroken piece in turn."""

    def __init__(self, *, gravity: bool | None) -> None:
        self._gravity = bool(gravity)
        self._earlier: Floats = np.zeros((0, 3))
        self._rested_from = 0
        """Where in `_earlier` the sensor was last put down."""

    def read(self, ticks: Ticks) -> Bools:
        """Return (5, ticks): whether each was pushed, stepped, jolted, moved and turned.

        A push is measured from the mean of the last minute, or of the time since a turn.
        """
        every = np.concatenate([self._earlier, ticks.slow])
        known = np.isfinite(every).all(axis=1, keepdims=True)
        rows = np.hstack([np.where(known, every, 0), known])
        totals = np.concatenate([np.zeros((1, 4)), rows.cumsum(axis=0)])
        ends = np.arange(len(self._earlier), len(every)) + 1

        def mean(first: Ints, last: Ints) -> Floats:
            sums = totals[last] - totals[np.maximum(first, 0)]
            return np.asarray(sums[:, :3] / np.where(sums[:, 3:], sums[:, 3:], np.nan))

        def change(count: int, since: int) -> Floats:
            then = np.maximum(ends - since, np.minimum(ends, count))
            return mean(ends - count, ends) - mean(then - count, then)

        def level(vectors: Floats) -> Floats:
            """Rough track shakes the vertical's mean, and pushes nothing."""
            along_up = np.vecdot(vectors, ticks.up)[:, None] * ticks.up
            return np.asarray(np.linalg.norm(vectors - along_up, axis=1))

        now, step = mean(ends - SECOND, ends), change(SECOND, STEP_TICKS)
        tilt = self._gravity * np.linalg.norm(step, axis=1) / (np.linalg.norm(now, axis=1) + 1e-9)
        turned = (tilt > HAND_TILT) | (np.linalg.norm(ticks.spin, axis=-1) > HAND_SPIN)
        rested_from = np.maximum.accumulate(np.where(turned, ends, self._rested_from))
        push = now - mean(np.maximum(ends - REST_TICKS, rested_from), ends)
        jolted = level(change(SECOND * 3 // 4, SECOND)) > JOLT
        moved = tilt > MOVED_TILT if self._gravity else jolted
        self._earlier = every[-REST_TICKS:]
        self._rested_from = int(rested_from[-1]) - (len(every) - len(self._earlier))
        return np.stack([level(push) > PUSH, level(step) > STEP, jolted, moved, turned])
