"""The one path from blocks to scored windows and findings, for files and live streams alike."""

import math
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from railsense.arrays import Floats
from railsense.model.labels import NOT_ASSESSED
from railsense.model.scorer import Scorer
from railsense.model.severity import severity_db
from railsense.recording import faults
from railsense.recording.inputs import Adapter
from railsense.recording.recording import RAILS, Block, Recording
from railsense.recording.ticks import TICK_S
from railsense.recording.windows import Hole, Windower, Windows
from railsense.scanning import verdicts
from railsense.scanning.context import MOST_DEPARTED
from railsense.scanning.gauge import Reading
from railsense.scanning.listener import Judged, Listener
from railsense.scanning.results import Event, WindowScore
from railsense.scanning.stretch import ScoredWindow
from railsense.scanning.tracker import Tracker
from railsense.track.journey import STANDSTILL, Journey

TRAINED_MARGIN_DB = 9.0
"""Runs of normal track in training differ by about this much, where they differ most."""
_TIME = attrgetter("time_s")


@dataclass
class Step:
    """What one push completed, in time order for each channel. Findings have no place yet."""

    windows: list[WindowScore] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    ticks: list[Judged] = field(default_factory=list)


class _Scores(NamedTuple):
    probabilities: list[float]
    novelty: float
    amounts: Sequence[float]
    levels: Floats
    samples: Floats


class _Moment(NamedTuple):
    """A window of every view, which waits for its ticks."""

    start_s: float
    end_s: float
    speed: float
    measured: float
    copied: bool
    flaws: Sequence[str]
    scores: Sequence[_Scores | None]


class Scanner:
    """Scores a recording's blocks as they come. The result is the same for any block size.

    Only the recording's name, rate and channels are used; the caller supplies the blocks.
    """

    def __init__(
        self,
        scorer: Scorer,
        recording: Recording,
        journey: Journey,
        *,
        sensitivity: float | None = None,
    ) -> None:
        card = self._card = scorer.card
        self._scorer, self._journey, self._rate = scorer, journey, recording.rate
        self._sensitivity = verdicts.check_sensitivity(sensitivity, card.sensitivity)
        self._adapter = Adapter(card.input, recording, band_hz=card.band_hz)
        self._windower = Windower(recording.rate, card.window_s)
        self._listener = Listener(card, recording, self._adapter, journey)
        self.ticker, self.views = self._listener.ticker, self._adapter.views
        self._trackers = [Tracker(recording.name, card, self._sensitivity) for _ in self.views]
        self._readings: list[list[Reading]] = [[] for _ in self.views]
        self._waiting: deque[_Moment] = deque()
        self._end = 0
        self.copied_s = 0.0
        """How long one rail's channel was a copy of the other's."""

    @property
    def normal_excerpts(self) -> dict[str, Floats]:
        """By channel, the most ordinary window so far."""
        ordinary = filter(None, (tracker.most_ordinary for tracker in self._trackers))
        return {window.score.channel: window.samples for window in ordinary}

    @property
    def strange_share(self) -> float:
        """The share of the windows at speed that were unknown."""
        judged = sum(tracker.at_speed for tracker in self._trackers)
        return sum(tracker.strange for tracker in self._trackers) / max(judged, 1)

    def push(self, block: Block) -> Step:
        """Take the next block. Its samples must not change afterwards."""
        step = self.close() if block.start > self._end else Step()
        self._end = block.end
        if block.fixes is not None:
            self._journey.extend(block.fixes)
        self._score(self._windower.push(block), step)
        self._hear(self._listener.push(block), step)
        if heard := self._readings[0]:
            self._judge(heard[-1].time_s + TICK_S, step)
        return step

    def close(self) -> Step:
        """Score what remains and close every finding. Pushing later starts a new piece."""
        step = Step()
        self._score(self._windower.close(), step)
        self._hear(self._listener.close(), step)
        self._judge(math.inf, step)
        for tracker, readings in zip(self._trackers, self._readings, strict=True):
            tracker.close(readings, step.windows, step.events)
            readings.clear()
        return step

    def _score(self, pieces: Iterable[Windows | Hole], step: Step) -> None:
        for piece in pieces:
            if isinstance(piece, Windows):
                self._waiting += self._moments(piece)
                continue
            start_s, end_s = round(piece.start / self._rate, 6), round(piece.end / self._rate, 6)
            row = WindowScore("", start_s, end_s, NOT_ASSESSED, reason=piece.reason)
            step.windows += (row._replace(channel=view) for view in self.views)

    def _moments(self, windows: Windows) -> Iterable[_Moment]:
        starts = (windows.starts / self._rate).round(6)
        ends = ((windows.starts + self._windower.length) / self._rate).round(6)
        speeds = self._journey.speeds(starts, ends)
        measured = self._journey.measured_speeds(starts, ends)
        prepared = self._adapter.prepare(windows)
        rows: Iterable[_Scores] = ()
        if len(prepared.samples):
            scores = self._scorer.score(prepared.samples)
            amounts = (
                repeat(())
                if scores.amounts is None
                else scores.amounts.astype(float).round(6).tolist()
            )
            numbers = scores.probabilities.tolist(), scores.novelty.tolist(), amounts
            rows = map(_Scores, *numbers, scores.levels, prepared.samples)
        scored = iter(rows)
        by_view = [[next(scored) if it else None for it in row] for row in prepared.usable.tolist()]
        copied = np.zeros(len(starts), bool)
        if self.views == RAILS:
            copied = faults.copied(self._adapter.pick(windows))
        columns = starts, ends, speeds, measured, copied, prepared.reasons
        return map(_Moment, *(column.tolist() for column in columns), by_view)

    def _hear(self, judged: Judged | None, step: Step) -> None:
        if judged is not None:
            step.ticks.append(judged)
            for held, fresh in zip(self._readings, judged.readings, strict=True):
                held += fresh

    def _judge(self, heard_s: float, step: Step) -> None:
        """Judge the windows that end before `heard_s`, the middle of the first unsettled tick."""
        times, first = self._readings[0], 0
        while self._waiting and self._waiting[0].end_s < heard_s:
            moment = self._waiting.popleft()
            first = bisect_left(times, moment.start_s, key=_TIME)
            last = bisect_right(times, moment.end_s, key=_TIME)
            self.copied_s += moment.copied * self._card.window_s / 2
            for view, tracker in enumerate(self._trackers):
                window = self._window(moment, view, self._readings[view][first:last])
                tracker.take(window, step.windows, step.events)
        for readings in self._readings:
            del readings[:first]

    def _window(self, moment: _Moment, view: int, readings: list[Reading]) -> ScoredWindow:
        card, flaw, scores = self._card, moment.flaws[view], moment.scores[view]
        found = verdicts.conditions(readings, flaw, measured=not math.isnan(moment.measured))
        channel, reason = self.views[view], found.reason
        if moment.copied:  # It is one signal, from a rail that is not known.
            channel, reason = (
                (channel, reason or faults.RECORDER_FAULT) if view else ("mono", reason)
            )
        speed = 0 * moment.speed if reason == verdicts.STANDSTILL else moment.speed
        kmh = None if math.isnan(speed) else round(speed * verdicts.KMH, 2)
        if moment.speed < STANDSTILL:
            reason = verdicts.STANDSTILL
        span = channel, moment.start_s, moment.end_s
        if reason or scores is None:
            row = WindowScore(*span, NOT_ASSESSED, None, None, reason or flaw, kmh)
            return ScoredWindow(row, readings)

        chances = scores.probabilities
        top = chances.index(probability := max(chances))
        is_normal = card.classes[top] == card.normal
        # Creeping to a stop is unlike the training data too, and a blow is judged by itself.
        explained = is_normal and (found.slow or (found.struck and bool(card.ordinary_rides)))
        strangeness = 0.0 if explained else scores.novelty * self._sensitivity
        doubt = flaw or verdicts.doubt_about_speed(card, kmh)
        label, confidence, why = verdicts.judge(card, top, probability, strangeness, doubt)
        row = WindowScore(
            *span,
            label,
            confidence,
            round(scores.novelty, 4),
            why,
            kmh,
            *(() if why else scores.amounts),
        )
        unknown = verdicts.chance_unknown(strangeness)
        departure = is_normal * found.departure * self._sensitivity
        if departure > 1 and card.normal_levels and not card.ordinary_rides:
            # Its baseline is only the last minutes', which may have been slow ones.
            trained_db = severity_db(scores.levels - card.normal_levels.median, card.normal_levels)
            departure = min(departure, abs(trained_db) / TRAINED_MARGIN_DB * self._sensitivity)
        departed = verdicts.chance_unknown(departure)
        in_context = max(unknown, min(departed, MOST_DEPARTED))
        chances = [*(chance * (1 - in_context) for chance in chances), in_context]
        sure = max(unknown, departed)
        return ScoredWindow(row, readings, chances, sure, found.slow, scores.levels, scores.samples)
