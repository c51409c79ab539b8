"""Settings for a process that is all ours: the command or its worker, never a library's host."""

import atexit
import gc
import os
import signal
import threading
import time


def tune() -> None:
    """Make this process start, scan and end faster. Call it before NumPy is imported."""
    # Every command keeps BLAS to one thread, and the others would begin by spinning.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage, and at the end nothing needs to be searched for it.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # glibc hands freed arrays back to the system, and so faults their pages in again for every
    # window, until it has once seen a larger block freed. This one is never touched.
    bytes(30 * 2**20)


def serve(parent: int) -> None:
    """Set up a worker, before its slow imports: it leaves Ctrl-C to `parent`, and ends with it."""

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    tune()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=end_with_parent, daemon=True).start()
