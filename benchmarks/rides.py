"""The work list on real rides, with no model and no GPS; and whole scans with labelled models."""

import tempfile
from pathlib import Path

import numpy as np
from scipy.signal import resample_poly

import railsense
from benchmarks.harness import DATA, heading, row
from benchmarks.real import manifest, odd_fold, rows
from tests import real_rides as real
from tests.scenes import scan_alone

SHARED = DATA.parent


def rides():
    columns = "standing that is `standstill`", "running not assessed", "findings at a stop"
    heading("Real rides", "ride", *columns, "findings a minute", "ranks of the 3 hardest blows")
    for name in real.RIDES:
        recording, stops = real.read(SHARED, name), real.stops(SHARED, name)
        scan, cells = scan_alone(recording), ["", "", ""]
        if len(stops):
            stood, unheard, at_stop = real.motion_counts(scan, stops)
            cells = [f"{np.divide(*stood):.1%}", f"{np.divide(*unheard):.1%}"]
            cells.append("{} of {}".format(*at_stop))
        ranks = real.ranks_of_hardest(scan, recording) if name in real.TRAMS else []
        row(name, *cells, f"{60 * len(scan.findings) / scan.duration_s:.1f}", *[ranks or ""])


def reviewed(folder):
    columns = "standing that is `standstill`", "findings at a stop", "findings"
    heading("With a model of three marks", "rides", *columns, "of the first ten, still listed")
    for number, names in enumerate([real.METRO, ["tram/phone_line3.csv"], ["bus/line31.csv"]]):
        before, model = real.reviewed(SHARED, names, Path(folder, str(number)))
        scans = [model.scan(real.read(SHARED, name)) for name in names]
        counts = (
            real.motion_counts(it, real.stops(SHARED, n))
            for it, n in zip(scans, names, strict=True)
        )
        stood, _, at_stop = sum(counts)
        found = [finding for scan in scans for finding in scan.findings]
        kept = sum(real.among(it, found) for it in before.findings[:10])
        listed = f"{len(found)} (with no model, {len(before.findings)})"
        row(names[0].partition("/")[0], f"{np.divide(*stood):.1%}", at_stop[0], listed, kept)


def corrugated_rides():
    heading("Both kilometres as one ride", "corrugated", "its seconds in findings", "normal ones")
    normal, corrugated = (real.corrugation(SHARED, it) for it in ("normal", "corrugated"))
    for seconds, first in [(13, False), (13, True), (52, False), (52, True)]:
        parts = [normal, corrugated[:, : 2000 * seconds]][:: -1 if first else 1]
        flagged = real.flagged_seconds(scan_alone(real.rails(np.hstack(parts)), speed=68))
        flagged = flagged if first else flagged[::-1]
        where = f"the {'first' if first else 'last'} {seconds} s"
        row(where, f"{flagged[:seconds].mean():.0%}", f"{flagged[seconds:].mean():.0%}")


def faster(folder):
    heading("Normal folds 2 and 4, with a model of the others", "speed", "seconds in findings")
    model = railsense.train(manifest(folder, rows("corrugation", odd_fold)), rate=2000)
    normal = real.corrugation(SHARED, "normal", "24")
    for percent in (100, 115):
        scan = model.scan(real.rails(resample_poly(normal, 100, percent, axis=1)))
        row(f"{percent}%", f"{real.flagged_seconds(scan).mean():.0%}")


def surfaces(folder):
    heading("BorealTC's runs, each held out", "findings", "time with the right label")
    count, right = 0, []
    for fold in "12345":
        training = rows("borealtc", lambda it, fold=fold: it["fold"] != fold)
        model = railsense.train(manifest(folder, training), window=1.7)
        for run in rows("borealtc", lambda it, fold=fold: it["fold"] == fold):
            scan = model.scan(run["file"])
            times = np.arange(0.05, scan.duration_s, 0.1)
            labels = [
                {it.label for it in scan.findings if it.start_s < t < it.end_s} for t in times
            ]
            right += [(run["label"] in it) / max(len(it), 1) for it in labels]
            count += len(scan.findings)
    row(count, f"{np.mean(right):.1%}")


if __name__ == "__main__":
    rides()
    corrugated_rides()
    with tempfile.TemporaryDirectory() as scratch:
        reviewed(scratch)
        faster(scratch)
        surfaces(scratch)
