"""Whole rides with known truth, scanned without a model."""

from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from real_rides import turned
from scenes import scan_alone

import railsense
from railsense import RailsenseError, RailsenseWarning, Recording
from railsense.learning.rides import learn_ride
from railsense.recording.recording import Block
from railsense.scanning.finished import scan_recording
from railsense.scanning.options import ScanOptions
from railsense.simulation.ride import Fault, Line, Sensor, simulate_ride
from railsense.track.fixes import Fixes

STOPS_M = (0, 600, 1200, 1700)
FAULTS = Fault("impact", 260, db=24), Fault("rough", 800, 80, db=12), Fault("quiet", 1400, 90)
LINE = Line(stops_m=STOPS_M, faults=FAULTS)


@cache
def ride():
    return simulate_ride(LINE, Sensor(), handled=[(0, 4)])


@cache
def scanned():
    return scan_alone(ride().recording)


def middles(scan):
    return ((scan.windows["start_s"] + scan.windows["end_s"]) / 2).to_numpy()


def reasons(scan, reason):
    return scan.windows["reason"].eq_missing(reason).to_numpy()


def on(scan, event):
    return [it for it in scan.findings if it.start_s < event.end_s and it.end_s > event.start_s]


def in_findings(scan, times):
    return np.any(
        [times < 0, *((it.start_s < times) & (times < it.end_s) for it in scan.findings)], 0
    )


@pytest.mark.parametrize(
    ("sensor", "options"),
    [
        (Sensor(hold=4), {}),
        (Sensor(rate=50, gravity=False), {"vehicle": "metro"}),
        (Sensor(rate=500, turned=(70, 20, 130), gain=2), {"engine": 0.25}),
    ],
)
def test_stops_and_handling_are_not_assessed_and_hold_no_finding(sensor, options):
    run = simulate_ride(LINE, sensor, handled=[(30, 36), (-5, np.inf)], **options)
    scan = scan_alone(run.recording)
    times = middles(scan)
    handled = run.during("handling", times, margin_s=-1)
    standing = run.during("standstill", times, margin_s=-2) & ~run.during(
        "handling", times, margin_s=3
    )
    # Without gravity only the level tells, and it is low for the first and last few metres.
    edge_s = 2 if sensor.gravity else 7
    running = ~run.during("standstill", times, margin_s=edge_s) & ~run.during(
        "handling", times, margin_s=3
    )
    assert reasons(scan, "standstill")[standing].mean() >= 0.95
    assert reasons(scan, "handling")[handled].all()
    assert (scan.windows["label"].to_numpy() == "not_assessed")[running].mean() <= 0.04
    assert not in_findings(scan, times[~running]).any()


@pytest.mark.parametrize("kind", ["impact", "rough", "quiet"])
def test_each_kind_is_found_where_it_is(kind):
    (event,) = ride().events(kind)
    found = max(on(scanned(), event), key=lambda it: it.end_s - it.start_s)
    assert (found.label, found.kind) == ("unknown", kind)
    assert (found.start_s, found.end_s) == pytest.approx((event.start_s, event.end_s), abs=1.6)
    assert not reasons(scanned(), "standstill")[ride().during(kind, middles(scanned()))].any()


def test_the_list_is_ranked_by_the_size_of_the_departure():
    blow, *others = scanned().findings
    (event,) = ride().events("impact")
    assert blow.peak_s == pytest.approx(event.peak_s, abs=0.05)
    assert blow.peak == pytest.approx(event.peak, rel=0.2)
    sizes = [abs(it.severity_db) for it in others]
    assert sizes == sorted(sizes, reverse=True)
    assert next(it for it in others if it.kind == "quiet").severity_db < -8
    assert len(others) <= 5


def test_the_way_the_sensor_lies_makes_no_difference():
    def listed(scan):
        return [(it.kind, it.start_s, it.end_s, round(it.severity_db, 1)) for it in scan.findings]

    assert listed(scan_alone(turned(ride().recording, 1))) == listed(scanned())
    model = railsense.Model(learn_ride(ride().recording, ScanOptions()))
    assert listed(model.scan(turned(ride().recording, 2))) == listed(scanned())


def test_regular_joints_are_ordinary_track_but_a_harder_blow_is_not():
    line = Line(stops_m=STOPS_M, faults=(Fault("impact", 850, db=27),), joints_m=18)
    run = simulate_ride(line, Sensor())
    blows = [it for it in scan_alone(run.recording).findings if it.kind == "impact"]
    assert blows[0].peak_s == pytest.approx(run.events("impact")[0].peak_s, abs=0.1)
    assert len(blows) <= 3  # of 94 joints


@pytest.mark.parametrize("kind", ["rough", "corrugation"])
def test_a_ride_that_is_half_bad_does_not_teach_that_as_normal(kind):
    run = simulate_ride(Line(stops_m=(0, 1100, 2200)).worn(0.5, kind), Sensor(rate=500))
    scan = scan_alone(run.recording)
    times = middles(scan)
    cruising = run.travel.speed_at(times) > 10
    bad, good = run.during(kind, times), ~run.during(kind, times, margin_s=1)
    assert in_findings(scan, times)[bad & cruising].mean() >= 0.8
    assert in_findings(scan, times)[good].mean() <= 0.1
    assert reasons(scan, "standstill")[cruising].mean() == 0


def test_a_wavelength_needs_a_speed_and_a_stated_speed_counts_only_while_moving():
    line = Line(stops_m=(0, 900, 1800), faults=(Fault("corrugation", 1300, 90, wavelength_m=0.25),))
    run = simulate_ride(line, Sensor(rate=500))
    (event,) = run.events("corrugation")
    kmh = 3.6 * float(run.travel.speed_at(event.start_s + 2))
    scan = scan_alone(run.recording, speed=kmh)
    assert next(it for it in on(scan, event) if it.kind == "rough").wavelength_mm == pytest.approx(
        250, rel=0.08
    )
    stood = scan.windows.filter(reason="standstill")
    assert stood["speed_kmh"].max() == 0
    assert (stood["end_m"] - stood["start_m"]).median() == 0


def test_a_measured_speed_outranks_the_signal():
    recording = simulate_ride(LINE, Sensor(), gps=True).recording
    fixes = recording.fixes
    towed = replace(
        fixes,
        speed=np.full(len(fixes), 8.0),
        latitude=fixes.latitude * np.nan,
        longitude=fixes.longitude * np.nan,
    )
    assert not reasons(scan_alone(replace(recording, fixes=towed)), "standstill").any()


@settings(max_examples=5)
@given(st.sets(st.integers(1, 30_000), max_size=60))
def test_a_stream_in_any_blocks_closes_the_findings_of_the_scan(cuts):
    recording, samples = ride().recording, ride().recording.samples
    stream = ride_model().stream(channels=recording.channels)
    edges = [0, *sorted(cuts), samples.shape[1]]
    events = [
        it for a, b in pairwise(edges) for it in stream.push(samples[:, a:b])
    ] + stream.close()
    closed = [it.finding for it in events if it.event == "close"]
    ours, theirs = (
        sorted((it.start_s, it.end_s, it.kind, it.peak_s, round(it.severity_db, 1)) for it in each)
        for each in (closed, scanned().findings)
    )
    assert ours == theirs


@cache
def ride_model():
    return railsense.Model(learn_ride(ride().recording, ScanOptions()))


def test_a_model_that_does_not_fit_says_so_and_clears_nothing():
    other = simulate_ride(LINE, Sensor(gain=5), vehicle="metro", seed=3).recording
    with pytest.warns(RailsenseWarning, match="The model does not fit"):
        scan = ride_model().scan(other)
    assert {it.kind for it in scan.findings} <= {"impact"}
    assert set(scan.windows["label"]) == {"not_assessed"}


def part(start_s, end_s):
    recording = ride().recording
    samples = recording.samples[:, round(start_s * recording.rate) : round(end_s * recording.rate)]
    return Recording.from_array(samples, recording.rate, channels=recording.channels)


def test_a_ride_without_running_or_with_too_little_says_so():
    stop = ride().events("standstill")[1]
    standing = part(stop.start_s + 2, stop.end_s - 1)
    with pytest.raises(RailsenseError, match="no running"):
        scan_alone(standing)
    with pytest.warns(RailsenseWarning, match="no running"):
        assert not ride_model().scan(standing).findings
    for seconds in (0.5, 3, 12):
        with pytest.raises(RailsenseError, match="too little"):
            scan_alone(part(25, 25 + seconds))


def test_one_command_scans_rides_of_different_sensors_as_train_and_scan_would(tmp_path, cli):
    for name, sensor in [("phone", Sensor(rate=50, gravity=False)), ("logger", Sensor(gain=3))]:
        recording = simulate_ride(LINE, sensor).recording
        columns = dict(
            zip(["ax (m/s^2)", "ay (m/s^2)", "az (m/s^2)"], recording.samples, strict=True)
        )
        time_s = np.arange(recording.samples.shape[1]) / recording.rate
        pl.DataFrame({"time (s)": time_s, **columns}).write_csv(tmp_path / f"{name}.csv")
    assert cli("scan", *tmp_path.glob("*.csv"), "-o", tmp_path / "both").returncode == 0
    assert cli("train", tmp_path / "logger.csv", "-o", tmp_path / "m").returncode == 0
    assert (
        cli("scan", tmp_path / "m", tmp_path / "logger.csv", "-o", tmp_path / "one").returncode == 0
    )
    both, one = (pl.read_csv(tmp_path / it / "findings.csv") for it in ("both", "one"))
    assert both.filter(recording="logger.csv").equals(one)
    assert {"impact", "rough"} <= set(both.filter(recording="phone.csv")["kind"])


def test_a_gap_in_a_ride_costs_only_its_own_time():
    recording, samples = ride().recording, ride().recording.samples
    blocks = [Block(0, samples[:, :2000]), Block(2600, samples[:, 2600:])]
    scan = scan_alone(replace(recording, blocks=lambda: iter(blocks)))
    assert scan.windows.filter(reason="gap").select("start_s", "end_s").rows() == [(10, 13)]
    assert scan.findings[0].peak_s == scanned().findings[0].peak_s


def steady(*gains_db, seconds=20):
    """White noise on three axes, with gravity, at one level after another."""
    gains = np.repeat(10 ** (np.array(gains_db) / 20), 100 * seconds)
    noise = np.random.default_rng(0).normal(size=(3, len(gains))) * [[0.15], [0.15], [0.3]]
    return Recording.from_array(
        noise * gains + [[0], [0], [9.81]], 100, channels=ride().recording.channels
    )


@pytest.mark.parametrize("gains_db", [(12, 12, 0, 0), (0, 0, 12, 12), (0, 12) * 3, (0, 12, 0)])
def test_good_track_between_rough_stretches_is_no_stop(gains_db):
    scan = scan_alone(steady(*gains_db))
    times = np.arange(len(gains_db)) * 20 + 10
    assert in_findings(scan, times).tolist() == [it > 0 for it in gains_db]
    assert not reasons(scan, "standstill").any()
    assert not reasons(scan, "handling").any()


def test_a_ride_that_mostly_stands_is_judged_by_its_running():
    scan = scan_alone(steady(*[-28] * 14, 0, 0))
    assert reasons(scan, "standstill")[middles(scan) < 278].all()
    assert not scan.findings


def test_a_measured_speed_explains_a_louder_stretch():
    recording, time_s = steady(0, 0, 0, 9, 9, 0), np.arange(0, 120, 0.25)
    speed = np.where((time_s > 60) & (time_s < 100), 22.0, 8.0)
    assert [it.kind for it in scan_alone(recording).findings if it.kind != "impact"] == ["rough"]
    assert not scan_alone(replace(recording, fixes=Fixes.of(time_s, speed=speed))).findings


def test_a_files_own_positions_show_its_stops_on_time(tmp_path):
    run = simulate_ride(Line(stops_m=STOPS_M), Sensor(rate=50))
    time_s = np.arange(run.recording.samples.shape[1]) / 50
    latitude, longitude = LINE.course().at(run.travel.at(time_s))
    columns = {
        "time (s)": time_s,
        "az": run.recording.samples[2],
        "lat": latitude,
        "lon": longitude,
    }
    pl.DataFrame(columns).write_csv(tmp_path / "ride.csv")
    scan = scan_alone(railsense.read(tmp_path / "ride.csv"))
    assert reasons(scan, "standstill")[run.during("standstill", middles(scan), margin_s=-2)].all()


def test_several_threads_give_the_same_scan():
    samples = ride().recording.samples
    blocks = [Block(at, samples[:, at : at + 900]) for at in range(0, samples.shape[1], 900)]
    recording = replace(ride().recording, blocks=lambda: iter(blocks))
    one, two = (
        scan_recording(ride_model().scorer, recording, ScanOptions(cores=it)) for it in (1, 2)
    )
    assert one.findings == two.findings != ()
    assert one.windows.equals(two.windows)


def test_the_excerpt_of_normal_track_lies_clear_of_every_finding():
    samples = ride().recording.samples
    (excerpt,) = scanned().normal_excerpts.values()
    windows = scanned().windows.filter(label="normal")
    spreads = [
        samples[:, round(200 * it) :][:, :200].var(axis=1).sum() for it in windows["start_s"]
    ]
    start_s = windows["start_s"][int(np.argmin(np.abs(spreads - excerpt.var(axis=1).sum())))]
    assert not in_findings(scanned(), start_s + np.linspace(-0.5, 1.5, 9)).any()


def test_a_model_of_single_windows_knows_a_stop():
    run = simulate_ride(LINE, Sensor(rate=50, gravity=False), vehicle="metro")
    seconds = np.arange(int(run.travel.duration_s))
    rough = run.during("rough", seconds + 0.5)
    samples, channels = run.recording.samples, run.recording.channels
    clips = [
        (
            Recording.from_array(samples[:, 50 * at : 50 * at + 50], 50, channels=channels),
            "rough" if rough[at] else "normal",
        )
        for at in seconds[run.travel.speed_at(seconds + 0.5) > 10]
    ]
    model = railsense.train(clips, jobs=1)
    assert model.card.running_db is not None
    scan = model.scan(run.recording)
    standing = run.during("standstill", middles(scan), margin_s=-2)
    assert (scan.windows["reason"].eq_missing("standstill").to_numpy()[standing]).mean() > 0.8


def test_a_known_loud_fault_is_no_hand_to_a_sensor_without_gravity():
    line = Line(stops_m=STOPS_M, faults=(Fault("rough", 750, 250, db=30),))
    run = simulate_ride(line, Sensor(rate=100, gravity=False), vehicle="metro")
    starts = np.arange(0, run.travel.duration_s - 3, 3)
    ends = [run.during("rough", starts + it) for it in (0, 3)]
    taken = (run.travel.speed_at(starts + 1.5) > 10) & (ends[0] == ends[1])
    spans = [
        {"recording": run.recording, "start_s": at, "end_s": at + 3}
        | {"label": "rough" if is_rough else "normal"}
        for at, is_rough in zip(starts[taken], ends[0][taken], strict=True)
    ]
    scan = railsense.train(spans, jobs=1).scan(run.recording)
    rough = run.during("rough", middles(scan), margin_s=-1)
    assert (scan.windows["label"].to_numpy()[rough] == "rough").mean() > 0.9
