"""Join one channel's flagged windows into findings, looking one window ahead."""

import math
from collections import deque

import numpy as np

from railsense.arrays import Floats
from railsense.model.card import Card
from railsense.model.labels import UNKNOWN
from railsense.scanning.results import Event, WindowScore
from railsense.scanning.stretch import Heard, Stretch
from railsense.scanning.verdicts import CONFIDENT

CONFIDENTLY_UNKNOWN = 0.975
"""Higher, since half a fault is unlike any whole one: 2.5 times the limit of the familiar."""
NORMAL_MEMORY = 31
"""Severity is measured against the median of this many of the latest normal windows."""
TRAINED_VOTES = 3
"""At first the training data's normal levels stand in for this many."""


class Tracker:
    """Windows of one label that overlap or touch are one finding. No confident window is lost.

    A window at a fault's edge holds only part of it, and often gets another label with little
    confidence. So a doubtful window joins the finding of a known fault next to it, if that
    neighbour is confident or the window itself is unknown.
    """

    def __init__(self, recording: str, card: Card) -> None:
        self._recording, self._card = recording, card
        self._slack_s = card.window_s / 8  # covers the rounding of times to samples
        self._open: dict[str, Stretch] = {}
        self._previous: WindowScore | None = None
        self._waiting: Heard | None = None
        trained = [np.array(card.normal_levels.median)] if card.normal_levels else []
        self._normal: deque[Floats] = deque(trained * TRAINED_VOTES, maxlen=NORMAL_MEMORY)
        self._least_novelty = math.inf
        self.normal_excerpt: Floats | None = None
        """The most ordinary window so far."""

    def take(self, window: Heard) -> list[Event]:
        """Take the next window that was judged: normal, a known fault or unknown."""
        score = window.score
        if score.label == self._card.normal:
            events = self.skip(score.start_s)
            self._learn_normal(window)
            return events
        previous, self._previous = self._previous, score
        if self._waiting is not None and _absorbs(score, self._waiting.score):
            waiting, self._waiting = self._waiting, None
            return self._add(score.label, waiting, window)
        events = self._settle()
        if _confident(score) or not self._card.classifier_input:
            return events + self._add(score.label, window)
        if previous is not None and _absorbs(previous, score):
            return events + self._add(previous.label, window)
        self._waiting = window
        return events

    def skip(self, start_s: float = math.inf) -> list[Event]:
        """Pass over a window that is in no finding; by default, over all that could follow."""
        self._previous = None
        return self._settle() + self._close_before(start_s)

    def _settle(self) -> list[Event]:
        """Let the doubtful window that waited for a confident neighbour keep its own label."""
        window, self._waiting = self._waiting, None
        return [] if window is None else self._add(window.score.label, window)

    def _add(self, label: str, *windows: Heard) -> list[Event]:
        if label not in self._open:
            reference = np.median(self._normal, axis=0) if self._normal else None
            self._open[label] = Stretch(self._recording, self._card, label, reference)
        stretch = self._open[label]
        announced = stretch.worth_a_visit
        for window in windows:
            stretch.add(window)
        events = self._close_before(windows[-1].score.start_s)
        if stretch.worth_a_visit and not announced:
            events.append(Event("open", stretch.finding()))
        return events

    def _close_before(self, start_s: float) -> list[Event]:
        """Close the findings that no window starting after `start_s` can touch."""
        ended = [name for name, held in self._open.items() if held.end_s < start_s + self._slack_s]
        stretches = [self._open.pop(name) for name in ended]
        return [Event("close", it.finding()) for it in stretches if it.worth_a_visit]

    def _learn_normal(self, window: Heard) -> None:
        """Follow this run's own normal track, so that severity does not move with gain or speed."""
        self._normal.append(window.levels.copy())
        if (novelty := window.score.novelty or 0) < self._least_novelty:
            self._least_novelty, self.normal_excerpt = novelty, window.samples.copy()


def _confident(score: WindowScore) -> bool:
    return (score.confidence or 0) >= (CONFIDENTLY_UNKNOWN if score.label == UNKNOWN else CONFIDENT)


def _absorbs(neighbour: WindowScore, doubtful: WindowScore) -> bool:
    return neighbour.label != UNKNOWN and (_confident(neighbour) or doubtful.label == UNKNOWN)
