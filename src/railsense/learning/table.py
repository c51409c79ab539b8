"""Labelled recordings as a table of features, with one row for each usable window of each rail."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from railsense.arrays import Bools, Floats, Ints
from railsense.cores import map_on_threads
from railsense.errors import RailsenseError
from railsense.features.kinds import FeatureSpec, extract, highest_hz
from railsense.learning.dataset import Dataset
from railsense.learning.replay import random_replays
from railsense.learning.spans import labelled_windows
from railsense.reading.placement import Placement, plan_journey
from railsense.recording.inputs import Adapter, Input
from railsense.recording.recording import Recording
from railsense.scanning import verdicts
from railsense.track.journey import STANDSTILL


@dataclass(frozen=True)
class Table:
    """Rows in the order of the examples, and of time within each."""

    features: dict[str, Floats]
    """By kind, shape (rows, columns)."""
    replays: dict[str, Floats]
    """By kind, shape (rows, replays, columns): each row at other speeds and gains."""
    y: Ints
    """An index into the data set's classes."""
    runs: Ints
    examples: Ints
    """An index into the data set's examples."""
    moments: Ints
    """Equal for the two rails' rows of one window, and rising with time within a recording."""
    centre_s: Floats
    speed_kmh: Floats
    """NaN where it is unknown."""
    unusable: Counter[str]
    """How many windows gave no row, by reason."""

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Bools | Ints) -> "Table":
        """Return some of the rows."""
        columns: dict[str, Any] = {
            name: it[rows] for name, it in vars(self).items() if isinstance(it, np.ndarray)
        }
        features = {kind: values[rows] for kind, values in self.features.items()}
        replays = {kind: values[rows] for kind, values in self.replays.items()}
        return replace(self, features=features, replays=replays, **columns)


@dataclass(frozen=True)
class _Batch:
    example: int
    features: dict[str, Floats]
    """By kind, shape (rows, 1 + replays, columns)."""
    centre_s: Floats
    speed_kmh: Floats
    unusable: list[str]


def tabulate(
    dataset: Dataset,
    wanted: Input,
    specs: Sequence[FeatureSpec],
    *,
    replays: int = 0,
    seed: int = 0,
    jobs: int = 1,
) -> Table:
    """Read every example once, and keep only its features."""
    reader = _Reader(dataset, wanted, specs, replays, seed)
    by_path = defaultdict(list)
    for index, example in enumerate(dataset.examples):
        by_path[example.path].append(index)
    files = map_on_threads(lambda it: list(reader.batches(it)), by_path.values(), "Reading", jobs)
    batches = [batch for file in files for batch in file]
    unusable = Counter(reason for batch in batches for reason in batch.unusable)
    batches = sorted((it for it in batches if len(it.centre_s)), key=lambda it: it.example)
    if not batches:
        raise RailsenseError(f"the data {explain_unusable(unusable, wanted.window_s)}")

    examples = np.concatenate([np.full(len(it.centre_s), it.example) for it in batches])
    centre_s = np.concatenate([batch.centre_s for batch in batches])
    file_of = np.unique([str(it.path) for it in dataset.examples], return_inverse=True)[1]
    moments = np.unique(np.stack([file_of[examples], centre_s]), axis=1, return_inverse=True)[1]
    every = {it.kind: np.concatenate([b.features[it.kind] for b in batches]) for it in specs}
    return Table(
        features={kind: values[:, 0] for kind, values in every.items()},
        replays={kind: values[:, 1:] for kind, values in every.items()},
        y=dataset.y[examples],
        runs=dataset.runs[examples],
        examples=examples,
        moments=moments.ravel(),
        centre_s=centre_s,
        speed_kmh=np.concatenate([batch.speed_kmh for batch in batches]),
        unusable=unusable,
    )


def explain_unusable(unusable: Counter[str], window_s: float) -> str:
    """Finish a sentence about data that gave no row."""
    reasons = ", ".join(f"{count} lost to {reason}" for reason, count in unusable.most_common())
    return (
        f"holds no usable window of {window_s:g} s ({reasons or 'its pieces are too short'}). "
        "Check the files with `railsense inspect`, or use a shorter --window."
    )


@dataclass(frozen=True)
class _Reader:
    dataset: Dataset
    wanted: Input
    specs: Sequence[FeatureSpec]
    replays: int
    seed: int

    def batches(self, indexes: Sequence[int]) -> Iterator[_Batch]:
        """Yield the rows of some examples of one recording."""
        examples = [self.dataset.examples[index] for index in indexes]
        recording = self.dataset.recordings[examples[0].path]
        band_hz = highest_hz(self.specs, self.wanted.rate)
        adapter = Adapter(self.wanted, recording, band_hz=band_hz)
        journey = plan_journey(recording, Placement())
        rng = np.random.default_rng([self.seed, indexes[0]])
        window_s = self.wanted.window_s
        for position, windows in labelled_windows(recording, examples, window_s, journey):
            prepared, start_s = adapter.prepare(windows), windows.starts / recording.rate
            speeds = journey.speeds(start_s, start_s + window_s)
            if (stated_kmh := examples[position].speed_kmh) is not None:
                speeds = np.nan_to_num(speeds, nan=stated_kmh / verdicts.KMH)
            standing = (speeds < STANDSTILL)[:, None]
            labelled = labelled_views(adapter.views, examples[position].channel, recording)
            kept = prepared.usable & labelled & ~standing
            rows = np.nonzero(kept)[0]
            samples = prepared.samples[kept[prepared.usable]]
            yield _Batch(
                indexes[position],
                self._features(samples, rng) if len(rows) else {},
                start_s[rows] + window_s / 2,
                speeds[rows] * verdicts.KMH,
                np.where(standing, verdicts.STANDSTILL, prepared.reasons)[
                    labelled & ~kept
                ].tolist(),
            )

    def _features(self, samples: Floats, rng: np.random.Generator) -> dict[str, Floats]:
        versions = samples[:, None]
        if self.replays:
            replayed = np.stack([random_replays(window, self.replays, rng) for window in samples])
            versions = np.concatenate([versions, replayed], axis=1)
        features = extract(self.specs, versions.reshape(-1, *samples.shape[1:]), self.wanted.rate)
        return {kind: values.reshape(*versions.shape[:2], -1) for kind, values in features.items()}


def labelled_views(views: Sequence[str], channel: str | None, recording: Recording) -> Bools:
    """Mark the views that a label holds for, given the manifest's `channel`."""
    if channel is None:
        return np.ones(len(views), bool)
    if channel not in views:
        raise RailsenseError(
            f"{recording.name}: the manifest labels its channel {channel!r}, but it is scored as "
            f"{', '.join(views)}. Correct that cell, or leave it empty."
        )
    return np.array([view == channel for view in views])
