"""What a recording's own signal says about how the vehicle moved."""

from dataclasses import dataclass

from railsense.arrays import Bools, Floats


@dataclass(frozen=True)
class Motion:
    """One row for each tick of a recording. Ticks are evenly spaced, but for gaps."""

    time_s: Floats
    """The middle of each tick."""
    standing: Bools
    running: Bools
    """A tick that is neither standing nor running tells nothing, as when the sensor is handled."""
    level: Floats
    """The rms, in the channel's unit; NaN where samples lack."""
    push: Floats
    """Shape (ticks, 2): the mean acceleration in the level plane in m/s^2; NaN if not measured.

    The second axis is a quarter turn to the left of the first, seen from above. Which way the
    first one points is unknown, and it changes when the sensor is handled.
    """
    yaw: Floats
    """The rate of turn to the left in rad/s; NaN without a gyroscope."""
