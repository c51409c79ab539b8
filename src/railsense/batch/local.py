"""Run a batch on this machine's cores.

Threads start at once, and most of a scan releases the GIL. The rest would cap them at a few cores,
so a batch that is long enough to repay their start gets processes.
"""

import multiprocessing
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from railsense.batch.gather import Outcomes
from railsense.batch.pool import as_finished
from railsense.batch.worker import Job, Teacher, scan_job
from railsense.model.scorer import Scorer
from railsense.scanning.options import ScanOptions

WORTH_PROCESSES = 400 * 2**20
"""Bytes of recordings: several seconds of work."""
OVERHEAD = 2**18
"""Opening and closing a scan costs about as much as reading this many bytes."""


def run_locally(
    jobs: Sequence[Job], *, scorer: Scorer | Teacher, options: ScanOptions, cores: int
) -> Outcomes:
    """Yield each job as it finishes."""
    workers = min(cores, len(jobs))
    if workers == 1:
        return ((job, scan_job(job, scorer, options)) for job in jobs)
    may_have_children = not multiprocessing.current_process().daemon
    if may_have_children and sum(map(_work, jobs)) >= WORTH_PROCESSES:
        from railsense.batch.processes import run_on_processes

        return run_on_processes(jobs, scorer, options, workers)
    return _run_on_threads(jobs, scorer, options, workers)


def _work(job: Job) -> int:
    with suppress(OSError):
        return OVERHEAD + job.path.stat().st_size
    return 0


def _run_on_threads(
    jobs: Sequence[Job], scorer: Scorer | Teacher, options: ScanOptions, workers: int
) -> Outcomes:
    pool, stop = ThreadPoolExecutor(workers), threading.Event()
    try:
        for job, future in as_finished(
            lambda job: pool.submit(scan_job, job, scorer, options, stop), jobs, workers
        ):
            yield job, future.result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
