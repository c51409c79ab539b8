"""A small world for training and scanning: noise, with a hum or a whine as its faults."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

import railsense
from railsense.api.arguments import scan_options
from railsense.learning.rides import learn_ride
from railsense.recording.rereading import remembering
from railsense.scanning.finished import scan_recording

RATE = 2000
TONES = {"normal": 0, "hum": 120, "whine": 520}


def track(label, seconds, seed, *, channels=1, level=0.1):
    """Return (channels, samples) of one class."""
    rng = np.random.default_rng(seed)
    t = np.arange(round(seconds * RATE)) / RATE
    noise = rng.normal(0, 0.02 * rng.uniform(0.8, 1.25), (channels, len(t)))
    return (noise + level * np.sin(2 * np.pi * TONES[label] * t)).astype(np.float32)


def write(path, samples, rate=RATE):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples.T, rate, subtype="FLOAT")
    return path


def class_folders(folder, labels=("normal", "hum"), runs=4, seconds=4):
    for number, label in enumerate(labels):
        for run in range(runs):
            write(folder / label / f"{run}.wav", track(label, seconds, 100 * number + run))
    return folder


@cache
def model(labels=("normal", "hum", "whine")):
    with TemporaryDirectory() as folder:
        return railsense.train(class_folders(Path(folder), labels, runs=5, seconds=6), jobs=1)


def scan(samples, trained=None, **options):
    return (trained or model()).scan(railsense.Recording.from_array(samples, RATE), **options)


def labels_within(scanned, start_s, end_s, channel="mono"):
    """Return the labels and reasons of the rows that lie wholly in a stretch."""
    return {
        (row["label"], row["reason"])
        for row in scanned.windows.iter_rows(named=True)
        if row["channel"] == channel and start_s <= row["start_s"] and row["end_s"] <= end_s
    }


def scan_alone(recording, **options):
    """Scan a recording as `railsense scan` does without a model."""
    checked, recording = scan_options(**options), remembering(recording)
    return scan_recording(learn_ride(recording, checked), recording, checked)
