import base64
import io
import json
import shlex
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import shapely
import soundfile
from report_scenes import HOSTILE, make_card, make_scan, page_data, tone

from railsense.reading.audacity import read_label_track
from railsense.reading.options import ReadOptions
from railsense.reporting import wording
from railsense.reporting.coverage import Coverage, all_windows, stretches
from railsense.reporting.excerpts import gather_excerpts
from railsense.reporting.review import train_command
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
    labels = read_label_track(tmp_path / "labels" / "run.txt")
    spans = [(label.start_s, label.end_s, label.text) for label in labels]
    assert spans == [(1.5, 3, "a b c"), (10, 11, "burn"), (30, 32, "burn")]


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


def test_a_run_in_reverse_swaps_the_rails_but_not_the_channels(tmp_path):
    write_reports([make_scan(found=BURNS, heading=-1)], make_card(), tmp_path)
    findings = page_data(tmp_path)["findings"]
    assert (findings["channel"], findings["rail"]) == (["left", "right"], ["right", "left"])


def test_normal_samples_are_assessed_apart_and_clear_of_findings_on_either_rail(tmp_path):
    scan = make_scan(found=BURNS, unheard=[("left", "clipping", 40, 50)])
    write_reports([scan, replace(make_scan("array"), path=None)], make_card(), tmp_path)
    samples = list(zip(*page_data(tmp_path)["review"]["normal_samples"].values(), strict=True))
    assert {recording for recording, *_ in samples} == {0}
    starts = {rail: [it[2] for it in samples if it[1] == rail] for rail in ("left", "right")}
    assert starts["right"] == [*range(8), *range(13, 28), *range(34, 60)]
    assert not [start for start in starts["left"] if 40 <= start <= 49]


def test_a_clip_shows_and_sounds_its_tone_at_its_true_level():
    scan = make_scan(found=BURNS)
    excerpts = gather_excerpts(scan.findings, [scan], make_card())
    found, normal = (excerpts["clips"][excerpts["pairs"][0][it]] for it in ("finding", "normal"))
    edges = np.array(excerpts["edges_hz"])
    steps = np.frombuffer(base64.b64decode(found["levels"]), np.uint8).reshape(len(edges) - 1, -1)
    density = 10 ** ((found["top_db"] - steps * excerpts["step_db"]) / 10).mean(axis=1)
    assert edges[density.argmax()] < 1000 < edges[density.argmax() + 1]
    assert density @ np.diff(edges) == pytest.approx(0.3**2 / 2, rel=0.1)
    assert loudest_hz(*decode_sound(found)) == 1000
    assert found["peak"] > 5 * normal["peak"]


def test_vibration_is_shifted_up_in_real_time_from_the_axis_that_departs():
    scan = make_scan(found=[("ax+az", "burn", 1, 2)], rate=100, channels=("ax+az",))
    usual = np.vstack([tone(10, 100, level=5), tone(0, 100) + 9.81])
    odd = np.vstack([tone(10, 100, level=5), tone(30, 100) + 9.81])
    scan = replace(scan, normal_excerpts={"ax+az": usual})
    excerpts = gather_excerpts(
        [replace(scan.findings[0], excerpt=odd)], [scan], make_card(100, IMU)
    )
    sound, rate = decode_sound(excerpts["clips"][excerpts["pairs"][0]["finding"]])
    assert excerpts["pairs"][0]["axis"] == "az"
    assert (len(sound) / rate, loudest_hz(sound, rate)) == (1, 30 + excerpts["shift_hz"])


def test_the_train_command_repeats_how_files_were_read():
    card = make_card(100, IMU, window_s=0.5, classes=["it's $fine"], normal="it's $fine")
    reading = ReadOptions.parse(rate=100, units="Acc X=g", columns="ax,az")
    assert shlex.split(train_command("r.csv", card, reading))[5:] == [
        *("--normal", "it's $fine", "--window", "0.5", "--rate", "100", "--columns", "ax,az"),
        *("--channels", "ax,az", "--units", "Acc X=g"),
    ]


def test_ten_hours_at_48_khz_with_a_finding_every_second_stay_under_20_mb(tmp_path):
    found = [(rail, "burn", at, at + 1) for at in range(0, 36000, 2) for rail in ("left", "right")]
    unheard = [(rail, "clipping", at + 1, at + 2) for rail, _, at, _ in found]
    write_reports(
        [make_scan("long.wav", 36000, found, unheard, rate=48000)], make_card(48000), tmp_path
    )
    page = (tmp_path / "report.html").read_bytes()
    assert len(page) < 20e6
    assert b"This page holds the worst 20,000 findings" in page
    assert len(json.loads((tmp_path / "findings.geojson").read_bytes())["features"]) == 36000


def test_reporting_a_scan_imports_no_heavy_library():
    code = "import sys, railsense.reporting.scan_folder; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "plotly", "scipy.signal", "sklearn", "torch"} & set(loaded)


def test_rounding_never_claims_full_coverage_or_sixty_seconds():
    shares = [wording.percent(share) for share in (0, 1e-5, 0.99999, 1)]
    assert shares == ["0.0%", "0.1%", "99.9%", "100.0%"]
    assert (wording.clock(3599.97), wording.duration(119.7)) == ("1:00:00.0", "2 min 00 s")
