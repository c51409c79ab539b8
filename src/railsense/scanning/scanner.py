"""The one path from blocks to scored windows and findings, for files and live streams alike."""

import math
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter

from railsense.arrays import Floats
from railsense.model.labels import NOT_ASSESSED
from railsense.model.scorer import Scorer
from railsense.recording.inputs import Adapter
from railsense.recording.recording import Block, Recording
from railsense.recording.ticks import TICK_S
from railsense.recording.windows import Hole, Windower, Windows
from railsense.scanning import verdicts
from railsense.scanning.gauge import Reading
from railsense.scanning.judge import Judge
from railsense.scanning.listener import Judged, Listener
from railsense.scanning.moments import Moment, Timing, score_moments
from railsense.scanning.results import Event, WindowScore
from railsense.scanning.tracker import Tracker
from railsense.track.journey import Journey

BATCHES_AHEAD = 4
"""With a pool, so many batches may be in its hands. The reading thread scores any more itself."""
_TIME = attrgetter("time_s")


@dataclass
class Step:
    """What one push completed, in time order for each channel. Findings have no place yet."""

    windows: list[WindowScore] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    ticks: list[Judged] = field(default_factory=list)


class Scanner:
    """Scores a recording's blocks as they come. The result is the same for any block size.

    Only the recording's name, rate and channels are used; the caller supplies the blocks.
    With a `pool` of threads, results come a few blocks late.
    """

    def __init__(
        self,
        scorer: Scorer,
        recording: Recording,
        journey: Journey,
        *,
        sensitivity: float | None = None,
        pool: Executor | None = None,
    ) -> None:
        card = self._card = scorer.card
        self._scorer, self._journey, self._rate = scorer, journey, recording.rate
        self._pool = pool
        sensitivity = verdicts.check_sensitivity(sensitivity, card.sensitivity)
        self._adapter = Adapter(card.input, recording, band_hz=card.band_hz)
        self._windower = Windower(recording.rate, card.window_s)
        self._listener = Listener(card, recording, self._adapter, journey)
        self.ticker, self.views = self._listener.ticker, self._adapter.views
        self._trackers = [Tracker(recording.name, card, sensitivity) for _ in self.views]
        self._judge = Judge(card, self.views, sensitivity)
        self._readings: list[list[Reading]] = [[] for _ in self.views]
        self._waiting: deque[Moment] = deque()
        self._scoring: deque[Future[list[Moment]]] = deque()
        self._end = 0
        self.copied_s = 0.0
        """How long one rail's channel was a copy of the other's."""

    @property
    def normal_excerpts(self) -> dict[str, Floats]:
        """By channel, the most ordinary window so far."""
        ordinary = filter(None, (tracker.most_ordinary for tracker in self._trackers))
        return {score.channel: samples for score, samples in ordinary}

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
        self._collect(leave=2 * BATCHES_AHEAD if self._pool else 0)
        if heard := self._readings[0]:
            self._track(heard[-1].time_s + TICK_S, step)
        return step

    def close(self) -> Step:
        """Score what remains and close every finding. Pushing later starts a new piece."""
        step = Step()
        self._score(self._windower.close(), step)
        self._hear(self._listener.close(), step)
        self._collect(leave=0)
        self._track(math.inf, step)
        for tracker, readings in zip(self._trackers, self._readings, strict=True):
            tracker.close(readings, step.windows, step.events)
            readings.clear()
        return step

    def _score(self, pieces: Iterable[Windows | Hole], step: Step) -> None:
        for piece in pieces:
            if isinstance(piece, Windows):
                self._start_scoring(piece)
                continue
            start_s, end_s = round(piece.start / self._rate, 6), round(piece.end / self._rate, 6)
            row = WindowScore("", start_s, end_s, NOT_ASSESSED, reason=piece.reason)
            step.windows += (row._replace(channel=view) for view in self.views)

    def _start_scoring(self, windows: Windows) -> None:
        start_s = (windows.starts / self._rate).round(6)
        end_s = ((windows.starts + self._windower.length) / self._rate).round(6)
        speeds = self._journey.speeds(start_s, end_s), self._journey.measured_speeds(start_s, end_s)
        work = partial(
            score_moments, self._scorer, self._adapter, windows, Timing(start_s, end_s, *speeds)
        )
        if self._pool and sum(not it.done() for it in self._scoring) < BATCHES_AHEAD:
            self._scoring.append(self._pool.submit(work))
        else:  # A thread more than there are cores would only fight for the interpreter.
            self._scoring.append(Future())
            self._scoring[-1].set_result(work())

    def _collect(self, *, leave: int) -> None:
        while len(self._scoring) > leave:
            self._waiting += self._scoring.popleft().result()

    def _hear(self, judged: Judged | None, step: Step) -> None:
        if judged is not None:
            step.ticks.append(judged)
            for held, fresh in zip(self._readings, judged.readings, strict=True):
                held += fresh

    def _track(self, heard_s: float, step: Step) -> None:
        """Track the windows that end before `heard_s`, the middle of the first unsettled tick."""
        times, first = self._readings[0], 0
        while self._waiting and self._waiting[0].end_s < heard_s:
            moment = self._waiting.popleft()
            first = bisect_left(times, moment.start_s, key=_TIME)
            last = bisect_right(times, moment.end_s, key=_TIME)
            self.copied_s += moment.copied * self._card.window_s / 2
            for view, tracker in enumerate(self._trackers):
                window = self._judge.weigh(moment, view, self._readings[view][first:last])
                tracker.take(window, step.windows, step.events)
        for readings in self._readings:
            del readings[:first]
