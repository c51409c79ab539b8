"""DATA as only the studies read it: whole clips, and a specimen of each class."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from railsense.arrays import Floats
from railsense.cores import map_on_threads
from railsense.errors import RailsenseError
from railsense.features.kinds import FeatureSpec, extract
from railsense.learning.dataset import Dataset
from railsense.learning.spans import labelled_windows
from railsense.learning.table import WindowTable, labelled_views
from railsense.reading.labels import Example
from railsense.recording import quality
from railsense.recording.inputs import Adapter, Input
from railsense.recording.windows import MAX_SECONDS, MIN_SAMPLES
from railsense.track.journey import Journey


def usable_windows(
    dataset: Dataset, example: Example, wanted: Input
) -> Iterator[tuple[Floats, list[str]]]:
    """Yield batches of an example's usable windows, each with the reasons for those left out."""
    recording = dataset.recordings[example.path]
    adapter = Adapter(wanted, recording)
    labelled = labelled_views(adapter.views, example.channel, recording)
    for _, windows in labelled_windows(recording, [example], wanted.window_s, Journey()):
        prepared = adapter.prepare(windows)
        kept = (prepared.usable & labelled)[prepared.usable]
        yield prepared.windows[kept].whole(), prepared.reasons[labelled & ~prepared.usable].tolist()


def whole_clip(dataset: Dataset, example: Example, wanted: Input) -> Input | None:
    """Return the input whose one window is all of an example; None if that is too short."""
    end_s = example.end_s or dataset.recordings[example.path].duration_s
    seconds = end_s - (example.start_s or 0)
    if seconds > MAX_SECONDS:
        raise RailsenseError(
            f"{example.path}: a clip of {seconds:.0f} s is too long to take whole; the limit is "
            f"{MAX_SECONDS:g} s. Cut it into windows with --window."
        )
    return replace(wanted, window_s=seconds) if seconds * wanted.rate >= MIN_SAMPLES else None


def tabulate_clips(
    dataset: Dataset, wanted: Input, specs: Sequence[FeatureSpec], jobs: int
) -> WindowTable:
    """Return one row for each usable rail of each example, however long it is."""

    def read(example: Example) -> tuple[dict[str, Floats], list[str]]:
        clip = whole_clip(dataset, example, wanted)
        for samples, lost in usable_windows(dataset, example, clip) if clip else ():
            return extract(specs, samples, wanted.rate) if len(samples) else {}, lost
        return {}, [quality.GAP if clip else quality.TOO_SHORT]

    clips = map_on_threads(read, dataset.examples, "Reading", jobs)
    unusable = Counter(reason for _, lost in clips for reason in lost)
    heard = {index: features for index, (features, _) in enumerate(clips) if features}
    if not heard:
        raise RailsenseError(
            f"no clip is usable ({', '.join(unusable)}). Check the files with `railsense inspect`."
        )
    examples = np.repeat(list(heard), [len(it[specs[0].kind]) for it in heard.values()])
    unknown = np.full(len(examples), np.nan)
    return WindowTable(
        features={s.kind: np.concatenate([it[s.kind] for it in heard.values()]) for s in specs},
        replays={},
        y=dataset.y[examples],
        runs=dataset.runs[examples],
        examples=examples,
        moments=examples,
        centre_s=unknown,
        speed_kmh=unknown,
        unusable=unusable,
    )


def specimens(
    dataset: Dataset, table: WindowTable, wanted: Input, *, whole: bool
) -> dict[str, Floats]:
    """Return, for the figures, the first usable window of each class: (channels, samples)."""
    found = {}
    for label, row in zip(dataset.classes, np.unique(table.y, return_index=True)[1], strict=True):
        example = dataset.examples[table.examples[row]]
        if whole:
            wanted = whole_clip(dataset, example, wanted) or wanted
        else:
            start_s = float(table.centre_s[row]) - wanted.window_s / 2
            example = replace(example, start_s=start_s, end_s=start_s + wanted.window_s)
        found[label] = next(it[0] for it, _ in usable_windows(dataset, example, wanted) if len(it))
    return found
