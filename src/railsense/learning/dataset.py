"""DATA, opened: its examples, their classes and runs, and the input that suits them all."""

import math
import statistics
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from railsense.arrays import Ints
from railsense.errors import RailsenseError, warn
from railsense.history.lessons import is_review, read_lessons
from railsense.learning.classes import (
    LABEL,
    NORMAL,
    hint_at_amounts,
    named_normal,
    settle_amounts,
    settle_classes,
    with_amounts,
)
from railsense.learning.held import Row, read_held
from railsense.model.card import Card
from railsense.reading.formats import open_recording
from railsense.reading.labels import Example, read_examples
from railsense.reading.options import ReadOptions
from railsense.reading.placement import Placement
from railsense.recording.inputs import Input, without_gravity
from railsense.recording.recording import Recording
from railsense.recording.windows import MIN_SAMPLES

CLIPS_MEASURED = 9


@dataclass(frozen=True)
class Dataset:
    """Examples that all have a label. No samples are held."""

    examples: tuple[Example, ...]
    classes: tuple[str, ...]
    normal: str | None
    options: ReadOptions
    unlabelled: frozenset[Path] = frozenset()
    """The recordings that count as ordinary track only because nobody labelled them."""
    placement: Placement = field(default_factory=Placement)
    readings: Mapping[Path, ReadOptions] = field(default_factory=dict)
    """The files of a review, with how each was read by its scan. `options` outranks that."""
    opened: Mapping[Path, Recording] = field(default_factory=dict)
    """Recordings that are open already, and whose problems somebody else reports."""
    warns: bool = True
    """Whether doubts about the recordings' places become warnings. A scan reports its own."""
    amount: str | None = None
    """The name of the amount that each example has."""

    @classmethod
    def read(
        cls,
        sources: Iterable[Path | Row],
        options: ReadOptions,
        *,
        normal: str | None = None,
        amount: str | None = None,
    ) -> "Dataset":
        """Read the labels of one or more DATA, and their amounts from the column `amount`."""
        given, held, readings, normal = _read_sources(sources, options, normal, amount)
        unlabelled = {it.path for it in given} - {it.path for it in given if it.label is not None}
        if amount is None:
            examples, classes, normal = settle_classes(given, normal)
            hint_at_amounts(classes)
        else:
            examples, classes, normal = settle_amounts(given, normal, amount)
            unlabelled = set()
        whole = cls(tuple(examples), classes, normal, options, frozenset(unlabelled))
        return replace(whole, readings=readings, opened=held, amount=amount)

    @classmethod
    def of_ride(cls, recording: Recording, placement: Placement) -> "Dataset":
        """Take one open recording as ordinary track."""
        path = recording.path or Path(recording.name)
        example = Example(path, NORMAL, str(path), speed_kmh=placement.speed_kmh)
        whole = cls((example,), (NORMAL,), NORMAL, ReadOptions(), frozenset([path]), placement)
        return replace(whole, opened={path: recording}, warns=False)

    @classmethod
    def read_for(
        cls, card: Card, sources: Iterable[Path | Row], options: ReadOptions, amount: str | None
    ) -> "Dataset":
        """Read DATA that has some of a model's classes."""
        given, held, readings, _ = _read_sources(sources, options, card.normal, amount)
        sole = None if card.classifier_input or not card.amount else card.classes[0]
        examples = [replace(it, label=sole or it.label or card.normal) for it in given]
        if strangers := {it.label or "(no label)" for it in examples} - set(card.classes):
            raise RailsenseError(
                f"the data has classes that the model does not know: "
                f"{', '.join(sorted(strangers))}. It knows {', '.join(card.classes)}."
            )
        whole = cls(tuple(examples), card.classes, card.normal, options)
        return replace(whole, readings=readings, opened=held, amount=amount)

    @cached_property
    def recordings(self) -> dict[Path, Recording]:
        """Each file, opened once. It is named by its path, as classes often repeat file names."""
        paths = dict.fromkeys(example.path for example in self.examples)
        opened = {path: self.opened.get(path) or self._open(path) for path in paths}
        if any(it.gravity is False for recording in opened.values() for it in recording.channels):
            return {path: without_gravity(recording) for path, recording in opened.items()}
        return opened

    def _open(self, path: Path) -> Recording:
        given = {name: value for name, value in vars(self.options).items() if value}
        options = replace(self.readings.get(path, self.options), **given)
        return replace(open_recording(path, options).reporting(warn), name=str(path))

    @cached_property
    def y(self) -> Ints:
        """Each example's index into `classes`."""
        return np.array([self.classes.index(str(example.label)) for example in self.examples])

    @cached_property
    def runs(self) -> Ints:
        """Each example's run, as a number."""
        return np.unique([example.run for example in self.examples], return_inverse=True)[1]

    def require_two_classes(self, purpose: str) -> None:
        """Refuse data that has nothing to tell apart."""
        if len(self.classes) < 2:
            raise RailsenseError(
                f"the data has only one class, {self.classes[0]!r}, and {purpose} needs at least "
                "two. Add another class; or, for ordinary track alone, use `train` with the "
                "default recipe."
            )

    def input(self, window_s: float | None, default_s: float = 1.0) -> Input:
        """Return the input at the lowest rate of the recordings.

        Without `window_s` the window is `default_s`, or a clip's length if most clips are shorter.
        At a very low rate it is as many seconds as hold enough samples.
        """
        if window_s is not None and not 0 < window_s < math.inf:
            raise RailsenseError(f"--window must be a number of seconds above 0, not {window_s:g}.")
        recordings = list(self.recordings.values())
        if window_s is None:
            if default_s * (rate := min(it.rate for it in recordings)) < MIN_SAMPLES:
                default_s = float(math.ceil(MIN_SAMPLES / rate))
            some = recordings[:: -(-len(recordings) // CLIPS_MEASURED)]
            window_s = statistics.median_high(length_s(it, default_s) for it in some) or default_s
        inputs = [Input.choose(it, window_s) for it in recordings]
        # Whichever file tells most sets the terms, so that files cannot disagree through a third.
        fullest = max(inputs, key=lambda it: (len(it.channels), _states_gravity(it)))
        return replace(fullest, rate=min(it.rate for it in inputs))


def _read_sources(
    sources: Iterable[Path | Row], options: ReadOptions, normal: str | None, amount: str | None
) -> tuple[list[Example], dict[Path, Recording], dict[Path, ReadOptions], str | None]:
    """Return the examples, the recordings in memory, how to read reviewed files, and `normal`."""
    sources, column = list(sources), None if amount == LABEL else amount
    reviewed = {source: is_review(source) for source in sources if isinstance(source, Path)}
    examples = read_examples(
        [it for it in reviewed if not reviewed[it]], amount=column, report=warn
    )
    in_memory, held = read_held([it for it in sources if not isinstance(it, Path)], column)
    examples += in_memory
    if options != ReadOptions() and all(it.path in held for it in examples) and held:
        raise RailsenseError(
            "the recordings have been read already, so rate, channels, units and columns cannot "
            "apply. Give them to railsense.read or Recording.from_array."
        )
    readings: dict[Path, ReadOptions] = {}
    for review in filter(reviewed.get, reviewed):
        normal = normal or named_normal(sorted({it.label for it in examples if it.label}))
        lessons = read_lessons(review, normal)
        normal, readings = lessons.normal, readings | lessons.readings
        runs = {it.path.resolve(): it.run for it in examples}
        files = (it.path.resolve() for it in lessons.examples)
        examples += (
            replace(it, run=runs.get(file, str(file)))
            for it, file in zip(lessons.examples, files, strict=True)
        )
        for problem in lessons.problems:
            warn(problem)
    return with_amounts(examples, amount), held, readings, normal


def _states_gravity(wanted: Input) -> bool:
    return any(channel.gravity is not None for channel in wanted.channels)


def length_s(recording: Recording, most_s: float) -> float:
    """Return a recording's duration, reading no further than `most_s`."""
    seconds = 0.0
    for block in recording.blocks():
        seconds = (block.start + block.samples.shape[-1]) / recording.rate
        if seconds >= most_s:
            return most_s
    return seconds
