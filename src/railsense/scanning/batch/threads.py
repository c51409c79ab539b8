"""Run a batch on this machine's cores.

Threads serve, since decoding, FFTs, matrix products and ONNX Runtime release the GIL. Unlike
processes they start at once, share the model, and need no `__main__` guard in a user's script.
"""

import threading
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice

from railsense.model.scorer import Scorer
from railsense.scanning.batch.gather import Outcomes
from railsense.scanning.batch.worker import Job, Outcome, scan_job
from railsense.scanning.options import ScanOptions


def run_on_threads(
    jobs: Sequence[Job], *, scorer: Scorer, options: ScanOptions, threads: int
) -> Outcomes:
    """Yield each job as it finishes. Few run ahead, so that results do not pile up."""
    if min(threads, len(jobs)) == 1:
        yield from ((job, scan_job(job, scorer, options)) for job in jobs)
        return
    waiting, stop = iter(jobs), threading.Event()
    running: dict[Future[Outcome], Job] = {}
    pool = ThreadPoolExecutor(threads)
    try:
        while True:
            for job in islice(waiting, 2 * threads - len(running)):
                running[pool.submit(scan_job, job, scorer, options, stop)] = job
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
