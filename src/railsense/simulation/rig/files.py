"""The rig's data set and runs as files."""

from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

from railsense.arrays import to_samples
from railsense.learning.steady import steady_segments
from railsense.progress import steps
from railsense.simulation.folder import simulated_folder
from railsense.simulation.limits import check_range
from railsense.simulation.rig.dynamics import FRICTION, RATE
from railsense.simulation.rig.runs import CHANNELS, Patch, Run, simulate_run
from railsense.spreadsheet import write_csv

AMOUNTS = (0.4, 2.0)
"""The least and the most of a contaminant in the data set."""
DIRECTIONS = ("out", "back")
SURVEY_M = 60.0
SURVEY = (Patch("oil", 8, 14), Patch("sand", 24, 30), Patch("water", 42, 48))


def simulate_rig(folder: Path, *, runs: int = 10, seed: int = 0) -> None:
    """Write `runs` runs of each class, out and back, and one long pass with known truth.

    `manifest.csv` lists `segments/`: two of 0.5 s from each direction, so 160 for ten runs.
    `runs/` holds the whole runs with their speed, and a manifest of its own. `passes/pass_1.csv`
    crosses the patches that `truth.csv` lists. Each run has its own `amount`, which is 0 on clean
    rail.
    """
    check_range("--runs", runs, 2, 200)
    rng = np.random.default_rng(seed)
    survey = simulate_run(SURVEY, length_m=SURVEY_M, seed=int(rng.integers(2**32)))
    with simulated_folder(folder, "rig", seed) as stage:
        _write_survey(stage, survey)
        _write_runs(stage, runs, rng)


def _write_runs(folder: Path, count: int, rng: np.random.Generator) -> None:
    whole, segments = [], []
    (for_amounts,) = rng.spawn(1)
    scales = dict.fromkeys(FRICTION, 1.0) | {"clean": 0.0}
    amounts = {
        label: scale * for_amounts.permutation(np.geomspace(*AMOUNTS, count))
        for label, scale in scales.items()
    }
    plan = list(product(FRICTION, range(1, count + 1), DIRECTIONS))
    for label, number, direction in steps(plan, "Simulating runs"):
        seed, name = int(rng.integers(2**32)), f"{label}_{number:02}"
        amount = round(float(amounts[label][number - 1]), 2)
        run = simulate_run([Patch(label, amount=amount)], reverse=direction == "back", seed=seed)
        table = _table(run)
        file = f"{name}_{direction}.csv"
        whole.append({"file": file, "label": label, "run": name, "amount": amount})
        _write_signal(table, folder / "runs" / file)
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
