"""How many cores a job may use."""

import os

from railsense.errors import RailsenseError


def cores(jobs: int | None) -> int:
    """Return `jobs`, or by default every core that this process is allowed."""
    if jobs is not None and jobs < 1:
        raise RailsenseError(f"--jobs must be at least 1, not {jobs}.")
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    return jobs or len(allowed) or os.cpu_count() or 1
