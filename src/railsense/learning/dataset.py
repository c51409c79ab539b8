"""DATA, opened: its examples, their classes and runs, and the input that suits them all."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from railsense.arrays import Ints
from railsense.errors import RailsenseError
from railsense.learning.classes import settle_classes
from railsense.model.card import Card
from railsense.reading.formats import open_recording
from railsense.reading.labels import Example, read_examples
from railsense.reading.options import ReadOptions
from railsense.recording.inputs import Input
from railsense.recording.recording import Recording

CLIPS_MEASURED = 9


@dataclass(frozen=True)
class Dataset:
    """Examples that all have a label. No samples are held."""

    examples: tuple[Example, ...]
    classes: tuple[str, ...]
    normal: str | None
    options: ReadOptions

    @classmethod
    def read(
        cls, sources: Iterable[Path], options: ReadOptions, *, normal: str | None = None
    ) -> "Dataset":
        """Read the labels of one or more DATA."""
        examples, classes, normal = settle_classes(read_examples(sources), normal)
        return cls(tuple(examples), classes, normal, options)

    @classmethod
    def read_for(cls, card: Card, sources: Iterable[Path], options: ReadOptions) -> "Dataset":
        """Read DATA that has some of a model's classes."""
        examples = [replace(it, label=it.label or card.normal) for it in read_examples(sources)]
        if strangers := {it.label or "(no label)" for it in examples} - set(card.classes):
            raise RailsenseError(
                f"the data has classes that the model does not know: "
                f"{', '.join(sorted(strangers))}. It knows {', '.join(card.classes)}."
            )
        return cls(tuple(examples), card.classes, card.normal, options)

    @cached_property
    def recordings(self) -> dict[Path, Recording]:
        """Each file, opened once. It is named by its path, as classes often repeat file names."""
        paths = dict.fromkeys(example.path for example in self.examples)
        return {path: replace(open_recording(path, self.options), name=str(path)) for path in paths}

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
        """
        recordings = list(self.recordings.values())
        if window_s is None:
            some = recordings[:: -(-len(recordings) // CLIPS_MEASURED)]
            window_s = statistics.median_high(_length_s(it, default_s) for it in some) or default_s
        inputs = [Input.choose(it, window_s) for it in recordings]
        # Whichever file tells most sets the terms, so that files cannot disagree through a third.
        fullest = max(inputs, key=lambda it: (len(it.channels), _states_gravity(it)))
        return replace(fullest, rate=min(it.rate for it in inputs))


def _states_gravity(wanted: Input) -> bool:
    return any(channel.gravity is not None for channel in wanted.channels)


def _length_s(recording: Recording, most_s: float) -> float:
    """Return a recording's duration, reading no further than `most_s`."""
    seconds = 0.0
    for block in recording.blocks():
        seconds = (block.start + block.samples.shape[-1]) / recording.rate
        if seconds >= most_s:
            return most_s
    return seconds
