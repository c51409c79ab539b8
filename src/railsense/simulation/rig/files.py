"""The rig's data set and runs as files."""

from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

from railsense.arrays import to_samples
from railsense.errors import RailsenseError
from railsense.learning.steady import steady_segments
from railsense.output import staged_folder
from railsense.progress import steps
from railsense.simulation.rig.dynamics import FRICTION, RATE
from railsense.simulation.rig.runs import CHANNELS, Patch, Run, simulate_run
from railsense.spreadsheet import write_csv

RUNS = range(2, 201)
DIRECTIONS = ("out", "back")
SURVEY_M = 60.0
SURVEY = (Patch("oil", 8, 14), Patch("sand", 24, 30), Patch("water", 42, 48))


def simulate_rig(folder: Path, *, runs: int = 10, sand: float = 1.0, seed: int = 0) -> None:
    """Write `runs` runs of each class, out and back, and one long pass with known truth.

    `manifest.csv` lists `segments/`: two of 0.5 s from each direction, so 160 for ten runs.
    `runs/` holds the whole runs with their speed, and a manifest of its own. `passes/pass_1.csv`
    crosses the patches that `truth.csv` lists. `sand` is the amount of sand, as in `simulate_run`.
    """
    if runs not in RUNS:
        raise RailsenseError(f"--runs is {runs}, but must be from {RUNS[0]} to {RUNS[-1]}.")
    rng = np.random.default_rng(seed)
    survey = simulate_run(SURVEY, length_m=SURVEY_M, sand=sand, seed=int(rng.integers(2**32)))
    with staged_folder(folder) as stage:
        _write_survey(stage, survey)
        _write_runs(stage, runs, sand, rng)


def _write_runs(folder: Path, count: int, sand: float, rng: np.random.Generator) -> None:
    whole, segments = [], []
    plan = list(product(FRICTION, range(1, count + 1), DIRECTIONS))
    for label, number, direction in steps(plan, "Simulating runs"):
        seed, name = int(rng.integers(2**32)), f"{label}_{number:02}"
        run = simulate_run([Patch(label)], sand=sand, reverse=direction == "back", seed=seed)
        table = _table(run)
        whole.append({"file": f"{name}_{direction}.csv", "label": label, "run": name})
        _write_signal(table, folder / "runs" / whole[-1]["file"])
        for part, (start_s, end_s) in enumerate(steady_segments(run.time_s, run.speed), 1):
            file = f"segments/{label}/{name}_{direction}_{part}.csv"
            segments.append(whole[-1] | {"file": file})
            _write_signal(table[to_samples(start_s, RATE) : to_samples(end_s, RATE)], folder / file)
    write_csv(pl.DataFrame(whole), folder / "runs" / "manifest.csv")
    write_csv(pl.DataFrame(segments), folder / "manifest.csv")


def _write_survey(folder: Path, run: Run) -> None:
    path = folder / "passes" / "pass_1.csv"
    _write_signal(_table(run), path)
    truth = pl.DataFrame(SURVEY).select(recording=pl.lit(path.name), label="label")
    ends_m = np.array([(patch.start_m, patch.end_m) for patch in SURVEY], float)
    ends_s = np.searchsorted(run.distance_m, ends_m) / RATE
    ends = pl.DataFrame(np.hstack([ends_s, ends_m]), ["start_s", "end_s", "start_m", "end_m"])
    write_csv(truth.hstack(ends), folder / "truth.csv")


def _table(run: Run) -> pl.DataFrame:
    names = [f"{channel.name} ({channel.unit})" for channel in CHANNELS]
    axes = dict(zip(names, run.samples, strict=True))
    return pl.DataFrame({"time (s)": run.time_s, **axes, "speed (m/s)": run.speed})


def _write_signal(table: pl.DataFrame, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    table.write_csv(path, float_precision=5)
