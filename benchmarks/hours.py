"""An hour's scan: against the release, without a model, and against a script for comfort."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import railsense
from benchmarks.harness import RAILSENSE, duration, heading, process, row, speed_heading, speed_row
from benchmarks.release import released
from benchmarks.scan import CART_RATE, HOUR, cart_at, looped, peer
from railsense.simulation.ride import Line, Sensor, simulate_ride

ROUNDS = 3
IMU_RATE = 500


def best_scans(folder, *runs):
    """Return the least seconds of each run, given as (arguments, jobs, environment), in turns."""

    def once(arguments, jobs, env):
        shutil.rmtree(folder / "out", ignore_errors=True)
        command = *RAILSENSE, "scan", *arguments, "-o", folder / "out", "--jobs", jobs
        return process(*command, env=env).seconds

    return np.min([[once(*run) for run in runs] for _ in range(ROUNDS)], axis=0)


def sound(folder, release):
    speed_heading("An hour of stereo")
    simulated = railsense.simulate("cart", folder / "cart", passes=1)
    for rate in (CART_RATE, 48000):
        hour = looped(folder / "hour.wav", cart_at(rate, simulated, folder)[1], rate, HOUR)
        if rate == CART_RATE:
            process(*RAILSENSE, "train", simulated, "-o", folder / "new")
            process(*RAILSENSE, "train", simulated, "-o", folder / "old", env=release)
        ours, theirs = [folder / "new", hour], [folder / "old", hour]
        for jobs, cores in [(1, "one core"), (2, "two cores")]:
            times = best_scans(folder, (ours, jobs, None), (theirs, jobs, release))
            speed_row(f"`auto`, from {rate:,} Hz, {cores}", times[0], "the release", times[1])
    hour = looped(folder / "hour.wav", cart_at(CART_RATE, simulated, folder)[1], CART_RATE, HOUR)
    return hour, folder / "new"


def imu(folder):
    line = Line(stops_m=tuple(range(0, 36_000, 700)))
    samples = simulate_ride(line, Sensor(rate=IMU_RATE)).recording.samples[:, : IMU_RATE * HOUR]
    columns = {f"a{axis} (m/s^2)": values for axis, values in zip("xyz", samples, strict=True)}
    time_s = np.arange(samples.shape[1]) / IMU_RATE
    assert len(time_s) == IMU_RATE * HOUR
    pl.DataFrame({"time (s)": time_s, **columns}).write_csv(folder / "imu.csv", float_precision=4)
    return folder / "imu.csv"


def without_a_model(folder, hours):
    heading("An hour, one core", "recording", "no model", "model", "its time", "ratio")
    for name, hour, labelled in hours:
        railsense.train(hour, folder / "own")
        models = {"of that hour": folder / "own", **({"labelled": labelled} if labelled else {})}
        runs = [([hour], 1, None), *(([model, hour], 1, None) for model in models.values())]
        alone, *others = best_scans(folder, *runs)
        for kind, seconds in zip(models, others, strict=True):
            row(name, duration(alone), kind, duration(seconds), f"{alone / seconds:.2f}")


def comfort(folder, table):
    """Ours is a whole scan with the model of that hour, since the profile comes with no less."""
    speed_heading("Comfort and profile")
    (ours,) = best_scans(folder, ([folder / "own", table], 1, None))
    theirs, _ = peer("comfort", IMU_RATE, table, folder)
    felt = pl.read_csv(folder / "out/profile.csv")["comfort_z"].to_numpy()
    expected = np.loadtxt(folder / "peer", delimiter=",")[:, -1]
    assert abs(np.nanmedian(felt[: len(expected)] / expected) - 1) < 0.05
    speed_row(f"An hour of three axes at {IMU_RATE} Hz", ours, "pandas + pyridy", theirs)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, released() as environment:
        scratch = Path(name)
        stereo, axes = ("Stereo at 22,050 Hz", *sound(scratch, environment)), imu(scratch)
        without_a_model(scratch, [stereo, (f"Three axes at {IMU_RATE} Hz", axes, None)])
        comfort(scratch, axes)
