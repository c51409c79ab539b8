"""The folds of an evaluation, and the words that say how honest they are."""

from collections import defaultdict

import numpy as np

from railsense.arrays import Ints
from railsense.errors import RailsenseError
from railsense.learning.dataset import Dataset
from railsense.learning.splits import FOLDS, NEVER_HELD_OUT, deal_runs, lone_classes, split_units
from railsense.learning.table import WindowTable


def choose_folds(dataset: Dataset, table: WindowTable, seed: int) -> tuple[Ints, str]:
    """Return each row's fold, and the split in words."""
    folds: Ints
    stated = [example.fold for example in dataset.examples]
    if None not in stated and len(set(stated)) > 1:
        folds = np.unique(list(map(str, stated)), return_inverse=True)[1][table.examples]
        words = f"the manifest's {len(np.unique(folds))} folds, {_check_stated(dataset)}"
        for label in lone_classes(table.y, folds):
            raise RailsenseError(
                f"the class {dataset.classes[label]!r} has usable windows in one fold only, and "
                "needs them in at least 2. Spread its runs over the folds, or drop that column."
            )
        return folds, words

    folds = deal_runs(table.y, split_units(table.y, table.runs, moments=table.moments), FOLDS, seed)
    untested = np.unique(table.y[folds == NEVER_HELD_OUT])
    blocked = np.setdiff1d(lone_classes(table.y, table.runs), untested)
    words = f"{len(set(folds.tolist()) - {NEVER_HELD_OUT})} folds by run"
    if len(blocked):
        words += (
            f"; but in time blocks for {_named(dataset, blocked)}, for want of a second run, "
            "which flatters the score"
        )
    if len(untested):
        words += f"; {_named(dataset, untested)} not tested, for want of a second window"
    return folds, words


def _check_stated(dataset: Dataset) -> str:
    """Refuse folds that part a run's files. Stretches of one file are time blocks, and allowed."""
    folds_of, files_of = defaultdict(set), defaultdict(set)
    for example in dataset.examples:
        folds_of[example.run].add(str(example.fold))
        files_of[example.run].add(example.path)
    parted = [run for run, folds in folds_of.items() if len(folds) > 1]
    for run in parted:
        if len(files_of[run]) > 1:
            raise RailsenseError(
                f"the manifest puts the run {run!r} in folds {', '.join(sorted(folds_of[run]))}, "
                "so a model would be tested on a run that it has heard. Give each run one fold."
            )
    if parted:
        return "which cut runs into time blocks; that flatters the score"
    return "with each run kept whole"


def _named(dataset: Dataset, labels: Ints) -> str:
    return ", ".join(dataset.classes[label] for label in labels)
