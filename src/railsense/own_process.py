"""Settings for a process that is all ours: the command or its worker, never a library's host."""


def keep_freed_memory() -> None:
    """Let glibc reuse freed arrays, which saves up to a third of a scan's time.

    It hands them back to the system, and so faults their pages in again for every window, until it
    has once seen a larger block freed. This block is never touched.
    """
    bytes(30 * 2**20)
