"""Both studies on simulated data against the release: their time, and how far their scores moved.

The whole takes about ten minutes on two cores. Other options go to `railsense study`, so that
`--only faults --features cqt` is a third of that study.
"""

import argparse
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.harness import RAILSENSE, duration, heading, process, row
from benchmarks.release import released

SIMULATORS = {"contaminants": "rig", "faults": "cart"}
SETTING = ["protocol", "split", "channels", "features", "classifier", "augment"]


def moves(ours, theirs):
    """Return each cross-validated score's change in points, and the release's spread over folds."""
    new, old = (
        pl.read_csv(it / "results.csv", infer_schema_length=None).drop_nulls("fold_sd")
        for it in (ours, theirs)
    )
    return old.join(new, SETTING, suffix="_new").select(
        "protocol",
        change=100 * (pl.col("fold_mean_new") - pl.col("fold_mean")),
        spread=100 * pl.col("fold_sd"),
    )


def compare(kind, options, folder, release):
    data, ours, theirs = (folder / name for name in ("data", "ours", "theirs"))
    process(*RAILSENSE, "simulate", SIMULATORS[kind], data)
    new, old = (
        process(*RAILSENSE, "study", kind, data, "-o", output, *options, env=env)
        for output, env in ((ours, None), (theirs, release))
    )
    heading(" ".join(["study", kind, *options]), "time", "now", "release", "ratio")
    for name, field in ("wall", "seconds"), ("CPU", "cpu_seconds"):
        now, then = getattr(new, field), getattr(old, field)
        row(name, duration(now), duration(then), f"{then / now:.2f}×")
    heading("Its scores, in points", "protocol", "mean change", "largest", "within their spread")
    for (protocol,), own in moves(ours, theirs).group_by("protocol", maintain_order=True):
        sizes = own["change"].abs()
        within = f"{(sizes <= own['spread']).sum()} of {len(own)}"
        row(protocol, f"{own['change'].mean():+.1f}", f"{sizes.max():.1f}", within)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=SIMULATORS, help="run one study")
    known, options = parser.parse_known_args()
    with released() as release:
        for kind in [known.only] if known.only else SIMULATORS:
            with tempfile.TemporaryDirectory() as folder:
                compare(kind, options, Path(folder), release)


if __name__ == "__main__":
    main()
