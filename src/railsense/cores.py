"""How many cores a job may use, and work spread over them."""

import os
import sys
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from itertools import islice
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from railsense.errors import RailsenseError
from railsense.progress import steps

T = TypeVar("T")
R = TypeVar("R")

WAKE_S = 0.2
"""An endless wait may sleep through a Ctrl-C that another thread received."""
_BLAS_OWNER = threading.RLock()


def cores(jobs: int | None) -> int:
    """Return `jobs`, or by default every core that this process is allowed."""
    if jobs is not None and jobs < 1:
        raise RailsenseError(f"--jobs must be at least 1, not {jobs}.")
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    return jobs or len(allowed) or os.cpu_count() or 1


def map_on_threads(work: Callable[[T], R], items: Collection[T], title: str, jobs: int) -> list[R]:
    """Return `work` of each item, in order, showing progress under `title`.

    The transforms and the decoders release the interpreter, so threads serve, and start at once.
    """
    with limit_threads(), ThreadPoolExecutor(jobs) as pool:
        return list(steps(pool.map(work, items), title, len(items)))


def as_finished(
    submit: Callable[[T], Future[R]], items: Iterable[T], ahead: int
) -> Iterator[tuple[T, R]]:
    """Yield each item with its result as it finishes. Few run `ahead`, so no results pile up."""
    waiting = iter(items)
    running: dict[Future[R], T] = {}
    while True:
        running |= {submit(item): item for item in islice(waiting, ahead - len(running))}
        if not running:
            return
        for future in wait(running, WAKE_S, FIRST_COMPLETED).done:
            yield running.pop(future), future.result()


@contextmanager
def limit_threads(*, openmp: int | None = None) -> Iterator[None]:
    """Keep BLAS to one thread in this block, and OpenMP to `openmp`; then restore both.

    On products as small as ours, more BLAS threads only spin. That limit is the whole process's,
    so where blocks overlap on several threads, only the first sets it. A later one would find
    the limit already set, and "restore" it for good.
    """
    libraries = _libraries(len(sys.modules))
    with ExitStack() as restore:
        if _BLAS_OWNER.acquire(blocking=False):
            restore.callback(_BLAS_OWNER.release)
            restore.enter_context(libraries.select(user_api="blas").limit(limits=1))
        if openmp:  # This limit is each thread's own.
            restore.enter_context(libraries.select(user_api="openmp").limit(limits=openmp))
        yield


@lru_cache(maxsize=1)
def _libraries(modules: int) -> ThreadpoolController:
    """The search is slow, so it is repeated only once the count of `modules` has changed."""
    return ThreadpoolController()
