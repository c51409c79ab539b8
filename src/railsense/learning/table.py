"""Labelled recordings as a table of features, with one row for each usable window of each rail."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from railsense.arrays import Bools, Floats, Ints
from railsense.cores import map_on_threads
from railsense.errors import RailsenseError, warn
from railsense.features.kinds import FeatureSpec, highest_hz
from railsense.learning.dataset import Dataset, length_s
from railsense.learning.ordinary import OrdinaryRunning, thinned
from railsense.learning.replay import GAIN_FACTOR, SOUND_GAIN_FACTOR, has_any_gain, with_replays
from railsense.learning.spans import labelled_windows
from railsense.learning.versions import RowStore, Versions
from railsense.model.encoder import Encoder, describe
from railsense.reading.labels import Example
from railsense.reading.placement import plan_journey
from railsense.recording.cues import motion_levels
from railsense.recording.inputs import Adapter, Input
from railsense.recording.motion import State, running_level
from railsense.recording.quality import DEAD, TOO_SHORT
from railsense.recording.recording import Block, Recording
from railsense.recording.ride import SensedRide
from railsense.recording.ticks import Ticker
from railsense.recording.windows import Windows
from railsense.scanning import verdicts
from railsense.track.journey import STANDSTILL, Journey
from railsense.track.units import KMH

LONGEST_CLIP_S = 60.0
"""A longer recording that is labelled as ordinary track is a ride, and may have stops."""
MOST_RIDE_ROWS = 400
"""Ordinary track alone is learnt from so many rows of each ride, spread evenly."""
LEVEL_WINDOWS = 8
LEVEL_S = 1.25
"""A tick needs a little over a second, so a shorter clip is heard over and over."""


@dataclass(frozen=True)
class WindowTable:
    """Rows in the order of the examples, and of time within each."""

    features: dict[str, Floats]
    """By kind, shape (rows, columns)."""
    replays: dict[str, Floats]
    """By kind, shape (stored rows, replays, columns): each row at other speeds and gains."""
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
    motion_db: Floats | None = None
    """The running level of the ride or the clip that each row is from."""
    rides: dict[int, OrdinaryRunning] = field(default_factory=dict)
    """By example, for whole rides and for the normal track of reviewed ones."""
    amounts: Floats | None = None
    replay_rows: Ints | None = None
    """Where each row is in `replays`, which are most of a table and so are never copied."""

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Bools | Ints) -> "WindowTable":
        """Return some of the rows."""
        columns: dict[str, Any] = {
            name: it[rows] for name, it in vars(self).items() if isinstance(it, np.ndarray)
        }
        features = {kind: values[rows] for kind, values in self.features.items()}
        columns["replay_rows"] = self._replay_rows[rows]
        return replace(self, features=features, **columns)

    def versions(self, kinds: Sequence[str]) -> Versions:
        """Return some kinds of feature, with their replays."""
        features = {kind: self.features[kind] for kind in kinds}
        unit = np.ones(sum(values.shape[1] for values in features.values()), np.float32)
        return Versions(features, self.replays, self._replay_rows, 0 * unit, unit)

    @property
    def _replay_rows(self) -> Ints:
        return np.arange(len(self)) if self.replay_rows is None else self.replay_rows


@dataclass(frozen=True)
class _Batch:
    example: int
    stored: Ints
    """Where its rows are in the store."""
    centre_s: Floats
    speed_kmh: Floats
    unusable: list[str]
    motion: OrdinaryRunning | float
    """Its ride, or else its own running level."""


def tabulate(
    dataset: Dataset,
    wanted: Input,
    specs: Sequence[FeatureSpec],
    *,
    encoder: Encoder | None = None,
    replays: int = 0,
    seed: int = 0,
    jobs: int = 1,
) -> WindowTable:
    """Read every example once, and keep only its features."""
    reader = _Reader(dataset, wanted, specs, encoder, replays, seed, RowStore())
    by_path = defaultdict(list)
    for index, example in enumerate(dataset.examples):
        by_path[example.path].append(index)
    files = map_on_threads(lambda it: list(reader.batches(it)), by_path.values(), "Reading", jobs)
    batches = [batch for file in files for batch in file]
    unusable = Counter(reason for batch in batches for reason in batch.unusable)
    batches = sorted((it for it in batches if len(it.centre_s)), key=lambda it: it.example)
    if not batches:
        (name, *others) = (recording.name for recording in dataset.recordings.values())
        raise RailsenseError(
            f"{'the data' if others else name + ':'} {explain_unusable(unusable, wanted.window_s)}"
        )

    examples = np.concatenate([np.full(len(it.centre_s), it.example) for it in batches])
    centre_s = np.concatenate([batch.centre_s for batch in batches])
    file_of = np.unique([str(it.path) for it in dataset.examples], return_inverse=True)[1]
    moments = np.unique(np.stack([file_of[examples], centre_s]), axis=1, return_inverse=True)[1]
    stored = np.concatenate([batch.stored for batch in batches])
    amounts = np.array([example.amount for example in dataset.examples], float)
    return WindowTable(
        features=reader.store.pop_features(stored),
        replays=reader.store.replays(),
        y=dataset.y[examples],
        runs=dataset.runs[examples],
        examples=examples,
        moments=moments.ravel(),
        centre_s=centre_s,
        speed_kmh=np.concatenate([batch.speed_kmh for batch in batches]),
        unusable=unusable,
        motion_db=np.repeat(
            [getattr(it.motion, "running_db", it.motion) for it in batches],
            [len(it.centre_s) for it in batches],
        ),
        rides={it.example: it.motion for it in batches if isinstance(it.motion, OrdinaryRunning)},
        amounts=amounts[examples] if dataset.amount else None,
        replay_rows=stored,
    )


def explain_unusable(unusable: Counter[str], window_s: float) -> str:
    """Finish a sentence about data that gave no row."""
    stood = unusable[verdicts.STANDSTILL] + unusable[verdicts.HANDLING]
    if 2 * stood > unusable.total():
        return "has no running in it: the vehicle stood throughout. Record while it runs."
    if 2 * unusable[DEAD] > unusable.total():
        return (
            "has a channel that never changes, so no window can be used. Find it with "
            "`railsense inspect`, and name the others with --channels."
        )
    reasons = ", ".join(f"{count} lost to {reason}" for reason, count in unusable.most_common())
    shorter = ", or train with a shorter --window" if unusable[TOO_SHORT] or not reasons else ""
    return (
        f"holds no usable window of {window_s:g} s ({reasons or 'its pieces are too short'}). "
        f"Check it with `railsense inspect`{shorter}."
    )


@dataclass(frozen=True)
class _Reader:
    dataset: Dataset
    wanted: Input
    specs: Sequence[FeatureSpec]
    encoder: Encoder | None
    replays: int
    seed: int
    store: RowStore

    def batches(self, indexes: Sequence[int]) -> Iterator[_Batch]:
        """Yield the rows of some examples of one recording."""
        examples = [self.dataset.examples[index] for index in indexes]
        recording = self.dataset.recordings[examples[0].path]
        band_hz = highest_hz(self.specs, self.wanted.rate)
        adapter = Adapter(self.wanted, recording, band_hz=band_hz)
        journey = plan_journey(recording, replace(self.dataset.placement, speed_kmh=None))
        ride = self._ride(recording, examples, adapter.views, journey)
        reviewed = self._reviewed(recording, examples[0], adapter.views, journey)
        rng = np.random.default_rng([self.seed, indexes[0]])
        window_s, passed, every = self.wanted.window_s, 0, 1
        if ride and len(self.dataset.classes) == 1 and not self.dataset.amount:
            ordinary_rows = ride.ordinary_s / window_s * len(adapter.views)
            every = max(1, math.ceil(ordinary_rows / MOST_RIDE_ROWS))
        for position, windows in labelled_windows(recording, examples, window_s, journey):
            start_s = windows.starts / recording.rate
            unfit = np.full((len(start_s), len(adapter.views)), "", object)
            if ride:
                unfit = ride.reasons(start_s, start_s + window_s)
                fit = (unfit == "").any(axis=1)
                taken, passed = ~fit | thinned(fit, passed, every), passed + int(fit.sum())
                windows = Windows(windows.starts[taken], windows.samples[taken])
                unfit, start_s = unfit[taken], start_s[taken]
            if not len(start_s):
                continue
            prepared = adapter.prepare(windows)
            speeds = journey.measured_speeds(start_s, start_s + window_s)
            if (stated_kmh := examples[position].speed_kmh) is not None:
                speeds = np.nan_to_num(speeds, nan=stated_kmh / KMH)
            reasons = np.where(prepared.usable, unfit, prepared.reasons)
            reasons[speeds < STANDSTILL] = verdicts.STANDSTILL
            labelled = labelled_views(adapter.views, examples[position].channel, recording)
            kept = labelled & (reasons == "")
            rows = np.nonzero(kept)[0]
            samples = prepared.windows[kept[prepared.usable]].whole()
            part_of = ride or (
                reviewed if examples[position].label == self.dataset.normal else None
            )
            yield _Batch(
                indexes[position],
                self.store.add(self._features(samples, rng) if len(rows) else {}, len(rows)),
                start_s[rows] + window_s / 2,
                speeds[rows] * KMH,
                reasons[labelled & ~kept].tolist(),
                part_of or _motion_db(Ticker(recording, self.wanted, adapter.channels), windows),
            )
        if self.dataset.warns:
            for problem in journey.problems:
                warn(f"{recording.name}: {problem}")

    def _ride(
        self,
        recording: Recording,
        examples: Sequence[Example],
        views: tuple[str, ...],
        journey: Journey,
    ) -> OrdinaryRunning | None:
        """Look over a recording that is ordinary track as a whole. A labelled clip is not one."""
        dataset, example = self.dataset, examples[0]
        unlabelled, is_whole = (
            example.path in dataset.unlabelled,
            (example.start_s, example.end_s) == (None, None),
        )
        if len(examples) > 1 or not is_whole or example.label != dataset.normal:
            return None
        if not unlabelled and length_s(recording, LONGEST_CLIP_S) < LONGEST_CLIP_S:
            return None
        ride = SensedRide.measure(recording, self.wanted, journey)
        if ride is None:
            return None
        is_sole = len(dataset.classes) == 1 and not dataset.amount
        if unlabelled and ride.never_ran:
            ride = replace(ride, states=np.full_like(ride.states, State.STANDING))
        return OrdinaryRunning.of(ride, views, sift=unlabelled or is_sole)

    def _reviewed(
        self, recording: Recording, example: Example, views: tuple[str, ...], journey: Journey
    ) -> OrdinaryRunning | None:
        """Look over a ride of which a review marked parts, as its scan without a model did."""
        if example.path not in self.dataset.readings:
            return None
        ride = SensedRide.measure(recording, self.wanted, journey)
        running = ride and OrdinaryRunning.of(ride, views, sift=True)
        return running if running and running.baselines else None

    def _features(self, samples: Floats, rng: np.random.Generator) -> dict[str, Floats]:
        versions = samples[:, None]
        if self.replays:
            any_gain = has_any_gain(self.wanted, len(self.dataset.classes))
            gain = SOUND_GAIN_FACTOR if any_gain else GAIN_FACTOR
            versions = with_replays(samples, self.replays, rng, gain)
        flat = versions.reshape(-1, *samples.shape[1:])
        features = describe(self.specs, self.encoder, flat, self.wanted.rate)
        return {kind: values.reshape(*versions.shape[:2], -1) for kind, values in features.items()}


def _motion_db(ticker: Ticker, windows: Windows) -> float:
    """Return the usual level of motion in a few of some windows, heard one after another."""
    some = windows.samples[:: -(-len(windows.samples) // LEVEL_WINDOWS)]
    joined = np.concatenate(list(some), axis=-1)
    lacking = max(0, math.ceil(LEVEL_S * ticker.rate) - joined.shape[-1])
    ticks = ticker.push(Block(0, np.pad(joined, ((0, 0), (0, lacking)), "wrap")))
    return running_level(motion_levels(ticker, ticks)) if ticks else math.nan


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
