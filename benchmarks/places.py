"""How well findings and sites land on the faults of the simulated cart."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import railsense
from benchmarks.harness import heading, row

SEEDS = range(10)
NEAR_M = 10
TRENDS = {110: "steady", 180: "growing", 310: "steady", 560: "steady", 700: "gone", 770: "new"}
"""The true trend of the fault that starts at each chainage."""


def distances(stretch, faults):
    """Return the metres from a stretch's centre to each fault, and to each fault's centre."""
    centre, (start, end) = (
        (stretch.start_m + stretch.end_m) / 2,
        faults["start_m", "end_m"].to_numpy().T,
    )
    return abs(centre - np.clip(centre, start, end)), abs(centre - (start + end) / 2)


def measure_findings(findings, truth):
    """Return how many are on no fault, and the centre errors of those on one."""
    false, errors = 0, []
    for found in findings:
        faults = truth.filter(recording=found.recording, channel=found.channel)
        away, off_centre = distances(found, faults)
        if away.min() > NEAR_M:
            false += 1
        else:
            errors.append(off_centre[away.argmin()])
    return false, np.array(errors)


def measure_sites(sites, truth):
    """Return the faults with a site centred on them, the right trends, and the other sites."""
    faults = truth.unique(["rail", "start_m"])
    trends = {}
    for site in sites:
        on_rail = faults.filter(rail=site.rail)
        _, off_centre = distances(site, on_rail)
        if off_centre.min() <= NEAR_M:
            trends[site.rail, on_rail["start_m"][int(off_centre.argmin())]] = site.trend
    right = sum(trend == TRENDS[start_m] for (_, start_m), trend in trends.items())
    return f"{len(trends)} of {len(faults)}", right, len(sites) - len(trends)


def main():
    heading(
        "Places on simulated passes (four over 0.9 km, 3 m of GPS noise)",
        "seed",
        "findings",
        "on no fault",
        f"over {NEAR_M} m off centre",
        "median off centre",
        "faults with a site",
        "right trends",
        "other sites",
    )
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as folder:
            cart = railsense.simulate("cart", Path(folder), seed=seed)
            model, truth = railsense.train(cart), pl.read_csv(cart / "truth.csv")
            passes = sorted(cart.glob("passes/*.wav"))
            scans = [model.scan(path, route=cart / "route.geojson") for path in passes]
        findings = [found for scan in scans for found in scan.findings]
        false, errors = measure_findings(findings, truth)
        sites = measure_sites(railsense.compare(scans).sites, truth)
        row(
            seed,
            len(findings),
            false,
            (errors > NEAR_M).sum(),
            f"{np.median(errors):.1f} m",
            *sites,
        )


if __name__ == "__main__":
    main()
