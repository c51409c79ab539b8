"""Run a batch on worker processes. Loky's need no `__main__` guard in a user's script."""

import os
import pickle
import signal
import tempfile
import threading
import time
from collections.abc import Generator, Sequence
from concurrent.futures import BrokenExecutor, Future
from functools import cache
from pathlib import Path

from joblib.externals.loky import ProcessPoolExecutor

from railsense.batch.gather import Outcomes
from railsense.batch.pool import as_finished
from railsense.batch.worker import Job, Outcome, Teacher, scan_job
from railsense.model.scorer import Scorer
from railsense.own_process import keep_freed_memory
from railsense.scanning.options import ScanOptions

ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}


def run_on_processes(
    jobs: Sequence[Job], scorer: Scorer | Teacher, options: ScanOptions, workers: int
) -> Outcomes:
    """Yield each job as it finishes. One that kills its process costs only itself."""
    with tempfile.TemporaryDirectory(prefix="railsense-") as folder:
        # Through a file, as a model sent to each new process would make them start in turn.
        shared = Path(folder, "shared")
        shared.write_bytes(pickle.dumps((scorer, options)))
        waiting = list(jobs)
        while waiting:
            suspects, waiting = yield from _until_broken(waiting, shared, workers)
            for job in suspects:
                died, _ = yield from _until_broken([job], shared, 1)
                if died:
                    yield job, job.fatality()


def _until_broken(
    jobs: list[Job], shared: Path, workers: int
) -> Generator[tuple[Job, Outcome], None, tuple[list[Job], list[Job]]]:
    """Yield outcomes. If a process dies, return the jobs that had begun and those that had not."""
    pool = ProcessPoolExecutor(workers, initializer=_serve, initargs=[os.getpid()], env=ONE_THREAD)
    waiting = iter(jobs)
    begun: dict[str, Job] = {}

    def submit(job: Job) -> Future[Outcome]:
        begun[job.name] = job
        future: Future[Outcome] = pool.submit(_scan, job, shared)
        return future

    try:
        for job, future in as_finished(submit, waiting, workers):
            yield job, future.result()
            del begun[job.name]
    except BrokenExecutor:
        return list(begun.values()), list(waiting)
    finally:
        pool.shutdown(kill_workers=bool(begun))
    return [], []


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    keep_freed_memory()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=end_with_parent, daemon=True).start()


def _scan(job: Job, shared: Path) -> Outcome:
    return scan_job(job, *_load(shared))


@cache
def _load(shared: Path) -> tuple[Scorer | Teacher, ScanOptions]:
    scorer, options = pickle.loads(shared.read_bytes())
    return scorer, options
