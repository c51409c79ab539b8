"""`railsense.study`: all of one paper's experiments, on any labelled data."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

import polars as pl

from railsense.api.arguments import PathLike, Paths, Reading, as_paths
from railsense.api.simulate import is_simulated
from railsense.cores import cores
from railsense.errors import RailsenseError, lookup, warn
from railsense.learning.dataset import Dataset
from railsense.output import staged_folder
from railsense.papers.studies.conduct import Options
from railsense.papers.studies.contaminants import study_contaminants
from railsense.papers.studies.faults import study_faults
from railsense.papers.studies.page import PAGE, RESULTS, write_study
from railsense.papers.studies.tables import Grid
from railsense.reading.options import Names, ReadOptions

STORE = "fits"


@dataclass(frozen=True)
class Study:
    results: pl.DataFrame
    """The rows of `results.csv`."""
    summary: Grid
    """Each method's accuracy under each protocol, as text."""
    protocols: dict[str, str]
    """What each protocol is evidence of."""
    simulated: bool
    page: Path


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
    **reading: Unpack[Reading],
) -> Study:
    """Run the "contaminants" or the "faults" study, and write it into the folder `output`.

    `classifiers` and `features` choose a part of it, `ctgan=False` leaves out generated rows, and
    `paper=False` the paper's own protocol. `steady` (the steady-speed cut) and `epochs` are for
    contaminants. A study that was interrupted resumes when it is run into the same folder.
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
    dataset = Dataset.read(sources, ReadOptions.parse(**reading))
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
    return Study(results.table(), page.tables[0], results.protocols, simulated, folder / PAGE)
