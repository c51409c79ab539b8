"""Do a study's work on every core, and keep each finished piece so that a rerun resumes."""

import os
from collections.abc import Sequence
from pathlib import Path

import joblib
from pydantic import TypeAdapter, ValidationError

from railsense import __version__
from railsense.cores import limit_threads
from railsense.output import staged_file
from railsense.own_process import serve
from railsense.papers.studies.protocols import Work
from railsense.papers.studies.trials import Outcome
from railsense.progress import steps

_JSON = TypeAdapter(list[Outcome])


def run_works(works: Sequence[Work], store: Path, jobs: int) -> list[Outcome]:
    """Return the works' outcomes, in their order, doing only those that `store` does not hold.

    A piece is filed under a hash of its rows, labels, split, classifiers and seed, so a change to
    any of them is never answered with an old result.
    """
    store.mkdir(parents=True, exist_ok=True)
    paths = [store / f"{joblib.hash((__version__, work))}.json" for work in works]
    done = {path: outcomes for path in paths if (outcomes := _stored(path))}
    # CTGAN's long pieces come last in a plan; begun first, they leave no core idle at the end.
    waiting = [pair for pair in zip(works, paths, strict=True) if pair[1] not in done][::-1]
    with joblib.parallel_config(
        "loky", inner_max_num_threads=1, initializer=serve, initargs=(os.getpid(),)
    ):
        pool = joblib.Parallel(
            max(1, min(jobs, len(waiting))), return_as="generator_unordered", batch_size=1
        )
        finished = pool(joblib.delayed(_do)(*pair) for pair in waiting)
        done.update(steps(finished, "Fitting", len(waiting)))
    return [outcome for path in paths for outcome in done[path]]


def _do(work: Work, path: Path) -> tuple[Path, list[Outcome]]:
    with limit_threads(openmp=1):
        outcomes = work()
    with staged_file(path) as staged:
        staged.write_bytes(_JSON.dump_json(outcomes))
    return path, outcomes


def _stored(path: Path) -> list[Outcome]:
    try:
        return _JSON.validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        return []
