"""Weigh one window's scores with what its ticks say, before its neighbours have a say."""

import math

from railsense.model.card import Card
from railsense.model.labels import NOT_ASSESSED
from railsense.model.severity import severity_db
from railsense.recording.faults import RECORDER_FAULT
from railsense.scanning import verdicts
from railsense.scanning.context import MOST_DEPARTED
from railsense.scanning.gauge import Reading
from railsense.scanning.moments import Moment, ViewScores
from railsense.scanning.results import WindowScore
from railsense.scanning.stretch import ScoredWindow
from railsense.track.journey import STANDSTILL
from railsense.track.units import KMH

SLOW_NOVELTY = 2.5
"""Slow running explains this much novelty. On the real rides it stays under 2."""
SURFACE_MARGIN = 2.0
"""With no normal class nothing is cleared, so a window keeps its class up to this novelty."""
TRAINED_MARGIN_DB = 9.0
"""Runs of normal track in training differ by about this much, where they differ most."""


class Judge:
    """`views` names the channels that a moment has scores for."""

    def __init__(self, card: Card, views: tuple[str, ...], sensitivity: float) -> None:
        self._card, self._views, self._sensitivity = card, views, sensitivity
        self._stood = [False] * len(views)
        self._by_novelty = card.running_db is None and bool(card.classifier_input)

    def weigh(self, moment: Moment, view: int, readings: list[Reading]) -> ScoredWindow:
        """Return one view's window of a moment, given the ticks that lie in it."""
        card, flaw, scores = self._card, moment.flaws[view], moment.scores[view]
        # A model of format 1 knows no running level, but it knows its classes when it hears them.
        is_familiar = self._by_novelty and scores is not None and scores.novelty < 1
        runs = is_familiar or not math.isnan(moment.measured_speed)
        found = verdicts.conditions(readings, flaw, runs=runs, stood=self._stood[view])
        self._stood[view] = found.reason == verdicts.STANDSTILL
        channel, reason, speed = self._views[view], found.reason, moment.speed
        if moment.copied and view == 0:
            channel = "mono"  # one signal, from a rail that is not known
        elif moment.copied:
            reason = reason or RECORDER_FAULT
        if speed < STANDSTILL:
            reason = verdicts.STANDSTILL
        elif reason == verdicts.STANDSTILL:
            speed *= 0  # an assumed speed counts only while moving
        kmh = None if math.isnan(speed) else round(speed * KMH, 2)
        span = channel, moment.start_s, moment.end_s
        if reason or scores is None:
            row = WindowScore(*span, NOT_ASSESSED, None, None, reason or flaw, kmh)
            return ScoredWindow(row, readings)

        top = scores.probabilities.index(probability := max(scores.probabilities))
        is_normal = card.classes[top] == card.normal
        # Creeping to a stop is unlike the training data too, and a blow is judged by itself.
        crawls = found.by_stop or (found.slow and scores.novelty < SLOW_NOVELTY)
        explained = is_normal and (crawls or (found.struck and bool(card.ordinary_rides)))
        strangeness = 0.0 if explained else scores.novelty * self._sensitivity
        doubt = flaw or verdicts.doubt_about_speed(card, kmh)
        label, confidence, why = verdicts.judge(card, top, probability, strangeness, doubt)
        if found.by_stop and not is_normal and self._is_quieter(scores):
            label, confidence, why = NOT_ASSESSED, None, verdicts.DOUBTFUL  # slow sounds like oil
        amounts = () if why else scores.amounts
        row = WindowScore(*span, label, confidence, round(scores.novelty, 4), why, kmh, *amounts)

        strange = verdicts.chance_unknown(strangeness / (1 if card.normal else SURFACE_MARGIN))
        departed = self._departed(found.departure, scores) if is_normal else 0.0
        unknown = max(strange, min(departed, MOST_DEPARTED))
        chances = [chance * (1 - unknown) for chance in scores.probabilities]
        chances.append(unknown)
        sure = max(strange, departed)
        return ScoredWindow(row, readings, chances, sure, found.slow, scores.levels, scores.samples)

    def _is_quieter(self, scores: ViewScores) -> bool:
        trained = self._card.normal_levels
        return trained is not None and severity_db(scores.levels - trained.median, trained) < 0

    def _departed(self, departure: float, scores: ViewScores) -> float:
        """Return the chance that a window which passes for normal is rough or quiet."""
        departure, trained = departure * self._sensitivity, self._card.normal_levels
        if departure > 1 and trained and not self._card.ordinary_rides:
            # Its baseline is only the last minutes', which may have been slow ones.
            trained_db = abs(severity_db(scores.levels - trained.median, trained))
            departure = min(departure, trained_db / TRAINED_MARGIN_DB * self._sensitivity)
        return verdicts.chance_unknown(departure)
