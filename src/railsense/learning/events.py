"""Score whole scans against labelled spans: events found, and false alarms."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from railsense.arrays import Bools, Floats
from railsense.learning.dataset import Dataset
from railsense.learning.table import WindowTable
from railsense.model.labels import NOT_ASSESSED
from railsense.model.scorer import Scorer
from railsense.reading.labels import Example
from railsense.scanning.finished import scan_recording
from railsense.scanning.options import ScanOptions
from railsense.scanning.results import Finding, Scan

Mask = Callable[[Floats], Bools]


@dataclass
class EventTally:
    """Counts over the recordings that have labelled spans.

    An event is a span that is not normal. Any finding that overlaps it finds it; a finding that
    overlaps no event is a false alarm.
    """

    dataset: Dataset
    table: WindowTable
    labelled: int = 0
    found: int = 0
    named: int = 0
    false_alarms: int = 0
    hours: float = 0.0
    km: float = 0.0

    def add(self, scorer: Scorer, tested: Bools) -> None:
        """Scan with a model that has not seen the `tested` rows.

        Each moment of a recording goes with its nearest row, so every moment is counted once.
        """
        by_path: dict[Path, list[int]] = defaultdict(list)
        for index, example in enumerate(self.dataset.examples):
            if example.end_s is not None:
                by_path[example.path].append(index)
        for path, indexes in by_path.items():
            rows = np.isin(self.table.examples, indexes)
            if tested[rows].any():
                examples = [self.dataset.examples[index] for index in indexes]
                stated = {example.speed_kmh or None for example in examples}
                kmh = stated.pop() if len(stated) == 1 else None
                placement = replace(self.dataset.placement, speed_kmh=kmh)
                options = ScanOptions(self.dataset.options, placement)
                scan = scan_recording(scorer, self.dataset.recordings[path], options)
                self._count(scan, examples, _nearest(self.table.centre_s[rows], tested[rows]))

    def summary(self) -> dict[str, Any] | None:
        """Return the counts and rates; None if no recording has labelled spans."""
        if not self.hours:
            return None
        return {
            "labelled": self.labelled,
            "found": self.found,
            "found_with_label": self.named,
            "false_alarms": self.false_alarms,
            "false_alarms_per_hour": self.false_alarms / self.hours,
            "false_alarms_per_km": self.false_alarms / self.km if self.km > 0 else None,
        }

    def _count(self, scan: Scan, examples: Sequence[Example], counted: Mask) -> None:
        events = [example for example in examples if example.label != self.dataset.normal]
        for event in events:
            if counted(np.array(((event.start_s or 0) + (event.end_s or 0)) / 2)):
                hits = {finding.label for finding in scan.findings if _overlap(finding, event)}
                self.labelled += 1
                self.found += bool(hits)
                self.named += event.label in hits
        for finding in scan.findings:
            if counted(np.array((finding.start_s + finding.end_s) / 2)):
                self.false_alarms += not any(_overlap(finding, event) for event in events)

        windows = scan.windows.filter(scan.windows["label"] != NOT_ASSESSED)
        windows = windows.unique("start_s", maintain_order=True)
        start, end, kmh = windows.select("start_s", "end_s", "speed_kmh").to_numpy().T
        hours = (end - np.maximum(start, np.r_[0, end[:-1]])) / 3600 * counted((start + end) / 2)
        self.hours += float(hours.sum())
        known = np.isfinite(kmh)
        self.km += float(hours[known] @ kmh[known]) if known.any() else math.nan


def _nearest(centre_s: Floats, tested: Bools) -> Mask:
    """Return a test of whether the row nearest to a time is a tested one."""
    order = np.argsort(centre_s)
    borders = (centre_s[order][1:] + centre_s[order][:-1]) / 2
    return lambda times: np.asarray(tested[order][np.searchsorted(borders, times)])


def _overlap(finding: Finding, event: Example) -> bool:
    in_time = finding.start_s <= (event.end_s or 0) and finding.end_s >= (event.start_s or 0)
    return in_time and event.channel in (None, finding.channel)
