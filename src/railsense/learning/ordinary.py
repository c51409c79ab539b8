"""Which parts of a whole ride are ordinary running, and so fit to learn from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from railsense.arrays import Bools, Floats, Ints
from railsense.model.baseline import Baseline, SpeedGain, sustained
from railsense.model.card import OrdinaryRide
from railsense.recording import faults
from railsense.recording.motion import REASONS, State
from railsense.recording.ride import SensedRide
from railsense.recording.ticks import SILENT_DB, TICK_S, decibels, in_octaves

LEAST_RUNNING_S = 15.0
"""A ride with less running than this has no baseline of its own."""
SLOW, ROUGH = "slow running", "rough track"
_WHY = np.array(
    ["", ROUGH, SLOW, faults.RECORDER_FAULT, REASONS[State.HANDLED], REASONS[State.STANDING]],
    object,
)
"""Where a window has several of these, the last one counts."""


@dataclass(frozen=True)
class OrdinaryRunning:
    time_s: Floats
    why_not: NDArray[np.int8]
    """Shape (ticks, views): an index into `_WHY`."""
    running_db: float
    baselines: tuple[OrdinaryRide, ...]
    speeds: Floats
    """All that were measured while it ran, in m/s."""

    @classmethod
    def of(cls, ride: SensedRide, views: tuple[str, ...], *, sift: bool) -> "OrdinaryRunning":
        """With `sift`, nobody has vouched for the track, so rough stretches are left out too."""
        ticker, ticks, states = ride.ticker, ride.ticks, ride.states
        octaves_hz = ticker.octaves_hz[: ticker.heard]
        octaves_db = decibels(in_octaves(ticks.thirds))[..., : ticker.heard]
        slow = _around_stops(states) | (states == State.HUSHED)
        running = ((states < State.STANDING) & ~slow)[:, None] & (ticks.power > 0)
        counted = running.any(axis=1)
        pace = (
            SpeedGain.of(octaves_db[counted].mean(axis=(1, 2)), ride.speeds[counted])
            if counted.any()
            else SpeedGain()
        )
        louder_db = pace.louder_db(ride.speeds)
        broken = ticks.repeated
        if len(views) > 1 and running.all(axis=1).any() and faults.can_tell_hiss(octaves_hz):
            typical = np.median(octaves_db[running.all(axis=1)], axis=0)
            if faults.colour_db(typical).max() > faults.COLOURED_DB:
                broken = broken | faults.hissing(octaves_db, ticks.crests, is_sound=ticker.is_sound)
        running &= ~broken
        rough, baselines = np.zeros_like(running), []
        for view, name in enumerate(views) if sift else ():
            levels = sustained(octaves_db[:, view] - louder_db[:, None])
            counted = running[:, view] & (levels > SILENT_DB).all(axis=1)
            if counted.sum() * TICK_S >= LEAST_RUNNING_S:
                baseline = Baseline.of(
                    levels[counted], 20 * np.log10(ticks.peak[counted, view]) - louder_db[counted]
                )
                rough[:, view] = baseline.roughness(levels) > 1
                baselines.append(baseline.stored(name, octaves_hz, pace))
        handled, standing = (states[:, None] == it for it in (State.HANDLED, State.STANDING))
        marks = [standing, handled, broken, slow[:, None] & sift, rough]
        why_not = np.select(marks, range(len(marks), 0, -1)).astype(np.int8)
        moved = ride.speeds[(states < State.STANDING) & np.isfinite(ride.speeds)]
        return cls(ticks.time_s, why_not, ride.running_db, tuple(baselines), moved)

    @property
    def ordinary_s(self) -> float:
        """How long at least one view was ordinary."""
        return float((self.why_not == 0).any(axis=1).sum() * TICK_S)

    def reasons(self, start_s: Floats, end_s: Floats) -> NDArray[np.object_]:
        """Return, for each window and view, why it is not ordinary running, or ""."""
        spans = zip(*np.searchsorted(self.time_s, [start_s, end_s]).tolist(), strict=True)
        worst = [self.why_not[first:last].max(axis=0, initial=0) for first, last in spans]
        return np.asarray(_WHY[np.array(worst)])


def _around_stops(states: Ints) -> Bools:
    """Mark the quiet spells that a stop begins or ends. Other quiet track may be the good kind."""
    spells = np.cumsum(states == State.RUNNING)
    at_stops = np.isin(spells, spells[np.isin(states, [State.CREEPING, State.STANDING])])
    return np.asarray(at_stops & (states != State.RUNNING))


def thinned(wanted: Bools, before: int, every: int) -> Bools:
    """Keep one in `every` of the wanted windows, of which there were so many `before`."""
    return np.asarray(wanted & ((before + wanted.cumsum()) % every == 0))
