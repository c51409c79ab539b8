"""`railsense.study`: all of one paper's experiments, on any labelled data."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from railsense.api.checking import checked
from railsense.api.inputs import PathLike, Paths, as_paths
from railsense.api.simulate import is_simulated
from railsense.cores import cores
from railsense.errors import RailsenseError, lookup, warn
from railsense.learning.dataset import Dataset
from railsense.output import staged_folder
from railsense.papers.studies.conduct import Options
from railsense.papers.studies.contaminants import study_contaminants
from railsense.papers.studies.faults import study_faults
from railsense.papers.studies.page import PAGE, RESULTS, write_study
from railsense.papers.studies.tables import TextTable
from railsense.reading.options import Names, ReadOptions, Units

STORE = "fits"


@dataclass(frozen=True)
class Study:
    results: pl.DataFrame
    """The rows of `results.csv`."""
    summary: TextTable
    """Each method's accuracy under each protocol, as text."""
    protocols: dict[str, str]
    """What each protocol is evidence of."""
    simulated: bool
    page: Path
    answer: tuple[str, ...] = ()
    """The findings in plain words: the best method, those tied with it, and chance."""


@checked
def study(
    kind: str,
    data: Paths,
    output: PathLike,
    *,
    window: float | None = None,
    classifiers: Names = None,
    features: Names = None,
    ctgan: bool = True,
    paper: bool = True,
    steady: bool = False,
    epochs: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    rate: float | None = None,
    channels: Names = None,
    units: Units = None,
    columns: Names = None,
) -> Study:
    """Run all the experiments of one paper, and write their page into the folder `output`.

    A study that was interrupted resumes when it is run into the same folder.

    Parameters
    ----------
    kind
        "contaminants" or "faults".
    data
        Class folders or a manifest.
    window
        In seconds. By default 0.5, and for faults the whole clip.
    classifiers, features
        Run only these, such as "svm,rf". Only faults has `features`: mfcc, cqt and hybrid.
    ctgan, paper
        Whether to try generated rows, and the paper's own protocol, too.
    steady, epochs
        For contaminants: take the steady-speed cut, and train the CNN for so many epochs (50).
    seed, jobs
        The same seed gives the same results on any number of cores.
    rate, channels, units, columns
        As in `read`.

    Examples
    --------
    >>> import railsense
    >>> rig = railsense.simulate("rig", "rig", runs=3)
    >>> done = railsense.study("contaminants", rig, "study", classifiers="svm", channels="ax")
    >>> done.results.filter(standing="best").select("classifier", "channels").rows()
    [('svm', 'ax')]
    """
    own: dict[str, dict[str, Any]] = {
        "contaminants": {"steady": steady, "epochs": epochs},
        "faults": {"features": features, "ctgan": ctgan},
    }
    extra = lookup(own, kind, "study")
    for name, value in {"steady": steady, "epochs": epochs, "features": features}.items():
        if value and name not in extra:
            raise RailsenseError(f"--{name} is not an option of the {kind} study. Leave it out.")
    sources, folder = as_paths(data), Path(output)
    reading = ReadOptions.parse(rate=rate, channels=channels, units=units, columns=columns)
    dataset = Dataset.read(sources, reading)
    dataset.require_two_classes("a study")
    options = Options(folder / STORE, window, classifiers, paper, seed, cores(jobs))
    experiments = study_faults if kind == "faults" else study_contaminants
    simulated = is_simulated(dataset.examples[0].path)
    with staged_folder(folder, "study", expected=[PAGE, RESULTS]) as stage:
        page = experiments(dataset, options, **extra)
        write_study(page, stage, data_name=", ".join(map(str, sources)), simulated=simulated)
    results = page.results
    for shortfall in results.shortfalls:
        warn(shortfall)
    answer = tuple(page.answer())
    return Study(page.table(), page.tables[0], results.protocols, simulated, folder / PAGE, answer)
