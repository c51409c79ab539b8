"""Accuracy on the real sets' own folds, and the cost of training."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

import railsense
from benchmarks.harness import DATA, RAILSENSE, duration, heading, process, row
from benchmarks.real import OPTIONS, manifest, rows
from railsense.learning.dataset import Dataset
from railsense.learning.metrics import mean_by_group
from railsense.papers.studies.clips import usable_windows
from railsense.reading.options import ReadOptions

RECIPES = ("auto", "spectrum-lr", "mfcc-svm", "mfcc-rf", "cqt-rf", "hybrid-lr", "stft-cnn")
TOO_SLOW = {("esc10", "stft-cnn"), ("esc10", "MiniRocket")}
"""On 44.1 kHz sound, each would take longer than all the rest together."""


def percent(share):
    return f"{100 * share:.1f}"


def headline(name, scores):
    """Clips count for esc10, as in its literature; windows for the others."""
    return percent(scores.recording_accuracy if name == "esc10" else scores.accuracy)


def minirocket(name):
    """aeon's classifier at its defaults, on the same windows and folds."""
    from aeon.classification.convolution_based import MiniRocketClassifier

    dataset = Dataset.read([DATA / name], ReadOptions.parse(rate=OPTIONS[name].get("rate")))
    wanted = dataset.input(OPTIONS[name].get("window"))
    cut = [
        np.vstack([it for it, _ in usable_windows(dataset, e, wanted)]) for e in dataset.examples
    ]
    examples = np.repeat(range(len(cut)), list(map(len, cut)))
    X, y = np.vstack(cut), dataset.y[examples]
    folds = np.array([example.fold for example in dataset.examples])[examples]
    votes = np.zeros((len(y), len(dataset.classes)))
    for fold in set(folds):
        fitted = MiniRocketClassifier(random_state=0, n_jobs=2).fit(
            X[folds != fold], y[folds != fold]
        )
        rows_out = fitted.pipeline_[:-1].transform(X[folds == fold])
        scores = fitted.pipeline_[-1].decision_function(rows_out)
        votes[folds == fold] = scores if scores.ndim == 2 else np.c_[-scores, scores]
    by_window, first = mean_by_group(votes, examples if wanted.per_rail else np.arange(len(y)))
    return percent((by_window.argmax(axis=1) == y[first]).mean())


def shuffled(name, folder):
    """Deal the runs' labels anew within each fold, which leaves nothing to learn."""
    listed, rng = rows(name), np.random.default_rng(0)
    label_of = {}
    for fold in sorted({it["fold"] for it in listed}):
        runs = {it["run"]: it["label"] for it in listed if it["fold"] == fold}
        label_of |= zip(runs, rng.permutation(list(runs.values())), strict=True)
    path = manifest(folder, [it | {"label": label_of[it["run"]]} for it in listed])
    return headline(name, railsense.evaluate(path, **OPTIONS[name]))


def accuracy(folder):
    heading("Accuracy in percent", "method", *OPTIONS)
    details = {}
    for recipe in RECIPES:
        names = [name for name in OPTIONS if (name, recipe) not in TOO_SLOW]
        scores = {it: railsense.evaluate(DATA / it, recipe=recipe, **OPTIONS[it]) for it in names}
        details = details or scores
        row(f"`{recipe}`", *(headline(it, scores[it]) if it in scores else "" for it in OPTIONS))
    row("MiniRocket", *("" if (it, "MiniRocket") in TOO_SLOW else minirocket(it) for it in OPTIONS))
    row("`auto`, labels shuffled by run", *(shuffled(name, folder) for name in OPTIONS))

    heading("`auto` in detail", "measure", *OPTIONS)
    for key in ("accuracy", "recording_accuracy", "macro_f1", "calibration_error", "unknown_rate"):
        row(f"`{key}`", *(f"{getattr(scores, key):.3f}" for scores in details.values()))
    intervals = (scores.accuracy_interval for scores in details.values())
    row("`accuracy_interval`", *(f"{low:.3f} to {high:.3f}" for low, high in intervals))


def deep(folder, names=tuple(OPTIONS)):
    heading("`auto-deep`", "set", "accuracy", "95% interval", "unknown", "shares in the first fold")
    for name in names:
        scores = railsense.evaluate(DATA / name, recipe="auto-deep", **OPTIONS[name])
        interval = " to ".join(map(percent, scores.accuracy_interval))
        row(name, headline(name, scores), interval, percent(scores.unknown_rate), scores.chosen[0])


def deep_speed(folder):
    heading("`auto-deep` scans 44.1 kHz sound on one core", "channels", "times real time", "model")
    path = Path(folder, "model")
    listed = rows("esc10", lambda it: it["fold"] == "1")
    model = railsense.train(manifest(folder, listed), path, recipe="auto-deep")
    sound = np.hstack([railsense.read(it["file"]).samples[0] for it in listed[::4]])
    for channels in (1, 2):
        recording = railsense.Recording.from_array([sound, sound[::-1]][:channels], 44_100)
        started = time.process_time()
        heard = model.scan(recording, jobs=1).windows["novelty"].drop_nulls()
        # Silent windows are not scored, so they do not count as time.
        speed = len(heard) / 2 / channels / (time.process_time() - started)
        row(channels, f"{speed:.0f}", f"{path.stat().st_size / 1e6:.0f} MB")


def amounts(folder):
    heading("Wheel speed in borealtc, as an amount", "R2", "mean error", "coverage", "width")
    data = DATA / "borealtc" / "wheel_speed.csv"
    scores = railsense.evaluate(data, amount="wheel_speed", **OPTIONS["borealtc"]).amount
    row(*(f"{scores[key]:.3f}" for key in ("r2", "mae", "coverage", "width")))


def training_cost(folder):
    heading("`train` with `auto`, on all cores", "data", "time", "peak memory")
    sets = {name: DATA / name for name in OPTIONS}
    # Copies stand in for new recordings, which would cost the same.
    copies = []
    for copy in range(10):
        for number, listed in enumerate(rows("borealtc")):
            file = Path(folder, f"{copy}-{number}.csv")
            file.write_bytes(Path(listed["file"]).read_bytes())
            copies.append(listed | {"file": file, "run": f"{copy}-{listed['run']}"})
    sets["borealtc, ten times over"] = manifest(folder, copies)
    for name, data in sets.items():
        options = [f"--{key}={value}" for key, value in OPTIONS[name.partition(",")[0]].items()]
        usage = process(*RAILSENSE, "train", data, *options, "-o", Path(folder, "model"))
        row(name, duration(usage.seconds), f"{usage.megabytes:.0f} MB")


if __name__ == "__main__":
    parts = {
        "accuracy": accuracy,
        "deep": deep,
        "deep-speed": deep_speed,
        "amounts": amounts,
        "cost": training_cost,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    for part in [only] if only else parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[part](scratch)
