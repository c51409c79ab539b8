"""From a feed to events: findings, heartbeats and stalls."""

import math
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from railsense.arrays import to_samples
from railsense.errors import RailsenseError, warn
from railsense.live.feed import WAIT_S, Ended, Feed
from railsense.live.gps import Receiver, finished_log
from railsense.live.scanner import LiveScanner
from railsense.live.tally import Row, Tally
from railsense.model.labels import NOT_ASSESSED
from railsense.model.scorer import Scorer
from railsense.recording.recording import Block, Recording
from railsense.scanning.locate import place_columns
from railsense.scanning.options import ScanOptions
from railsense.scanning.scanner import Step

GLANCE_S = 0.02
"""Input that is refused this quickly gets its error without a heartbeat before it."""
PLACE = {"chainage_m": "end_m", "latitude": "latitude", "longitude": "longitude"}
"""The keys of an event that is no finding, and the columns that they come from."""


@dataclass(frozen=True)
class Intervals:
    """Seconds on the wall clock."""

    heartbeat: float
    stall: float
    """So long without samples is a stall."""

    def __post_init__(self) -> None:
        for name, seconds in vars(self).items():
            if not WAIT_S <= seconds < math.inf:
                raise RailsenseError(f"--{name} must be {WAIT_S:g} s or more, not {seconds:g}.")


class Watcher:
    """Iterate over `events`, and however that ends, deliver what `finish` returns."""

    def __init__(self, scorer: Scorer, options: ScanOptions, intervals: Intervals) -> None:
        self._scorer, self._options, self._intervals = scorer, options, intervals
        self._run: _Run | None = None
        self._tally = Tally()
        self._stalled = False
        self._heard_at = time.monotonic()
        self._beat_at: float | None = None
        self._silent_waits = self._bytes_read = 0

    def events(self, feed: Feed, stop: threading.Event) -> Iterator[list[Row]]:
        """Yield events as they happen, until the feed ends or `stop` is set."""
        while True:
            if stopping := stop.is_set():
                feed.finish()
            try:
                item = feed.next(GLANCE_S if self._beat_at is None else WAIT_S)
            except RailsenseError:
                if stop.is_set():  # A stream that is cut off early is no fault of its own.
                    return
                raise
            if isinstance(item, Ended) or (item is None and stopping):
                return
            rows = self._wait(feed) if item is None else self._take(item)
            if (
                self._beat_at is None
                or time.monotonic() >= self._beat_at + self._intervals.heartbeat
            ):
                rows.append(self._heartbeat())
            if rows:
                yield rows

    def finish(self) -> list[Row]:
        """Close every finding, and give the last heartbeat."""
        if self._beat_at is None:
            return []
        rows = []
        if self._run:
            rows = self._rows(self._run.scanner.close())
            self._run.close()
        return [*rows, self._heartbeat() | {"status": "stopped"}]

    def _take(self, item: Recording | Block) -> list[Row]:
        silent_s, self._heard_at = time.monotonic() - self._heard_at, time.monotonic()
        self._silent_waits = 0
        if isinstance(item, Recording):
            self._run = _Run(self._scorer, item, self._options)
            return []
        if self._run is None:
            raise RuntimeError("a feed gives its recording before any block")
        if not self._stalled:
            return self._rows(self._run.push(item))
        self._stalled = False
        self._run.bridge(silent_s, item)
        step = self._run.push(item)
        resume = {"event": "resume", "silent_s": round(silent_s, 3), **self._here()}
        return [resume, *self._rows(step)]

    def _wait(self, feed: Feed) -> list[Row]:
        """Count waits, not seconds, so that a pause of this process is not the sensor's stall."""
        self._silent_waits += 1
        if self._run:
            self._run.idle()
        elif self._bytes_read != feed.bytes_read:  # The first rows of a table are still arriving.
            self._silent_waits, self._bytes_read = 0, feed.bytes_read
        if self._stalled or self._silent_waits < round(self._intervals.stall / WAIT_S):
            return []
        self._stalled = True
        closed = self._rows(self._run.scanner.close()) if self._run else []
        return [*closed, {"event": "stall", **self._here()}]

    def _rows(self, step: Step) -> list[Row]:
        changes = [row | self._place(row["start_s"]) for row in self._tally.take(step.windows)]
        for problem in self._run.new_problems() if self._run else ():
            warn(problem)
        return [*(event.row() for event in step.events), *changes]

    def _heartbeat(self) -> Row:
        self._beat_at = time.monotonic()
        summary = self._tally.summary()
        if self._stalled:
            status, unheard = "stalled", {"label": NOT_ASSESSED, "reason": "stall"}
            summary["channels"] = dict.fromkeys(summary["channels"], unheard)
        elif not self._tally.latest:
            status = "waiting"
        else:
            status = "scoring" if self._tally.is_whole else NOT_ASSESSED
        return {"event": "heartbeat", "status": status, **self._here(), **summary}

    def _here(self) -> Row:
        time_s = round(self._run.scanner.time_s, 6) if self._run else 0.0
        return {"time_s": time_s, **self._place(time_s)}

    def _place(self, time_s: float) -> Row:
        if self._run is None:
            return dict.fromkeys(PLACE)
        moment = np.array([time_s])
        columns = place_columns(self._run.scanner.journey, moment, moment)
        place = {key: float(columns[name][0]) for key, name in PLACE.items()}
        return {key: None if math.isnan(value) else value for key, value in place.items()}


class _Run:
    """An opened stream with its positions, on a clock that keeps running through stalls."""

    def __init__(self, scorer: Scorer, recording: Recording, options: ScanOptions) -> None:
        placement = options.placement
        logged = finished_log(recording, placement)
        self.scanner = LiveScanner(scorer, recording, placement.journey(logged), options)
        self._receiver: Receiver | None = None
        if placement.gps and logged is None:
            stated = placement.clock(recording) if placement.start else None
            self._receiver = Receiver(placement.gps, stated)
        self._timed = recording.stamped
        self._lost = self._problems_told = 0

    def push(self, block: Block) -> Step:
        start, rate = block.start + self._lost, self.scanner.rate
        own = block.fixes and block.fixes.shifted(self._lost / rate)
        if self._receiver:
            for fixes in self._receiver.take((block.end + self._lost) / rate):
                self.scanner.journey.extend(fixes)
        return self.scanner.push(Block(start, block.samples, None if self._receiver else own))

    def new_problems(self) -> list[str]:
        """Return what has gone wrong with the positions since the last call."""
        new = list(self.scanner.journey.problems)[self._problems_told :]
        self._problems_told += len(new)
        return new

    def idle(self) -> None:
        if self._receiver:
            self._receiver.listen()

    def bridge(self, silent_s: float, first: Block) -> None:
        """Count a stall that ends with `first` as lost samples, unless time stamps tell better."""
        if not self._timed and self.scanner.end:
            unexplained = to_samples(silent_s, self.scanner.rate) - (first.end - first.start)
            self._lost += max(1, unexplained)
        if self._receiver:
            self._receiver.resynchronise()

    def close(self) -> None:
        if self._receiver:
            self._receiver.close()
