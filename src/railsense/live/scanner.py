"""The scanner for a stream without end: findings are located at once, and memory stays flat."""

from railsense.cores import limit_threads
from railsense.model.scorer import Scorer
from railsense.recording.recording import Block, Recording
from railsense.scanning.locate import locate
from railsense.scanning.options import ScanOptions
from railsense.scanning.results import Event
from railsense.scanning.scanner import Scanner, Step
from railsense.scanning.tracker import LONGEST_DELAY_S
from railsense.track.journey import Journey

FORGET_EVERY_S = 60.0


class LiveScanner:
    """Takes blocks as `Scanner` does. A finding's place comes from the fixes known by then."""

    def __init__(
        self, scorer: Scorer, recording: Recording, journey: Journey, options: ScanOptions
    ) -> None:
        self._scanner = Scanner(scorer, recording, journey, sensitivity=options.sensitivity)
        self.journey, self.rate = journey, recording.rate
        self._assets = options.placement.known_assets
        self._open_since: dict[tuple[str, str, float], float] = {}
        self._forgot_s = 0.0
        self.end = 0
        """Index of the sample after the last."""

    @property
    def time_s(self) -> float:
        return self.end / self.rate

    def push(self, block: Block) -> Step:
        """Take the next block. Its samples must not change afterwards."""
        self.end = block.end
        with limit_threads():
            return self._located(self._scanner.push(block))

    def close(self) -> Step:
        """Score what remains and close every finding. Pushing later starts a new piece."""
        with limit_threads():
            return self._located(self._scanner.close())

    def _located(self, step: Step) -> Step:
        findings = locate([event.finding for event in step.events], self.journey, self._assets)
        events = [Event(old.event, new) for old, new in zip(step.events, findings, strict=True)]
        for event in events:
            key = event.finding.channel, event.finding.label, event.finding.start_s
            if event.event == "open":
                self._open_since[key] = event.finding.start_s
            else:
                self._open_since.pop(key, None)
        if step.windows and step.windows[-1].start_s > self._forgot_s + FORGET_EVERY_S:
            self._forgot_s = step.windows[-1].start_s
            self.journey.forget(min([self._forgot_s - LONGEST_DELAY_S, *self._open_since.values()]))
        return Step(step.windows, events)
