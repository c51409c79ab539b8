"""The one path from blocks to scored windows and findings, for files and live streams alike."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from railsense.arrays import Floats
from railsense.model.labels import NOT_ASSESSED
from railsense.model.scorer import Scorer
from railsense.recording.inputs import Adapter
from railsense.recording.recording import Block, Recording
from railsense.recording.windows import Hole, Windower, Windows
from railsense.scanning import verdicts
from railsense.scanning.results import Event, WindowScore
from railsense.scanning.stretch import Heard
from railsense.scanning.tracker import Tracker
from railsense.track.journey import STANDSTILL, Journey


@dataclass
class Step:
    """What one push completed, in time order. Findings have no place yet; see `locate`."""

    windows: list[WindowScore] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)


class _Scored(NamedTuple):
    top: int
    probability: float
    novelty: float
    levels: Floats
    samples: Floats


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
        self._trackers = {view: Tracker(recording.name, card) for view in self._adapter.views}

    @property
    def normal_excerpts(self) -> dict[str, Floats]:
        """By channel, the most ordinary window so far."""
        excerpts = ((view, tracker.normal_excerpt) for view, tracker in self._trackers.items())
        return {view: excerpt for view, excerpt in excerpts if excerpt is not None}

    def push(self, block: Block) -> Step:
        """Take the next block. Its samples must not change afterwards."""
        if block.fixes is not None:
            self._journey.extend(block.fixes)
        return self._take(self._windower.push(block))

    def close(self) -> Step:
        """Score what remains and close every finding. Pushing later starts a new piece."""
        step = self._take(self._windower.close())
        for tracker in self._trackers.values():
            step.events += tracker.skip()
        return step

    def _take(self, pieces: Iterable[Windows | Hole]) -> Step:
        step = Step()
        for piece in pieces:
            if isinstance(piece, Hole):
                self._take_hole(piece, step)
            else:
                self._take_windows(piece, step)
        return step

    def _take_hole(self, hole: Hole, step: Step) -> None:
        start_s, end_s = round(hole.start / self._rate, 6), round(hole.end / self._rate, 6)
        for view, tracker in self._trackers.items():
            step.windows.append(WindowScore(view, start_s, end_s, NOT_ASSESSED, reason=hole.reason))
            step.events += tracker.skip()

    def _take_windows(self, windows: Windows, step: Step) -> None:
        starts = (windows.starts / self._rate).round(6)
        ends = ((windows.starts + self._windower.length) / self._rate).round(6)
        speeds = self._journey.speeds(starts, ends)
        prepared = self._adapter.prepare(windows)
        scored = iter(self._score(prepared.samples))
        columns = starts, ends, speeds, prepared.reasons, prepared.usable
        for start_s, end_s, speed, reasons, usable in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            kmh = None if math.isnan(speed) else round(speed * verdicts.KMH, 2)
            for view, reason, heard in zip(self._trackers, reasons, usable, strict=True):
                scores = next(scored) if heard else None
                row = WindowScore(view, start_s, end_s, NOT_ASSESSED, None, None, reason, kmh)
                if speed < STANDSTILL:
                    row = row._replace(reason=verdicts.STANDSTILL)
                elif scores is not None:
                    row = self._judge(row, scores)
                step.windows.append(row)
                if scores is None or row.label == NOT_ASSESSED:
                    step.events += self._trackers[view].skip(start_s)
                else:
                    step.events += self._trackers[view].take(
                        Heard(row, scores.levels, scores.samples)
                    )

    def _score(self, samples: Floats) -> Iterable[_Scored]:
        if not len(samples):
            return []
        scores = self._scorer.score(samples)
        top, probability = scores.probabilities.argmax(axis=1), scores.probabilities.max(axis=1)
        numbers = top.tolist(), probability.tolist(), scores.novelty.tolist()
        return map(_Scored, *numbers, scores.levels, samples)

    def _judge(self, row: WindowScore, scored: _Scored) -> WindowScore:
        doubt = row.reason or verdicts.doubt_about_speed(self._card, row.speed_kmh)
        strangeness = scored.novelty * self._sensitivity
        verdict = verdicts.judge(self._card, scored.top, scored.probability, strangeness, doubt)
        return row._replace(novelty=round(scored.novelty, 4), **verdict._asdict())
