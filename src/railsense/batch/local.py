"""Run a batch on this machine's cores.

Threads start at once, and serve for long recordings, whose transforms release the interpreter.
Opening and closing a scan does not, so on short recordings two threads are slower than one.
Processes serve for both, once there is enough work to repay their start.
`python -m benchmarks.batch` measures this.
"""

import multiprocessing
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from railsense.batch.gather import Outcomes
from railsense.batch.worker import OVERHEAD_S, Job, Teacher, scan_job
from railsense.cores import as_finished
from railsense.model.scorer import Scorer
from railsense.scanning.options import ScanOptions

WORTH_PROCESSES_S = 1.5
"""Of work that threads cannot share."""
SHARED_BY_THREADS = 2 / 3
"""Of the work on a recording's samples."""


def run_locally(
    jobs: Sequence[Job], *, scorer: Scorer | Teacher, options: ScanOptions, cores: int
) -> Outcomes:
    """Yield each job as it finishes."""
    workers = min(cores, len(jobs))
    work_s = sum(job.work_s() for job in jobs)
    shared_s = SHARED_BY_THREADS * (work_s - OVERHEAD_S * len(jobs))
    may_have_children = not multiprocessing.current_process().daemon
    options = replace(options, cores=cores // workers)
    if workers > 1 and may_have_children and work_s - shared_s >= WORTH_PROCESSES_S:
        from railsense.batch.processes import run_on_processes

        return run_on_processes(jobs, scorer, options, workers)
    # Learning is long work, however small the file.
    if workers > 1 and (shared_s > work_s / 3 or not isinstance(scorer, Scorer)):
        return _run_on_threads(jobs, scorer, options, workers)
    return ((job, scan_job(job, scorer, options)) for job in jobs)


def _run_on_threads(
    jobs: Sequence[Job], scorer: Scorer | Teacher, options: ScanOptions, workers: int
) -> Outcomes:
    pool, stop = ThreadPoolExecutor(workers), threading.Event()
    try:
        yield from as_finished(
            lambda job: pool.submit(scan_job, job, scorer, options, stop), jobs, 2 * workers
        )
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
