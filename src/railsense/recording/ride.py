"""A whole recording's ticks and motion, for those who may look at all of it before they begin."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from railsense.arrays import Floats, Ints
from railsense.recording import axes
from railsense.recording.cues import is_still, motion_levels
from railsense.recording.inputs import Adapter, Input
from railsense.recording.motion import (
    SHORTEST_RUN,
    Expected,
    MotionSensor,
    State,
    smoothed,
)
from railsense.recording.pushes import PushMeter
from railsense.recording.recording import Block, Recording
from railsense.recording.rereading import measure_pieces, ticker_for
from railsense.recording.running import ordinary_level
from railsense.recording.ticks import TICK_S, Ticker, Ticks
from railsense.track.journey import STANDSTILL, Journey
from railsense.track.motion import Motion

RUNNING_OVER_DB = 16.0
"""Passengers raise a standing vehicle's level by less than this."""


@dataclass(frozen=True)
class SensedRide:
    ticker: Ticker
    ticks: Ticks
    states: Ints
    speeds: Floats
    """In m/s where they are measured, else NaN."""
    running_db: float
    """Its `running_level`."""

    @classmethod
    def measure(
        cls, recording: Recording, wanted: Input, journey: Journey | None = None
    ) -> "SensedRide | None":
        """Read a recording through; None if no piece of it lasts a second.

        `journey` is extended on the way, and its measured speeds outrank the signal.
        """
        ticker = ticker_for(recording, wanted, Adapter(wanted, recording, band_hz=1).channels)

        def follow(block: Block) -> None:
            if journey is not None and block.fixes is not None:
                journey.extend(block.fixes)

        parts = measure_pieces(recording, ticker, follow)
        if not parts:
            return None
        ticks = Ticks.join(parts)
        speeds = tick_speeds(ticks, journey)
        levels = np.where(speeds < STANDSTILL, np.nan, motion_levels(ticker, ticks))
        if ticker.is_accelerometer:
            _, stepped, *_ = PushMeter(gravity=ticker.channel.gravity).read(ticks)
            level = ordinary_level(levels, stepped, is_still(ticker, ticks))
        else:
            level = ordinary_level(levels, np.zeros(len(ticks), bool), None)
        sensor = MotionSensor(ticker, Expected(level, level))
        states: list[State] = []
        for part in parts:
            states += [*sensor.push(part, speeds[len(states) :][: len(part)]), *sensor.close()]
        return cls(ticker, ticks, np.array(states), speeds, level)

    @property
    def never_ran(self) -> bool:
        """Whether it is too quiet throughout for a running vehicle, and no speed says otherwise."""
        still = is_still(self.ticker, self.ticks) | (self.states == State.HANDLED)
        shaken = 1 - smoothed(still)
        is_brief = shaken.sum() < min(SHORTEST_RUN, len(shaken) / 2)
        # With a wrong gain all is quiet, but running still stands far above the stops.
        levels = smoothed(motion_levels(self.ticker, self.ticks))
        varies = (
            levels > np.sort(levels)[len(levels) // 10] + RUNNING_OVER_DB
        ).sum() > 2 * SHORTEST_RUN
        return bool(is_brief and not varies and not (self.speeds >= STANDSTILL).any())


def tick_speeds(ticks: Ticks, journey: Journey | None) -> Floats:
    """Return the measured speed of each tick in m/s, or NaN."""
    if journey is None:
        return np.full(len(ticks), np.nan)
    return journey.measured_speeds(ticks.time_s - TICK_S / 2, ticks.time_s + TICK_S / 2)


def sense_motion(recording: Recording) -> Motion:
    """Return what a recording's signal alone says about the vehicle's motion."""
    ride = SensedRide.measure(recording, Input.choose(recording, 32 / recording.rate))
    if ride is None:
        none, never = np.zeros(0), np.zeros(0, bool)
        return Motion(none, never, never, none, np.zeros((0, 2)), none)
    ticks, states = ride.ticks, np.maximum(ride.states, State.STANDING * ride.never_ran)
    level = np.sqrt(np.fmax.reduce(ticks.power, axis=1))
    push, yaw = level_pushes(ride.ticker, ticks, states)
    return Motion(ticks.time_s, states == State.STANDING, states < State.STANDING, level, push, yaw)


def level_pushes(ticker: Ticker, ticks: Ticks, states: Ints) -> tuple[Floats, Floats]:
    """Return `Motion.push` and `Motion.yaw`. Up is found anew each time the sensor is put down."""
    push, yaw = np.full((len(ticks), 2), np.nan), np.full(len(ticks), np.nan)
    handled = states == State.HANDLED
    edges = [0, *(np.flatnonzero(np.diff(handled)) + 1), len(ticks)]
    for first, last in pairwise(edges) if ticker.is_accelerometer else ():
        slow = ticks.slow[first:last].astype(np.float64)
        known = slow[np.isfinite(slow).all(axis=1)]
        if handled[first] or not len(known):
            continue
        up = axes.vertical(known, gravity=bool(ticker.channel.gravity))
        push[first:last] = slow @ axes.level_plane(up).T
        yaw[first:last] = ticks.spin[first:last] @ up
    return push, yaw
