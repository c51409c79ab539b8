"""What ordinary running is like on one ride: the yardstick of findings that need no training."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from railsense.arrays import Floats
from railsense.model.card import OrdinaryRide
from railsense.recording.ticks import FRAME_TICKS, TICK_S

LEAST_MARGIN_DB, MOST_MARGIN_DB = 6.0, 10.0
"""Track is rough where an octave is this far over its ordinary level: twice to three times."""
MARGIN_SPREADS = 2.3
"""Between those bounds, the margin follows how much the octave varies on ordinary track."""
LEAST_SPEED_RATIO, MOST_DB_PER_DECADE = 1.25, 30.0
"""Rolling noise rises by 30 dB for ten times the speed."""
BEAT_TICKS = round(5 / TICK_S)
"""What strikes at least this often, as joints do, belongs to ordinary track."""


class Baseline(NamedTuple):
    """Levels in dB. As bounds, NaN leaves a value free."""

    levels: Floats
    """The usual `sustained` level of each octave."""
    margins: Floats
    peaks: Floats
    """The usual peak of a tick, and that of a beat."""

    @classmethod
    def of(cls, levels: Floats, peaks_db: Floats) -> "Baseline":
        """Fit to running ticks' `sustained` levels (ticks, octaves), of which half may be rough.

        A first guess comes from the quietest third, which faults do not reach. Whatever is
        ordinary by that guess then gives the result.
        """
        tenth, third = _quantiles(levels, 0.1, 0.3)
        first = third + np.clip(1.6 * MARGIN_SPREADS * (third - tenth), *_BOUNDS)
        ordinary = (levels < first).all(axis=1)
        kept = ordinary if ordinary.mean() > 0.25 else slice(None)
        low, usual = _quantiles(levels[kept], 0.16, 0.5)
        ordinary_db = peaks_db[kept]
        beats = np.maximum.reduceat(ordinary_db, np.arange(0, len(ordinary_db), BEAT_TICKS))
        peaks = np.array([np.median(ordinary_db), _quantiles(beats, 0.7)[0]])
        return cls(usual, np.clip(MARGIN_SPREADS * (usual - low), *_BOUNDS), peaks)

    @classmethod
    def allowing(cls, low: "Baseline", high: "Baseline") -> "Baseline":
        """Return one by which every ride within the bounds is ordinary."""
        middle = (low.levels + high.levels) / 2
        return cls(middle, high.margins + high.levels - middle, high.peaks)

    def roughness(self, levels: Floats) -> Floats:
        """Return how far the worst octave of each tick stands out; 1 is the limit of ordinary."""
        return np.asarray(((levels - self.levels) / self.margins).max(axis=1))

    def held_within(self, low: "Baseline", high: "Baseline") -> "Baseline":
        return Baseline(*map(lambda it, a, b: np.fmin(np.fmax(it, a), b), self, low, high))

    def stored(self, channel: str, octaves_hz: Floats, pace: "SpeedGain") -> OrdinaryRide:
        levels, margins, (tick_peak, beat_peak) = (
            it.astype(float).round(2).tolist() for it in self
        )
        return OrdinaryRide(
            channel=channel,
            lowest_hz=round(octaves_hz[0]),
            levels=levels,
            margins=margins,
            tick_peak=tick_peak,
            beat_peak=beat_peak,
            speed=pace.speed,
            db_per_decade=pace.db_per_decade,
        )


class SpeedGain(NamedTuple):
    """How much louder ordinary track is for its speed alone."""

    speed: float | None = None
    db_per_decade: float = 0.0

    @classmethod
    def of(cls, levels_db: Floats, speeds: Floats) -> "SpeedGain":
        """Set the fastest running ticks against the slowest, if their speeds differ enough."""
        measured = speeds > 0
        if 2 * measured.sum() < len(speeds):
            return cls()
        order = np.argsort(speeds[measured])
        rows = np.column_stack([np.log10(speeds[measured]), levels_db[measured]])[order]
        slow, usual, fast = (np.median(it, axis=0) for it in np.array_split(rows, 5)[::2])
        if fast[0] - slow[0] < np.log10(LEAST_SPEED_RATIO):
            return cls()
        slope = np.clip((fast[1] - slow[1]) / (fast[0] - slow[0]), 0, MOST_DB_PER_DECADE)
        return cls(round(float(10 ** usual[0]), 3), round(float(slope), 2))

    @classmethod
    def among(cls, rides: Sequence[OrdinaryRide]) -> "SpeedGain":
        known = [(ride.speed, ride.db_per_decade) for ride in rides if ride.speed]
        return cls(*np.mean(known, axis=0).tolist()) if known else cls()

    def louder_db(self, speeds: Floats) -> Floats:
        """Return what to take from each tick's levels. A vehicle's own noise does not fade."""
        ratios = np.fmax(np.nan_to_num(speeds / (self.speed or 1), nan=1), 1 / LEAST_SPEED_RATIO)
        return np.asarray(self.db_per_decade * np.log10(ratios), np.float32)


_BOUNDS = LEAST_MARGIN_DB, MOST_MARGIN_DB


def learnt_bounds(
    rides: Sequence[OrdinaryRide], channel: str, octaves_hz: Floats
) -> tuple[Baseline, Baseline] | None:
    """Return the least and the most that a model's rides had on a channel, or else on any."""
    alike = [ride for ride in rides if ride.channel == channel] or rides
    if not alike:
        return None

    def by_octave(ride: OrdinaryRide, values: Sequence[float]) -> Floats:
        known = {ride.lowest_hz * 2**at: value for at, value in enumerate(values)}
        return np.array([known.get(round(hz), np.nan) for hz in octaves_hz])

    columns = (
        [by_octave(ride, ride.levels) for ride in alike],
        [by_octave(ride, ride.margins) for ride in alike],
        [np.array([ride.tick_peak, ride.beat_peak]) for ride in alike],
    )
    return Baseline(*map(np.fmin.reduce, columns)), Baseline(*map(np.fmax.reduce, columns))


def sustained(octaves_db: Floats, earlier: Floats | None = None) -> Floats:
    """Return each octave's least level over a tick and those just before it, which may be given.

    A blow is in fewer spectra than that, so it does not count as roughness.
    """
    lead = octaves_db[:1] if earlier is None else earlier[1 - FRAME_TICKS :]
    padded = np.concatenate([*[lead[:1]] * (FRAME_TICKS - 1 - len(lead)), lead, octaves_db])
    return np.asarray(np.min([padded[at : at + len(octaves_db)] for at in range(FRAME_TICKS)], 0))


def _quantiles(values: Floats, *shares: float) -> Floats:
    """Several times as fast as `np.quantile` on the few rows that a live stream has."""
    return np.asarray(np.sort(values, axis=0)[[int(share * len(values)) for share in shares]])
