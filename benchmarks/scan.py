"""Whole scans, reports included: against peers, against the clock, and as the input grows."""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import (
    ONE_THREAD,
    RAILSENSE,
    duration,
    heading,
    process,
    race,
    row,
    speed_heading,
    speed_row,
)

os.environ.update(ONE_THREAD | {"TF_CPP_MIN_LOG_LEVEL": "3"})  # read when the libraries load

import joblib
import numpy as np
import polars as pl
import soundfile
from scipy.signal import resample_poly

import railsense
from benchmarks import peer_scans
from railsense.features.kinds import extract
from railsense.onnx_runtime import onnxruntime
from railsense.papers.classifiers import CLASSIFIERS, selecting
from railsense.recording.recording import AXES
from railsense.simulation.rig import Patch, simulate_run

HOUR = 3600
CART_RATE = 22050


def scan(model, recording, folder):
    shutil.rmtree(folder / "out", ignore_errors=True)
    return process(*RAILSENSE, "scan", model, recording, "-o", folder / "out", "--jobs", 1)


def peer(kind, model, recording, folder):
    """Return the faster of two runs, since the first fills caches, and the top classes."""
    command = sys.executable, "-m", "benchmarks.peer_scans", kind, model, recording, folder / "peer"
    seconds = min(process(*command).seconds for _ in range(2))
    return seconds, np.loadtxt(folder / "peer", delimiter=",").argmax(axis=1)


def best_scan(model, recording, folder):
    return min(scan(model, recording, folder).seconds for _ in range(2))


def cart_at(rate, cart, folder):
    """Return the cart's data set, and its first pass, at another rate."""
    if rate != CART_RATE:
        shutil.copytree(cart, cart := folder / f"cart{rate}")
        for path in cart.rglob("*.wav"):
            soundfile.write(path, resample_poly(soundfile.read(path)[0], rate, CART_RATE), rate)
    return cart, soundfile.read(cart / "passes" / "pass_1.wav", dtype="int16")[0]


def looped(path, sound, rate, seconds):
    with soundfile.SoundFile(path, "w", rate, sound.shape[1], format="RF64") as file:
        for start in range(0, int(seconds * rate), len(sound)):
            file.write(sound[: int(seconds * rate) - start])
    return path


def hybrid(cart, folder):
    """Both sides fit the same pipeline to the same clips, so their labels must agree."""
    model = railsense.train(cart, folder / "hybrid", recipe="hybrid-lr", sensitivity=0)
    windows, labels = [], []
    for clip in pl.read_csv(cart / "manifest.csv").iter_rows(named=True):
        rails = soundfile.read(cart / clip["file"], dtype="float32")[0].T
        for rail, samples in zip(("left", "right"), rails, strict=True):
            if clip["channel"] in (None, rail):
                windows += list(samples.reshape(-1, CART_RATE))
                labels += [clip["label"]] * (len(samples) // CART_RATE)
    rows = peer_scans.hybrid_features(np.array(windows), CART_RATE)
    joblib.dump(selecting(CLASSIFIERS["lr"].build(0)).fit(rows, labels), folder / "pipeline")

    hour = looped(folder / "long.wav", cart_at(CART_RATE, cart, folder)[1][:, :1], CART_RATE, HOUR)
    ours = best_scan(folder / "hybrid", hour, folder)
    theirs, top = peer("audio", folder / "pipeline", hour, folder)
    said = pl.read_csv(folder / "out" / "windows.csv")["label"].to_numpy()
    assert (said == np.array(model.classes)[top])[said != "not_assessed"].mean() > 0.99
    speed_row("Scan an hour of mono WAV, `hybrid-lr`", ours, "librosa + scikit-learn", theirs)


def cnn(folder):
    """The two networks have the same layers but not the same weights, which cost no time."""
    from benchmarks import keras_cnn

    rig = railsense.simulate("rig", folder / "rig")
    model = railsense.train(rig, folder / "cnn", recipe="stft-cnn")
    network = keras_cnn.build((33, 14, len(AXES)))
    network.save_weights(weights := folder / "cnn.weights.h5")
    samples = simulate_run([Patch("sand", 100, 120)], length_m=300).samples
    names = [f"{channel.name} ({channel.unit})" for channel in model.card.channels]
    hour = np.resize(samples.T, (1000 * HOUR, len(AXES)))
    columns = {"time (s)": np.arange(len(hour)) / 1000, **dict(zip(names, hour.T, strict=True))}
    pl.DataFrame(columns).write_csv(table := folder / "long.csv", float_precision=5)
    ours, (theirs, top) = (
        best_scan(folder / "cnn", table, folder),
        peer("table", weights, table, folder),
    )
    assert len(top) == len(pl.read_csv(folder / "out" / "windows.csv"))
    speed_row("Scan an hour of 1 kHz CSV, `stft-cnn`", ours, "pandas + SciPy + Keras", theirs)

    alone = onnxruntime.SessionOptions()
    alone.intra_op_num_threads = 1
    window = np.ascontiguousarray(samples[None, :, 5000:5500])
    stft = [spec for spec in model.card.features if spec.kind == "stft"]
    graph = onnxruntime.InferenceSession(model.scorer.graphs["classifier.onnx"], alone)
    ours, classes_only, theirs = race(
        lambda: model.scorer.score(window),
        lambda: graph.run(None, {"features": extract(stft, window, 1000)["stft"]}),
        lambda: network.predict_on_batch(peer_scans.spectrograms(window)),
        rounds=501,
    )
    speed_row("Score one window, `stft-cnn`", ours, "SciPy + Keras", theirs)
    speed_row("The same without novelty, as the peer", classes_only, "SciPy + Keras", theirs)


def auto(cart, folder):
    heading("Scan with `auto`, one core", "recording", "time", "× real time", "peak memory")
    sizes = {CART_RATE: [(1, 1), (2, 1), (2, 10)], 44100: [(1, 1)], 48000: [(1, 1)]}
    for rate, recordings in sizes.items():
        data, sound = cart_at(rate, cart, folder)
        railsense.train(data, model := folder / f"auto{rate}")
        for channels, hours in recordings:
            long = looped(folder / "long.wav", sound[:, :channels], rate, hours * HOUR)
            usage = min(scan(model, long, folder) for _ in range(2 if hours == 1 else 1))
            name = f"{hours} h, {('mono', 'stereo')[channels - 1]}, {rate} Hz"
            pace = f"{hours * HOUR / usage.seconds:.0f}"
            row(name, duration(usage.seconds), pace, f"{usage.megabytes:.0f} MB")

    heading("Whole commands, median of five", "command", "time")
    clip = next((cart / "clips" / "corrugation").iterdir())
    works = {
        "`railsense --help`": lambda: process(*RAILSENSE, "--help"),
        "`scan` of a 2 s clip": lambda: scan(folder / f"auto{CART_RATE}", clip, folder),
        "`demo`": lambda: process(*RAILSENSE, "demo", tempfile.mkdtemp(dir=folder)),
    }
    for name, work in works.items():
        row(name, duration(statistics.median(work().seconds for _ in range(5))))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["peers", "auto"])
    only = parser.parse_args().only
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        simulated = railsense.simulate("cart", scratch / "cart", passes=1)
        if only != "auto":
            speed_heading("Scans against peers, one thread each")
            hybrid(simulated, scratch)
            cnn(scratch)
        if only != "peers":
            auto(simulated, scratch)
