"""From blocks to each channel's readings, beside the windows that a model scores."""

from typing import NamedTuple

import numpy as np

from railsense.arrays import Bools, Floats, Ints, runs_of
from railsense.features.bands import band_corners
from railsense.model.card import CLIPS_DB, LEVELS, Card
from railsense.recording import faults
from railsense.recording.inputs import Adapter
from railsense.recording.motion import Expected, MotionSensor, State
from railsense.recording.recording import Block, Recording
from railsense.recording.rereading import ticker_for
from railsense.recording.ride import tick_speeds
from railsense.recording.ticks import TICK_S, Ticks, decibels, in_octaves
from railsense.scanning.gauge import Gauge, Reading
from railsense.track.journey import Journey

CRAWLING_DB = 10.0
"""Where classes are surfaces, crawling over one may be so much quieter still."""
LOUD_CLASS_DB = 14.0
"""A hand must exceed a known fault by so much less than it must exceed ordinary running."""
FADING = 0.5
"""A `Reading.quiet` that means slow running, unless it came at once or a speed says otherwise."""


class Judged(NamedTuple):
    """Ticks whose motion is settled."""

    ticks: Ticks
    states: Ints
    readings: list[list[Reading]]
    """By view."""


class Listener:
    """Gives ticks back once their motion is settled, which can take a few seconds more signal."""

    def __init__(
        self, card: Card, recording: Recording, adapter: Adapter, journey: Journey
    ) -> None:
        ticker = self.ticker = ticker_for(recording, card.input, adapter.channels)
        self._journey = journey
        self._sensor = MotionSensor(ticker, _expected(card))
        octaves_hz = ticker.octaves_hz[: ticker.heard]
        self._gauges = [Gauge(view, octaves_hz, card.ordinary_rides) for view in adapter.views]
        self._knows_hiss = card.input.per_rail and _is_coloured(card, octaves_hz)
        self._waiting: list[Ticks] = []
        self._speeds: Floats = np.zeros(0)

    def push(self, block: Block) -> Judged | None:
        """Take the next block. `close` before a gap."""
        return self._judge(self._sense(self.ticker.push(block)))

    def close(self) -> Judged | None:
        """End the current piece, and return what remains of it."""
        judged = self._judge([*self._sense(self.ticker.close()), *self._sensor.close()])
        for gauge in self._gauges:
            gauge.close()
        return judged

    def _sense(self, ticks: Ticks | None) -> list[State]:
        if not ticks:
            return []
        self._waiting.append(ticks)
        speeds = tick_speeds(ticks, self._journey)
        self._speeds = np.concatenate([self._speeds, speeds])
        return self._sensor.push(ticks, speeds)

    def _judge(self, settled: list[State]) -> Judged | None:
        if not settled:
            return None
        waiting, states = Ticks.join(self._waiting), np.array(settled, np.int8)
        ticks, rest = waiting[: len(states)], waiting[len(states) :]
        self._waiting = [rest] if rest else []
        speeds, self._speeds = np.split(self._speeds, [len(states)])
        self._report_stops(ticks.time_s, states == State.STANDING)
        octaves_db = decibels(in_octaves(ticks.thirds))[..., : self.ticker.heard]
        broken = ticks.repeated
        if self._knows_hiss:
            broken = broken | faults.hissing(
                octaves_db, ticks.crests, is_sound=self.ticker.is_sound
            )
        readings, by_level = [], self.ticker.three_axes & np.isnan(speeds)
        for view, gauge in enumerate(self._gauges):
            peaks = ticks.peak[:, view]
            parts = gauge.read(octaves_db[:, view], peaks, states, broken[:, view], speeds)
            gauged = np.concatenate(list(parts)).T
            # Of all the ways that a car body moves, its bounce is the first to fade with speed.
            fading = by_level & (states == State.RUNNING) & (gauged[1] > FADING)
            own = (
                np.where(fading, State.SLOW, states),
                broken[:, view],
                peaks,
                ticks.peak_s[:, view],
            )
            columns = (ticks.time_s, *own, *gauged)
            readings.append(
                list(map(Reading._make, zip(*(it.tolist() for it in columns), strict=True)))
            )
        return Judged(ticks, states, readings)

    def _report_stops(self, time_s: Floats, standing: Bools) -> None:
        if standing.any():
            for first, last in runs_of(standing).tolist():
                self._journey.stand(time_s[first] - TICK_S / 2, time_s[last - 1] + TICK_S / 2)


def _expected(card: Card) -> Expected:
    """Return what a model's training says of the running level. Format 1 does not store that."""
    if card.running_db is None:
        return (
            Expected(put_down=False) if card.normal else Expected(-np.inf, -np.inf, np.inf, False)
        )
    least_db, loudest_db = card.running_db
    if card.ordinary_rides:
        return Expected(least_db, loudest_db, loudest_db - LOUD_CLASS_DB)
    # A loud class says nothing of how quiet the next may be, so the quietest sets the limit.
    if card.normal is None:
        return Expected(least_db - CRAWLING_DB, least_db - CRAWLING_DB, loudest_db, False)
    return Expected(least_db, min(loudest_db, least_db + CLIPS_DB), loudest_db - LOUD_CLASS_DB)


def _is_coloured(card: Card, octaves_hz: Floats) -> bool:
    """Return whether the model's normal track is unlike hiss in the octaves that tell hiss."""
    if card.normal_levels is None or not faults.can_tell_hiss(octaves_hz):
        return False
    settings = next(spec.settings for spec in card.features if spec.kind == LEVELS)
    segment, bands = int(settings["segment"]), int(settings["bands"])
    bands_hz = band_corners(segment, bands, settings["top"])[1:-1] / segment * card.rate_hz
    densities = np.interp(octaves_hz[faults.HISS_OCTAVES], bands_hz, card.normal_levels.median)
    return bool(np.ptp(densities) > faults.COLOURED_DB)
