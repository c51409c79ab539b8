"""`railsense.study`: all of one paper's experiments, on any labelled data."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

import polars as pl

from railsense.api.arguments import PathLike, Paths, Reading, as_paths
from railsense.api.simulate import NOTICE
from railsense.cores import cores
from railsense.errors import RailsenseError, lookup, warn
from railsense.learning.dataset import Dataset
from railsense.output import staged_folder
from railsense.recording.options import Names, ReadOptions
from railsense.studies.conduct import Options
from railsense.studies.contaminants import study_contaminants
from railsense.studies.faults import study_faults
from railsense.studies.page import PAGE, Page, write_study
from railsense.studies.tables import Grid
from railsense.studies.trials import NONE

STORE = "fits"
SIMULATED = (
    "The data is simulated. These scores show that the methods run, not how accurate they are."
)


@dataclass(frozen=True)
class Study:
    results: pl.DataFrame
    """The rows of `results.csv`."""
    summary: Grid
    """Each method's accuracy under each protocol, as text."""
    protocols: dict[str, str]
    """What each protocol is evidence of."""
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
    with staged_folder(folder) as stage:
        page = (study_faults if kind == "faults" else study_contaminants)(dataset, options, **extra)
        page = replace(page, facts={"Data": ", ".join(map(str, sources))} | page.facts)
        cautions = _cautions(page, sources)
        write_study(page, stage, cautions)
    for caution in cautions:
        warn(caution)
    return Study(page.results.table(), page.tables[0], page.results.protocols, folder / PAGE)


def _cautions(page: Page, sources: list[Path]) -> list[str]:
    folders = [it for source in sources for it in (source, *source.resolve().parents[:2])]
    simulated = any((folder / NOTICE).is_file() for folder in folders)
    # Folds word one shortfall with different counts, so one note for each method is enough.
    by_method = {
        setting.classifier if setting.augment == NONE else setting.augment: note
        for setting, note in page.results.notes.items()
    }
    notes = [f"Some scores are missing: {note}" for note in dict.fromkeys(by_method.values())]
    return [SIMULATED] * simulated + notes
