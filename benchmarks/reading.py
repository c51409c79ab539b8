"""Reading speed: a long table against pandas, and many short files."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import soundfile

import railsense
from benchmarks.harness import race, speed_heading, speed_row
from railsense.recording.recording import AXES

RATE = 1000
SHORT_FILES = 1000


def imu_table(seconds, rng):
    count = seconds * RATE
    columns = {axis: rng.normal(9.81 * (axis == "az"), 1, count) for axis in AXES}
    return pl.DataFrame({"time": np.arange(count) / RATE, **columns})


def long_table(folder, rng):
    path = folder / "hour.csv"
    imu_table(3600, rng).write_csv(path, float_precision=5)
    expected = pd.read_csv(path)[list(AXES)].to_numpy(np.float32).T
    np.testing.assert_allclose(railsense.read(path).samples, expected, rtol=1e-6)
    ours, theirs = race(lambda: railsense.read(path).samples, lambda: pd.read_csv(path), rounds=5)
    speed_row("An hour of 6-axis CSV at 1 kHz", ours, "pandas.read_csv", theirs)


def short_files(work, paths, peer, read):
    ours, theirs = race(
        lambda: [railsense.read(path).samples.shape for path in paths],
        lambda: [len(read(path)) for path in paths],
        rounds=3,
    )
    speed_row(work, ours, peer, theirs)


def main():
    rng = np.random.default_rng(0)
    speed_heading("Reading")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        long_table(folder, rng)
        tables = [folder / f"{number}.csv" for number in range(SHORT_FILES)]
        sounds = [path.with_suffix(".wav") for path in tables]
        for table, sound in zip(tables, sounds, strict=True):
            imu_table(2, rng).write_csv(table, float_precision=5)
            soundfile.write(sound, rng.uniform(-0.5, 0.5, 2 * 22_050), 22_050)
        short_files("1,000 tables of 2 s", tables, "pandas.read_csv", pd.read_csv)
        short_files(
            "1,000 WAVs of 2 s",
            sounds,
            "soundfile.read",
            lambda path: soundfile.read(path, dtype="float32")[0],
        )


if __name__ == "__main__":
    main()
