"""How many cores a job may use, and work spread over them."""

import os
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

from railsense.errors import RailsenseError
from railsense.progress import steps

T = TypeVar("T")
R = TypeVar("R")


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
    with threadpool_limits(1), ThreadPoolExecutor(jobs) as pool:
        return list(steps(pool.map(work, items), title, len(items)))
