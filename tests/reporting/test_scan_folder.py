import base64
import io
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import shapely
import soundfile
from report_scenes import HOSTILE, make_card, make_profile, make_scan, page_data, tone

from railsense.reading.labels import read_label_track
from railsense.reporting import wording
from railsense.reporting.claims import model_claims
from railsense.reporting.coverage import Coverage, all_windows, stretches, unassessed
from railsense.reporting.scan_folder import write_reports

BURNS = [("left", "burn", 30.0, 32.0), ("right", "burn", 10.0, 11.0)]
IMU = [("ax", "m/s^2"), ("az", "m/s^2")]


def decode_sound(clip):
    return soundfile.read(io.BytesIO(base64.b64decode(clip["sound"].partition(",")[2])))


def loudest_hz(sound, rate):
    return np.abs(np.fft.rfft(sound)).argmax() * rate / len(sound)


def test_geojson_has_every_finding_with_longitude_first(tmp_path):
    scans = [make_scan(found=BURNS), make_scan(HOSTILE[2], found=BURNS[:1], heading=None)]
    write_reports(scans, make_card(), tmp_path)
    first, unplaced, last = json.loads((tmp_path / "findings.geojson").read_bytes())["features"]
    assert shapely.from_geojson(json.dumps(first)) == shapely.Point(8.00375, 47.001)
    assert (unplaced["geometry"], unplaced["properties"]["recording"]) == (None, HOSTILE[2])
    assert last["properties"] == scans[0].findings[1].row()


def test_label_tracks_read_back_in_time_order_with_one_line_a_label(tmp_path):
    write_reports([make_scan(found=[*BURNS, ("left", "a\tb\nc", 1.5, 3.0)])], make_card(), tmp_path)
    labels = read_label_track(tmp_path / "labels" / "run.txt", tmp_path)
    spans = [(label.start_s, label.end_s, label.label, label.channel) for label in labels]
    assert spans == [
        (1.5, 3, "a b c", "left"),
        (10, 11, "burn", "right"),
        (30, 32, "burn", "left"),
    ]


@pytest.mark.parametrize(
    ("heading", "text"),
    [(-1, "unknown [impact, right rail, left channel]"), (None, "unknown [impact, left channel]")],
)
def test_a_label_track_tells_the_kind_and_the_rail_from_the_channel(tmp_path, heading, text):
    scan = make_scan(found=[("left", "unknown", 1.0, 2.0)], heading=heading)
    scan = replace(scan, findings=(replace(scan.findings[0], kind="impact"),))
    write_reports([scan], make_card(), tmp_path)
    assert (tmp_path / "labels" / "run.txt").read_text().endswith(f"\t{text}\n")


def test_each_recording_has_its_own_track_whatever_its_name(tmp_path):
    names = ["a.wav", "a.flac", "A.wav", "x/y.wav", "x_y.wav", "../up", "/top", "é" * 300, *HOSTILE]
    write_reports([make_scan(name, 2) for name in names], make_card(), tmp_path)
    tracks = list(tmp_path.rglob("*.txt"))
    assert {track.parent for track in tracks} == {tmp_path / "labels"}
    assert len({track.name.lower() for track in tracks}) == len(names)


def test_coverage_counts_each_moment_of_each_rail_once():
    unheard = [("left", "clipping", 10, 11), ("right", "dead channel", 0, 20)]
    windows = all_windows([make_scan(seconds=20, unheard=unheard), make_scan("b", 5, heading=None)])
    joined = stretches(windows)
    coverage = Coverage.measure(windows, joined)
    assert joined.drop_nulls("reason").select("rail", "start_s", "end_s").rows() == [
        ("left", 10.25, 10.75),
        ("right", 0, 20),
    ]
    assert coverage.assessed == pytest.approx(29.5 / 50)
    assert coverage.by_recording == pytest.approx([19.5 / 40, 1])
    assert [(it["reason"], it["share"]) for it in coverage.reasons] == [
        ("dead channel", pytest.approx(0.4)),
        ("clipping", pytest.approx(0.01)),
    ]
    assert coverage.speed_unknown == pytest.approx(10 / 29.5)
    assert coverage.travelled_km == pytest.approx(0.2)


def test_a_stop_is_one_row_whatever_its_reasons_and_rails():
    parts = [("untrained speed", 9, 10.5), ("standstill", 10, 20), ("untrained speed", 19.5, 21)]
    unheard = [(rail, *part) for rail in ("left", "right") for part in parts]
    scan = make_scan(unheard=[*unheard, ("left", "clipping", 40, 42)])
    rows = unassessed(stretches(all_windows([scan]))).sort("start_s")
    assert rows.select("rail", "reason", "start_s", "end_s").rows() == [
        ("left, right", "untrained speed, standstill", 9.25, 20.75),
        ("left", "clipping", 40.25, 41.75),
    ]


def test_a_run_in_reverse_swaps_the_rails_but_not_the_channels(tmp_path):
    scan = make_scan(found=BURNS[:1], unheard=[("left", "clipping", 40, 42)], heading=-1)
    profile = make_profile(scan).filter(channel="left")
    write_reports([replace(scan, profile=profile)], make_card(), tmp_path)
    data = page_data(tmp_path)
    assert (data["items"]["channel"], data["items"]["rail"]) == (["left"], ["right"])
    assert data["stretches"]["rail"][data["stretches"]["reason"].index("clipping")] == "right"
    assert set(data["profile"]["rail"]) == {"right"}


@pytest.mark.parametrize(("north", "together"), [(0, True), (0.1, False), (None, False)])
def test_rides_without_a_route_are_charted_together_only_if_on_one_line(tmp_path, north, together):
    one, other = (replace(make_scan(name), basis="travelled") for name in "ab")
    moved = other.windows.with_columns(latitude=other.windows["latitude"] + north)
    write_reports([one, replace(other, windows=moved)], make_card(), tmp_path)
    assert page_data(tmp_path)["one_line"] is together


def test_a_long_profile_is_thinned_and_keeps_its_peak(tmp_path, monkeypatch):
    monkeypatch.setattr("railsense.reporting.profile.MAX_ROWS", 20)
    scan = make_scan()
    write_reports([replace(scan, profile=make_profile(scan))], make_card(), tmp_path)
    profile = page_data(tmp_path)["profile"]
    assert (len(profile["peak"]), max(profile["peak"]), max(profile["m_1_3"])) == (20, 4.3, -11)
    assert "mm_10_30" not in profile


def test_a_clip_shows_and_sounds_its_tone_at_its_true_level(tmp_path):
    write_reports([make_scan(found=BURNS)], make_card(), tmp_path)
    data = page_data(tmp_path)
    found, normal = (data["clips"][data["pairs"]["0"][it]] for it in ("finding", "normal"))
    edges = np.array(found["edges_hz"])
    steps = np.frombuffer(base64.b64decode(found["levels"]), np.uint8).reshape(len(edges) - 1, -1)
    density = 10 ** ((found["top_db"] - steps * found["step_db"]) / 10).mean(axis=1)
    assert edges[density.argmax()] < 1000 < edges[density.argmax() + 1]
    assert density @ np.diff(edges) == pytest.approx(0.3**2 / 2, rel=0.1)
    assert loudest_hz(*decode_sound(found)) == 1000
    assert found["peak"] > 5 * normal["peak"]


def test_rides_without_a_model_each_keep_their_own_rate_and_axis(tmp_path):
    shaken = make_scan("a.csv", found=[("ax+az", "burn", 1, 2)], rate=100, channels=("ax+az",))
    usual = np.vstack([tone(10, 100, level=5), tone(0, 100) + 9.81])
    odd = np.vstack([tone(10, 100, level=5), tone(30, 100) + 9.81])
    shaken = replace(
        shaken,
        findings=(replace(shaken.findings[0], excerpt=odd),),
        normal_excerpts={"ax+az": usual},
        own_card=make_card(100, IMU),
    )
    heard = replace(make_scan(found=BURNS[:1]), normal_excerpts={}, own_card=make_card())
    write_reports([shaken, heard], None, tmp_path)
    data = page_data(tmp_path)
    vibration, sound = (data["clips"][data["pairs"][it]["finding"]] for it in "01")
    samples, rate = decode_sound(vibration)
    assert (vibration["axis"], vibration["unit"], len(samples) / rate) == ("az", "m/s^2", 1)
    assert loudest_hz(samples, rate) == 30 + vibration["shift_hz"]
    assert (loudest_hz(*decode_sound(sound)), data["pairs"]["1"]["normal"]) == (1000, None)


def claims(support, interval, **events):
    classes = {"burn": {"support": support}, "normal": {"support": 400}}
    scores = {"accuracy": 1.0, "accuracy_interval": interval, "split": "by run", "classes": classes}
    return model_claims(make_card(scores=scores | {"events": events or None}))


def test_the_doubt_names_what_there_was_too_little_of():
    assert "9 windows of its smallest class" in claims(9, None)[0].text
    assert "score: 3 labelled faults" in claims(200, None, labelled=3)[0].text


def test_a_model_of_three_findings_claims_no_score_and_owns_its_false_alarms():
    alarms, score = claims(9, [1.0, 1.0], labelled=3, found=3, false_alarms_per_hour=234.4)
    assert "3 of 3 labelled faults, with 234 false alarms an hour" in alarms.text
    assert (alarms.doubt, score.doubt, "%" in score.text) == (True, True, False)


def test_an_interval_of_no_width_is_not_stated():
    assert "interval" not in claims(200, [1.0, 1.0])[0].text
    assert "(95% interval 98.0% to 100.0%)" in claims(200, [0.98, 1.0])[0].text


def test_ten_hours_at_48_khz_with_a_finding_every_second_stay_under_20_mb(tmp_path):
    found = [(rail, "burn", at, at + 1) for at in range(0, 36000, 2) for rail in ("left", "right")]
    unheard = [(rail, "clipping", at + 1, at + 2) for rail, _, at, _ in found]
    scan = make_scan("long.wav", 36000, found, unheard, rate=48000)
    write_reports([replace(scan, profile=make_profile(scan))], make_card(48000), tmp_path)
    page = (tmp_path / "report.html").read_bytes()
    assert len(page) < 20e6
    assert b"This page holds the worst 20,000 findings" in page
    assert len(json.loads((tmp_path / "findings.geojson").read_bytes())["features"]) == 36000


def test_reporting_a_scan_imports_no_heavy_library():
    code = "import sys, railsense.reporting.scan_folder; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"flask", "matplotlib", "plotly", "scipy.signal", "sklearn", "torch"} & set(loaded)


def test_rounding_never_claims_full_coverage_or_sixty_seconds():
    shares = [wording.percent(share) for share in (0, 1e-5, 0.99999, 1)]
    assert shares == ["0.0%", "0.1%", "99.9%", "100.0%"]
    assert (wording.clock(3599.97), wording.duration(119.7)) == ("1:00:00.0", "2 min 00 s")
