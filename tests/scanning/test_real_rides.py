"""Floors on the real rides. The figures themselves come from the benchmark."""

from functools import cache

import numpy as np
import pytest
import real_rides as real
from scenes import scan_alone

import railsense

PICKED_UP_S = 700
"""When the phone is taken up at the end of the first metro ride."""


@cache
def scanned(shared, name):
    return scan_alone(real.read(shared, name))


def assert_motion_is_right(shared, scans):
    known = {name: real.stops(shared, name) for name in scans}
    counts = [real.motion_counts(scans[name], it) for name, it in known.items() if len(it)]
    stood, unheard, at_stop = np.divide(*sum(counts).T)
    assert stood >= 0.95
    assert unheard <= 0.04
    assert at_stop <= 0.05


def test_stops_are_known_and_hold_no_findings(shared):
    for names in (real.METRO, ["tram/phone_line3.csv"], ["bus/line31.csv"]):
        assert_motion_is_right(shared, {name: scanned(shared, name) for name in names})


def test_one_model_of_three_days_serves_the_fourth_too(shared):
    model = railsense.train([shared / "rides" / name for name in real.METRO[:3]])
    scans = {name: model.scan(shared / "rides" / name) for name in real.METRO}
    assert_motion_is_right(shared, scans)
    assert all(has_rough_spot(shared, name, scan) for name, scan in scans.items())
    assert max(it.end_s for it in scans[real.METRO[0]].findings) < PICKED_UP_S


def test_a_model_of_marks_knows_stops_and_a_hand(shared, tmp_path):
    _, model = real.reviewed(shared, real.METRO, tmp_path)
    scans = {name: model.scan(shared / "rides" / name) for name in real.METRO}
    assert_motion_is_right(shared, scans)
    assert max(it.end_s for it in scans[real.METRO[0]].findings) < PICKED_UP_S


@cache
def with_a_named_spot(shared):
    """Return a model like one that marks give: one loud stretch among ordinary ones."""
    spans = {"spot": [(185, 191), (192, 198)], "normal": [(105, 138), (295, 328), (372, 396)]}
    ride = {"recording": real.read(shared, real.METRO[0])}
    rows = [
        ride | {"label": label, "start_s": start_s, "end_s": end_s, "run": str(start_s)}
        for label, own in spans.items()
        for start_s, end_s in own
    ]
    return railsense.train(rows, recipe="spectrum-lr")


@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize(
    ("name", "start_s", "end_s"), [(real.METRO[0], 703, 710), (real.METRO[3], 0, 3.5)]
)
def test_the_phone_in_a_hand_is_no_finding(shared, name, start_s, end_s, labelled):
    scan = scanned(shared, name)
    if labelled:
        scan = with_a_named_spot(shared).scan(real.read(shared, name))
    assert not [it for it in scan.findings if it.end_s > start_s - 1 and it.start_s < end_s + 1]
    rows = scan.windows.filter(scan.windows["start_s"].is_between(start_s, end_s - 1))
    assert set(rows["reason"]) == {"handling"}


def has_rough_spot(shared, name, scan):
    arrival_s = real.stops(shared, name).filter(stop="Saint-Michel")["start_s"]
    return all(any(10 < at - it.peak_s < 20 for it in scan.findings[:8]) for at in arrival_s)


@pytest.mark.parametrize("name", real.METRO)
def test_the_rough_spot_before_saint_michel_is_there_every_day(shared, name):
    assert has_rough_spot(shared, name, scanned(shared, name))


@pytest.mark.parametrize("name", real.TRAMS)
def test_the_hardest_blows_lead_a_short_list_however_the_sensor_lies(shared, name):
    recording, scan = real.read(shared, name), scanned(shared, name)
    ranks = real.ranks_of_hardest(scan, recording)
    assert None not in ranks
    assert ranks[0] <= 3
    assert len(scan.findings) <= 3.5 * scan.duration_s / 60
    assert "clipping" not in scan.windows["reason"]
    other = scan_alone(real.turned(recording, 0))
    assert [it.peak_s for it in other.findings[:10]] == [it.peak_s for it in scan.findings[:10]]


def test_a_train_that_only_stands_is_not_learnt_from(shared):
    recording = real.read(shared, real.METRO[2])
    samples = recording.samples[:, round(420 * recording.rate) : round(508 * recording.rate)]
    with pytest.raises(railsense.RailsenseError, match="no running"):
        scan_alone(
            railsense.Recording.from_array(samples, recording.rate, channels=recording.channels)
        )


@pytest.mark.parametrize("block", [7, 10])
def test_corrugation_is_found_where_it_comes_and_goes(shared, block):
    parts = [
        real.corrugation(shared, it)[:, : 2000 * block * (50 // block)]
        for it in ("normal", "corrugated")
    ]
    blocks = np.stack([it.reshape(2, -1, 2000 * block) for it in parts], axis=2)
    flagged = real.flagged_seconds(scan_alone(real.rails(blocks.reshape(2, -1)), speed=68))
    normal, corrugated = flagged.reshape(-1, 2, block).mean(axis=(0, 2))
    assert corrugated >= 0.8
    assert normal <= 0.2


@pytest.mark.parametrize("seconds", [13, 52])
def test_corrugation_is_found_in_a_ride_that_is_much_of_it(shared, seconds):
    corrugated = real.corrugation(shared, "corrugated")[:, : 2000 * seconds]
    scan = scan_alone(
        real.rails(np.hstack([corrugated, real.corrugation(shared, "normal")])), speed=68
    )
    flagged = real.flagged_seconds(scan)
    assert flagged[:seconds].mean() >= 0.8
    assert flagged[seconds:].mean() <= 0.2
    longest = max(scan.findings, key=lambda it: it.end_s - it.start_s)
    assert (longest.kind, longest.wavelength_mm) == ("rough", pytest.approx(248, rel=0.1))


def test_a_model_of_marks_names_them_and_keeps_the_rest_of_the_list(shared, tmp_path):
    before, model = real.reviewed(shared, ["tram/phone_line3.csv"], tmp_path)
    after = model.scan(real.read(shared, "tram/phone_line3.csv")).findings
    worst = before.findings[0]
    assert (after[0].label, after[0].kind, after[0].peak_s) == ("impact", "impact", worst.peak_s)
    assert after[0].severity_db == pytest.approx(worst.severity_db, abs=1)
    assert all(real.among(it, after) for it in before.findings[:10])
