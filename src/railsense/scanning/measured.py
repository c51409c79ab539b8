"""A whole scan's ticks, with their places and what its windows say of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from railsense.arrays import Floats, Ints
from railsense.recording.motion import REASONS, State
from railsense.recording.ride import level_pushes, tick_speeds
from railsense.recording.ticks import Ticker, Ticks, decibels, in_octaves
from railsense.scanning.listener import Judged
from railsense.scanning.tables import texts
from railsense.scanning.verdicts import DOUBTFUL, UNTRAINED_SPEED
from railsense.track.journey import Journey, Places
from railsense.track.units import KMH

_OF_THE_MODEL = (None, DOUBTFUL, UNTRAINED_SPEED)
"""A window with one of these reasons was measured all the same."""
_BY_STATE = np.array([REASONS.get(state, "") for state in State], object)
_WIDE = ("time_s", "peak_s", "chainage_m", "latitude", "longitude")
"""Columns for which float32 is too coarse."""


def slim(judged: Judged) -> Judged:
    """Return no more of a step's ticks than `Measured` takes."""
    return Judged(
        replace(judged.ticks, shake=judged.ticks.shake[..., :0].copy()), judged.states, []
    )


@dataclass(frozen=True)
class Measured:
    ticker: Ticker
    ticks: Ticks
    """Each spectrum is centred on its tick, as near as can be."""
    states: Ints
    channels: tuple[str, ...]
    reasons: NDArray[np.object_]
    """Shape (ticks, channels): why it tells nothing of the track, or ""."""
    places: Places

    @classmethod
    def of(
        cls,
        ticker: Ticker,
        parts: Sequence[Judged],
        views: Sequence[str],
        windows: pl.DataFrame,
        journey: Journey,
    ) -> "Measured":
        """Join one or more parts. `windows` are the scan's rows, in time order."""
        ticks = Ticks.join([part.ticks for part in parts])
        ticks = replace(ticks, thirds=_undelayed(ticks.thirds, ticker.lag_ticks))
        states = np.concatenate([part.states for part in parts])
        names, why = (windows[name].to_numpy() for name in ("channel", "reason"))
        middles = (windows["start_s"].to_numpy() + windows["end_s"].to_numpy()) / 2
        why = np.array(["" if it in _OF_THE_MODEL else it for it in why], object)
        # A signal that was copied to both rails is scanned as mono, in the place of the first.
        is_mono = np.count_nonzero(names == "mono") > np.count_nonzero(names == views[0])
        channels = ("mono" if is_mono else views[0], *views[1:])
        reasons = []
        for own in (names == channel for channel in channels):
            borders = (middles[own][1:] + middles[own][:-1]) / 2
            nearest = why[own][np.searchsorted(borders, ticks.time_s)]
            reasons.append(np.where(nearest == "", _BY_STATE[states], nearest))
        places = journey.places(ticks.time_s)
        return cls(ticker, ticks, states, channels, np.column_stack(reasons), places)

    @property
    def octaves(self) -> dict[str, Floats]:
        """By the name of its column, each octave's mean square: (ticks, channels)."""
        names = (f"hz_{hz:.0f}" for hz in self.ticker.octaves_hz)
        return dict(zip(names, np.moveaxis(in_octaves(self.ticks.thirds), -1, 0), strict=True))

    def table(self, journey: Journey) -> pl.DataFrame:
        """Return `Scan.ticks`: one channel's rows after another's."""
        ticks, places, count = self.ticks, self.places, len(self.channels)
        push, yaw = level_pushes(self.ticker, ticks, self.states)
        own = {"level_db": decibels(ticks.power), "peak": ticks.peak, "peak_s": ticks.peak_s}
        own |= {name: decibels(power) for name, power in self.octaves.items()}
        common = {
            "push_1": push[:, 0],
            "push_2": push[:, 1],
            "yaw": yaw,
            "speed_kmh": tick_speeds(ticks, journey) * KMH,
            "chainage_m": places.chainage_m,
            "latitude": places.latitude,
            "longitude": places.longitude,
            "direction": np.where(places.direction, places.direction, np.nan),
            "error_m": places.error_m,
        }
        numbers = {name: values.T.ravel() for name, values in own.items()}
        numbers |= {name: np.tile(values, count) for name, values in common.items()}
        columns: Mapping[str, object] = {
            "channel": texts([name for name in self.channels for _ in range(len(ticks))]),
            "time_s": np.tile(ticks.time_s, count),
            "reason": texts([it or None for it in self.reasons.T.ravel()]),
            **{k: v.astype(np.float64 if k in _WIDE else np.float32) for k, v in numbers.items()},
        }
        types = {"direction": pl.Int8}
        return pl.DataFrame(columns, schema_overrides=types, nan_to_null=True, strict=False)


def _undelayed(thirds: Floats, lag_ticks: float) -> Floats:
    if lag_ticks < 0.25:
        return thirds
    at = np.arange(len(thirds))
    earlier, later = (np.minimum(at + int(lag_ticks + part), at[-1]) for part in (0.25, 0.75))
    return np.asarray((thirds[earlier] + thirds[later]) / 2)
