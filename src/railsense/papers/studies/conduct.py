"""What both studies do between having their rows and laying out their page."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from railsense.errors import RailsenseError, lookup
from railsense.learning.dataset import Dataset
from railsense.learning.table import WindowTable
from railsense.papers.studies.protocols import BY_RUN, Design, Work, plan_works
from railsense.papers.studies.results import Results
from railsense.papers.studies.runner import run_works
from railsense.papers.studies.trials import Entry, Trial
from railsense.reading.options import Names


@dataclass(frozen=True)
class Options:
    """What both studies can be told."""

    store: Path
    """Where finished fits are kept."""
    window_s: float | None = None
    classifiers: Names = None
    paper: bool = True
    """Whether the paper's protocol runs too."""
    seed: int = 0
    jobs: int = 1


def choose(names: Names, allowed: Iterable[str], what: str) -> list[str]:
    """Return the names that were asked for, in the study's own order; all, if none were."""
    known = dict.fromkeys(allowed)
    listed = names.split(",") if isinstance(names, str) else names or known
    asked = [name.strip() for name in listed]
    for name in asked:
        lookup(known, name, what)
    return [name for name in known if name in asked]


def conduct(
    entries: Sequence[Entry], design: Design, dataset: Dataset, table: WindowTable, options: Options
) -> Results:
    """Fit and score everything. A method that the data is too small for gets a note instead."""
    works = plan_works(entries, design, dataset, table)
    results = Results.of(run_works(works, options.store, options.jobs), dataset.classes)
    if not results.scores:
        raise RailsenseError(next(iter(results.notes.values())))
    return replace(results, parted=tuple(dataset.classes[it] for it in _parted(works, table)))


def _parted(works: Iterable[Work], table: WindowTable) -> list[int]:
    """Return the classes with a run on both sides of a split that is meant to be by run."""
    parted = np.zeros(len(table), bool)
    for work in works:
        if isinstance(work, Trial) and work.setting.protocol == BY_RUN:
            parted |= work.test & np.isin(table.runs, table.runs[~work.test])
    return sorted(set(table.y[parted].tolist()))
