"""Feed a pool of threads or processes."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice

from railsense.batch.worker import Job, Outcome

WAKE_S = 0.2
"""An endless wait may sleep through a Ctrl-C that another thread received."""


def as_finished(
    submit: Callable[[Job], Future[Outcome]], jobs: Iterable[Job], workers: int
) -> Iterator[tuple[Job, Future[Outcome]]]:
    """Yield each job as it finishes. Few run ahead, so that results do not pile up."""
    waiting = iter(jobs)
    running: dict[Future[Outcome], Job] = {}
    while True:
        running |= {submit(job): job for job in islice(waiting, 2 * workers - len(running))}
        if not running:
            return
        for future in wait(running, WAKE_S, FIRST_COMPLETED).done:
            yield running.pop(future), future
