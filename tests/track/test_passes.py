"""Several passes over one line, through `scan` and `compare`: each fault is one site."""

import json

import numpy as np
import polars as pl
import pytest
import scenes
from logs import LAP_M, degrees, on_ring

import railsense
from railsense.scanning.locate import locate
from railsense.scanning.results import Finding
from railsense.track.assets import Asset, Assets
from railsense.track.journey import Journey

pytestmark = pytest.mark.filterwarnings("ignore::railsense.RailsenseWarning")

FAULTS = (("hum", "left", 150), ("whine", "right", 420))
LENGTH_M = 40


def write_pass(folder, number, halts_m, *, faults=FAULTS, clock_s=0.0, beside_m=0.0):
    """Write the sound and the log of a run along the ring that waits at each of `halts_m`."""
    rng, speeds = np.random.default_rng(number), [np.zeros(60)]
    for leg_m in np.diff(halts_m):
        ramp = np.arange(round(10 * (abs(leg_m) / 12 + 8))) * 0.15
        leg = np.minimum(np.minimum(ramp, ramp[::-1]), 12)
        speeds += [leg * leg_m / leg.sum() * 10, np.zeros(80)]
    speed = np.concatenate(speeds)
    times, metres = np.arange(len(speed)) / 10, halts_m[0] + speed.cumsum() / 10
    fine = np.arange(round(times[-1] * scenes.RATE)) / scenes.RATE
    at, moving = np.interp(fine, times, metres) % LAP_M, np.interp(fine, times, speed)
    sound = rng.normal(0, 0.02, (2, len(fine))) * np.clip(abs(moving) / 4, 0.02, 1)
    for label, rail, start_m in faults:
        tone = 0.1 * np.sin(2 * np.pi * scenes.TONES[label] * fine)
        tone *= (at > start_m) & (at < start_m + LENGTH_M)
        sound += tone * [(moving > 0) == (rail == "left"), (moving > 0) != (rail == "left")]
    scenes.write(folder / f"{number}.wav", sound)
    east, north = on_ring(metres[::10]) + rng.normal(0, 2, (2, len(metres[::10])))
    latitude, longitude = degrees(east, north + beside_m)
    log = {"time": times[::10] + clock_s, "latitude": latitude, "longitude": longitude}
    pl.DataFrame(log).write_csv(folder / f"{number}.csv")


def write_route(path, *lines):
    parts = [np.column_stack(degrees(*line)[::-1]).tolist() for line in lines]
    path.write_text(json.dumps({"type": "MultiLineString", "coordinates": parts}))
    return path


def scanned(tmp_path, **options):
    batch = railsense.scan(scenes.model(), tmp_path / "in", tmp_path / "out", jobs=1, **options)
    return batch, railsense.compare(tmp_path / "out")


def named(items):
    """Leave out the `unknown` of starting and braking, which the small model never heard."""
    return [it for it in items if it.label != "unknown"]


def assert_on_faults(items, times, faults=FAULTS):
    found = sorted(
        (it.label, it.rail, (it.start_m + it.end_m - LENGTH_M) / 2) for it in named(items)
    )
    assert found == [(*it[:2], pytest.approx(it[2], abs=10)) for it in sorted(times * faults)]


def test_passes_in_both_directions_without_a_route_share_chainage_and_rails(tmp_path):
    write_pass(tmp_path / "in", 1, (0, 600))
    write_pass(tmp_path / "in", 2, (750, 60))
    batch, compared = scanned(tmp_path)
    assert_on_faults(batch.findings, 2)
    assert_on_faults(compared.sites, 1)
    back = batch.scans[1]
    assert back.windows["start_m"][0] == pytest.approx(750, abs=10)
    assert set(back.windows["direction"]) == set(back.ticks["direction"]) == {-1}
    assert all(it.start_m <= it.peak_m <= it.end_m for it in back.findings)
    table = pl.read_csv(tmp_path / "out/findings.csv").filter(pl.col("label") != "unknown")
    assert set(table["label", "rail"].iter_rows()) == {it[:2] for it in FAULTS}


def test_one_recording_out_and_back_meets_each_fault_twice(tmp_path):
    write_pass(tmp_path / "in", 1, (0, 600, 0))
    write_pass(tmp_path / "in", 2, (0, 600))
    batch, compared = scanned(tmp_path)
    assert_on_faults(batch.scans[0].findings, 2)
    assert_on_faults(compared.sites, 1)


def test_a_double_track_is_one_line(tmp_path):
    east, north = on_ring(np.arange(0, 700, 20))
    route = write_route(tmp_path / "route.geojson", (east, north), (east[::-1], north[::-1] + 4))
    write_pass(tmp_path / "in", 1, (0, 600))
    write_pass(tmp_path / "in", 2, (600, 0), beside_m=4)
    _, compared = scanned(tmp_path, route=route)
    assert_on_faults(compared.sites, 1)
    assert [site.seen for site in named(compared.sites)] == [2, 2]


def test_runs_over_a_rings_seam_do_not_clear_faults_that_they_never_came_near(tmp_path):
    route = write_route(tmp_path / "route.geojson", on_ring(np.linspace(0, LAP_M, 300)))
    write_pass(tmp_path / "in", 1, (0, 600))
    for number in 2, 3:
        write_pass(tmp_path / "in", number, (-200, 100))
    batch, compared = scanned(tmp_path, route=route)
    assert (batch.scans[1].windows["end_m"] - batch.scans[1].windows["start_m"]).max() < 20
    assert [(site.seen, site.passes) for site in named(compared.sites)] == [(1, 1)] * 2


def test_a_clock_that_is_seconds_off_moves_no_fault(tmp_path):
    for number, clock_s in enumerate((0, 3, -3)):
        write_pass(tmp_path / "in", number, (0, 300, 600), clock_s=clock_s)
    batch, compared = scanned(tmp_path)
    assert_on_faults(batch.findings, 3)
    assert [site.trend for site in named(compared.sites)] == ["steady"] * 2
    assert "s behind the GPS log" in " ".join(batch.scans[1].problems)


@pytest.mark.parametrize(
    ("assets", "label", "confidence", "kind", "expected"),
    [
        ([Asset("joint 4", 100, 100)], "unknown", 1, "impact", "joint 4"),
        ([Asset("J4", 100, 100, type="weld")], "unknown", 1, "rough", None),
        ([Asset("joint 4", 100, 100)], "wheel_burn", 0.99, "impact", None),
        ([Asset("joint 4", 100, 100)], "wheel_burn", 0.6, "impact", "joint 4"),
        ([Asset("joint 4", 100, 100)], "rail_joints", 0.99, "impact", "joint 4"),
        ([Asset("joint", at, at) for at in range(0, 300, 25)], "unknown", 1, "impact", None),
        ([Asset("switch", 90, 120)], "unknown", 1, "rough", "switch"),
        ([Asset("switch", 90, 120)], "unknown", 1, "quiet", None),
    ],
)
def test_an_asset_excuses_only_what_it_ordinarily_causes(assets, label, confidence, kind, expected):
    finding = Finding("run", "left", label, 9.5, 10.5, confidence, kind=kind)
    assert locate([finding], Journey(speed=10), Assets(assets))[0].expected == expected


def test_without_a_direction_a_finding_names_no_rail():
    finding = Finding("run", "left", "hum", 9, 11, 1, peak_s=10.5)
    (blind,), (placed,) = (locate([finding], Journey(speed=it), Assets()) for it in (None, 10))
    assert (blind.rail, blind.peak_m, blind.error_m) == (None, None, None)
    assert (placed.rail, placed.peak_m) == ("left", 105)
