"""`compare`: what it finds on the real metro, how well passes agree, and one more pass in 200.

python -m benchmarks.history [metro] [agreement] [scale]
"""

import shutil
import sys
import tempfile
import warnings
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from scipy.ndimage import gaussian_filter1d

import railsense
from benchmarks.harness import DATA, RAILSENSE, heading, process, row
from railsense import Finding, Scan
from railsense.api.arguments import scan_options
from railsense.history.memo import Memo
from railsense.history.placing import place_rides
from railsense.history.rides import boil_down
from railsense.learning.rides import learn_ride
from railsense.scanning.finished import scan_recording
from railsense.scanning.folder import write_scans
from railsense.scanning.tables import WINDOW_COLUMNS, schema
from railsense.simulation.cart.passes import ageing_line, simulate_pass

RIDES = DATA.parent / "rides"
BURN_M = 110
LINE_M, SPEED, PASSES = 50_000, 60 / 3.6, 200
OCTAVES = [f"hz_{2**it}" for it in range(3, 14)]


def stronger(ride, at_s, db, folder):
    """Scan a copy of a metro ride in which 3 s of all axes are stronger."""
    copy = folder / "changed" / ride.name
    copy.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(ride / "Metadata.csv", copy / "Metadata.csv")
    table = pl.read_csv(ride / "Accelerometer.csv")
    inside = (pl.col("seconds_elapsed") - pl.col("seconds_elapsed").min() - at_s).abs() <= 1.5
    gain = pl.when(inside).then(10 ** (db / 20)).otherwise(1)
    table.with_columns(pl.col("x", "y", "z") * gain).write_csv(copy / "Accelerometer.csv")
    recording, options = railsense.read(copy), scan_options()
    scan = scan_recording(learn_ride(recording, options), recording, options)  # with no report
    return replace(scan, start=datetime(2030, 1, 1, tzinfo=UTC))


def trials(folder, count):
    """Yield each ride's scan as the latest, with its changed copies and the three other scans."""
    rides = sorted((RIDES / "metro").iterdir())
    scans = railsense.scan(None, rides, folder / "metro", jobs=1).scans
    stops, rng = pl.read_csv(RIDES / "standing.csv"), np.random.default_rng(0)
    for ride, scan in zip(rides, scans, strict=True):
        # From the first stop to the last that is listed, by the recordists' own labels.
        stood = stops.filter(ride=f"metro/{ride.name}").select("start_s", "end_s").to_numpy()
        ran = zip(stood[:-1, 1], stood[1:, 0], strict=True)
        times = np.concatenate([np.arange(start + 1.5, end - 1.5, 0.1) for start, end in ran])
        changed = [
            (db, at_s, stronger(ride, at_s, db, folder))
            for at_s in rng.choice(times, count)
            for db in (9, 6)
        ]
        latest = replace(scan, start=datetime(2030, 1, 1, tzinfo=UTC))
        yield latest, changed, [it for it in scans if it is not scan]


def judge(others, latest, at_s=-np.inf):
    """Return whether the changed 3 s are a changed site, and how many other sites are new."""
    found, new = False, 0
    for site in railsense.compare([*others, latest]).sites:
        visit = site.history[-1]
        if visit.state == "seen" and visit.start_s <= at_s + 1.5 and visit.end_s >= at_s - 1.5:
            found |= site.trend in ("new", "growing", "returned") and (site.change_db or 0) >= 3
        else:
            new += site.trend == "new"
    return found, new


def metro(folder, count=25):
    columns = "latest ride", "found at 9 dB", "found at 6 dB", "new if unchanged", "most other new"
    heading(f"3 s made stronger at {count} random places", *columns)
    for latest, changed, others in trials(folder, count):
        results = np.array([judge(others, scan, at_s) for _, at_s, scan in changed])
        shares = (f"{it:.0%}" for it in results[:, 0].reshape(-1, 2).mean(axis=0))
        row(latest.recording, *shares, judge(others, latest)[1], results[:, 1].max())


def agreement(folder, seeds=6):
    columns = "its worst spread", "its worst error", "spread anywhere, median", "9 in 10"
    heading("A wheel burn in four passes", "clocks", "route", *columns)
    model = railsense.train(railsense.simulate("cart", folder / "cart", passes=1), jobs=1)
    for off_s, route in (0, True), (5, True), (5, False):
        spreads, errors, anywhere = [], [], []
        for seed in range(seeds):
            rng, scans, travels = np.random.default_rng(seed), [], []
            for day in range(4):
                start = datetime(2026, 1, 1 + day, tzinfo=UTC)
                made = simulate_pass(
                    ageing_line(day, 4), reverse=day % 2, start=start, seed=4 * seed + day
                )
                fixes = replace(made.fixes, time_s=made.fixes.time_s + rng.uniform(-off_s, off_s))
                recording = replace(made.recording, name=f"day {day}", fixes=fixes)
                line = {"route": folder / "cart/route.geojson"} if route else {}
                scans.append(model.scan(recording, **line))
                travels.append(made.travel)
            placed = place_rides([boil_down(scan) for scan in scans], {}, Memo()).placed
            found = [
                np.interp(travel.time_at(np.arange(60.0, 840, 10)), it.ride.time_s, it.places)
                for it, travel in zip(placed, travels, strict=True)
            ]
            anywhere += np.ptp(found, axis=0).tolist()
            sites = railsense.compare(scans).sites
            burn = min(sites, key=lambda site: abs(sum(site.span) / 2 - BURN_M) - site.seen)
            peaks = [it.peak if it.peak is not None else np.inf for it in burn.history]
            spreads.append(np.ptp(peaks))
            errors.append(abs(np.mean(peaks) - BURN_M))
        figures = max(spreads), max(errors), *np.nanpercentile(anywhere, [50, 90])
        row(f"up to {off_s} s off", "yes" if route else "no", *(f"{it:.1f} m" for it in figures))


def long_pass(day, *, gps, ticks):
    """Make up the scan of one pass. The line has 100 faults; each pass adds 50 chance findings."""
    line, rng = np.random.default_rng(0), np.random.default_rng([1, day])
    wear = gaussian_filter1d(line.normal(size=(3, LINE_M)), 3) * 7
    curves = gaussian_filter1d(line.normal(size=LINE_M), 40) * 6
    faults = line.uniform(100, LINE_M - 100, 100)
    time_s = np.arange(0.125, 1.2 * LINE_M / SPEED, 0.25)
    speed = SPEED * (1 + 0.1 * np.sin(time_s / 40 + rng.uniform(0, 6)))
    gone = speed.cumsum() / 4
    time_s, speed, gone = (it[gone < LINE_M] for it in (time_s, speed, gone))
    way = -1 if day % 2 else 1
    true_m = gone if way > 0 else LINE_M - gone
    logged_m = true_m + gaussian_filter1d(rng.normal(size=len(gone)), 8) * 6
    name, cells = f"pass_{day:03}.csv", true_m.astype(int).clip(0, LINE_M - 1)
    chainage = logged_m if gps else np.full(len(gone), np.nan)
    place = {"latitude": 47 + chainage / 111_171, "longitude": 8 + 0 * chainage}
    tables, windows, findings = [], [], []
    for side, channel in enumerate(["left", "right"][::way] if gps else ["ax+ay+az"]):
        level = wear[side, cells] + 20 * np.log10(speed) + rng.uniform(-4, 4)
        for spot in [*faults[side :: 2 if gps else 1], *rng.uniform(100, LINE_M - 100, 25)]:
            near = np.flatnonzero(abs(true_m - spot) < 12)
            level[near] += 10
            start_s, end_s = time_s[near[[0, -1]]].tolist()
            start_m, end_m = np.sort(chainage[near[[0, -1]]]).tolist() if gps else (None, None)
            found = Finding(name, channel, "unknown", start_s, end_s, 0.9, rng.normal(10, 1))
            findings.append(replace(found, start_m=start_m, end_m=end_m, kind="rough"))
        octaves = OCTAVES if gps else ["hz_2", "hz_4", *OCTAVES[:4]]
        columns = {it: level + rng.normal(0, 2, len(level)) for it in octaves}
        push = np.nan * speed if gps else way * curves[cells] + rng.normal(0, 0.03, len(cells))
        columns |= {"push_1": np.gradient(speed) * 4 + 0 * push, "push_2": push}
        columns |= {"chainage_m": chainage, "speed_kmh": 3.6 * speed + 0 * chainage, **place}
        tables.append(
            pl.DataFrame(
                {"channel": channel, "time_s": time_s, **columns}, nan_to_null=True
            ).with_columns(pl.col("^hz_.*$").cast(pl.Float32), reason=pl.lit(None, pl.String))
        )
        ends = np.sort([chainage[:-4:2], chainage[4::2]], axis=0).round(1)
        windows.append(
            {"recording": name, "channel": channel, "label": "normal", "direction": way}
            | {"start_s": time_s[:-4:2], "end_s": time_s[4::2], "start_m": ends[0]}
            | {"end_m": ends[1], "confidence": rng.random(ends.shape[1]).round(6)}
            | {key: it[2:-2:2].round(6) for key, it in place.items()}
        )
    listed = [pl.DataFrame(schema=schema(WINDOW_COLUMNS))]
    listed += [pl.DataFrame(it, nan_to_null=True) for it in windows]
    return Scan(
        name,
        tuple(findings),
        pl.concat(listed, how="diagonal_relaxed").sort("start_s"),
        float(time_s[-1]),
        "normal",
        start=datetime(2024, 1, 1, tzinfo=UTC) + timedelta(days=day),
        basis="route" if gps else None,
        route="line" if gps else None,
        ticks=pl.concat(tables) if ticks else None,
    )


def scale(folder):
    heading(f"One more pass after {PASSES} of 50 km", "scans", "first time", "one more", "memory")
    for title, gps, ticks in [
        ("Stereo sound, on a route", True, True),
        ("A phone, no GPS", False, True),
        ("Format 1: findings and windows only", True, False),
    ]:
        for name, days in ("old", range(PASSES)), ("new", [PASSES]):
            (folder / name).mkdir()
            write_scans([long_pass(day, gps=gps, ticks=ticks) for day in days], folder / name)
        command = *RAILSENSE, "compare", "-o", folder / "line", folder / "old"
        first, again = process(*command), process(*command, folder / "new")
        times = (f"{it.seconds:.1f} s ({it.cpu_seconds:.1f} s of CPU)" for it in (first, again))
        row(title, *times, f"{again.megabytes:.0f} MB")
        for name in "old", "new", "line":
            shutil.rmtree(folder / name)


if __name__ == "__main__":
    warnings.simplefilter("ignore", railsense.RailsenseWarning)
    for part in sys.argv[1:] or ["metro", "agreement", "scale"]:
        with tempfile.TemporaryDirectory() as name:
            globals()[part](Path(name))
