"""Run a batch on a Dask cluster whose workers see the recordings under the same paths."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from itertools import islice
from typing import Any

from distributed import Client, KilledWorker, as_completed

import railsense
from railsense.batch.gather import Outcomes
from railsense.batch.worker import Job, Outcome, Teacher, scan_job
from railsense.errors import RailsenseError, warn
from railsense.model.scorer import Scorer
from railsense.scanning.options import ScanOptions

CONNECT_S = 10
MOST_QUEUED = 2000

Work = tuple[Scorer | Teacher, ScanOptions, str]


def run_on_cluster(
    jobs: Sequence[Job],
    *,
    scorer: Scorer | Teacher,
    options: ScanOptions,
    address: str,
    most: int | None,
) -> Outcomes:
    """Yield each job as it finishes, with at most `most` submitted at a time."""
    with _without_tracebacks(), _connect(address) as client:
        try:
            yield from _run(client, jobs, (scorer, options, railsense.__version__), most)
        except RailsenseError:
            raise
        except (Exception, CancelledError) as error:  # `scan_job` raises nothing of its own
            raise RailsenseError(
                f"{address}: the cluster failed ({type(error).__name__}: {error}). Check that it "
                f"runs, with railsense {railsense.__version__} on the scheduler and every worker. "
                "Then repeat the command: what was finished is kept."
            ) from error


@contextmanager
def _without_tracebacks() -> Iterator[None]:
    """Dask logs pages about a lost scheduler, which one message of ours tells."""
    logger = logging.getLogger("distributed.client")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was_disabled


def _connect(address: str) -> Any:
    try:
        return Client(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise RailsenseError(
            f"{address}: no Dask scheduler answers there ({error}). Start one with "
            "`dask scheduler`, and give its address as tcp://HOST:8786."
        ) from error


def _run(client: Any, jobs: Sequence[Job], work: Work, most: int | None) -> Outcomes:
    if not client.nthreads():
        warn("the Dask scheduler has no workers yet. The scan waits for one: run `dask worker`.")
    # A task's result, unlike scattered data, is made again if the worker that holds it dies.
    shared = client.submit(_share, *work, pure=False)
    waiting, finished = iter(jobs), as_completed(loop=client.loop)
    running: dict[Any, Job] = {}
    while True:
        for job in islice(waiting, (most or MOST_QUEUED) - len(running)):
            future = client.submit(_scan, job, shared, pure=False)
            running[future] = job
            finished.add(future)
        if not running:
            return
        future = next(finished)
        job = running.pop(future)
        yield job, _outcome(future, job)


def _outcome(future: Any, job: Job) -> Outcome:
    try:
        outcome: Outcome = future.result()
    except KilledWorker:
        return job.fatality()
    return outcome


def _share(scorer: Scorer | Teacher, options: ScanOptions, version: str) -> Work:
    return scorer, options, version


def _scan(job: Job, work: Work) -> Outcome:
    scorer, options, version = work
    if version != railsense.__version__:
        raise RailsenseError(
            f"a Dask worker has railsense {railsense.__version__}, and this machine {version}. "
            "Install the same version everywhere."
        )
    if not job.path.exists():
        return (
            f"{job.given}: a Dask worker finds no such file. Check the name, and that every "
            f"worker sees it as {job.path}."
        )
    return scan_job(job, scorer, options)
