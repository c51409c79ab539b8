"""Run a batch on the processes of joblib's pool, loky.

Unlike the standard library's, they need no `__main__` guard in a user's script. Unlike those of
`joblib.Parallel`, they end with the batch, and one that dies need not end it.
"""

import os
import pickle
import tempfile
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from functools import cache
from itertools import chain
from pathlib import Path

from joblib.externals.loky import ProcessPoolExecutor

from railsense.batch.gather import Outcomes
from railsense.batch.worker import Job, Outcome, Teacher, scan_job
from railsense.cores import as_finished
from railsense.model.scorer import Scorer
from railsense.own_process import serve
from railsense.scanning.options import ScanOptions

ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}
PARCEL_S = 0.05

Parcel = list[Job]


def run_on_processes(
    jobs: Sequence[Job], scorer: Scorer | Teacher, options: ScanOptions, workers: int
) -> Outcomes:
    """Yield each job as it finishes. One that kills its process costs only itself."""
    with tempfile.TemporaryDirectory(prefix="railsense-") as folder:
        # Through a file, as a model sent to each new process would make them start in turn.
        shared = Path(folder, "shared")
        shared.write_bytes(pickle.dumps((scorer, options)))
        yield from _outlasting(list(jobs), shared, workers)


def _outlasting(jobs: list[Job], shared: Path, workers: int) -> Outcomes:
    """After a death, halve the jobs that had begun until the one that caused it is alone."""
    while jobs:
        suspects, waiting = yield from _until_broken(jobs, shared, workers)
        if suspects and len(jobs) == 1:
            yield jobs[0], jobs[0].fatality()
        else:
            for half in suspects[::2], suspects[1::2]:
                yield from _outlasting(half, shared, 1)
        jobs = waiting


def _until_broken(
    jobs: list[Job], shared: Path, workers: int
) -> Generator[tuple[Job, Outcome], None, tuple[list[Job], list[Job]]]:
    """Yield outcomes. If a process dies, return the jobs that had begun and those that had not."""
    pool = ProcessPoolExecutor(workers, initializer=serve, initargs=[os.getpid()], env=ONE_THREAD)
    waiting = _parcels(jobs)
    begun: list[Parcel] = []

    def submit(parcel: Parcel) -> Future[list[Outcome]]:
        begun.append(parcel)
        future: Future[list[Outcome]] = pool.submit(_scan, parcel, shared)
        return future

    try:
        for parcel, outcomes in as_finished(submit, waiting, 2 * workers):
            begun.remove(parcel)
            yield from zip(parcel, outcomes, strict=True)
    except BrokenExecutor:
        return list(chain(*begun)), list(chain(*waiting))
    finally:
        # Idle workers take a moment to end, in which the report can be written.
        pool.shutdown(wait=bool(begun), kill_workers=bool(begun))
    return [], []


def _parcels(jobs: list[Job]) -> Iterator[Parcel]:
    """Send short jobs several at a time, or the workers would wait for the next."""
    parcel, work_s = [], 0.0
    for job in jobs:
        parcel.append(job)
        if (work_s := work_s + job.work_s()) >= PARCEL_S:
            yield parcel
            parcel, work_s = [], 0.0
    if parcel:
        yield parcel


def _scan(parcel: Parcel, shared: Path) -> list[Outcome]:
    return [scan_job(job, *_load(shared)) for job in parcel]


@cache
def _load(shared: Path) -> tuple[Scorer | Teacher, ScanOptions]:
    scorer, options = pickle.loads(shared.read_bytes())
    return scorer, options
