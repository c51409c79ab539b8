"""Join one channel's windows into findings, by their context, and add the blows among them."""

import math
from collections import deque
from collections.abc import Iterable, Sequence

import numpy as np

from railsense.arrays import Floats
from railsense.model.card import Card
from railsense.model.labels import NOT_ASSESSED, UNKNOWN
from railsense.recording.ticks import SOUND_HZ, TICK_S
from railsense.scanning.blows import REACH, Blow, BlowFinder
from railsense.scanning.context import Context, pooled
from railsense.scanning.gauge import Reading
from railsense.scanning.results import IMPACT, Event, Finding, WindowScore
from railsense.scanning.stretch import ScoredWindow, Stretch, blow_finding
from railsense.scanning.verdicts import DOUBTFUL

NORMAL_MEMORY = 31
"""Severity is measured against the median of this many of the latest normal windows."""
TRAINED_VOTES = 3
"""At first the training data's normal levels stand in for this many."""
CLEAR_WINDOWS = 2
"""An excerpt of normal track has this many normal windows on either side."""
BRIDGED_S = 1.5
"""Roughness comes and goes. On a ride, stretches of it that lie this close are one finding."""
LONGEST_DELAY_S = 2 * REACH * TICK_S
"""No event tells of a time longer ago than this, but for the start of an open finding."""


class Tracker:
    """Windows that `Context` gives one label, and that overlap or touch, are one finding.

    A window in no finding is cleared only if normal is more likely than not by its own scores.
    Its methods add what they complete to the lists of `rows` and `events` that they are given.
    """

    def __init__(self, recording: str, card: Card, sensitivity: float) -> None:
        self._recording, self._card = recording, card
        self._labels = (*card.classes, UNKNOWN)
        normal = self._normal_at = None if card.normal is None else card.classes.index(card.normal)
        self._context = Context(len(self._labels), normal)
        self._blows = BlowFinder(0 if normal is None else sensitivity)
        self._slack_s = dict.fromkeys(self._labels, card.window_s / 8)  # times round to samples
        self._slack_s[UNKNOWN] -= BRIDGED_S * bool(card.ordinary_rides)
        self._lag_s = min(card.window_s, 1) / 2 * (card.rate_hz < SOUND_HZ)
        self._undecided: deque[ScoredWindow] = deque()
        self._open: dict[str, Stretch] = {}
        self._recent: deque[ScoredWindow] = deque()
        self._closed: deque[Finding] = deque()
        self._heard_s = -math.inf
        trained = [np.array(card.normal_levels.median)] if card.normal_levels else []
        self._normal_levels: deque[Floats] = deque(trained * TRAINED_VOTES, maxlen=NORMAL_MEMORY)
        self._clear: deque[ScoredWindow | None] = deque(maxlen=2 * CLEAR_WINDOWS + 1)
        self.most_ordinary: tuple[WindowScore, Floats] | None = None
        """The clear window with the least novelty so far, and its samples."""
        self.at_speed = self.strange = 0
        """How many windows were judged at speed, and how many of those were unknown."""

    def take(self, window: ScoredWindow, rows: list[WindowScore], events: list[Event]) -> None:
        """Take the next window, whether it was judged or not."""
        if self._recent and self._recent[-1].score.channel != window.score.channel:
            self._settle(self._context.close(), rows, events)
            events += self._close_before(math.inf)
        self._recent.append(window)
        if window.score.label == NOT_ASSESSED:
            self._settle(self._context.interrupt(), rows, events)
            rows.append(window.score)
            self._clear.append(None)
            events += self._close_before(window.score.start_s)
        else:
            self._undecided.append(window)
            self._settle(self._context.take(pooled(window.chances, self._normal_at)), rows, events)
        self._report(self._blows.take(self._fresh(window.readings)), events)
        oldest_s = window.score.start_s - LONGEST_DELAY_S
        while self._recent[0].score.end_s < oldest_s:
            self._recent.popleft()
        while self._closed and self._closed[0].end_s < oldest_s:
            self._closed.popleft()

    def close(self, rest: Sequence[Reading], rows: list[WindowScore], events: list[Event]) -> None:
        """End a piece, whose last readings are in `rest`, and close every finding."""
        self._settle(self._context.close(), rows, events)
        events += self._close_before(math.inf)
        self._report([*self._blows.take(self._fresh(rest)), *self._blows.close()], events)
        if self.most_ordinary is None and self._clear and all(self._clear):
            self._offer(self._clear[0])
        self._clear.clear()

    def _fresh(self, readings: Sequence[Reading]) -> list[Reading]:
        fresh = [it for it in readings if it.time_s > self._heard_s]
        self._heard_s = fresh[-1].time_s if fresh else self._heard_s
        return fresh

    def _settle(self, labels: Iterable[int], rows: list[WindowScore], events: list[Event]) -> None:
        for label in map(self._labels.__getitem__, labels):
            window = self._undecided.popleft()
            row = window.score
            self.at_speed += not window.slow
            self.strange += not window.slow and UNKNOWN in (row.label, label)
            is_clear = row.label == self._card.normal and (row.confidence or 0) >= 0.5
            if label == self._card.normal:
                if not is_clear:
                    row = row._replace(label=NOT_ASSESSED, confidence=None, reason=DOUBTFUL)
                rows.append(row)
                self._learn_normal(window if is_clear and not window.slow else None)
                events += self._close_before(row.start_s)
                continue
            chance = (
                window.unknown if label == UNKNOWN else window.chances[self._labels.index(label)]
            )
            if row.label == self._card.normal:
                row = row._replace(label=label, confidence=round(chance, 6))
            rows.append(row)
            self._add(label, window, chance, events)
            self._clear.append(None)

    def _add(self, label: str, window: ScoredWindow, chance: float, events: list[Event]) -> None:
        is_new = label not in self._open
        if is_new:
            reference = np.median(self._normal_levels, axis=0) if self._normal_levels else None
            self._open[label] = Stretch(self._recording, self._card, label, reference)
        # A level is known only once it has lasted, so what it alone flags began a window earlier.
        is_late = is_new and window.score.label == self._card.normal and label == UNKNOWN
        earlier_s = self._lag_s if is_late and self._clear and self._clear[-1] else 0.0
        self._open[label].add(window, chance, earlier_s)
        events += self._close_before(window.score.start_s)
        if is_new:
            events.append(Event("open", self._open[label].finding()))

    def _close_before(self, start_s: float) -> list[Event]:
        """Close the findings that no window starting after `start_s` can touch."""
        if not self._open:
            return []
        ended = [
            name for name, held in self._open.items() if held.end_s < start_s + self._slack_s[name]
        ]
        findings = [self._open.pop(name).finding() for name in ended]
        self._closed += findings
        return [Event("close", finding) for finding in findings]

    def _report(self, blows: Iterable[Blow], events: list[Event]) -> None:
        """Report each blow on assessed track, unless a finding already stands for it."""
        for blow in blows:
            at_s = blow.reading.peak_s
            holding = [it for it in self._recent if it.score.start_s <= at_s <= it.score.end_s]
            judged = [it for it in holding if it.score.label != NOT_ASSESSED]
            others = [*self._closed, *(stretch.finding() for stretch in self._open.values())]
            if (
                judged
                and len(judged) == len(holding)
                and not any(_covers(it, at_s) for it in others)
            ):
                window = min(
                    judged, key=lambda it: abs(it.score.start_s + it.score.end_s - 2 * at_s)
                )
                finding = blow_finding(self._recording, blow, window)
                events += Event("open", finding), Event("close", finding)

    def _learn_normal(self, window: ScoredWindow | None) -> None:
        """Follow this run's own normal track, so that severity does not move with gain or speed."""
        self._clear.append(window)
        if window is not None:
            self._normal_levels.append(window.levels)
            if len(self._clear) == self._clear.maxlen and all(self._clear):
                self._offer(self._clear[CLEAR_WINDOWS])

    def _offer(self, window: ScoredWindow | None) -> None:
        best = self.most_ordinary
        if window and (best is None or (window.score.novelty or 0) < (best[0].novelty or 0)):
            self.most_ordinary = window.score, window.samples()


def _covers(finding: Finding, at_s: float) -> bool:
    if finding.label == UNKNOWN:
        return finding.kind == IMPACT and finding.peak_s == round(at_s, 4)
    return finding.start_s <= at_s <= finding.end_s
