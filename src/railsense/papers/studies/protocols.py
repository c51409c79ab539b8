"""The three ways in which a study tests: by run, as the paper did, and that on shuffled labels.

Only the first measures how a method does on a new run. The other two exist nowhere else.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from railsense.arrays import Bools, Ints
from railsense.errors import RailsenseError
from railsense.learning.dataset import Dataset
from railsense.learning.folds import choose_folds
from railsense.learning.splits import deal_runs, held_out, split_units
from railsense.learning.table import WindowTable
from railsense.papers.studies.trials import CTGAN, NONE, Entry, Outcome, Setting, Trial, Truth

BY_RUN, PAPER, SHUFFLED = "by-run", "paper", "shuffled"
MEANING = {
    BY_RUN: "No run is on both sides of a split, and every test row is real. "
    "This estimates the score on a new run, so it is the one to quote.",
    PAPER: "The paper's protocol: windows are split at random, so a run is on both sides. "
    "With CTGAN, rows are generated first and then split, so the test rows are generated too. "
    "This is for comparison with the paper, and no evidence of the score on a new run.",
    SHUFFLED: "The paper's protocol, with the labels shuffled among the runs so that they mean "
    "nothing. What it scores above chance, that protocol gives for free.",
}
COLUMNS = {
    (protocol, augment): protocol + " + CTGAN" * (augment == CTGAN)
    for protocol in MEANING
    for augment in (NONE, CTGAN)
}
"""The name of each protocol, without and with generated rows."""
GENERATED_PER_CLASS = 400

Work: TypeAlias = Callable[[], list[Outcome]]


@dataclass(frozen=True)
class Scheme:
    """Deal the data into `parts`, and test on one of them or, with `rotate`, on each in turn."""

    parts: int
    rotate: bool = False


@dataclass(frozen=True)
class Split:
    name: str
    tests: list[Bools]
    """Each fold's test rows."""


@dataclass(frozen=True)
class Design:
    """Which splits a study makes. Shuffled labels get the first of the paper's."""

    by_run: tuple[Scheme, ...]
    paper: tuple[Scheme, ...]
    ctgan: bool = False
    seed: int = 0


def plan_works(
    entries: Sequence[Entry], design: Design, dataset: Dataset, table: WindowTable
) -> list[Work]:
    """Return all that a study fits, as pieces that do not depend on each other."""
    truth = _truth(dataset, table)
    works: list[Work] = []
    for scheme in design.by_run:
        split = _split_by_run(scheme, truth, dataset, table, design.seed)
        works += [
            Trial(
                Setting(BY_RUN, split.name, entry.channels, entry.features),
                entry,
                truth,
                test,
                design.seed,
                ctgan=design.ctgan,
                curves=test is split.tests[0],
            )
            for entry in entries
            for test in split.tests
        ]
    if not design.paper:
        return works
    shuffled = shuffle_by_run(truth, design.seed)
    papers = (PAPER, truth, design.paper), (SHUFFLED, shuffled, design.paper[:1])
    for protocol, told, schemes in papers:
        for entry in entries:
            works += _random_trials(protocol, entry, told, schemes, design.seed)
            if design.ctgan:
                works.append(GenerateThenSplit(protocol, entry, told, schemes, design.seed))
    return works


@dataclass(frozen=True)
class GenerateThenSplit:
    """Fit CTGAN on all the rows, draw 400 of each class, and train and test on those."""

    protocol: str
    entry: Entry
    truth: Truth
    schemes: tuple[Scheme, ...]
    seed: int

    def __call__(self) -> list[Outcome]:
        from railsense.papers import ctgan

        generator = ctgan.CTGAN(seed=self.seed).fit(self.entry.X, self.truth.labels)
        labels = np.unique(self.truth.labels).repeat(GENERATED_PER_CLASS)
        entry = replace(self.entry, X=generator.sample(labels, seed=self.seed))
        truth = Truth(labels, np.arange(len(labels)), np.arange(len(labels)))
        return [
            replace(outcome, setting=outcome.setting._replace(augment=CTGAN))
            for trial in _random_trials(self.protocol, entry, truth, self.schemes, self.seed)
            for outcome in trial()
        ]


def shuffle_by_run(truth: Truth, seed: int) -> Truth:
    """Deal the runs' labels out again at random. A run with several labels counts as several."""
    pairs = np.stack([truth.runs, truth.y])
    _, first, members = np.unique(pairs, axis=1, return_index=True, return_inverse=True)
    dealt = np.random.default_rng(seed).permutation(truth.labels[first])
    return replace(truth, labels=dealt[members.ravel()])


def _truth(dataset: Dataset, table: WindowTable) -> Truth:
    windows = table.examples * (table.moments.max() + 1) + table.moments
    for number, label in enumerate(dataset.classes):
        if (count := len(np.unique(windows[table.y == number]))) < 2:
            raise RailsenseError(
                f"a study needs at least 2 usable windows of each class; {label!r} has {count}. "
                "Check its files with `railsense inspect`, or use a shorter --window."
            )
    runs = split_units(table.y, table.runs, moments=table.moments)
    return Truth(np.array(dataset.classes)[table.y], runs, windows)


def _split_by_run(
    scheme: Scheme, truth: Truth, dataset: Dataset, table: WindowTable, seed: int
) -> Split:
    stated = {example.fold for example in dataset.examples}
    if scheme.rotate and None not in stated and len(stated) > 1:
        folds, _ = choose_folds(dataset, table, seed)
    else:
        folds = deal_runs(table.y, truth.runs, scheme.parts, seed)
    return _split(scheme, list(held_out(folds)), table.y)


def _split(scheme: Scheme, tests: list[Bools], y: Ints) -> Split:
    if scheme.rotate:
        return Split(f"{len(tests)}-fold", tests)
    share = 100 // scheme.parts
    with_most_classes = max(tests, key=lambda test: len(np.unique(y[test])))
    return Split(f"{100 - share}/{share}", [with_most_classes])


def _random_trials(
    protocol: str, entry: Entry, truth: Truth, schemes: Sequence[Scheme], seed: int
) -> Iterator[Trial]:
    for scheme in schemes:
        folds = deal_runs(truth.y, truth.windows, scheme.parts, seed)
        split = _split(scheme, list(held_out(folds)), truth.y)
        setting = Setting(protocol, split.name, entry.channels, entry.features)
        yield from (Trial(setting, entry, truth, test, seed) for test in split.tests)
