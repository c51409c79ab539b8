"""Timing and printing shared by the benchmarks."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

DATA = Path(os.environ.get("RAILSENSE_SHARED", Path(__file__).parents[2] / "shared")) / "data"
RAILSENSE = (sys.executable, "-m", "railsense")
ONE_THREAD = dict.fromkeys(
    [
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "NUMBA_NUM_THREADS",
        "POLARS_MAX_THREADS",
        "TF_NUM_INTRAOP_THREADS",
        "TF_NUM_INTEROP_THREADS",
    ],
    "1",
)


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def race(*works, rounds=15):
    """Return each work's median seconds. They take turns, after one untimed round."""
    times = [[] for _ in works]
    for _ in range(rounds + 1):
        for work, taken in zip(works, times, strict=True):
            began = time.perf_counter()
            work()
            taken.append(time.perf_counter() - began)
    return [statistics.median(taken[1:]) for taken in times]


def process(*command, env=None, stdin=None):
    """Run a whole process, and return its wall time, CPU time and peak memory."""
    # GNU time stands between, as a direct child would inherit this process's peak memory.
    timed = ["/usr/bin/time", "-f", "%U %S %M", *map(str, command)]
    # Installed code is compiled once, so neither side may be made to compile at every start.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | (env or {})
    began = time.perf_counter()
    done = subprocess.run(timed, env=environment, stdin=stdin, capture_output=True)
    seconds = time.perf_counter() - began
    if done.returncode:
        raise RuntimeError(done.stderr.decode())
    user, system, kilobytes = map(float, done.stderr.splitlines()[-1].split())
    return Usage(seconds, user + system, kilobytes / 1024)


def row(*cells):
    """Print one row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(title, *columns):
    """Start a Markdown table."""
    print(f"\n## {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def duration(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def speed_heading(title):
    heading(title, "work", "railsense", "peer", "peer's time", "ratio")


def speed_row(work, ours, peer, theirs):
    row(work, duration(ours), peer, duration(theirs), f"{theirs / ours:.1f}×")
