"""What an accelerometer's slow mean says: that the vehicle is driven, or the sensor turned."""

import numpy as np

from railsense.arrays import Bools, Floats, Ints
from railsense.recording.ticks import TICK_S, Ticks

PUSH, STEP = 0.65, 0.3
"""In m/s^2: a vehicle that is pushed so hard, or whose push changes so much, is moving."""
JOLT = 0.4
"""In m/s^2: the push changes by this within a second when the brakes bring a vehicle to rest."""
HAND_STEP = 3.4
"""In m/s^2: gravity turned by 20 degrees."""
HAND_SPIN = 1.5
"""In rad/s."""
SECOND = round(1 / TICK_S)
STEP_TICKS, REST_TICKS = 3 * SECOND // 2, 60 * SECOND


class PushMeter:
    """Reads the ticks of one unbroken piece in turn."""

    def __init__(self) -> None:
        self._earlier: Floats = np.zeros((0, 3))
        self._rested_from = 0
        """Where in `_earlier` the sensor was last put down."""

    def read(self, ticks: Ticks) -> Bools:
        """Return (4, ticks): whether the second before each was pushed, stepped, jolted, turned.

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
            return np.asarray(
                np.linalg.norm(mean(ends - count, ends) - mean(then - count, then), axis=1)
            )

        step, jolt = change(SECOND, STEP_TICKS), change(SECOND * 3 // 4, SECOND)
        turned = (step > HAND_STEP) | (np.linalg.norm(ticks.spin, axis=-1) > HAND_SPIN)
        rested_from = np.maximum.accumulate(np.where(turned, ends, self._rested_from))
        rest = mean(np.maximum(ends - REST_TICKS, rested_from), ends)
        push = np.linalg.norm(mean(ends - SECOND, ends) - rest, axis=1)
        self._earlier = every[-REST_TICKS:]
        self._rested_from = int(rested_from[-1]) - (len(every) - len(self._earlier))
        return np.stack([push > PUSH, step > STEP, jolt > JOLT, turned])
