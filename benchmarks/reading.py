"""Reading: tables against pandas, many short files, long GPS logs, and `inspect --plot`."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import soundfile

import railsense
from benchmarks.harness import (
    RAILSENSE,
    duration,
    heading,
    process,
    race,
    row,
    speed_heading,
    speed_row,
)
from benchmarks.release import released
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


def gps_logs(folder, count=1_000_000):
    """Write ten fixes a second, as a table, as GPX and as NMEA."""
    at = pl.int_range(count)
    time = pl.datetime(2026, 3, 1) + pl.duration(milliseconds=100 * at)
    fixes = pl.select(time=time.dt.strftime("%FT%T%.3fZ"), lat=47 + at / 2e6, lon=8 + at / 4e6)
    fixes.write_csv(folder / "log.csv", float_precision=7)
    point = pl.format('<trkpt lat="{}" lon="{}"><time>{}</time></trkpt>', "lat", "lon", "time")
    points = "\n".join(fixes.select(point).to_series())
    (folder / "log.gpx").write_text(f"<gpx><trk><trkseg>{points}</trkseg></trk></gpx>")
    clock, day = time.dt.strftime("%H%M%S%.3f"), time.dt.strftime("%d%m%y")
    sentence = pl.format("$GPRMC,{},A,4700.0000,N,00800.0000,E,10,90,{},,,A", clock, day)
    (folder / "log.nmea").write_text("\n".join(pl.select(sentence).to_series()))
    return [folder / f"log.{suffix}" for suffix in ("csv", "gpx", "nmea")]


def against_the_release(folder, rng):
    with soundfile.SoundFile(folder / "hour.wav", "w", 48_000, 2, "PCM_16") as file:
        for _ in range(360):
            file.write(rng.normal(0, 0.1, (480_000, 2)))
    plot = [*RAILSENSE, "inspect", folder / "hour.wav", "--plot", folder / "hour.png"]
    works = {"`inspect --plot`, an hour of stereo at 48 kHz": (plot, plot)}
    for log in gps_logs(folder):
        code = "import pathlib; from railsense.{}.gps.files import read_gps; "
        code += f"read_gps(pathlib.Path({str(log)!r}))"
        commands = ([sys.executable, "-c", code.format(it)] for it in ("reading", "recording"))
        works[f"A million fixes in {log.name}"] = tuple(commands)
    heading("Whole processes", "work", "time", "CPU", "MB", "the release's time", "CPU", "MB")
    with released() as env:
        for work, (ours, theirs) in works.items():
            usages = process(*ours), process(*theirs, env=env)
            cells = ((*map(duration, it[:2]), round(it.megabytes)) for it in usages)
            row(work, *(cell for three in cells for cell in three))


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
        against_the_release(folder, rng)


if __name__ == "__main__":
    main()
