"""The real rides, and how a scan of one is scored. The benchmark shares these with the tests."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import polars as pl
from scipy.signal import find_peaks
from scipy.spatial.transform import Rotation

import railsense
from railsense.history.marks import Mark
from railsense.history.marks_file import add_marks

PHONE = {"columns": "ax,ay,az,", "rate": 200, "units": "acc=m/s^2"}
LOGGER = {"rate": 500, "units": "acc=m/s^2"}
METRO = [f"metro/2024-{day}" for day in ("02-02", "03-18", "03-29", "04-16")]
TRAMS = {
    "tram/phone_line3.csv": PHONE,
    "tram/logger_line3.csv": LOGGER,
    "tram/logger_line9.csv": LOGGER,
}
RIDES = {**{name: {} for name in METRO}, **TRAMS, "bus/line31.csv": PHONE}
EDGE_S, ENDS_S = 2, 20
"""Left out: each end of a stop, and each end of a ride, where nobody noted the stops."""


def read(shared, name):
    return railsense.read(shared / "rides" / name, **RIDES[name])


def stops(shared, name):
    return pl.read_csv(shared / "rides/standing.csv").filter(ride=name)


def at_stop(known, start_s, end_s, margin_s):
    """Mark the stretches that touch a stop, widened by a margin."""
    first, last = known.select("start_s", "end_s").to_numpy().T
    return ((end_s[:, None] > first - margin_s) & (start_s[:, None] < last + margin_s)).any(axis=1)


def motion_counts(scan, known):
    """Return pairs of a part and its whole: of standing windows, running windows and findings."""
    middle = ((scan.windows["start_s"] + scan.windows["end_s"]) / 2).to_numpy()
    standing = at_stop(known, middle, middle, -EDGE_S)
    running = (
        ~at_stop(known, middle, middle, 0) & (middle > ENDS_S) & (middle < middle[-1] - ENDS_S)
    )
    stood = scan.windows["reason"].eq_missing("standstill").to_numpy()
    unheard = (scan.windows["label"] == "not_assessed").to_numpy()
    spans = np.array([(it.start_s, it.end_s) for it in scan.findings]).T
    parts = stood[standing], unheard[running], at_stop(known, *spans, EDGE_S)
    return np.array([(part.sum(), len(part)) for part in parts])


def ranks_of_hardest(scan, recording, count=3):
    """Return the rank of each of the hardest vertical blows, or None if it was not found."""
    vertical = np.abs(recording.samples[2] - np.median(recording.samples[2]))
    peaks = find_peaks(vertical, distance=recording.rate)[0]
    times = peaks[np.argsort(-vertical[peaks])[:count]] / recording.rate
    ranked = list(enumerate(scan.findings, 1))
    return [next((n for n, it in ranked if abs(it.peak_s - at) < 0.1), None) for at in times]


def reviewed(shared, names, folder, count=3):
    """Scan without a model, confirm the worst findings, and return that batch and its lesson."""
    files = [shared / "rides" / name for name in names]
    batch = railsense.scan(None, files, folder, jobs=1, **RIDES[names[0]])
    known = {scan.recording: scan.fingerprint for scan in batch.scans}
    marks = [
        Mark(
            mark="confirmed",
            label=it.kind,
            **{name: getattr(it, name) for name in ("recording", "channel", "start_s", "end_s")},
            fingerprint=known[it.recording],
            marked_at=datetime.now(UTC),
            id=f"m{number:016x}",
        )
        for number, it in enumerate(batch.findings[:count])
    ]
    add_marks(folder, marks)
    return batch, railsense.train(folder, jobs=1)


def among(finding, others):
    """Return whether a finding overlaps one of some others."""
    own = (it for it in others if it.recording == finding.recording)
    return any(it.start_s < finding.end_s and finding.start_s < it.end_s for it in own)


def turned(recording, seed):
    matrix = Rotation.random(random_state=seed).as_matrix().astype(np.float32)
    blocks = [replace(it, samples=matrix @ it.samples) for it in recording.blocks()]
    return replace(recording, blocks=lambda: iter(blocks))


def corrugation(shared, label, folds="12345"):
    """Return one class's pieces end to end, at 2,000 Hz."""
    folder = shared / "data/corrugation"
    listed = pl.read_csv(folder / "manifest.csv", infer_schema=False)
    files = listed.filter(pl.col("fold").is_in(list(folds)), label=label)["file"]
    return np.hstack([railsense.read(folder / file, rate=2000).samples for file in files])


def rails(samples):
    return railsense.Recording.from_array(samples, 2000, channels=["left", "right"])


def flagged_seconds(scan):
    """Mark each second whose middle is in a finding on either rail."""
    middles = np.arange(int(scan.duration_s)) + 0.5
    found = [(it.start_s < middles) & (middles < it.end_s) for it in scan.findings]
    return np.any([middles < 0, *found], axis=0)
