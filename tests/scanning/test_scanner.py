import os
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import RATE, class_folders, labels_within, model, scan, track, write
from scipy.signal import resample_poly
from signals import G, table_text

import railsense
from railsense import Channel, RailsenseError, Recording
from railsense.recording.recording import Block


def run(*pieces):
    return np.hstack([track(label, seconds, at) for at, (label, seconds) in enumerate(pieces)])


def spans(scanned):
    return sorted((it.start_s, it.end_s, it.channel, it.label) for it in scanned.findings)


def test_a_finding_names_its_rail():
    stereo = np.vstack([run(("normal", 12)), run(("normal", 4), ("whine", 3), ("normal", 5))])
    (finding,) = scan(stereo).findings
    assert (finding.channel, finding.label) == ("right", "whine")
    assert (finding.start_s, finding.end_s) == pytest.approx((4, 7), abs=0.5)


@given(st.sets(st.integers(1, 20 * RATE - 1), max_size=40))
def test_any_blocks_give_the_same_scan(cuts):
    samples = run(("normal", 5), ("hum", 2.2), ("whine", 3), ("normal", 9.8))
    edges = [0, *sorted(cuts), samples.shape[1]]
    blocks = [Block(a, samples[:, a:b]) for a, b in pairwise(edges)]
    whole = Recording.from_array(samples, RATE)
    ours, theirs = model().scan(replace(whole, blocks=lambda: iter(blocks))), model().scan(whole)
    assert spans(ours) == spans(theirs) != []
    np.testing.assert_allclose(ours.windows["confidence"], theirs.windows["confidence"], atol=1e-4)


def test_what_was_not_heard_is_not_assessed_and_the_rows_cover_everything():
    stereo = track("normal", 20.3, 0, channels=2)
    stereo[:, 2 * RATE + 300 : 5 * RATE] = 0
    stereo[1, 8 * RATE : 11 * RATE] = 0.2
    blocks = [Block(0, stereo[:, : 13 * RATE]), Block(20 * RATE, stereo[:, 20 * RATE :])]
    scanned = model().scan(replace(Recording.from_array(stereo, RATE), blocks=lambda: iter(blocks)))
    assert labels_within(scanned, 2.5, 5, "left") == {("not_assessed", "silence")}
    assert labels_within(scanned, 1.5, 2.5, "left") == {("not_assessed", "partial silence")}
    assert labels_within(scanned, 8, 11, "right") == {("not_assessed", "dead channel")}
    assert labels_within(scanned, 8, 11, "left") == {("normal", None)}
    assert labels_within(scanned, 13, 20, "left") == {("not_assessed", "gap")}
    assert labels_within(scanned, 20, 21, "left") == {("not_assessed", "too short")}
    left = scanned.windows.filter(channel="left")
    assert (left["start_s"][0], left["end_s"][-1]) == (0, 20.3)
    assert (left["start_s"][1:] <= left["end_s"][:-1]).all()


def test_an_untrained_speed_clears_no_track_but_still_shows_a_fault(tmp_path):
    trained = railsense.train(class_folders(tmp_path), speed=40)
    samples = run(("normal", 4), ("hum", 4))
    assert labels_within(scan(samples, trained, speed=45), 0, 4) == {("normal", None)}
    fast = scan(samples, trained, speed=90)
    assert labels_within(fast, 0, 4) == {("not_assessed", "untrained speed")}
    assert labels_within(fast, 4, 8) == {("hum", None)}


def test_a_stranger_is_unknown_unless_the_sensitivity_is_zero():
    clicks = track("normal", 4, 0)
    clicks[:, ::300] += 0.9
    assert {it.label for it in scan(clicks).findings} == {"unknown"}
    assert "unknown" not in set(scan(clicks, sensitivity=0).windows["label"])


def test_ordinary_track_alone_ranks_departures_by_their_level(tmp_path):
    for seed in range(4):
        write(tmp_path / f"{seed}.wav", track("normal", 10, seed))
    hums = [track("hum", 2, 5, level=level) for level in (0.1, 0.4, 0.2)]
    samples = np.hstack([piece for hum in hums for piece in (track("normal", 5, 5), hum)])
    findings = scan(samples, railsense.train(tmp_path)).findings
    assert [(it.label, round(it.start_s / 7)) for it in findings] == [
        ("unknown", n) for n in (2, 3, 1)
    ]
    assert findings[0].severity_db - findings[2].severity_db == pytest.approx(12, abs=2)


def test_severity_does_not_move_with_the_gain():
    samples = run(("normal", 8), ("hum", 4))
    loud, quiet = (scan(gain * samples).findings[0].severity_db for gain in (1.5, 0.7))
    assert loud == pytest.approx(quiet, abs=0.5)


def shaken(label, seconds, seed):
    """Three axes in m/s^2, with the fault on the first."""
    calm = track("normal", seconds, 1000 + seed, channels=2)
    return 20 * np.vstack([track(label, seconds, seed), calm]) + [[0], [0], [G]]


def write_table(path, samples, names, rate=RATE):
    path.parent.mkdir(exist_ok=True)
    times = np.arange(samples.shape[1]) / rate
    path.write_text(table_text({"time (s)": times, **dict(zip(names, samples, strict=True))}))
    return path


SI = [f"a{axis} (m/s^2)" for axis in "xyz"]


@pytest.fixture(scope="module")
def imu(tmp_path_factory):
    folder = tmp_path_factory.mktemp("imu")
    for seed in range(8):
        label = ("normal", "hum")[seed % 2]
        write_table(folder / label / f"{seed}.csv", shaken(label, 6, seed), SI)
    return railsense.train(folder)


def test_other_units_names_and_a_higher_rate_give_the_same_findings(imu, tmp_path):
    samples = np.hstack([shaken("normal", 4, 20), shaken("hum", 3, 21), shaken("normal", 4, 22)])
    faster = resample_poly(samples, 8, 5, axis=1, padtype="mean")[::-1] / G
    names = [f"Accelerometer {axis} (g)" for axis in "ZYX"]
    plain = imu.scan(write_table(tmp_path / "a.csv", samples, SI))
    other = imu.scan(write_table(tmp_path / "b.csv", faster, names, 3200))
    assert spans(other) == spans(plain)
    assert [(it.channel, it.label) for it in plain.findings] == [("ax+ay+az", "hum")]


@pytest.mark.parametrize(
    ("rate", "channels", "message"),
    [
        (RATE, [Channel(axis, "m/s^2") for axis in ("ax", "ay", "gz")], "channel az is missing"),
        (RATE / 2, [Channel(axis, "m/s^2") for axis in ("ax", "ay", "az")], "1000 Hz is too low"),
        (RATE, ["ax", "ay", "az"], "--units ax="),
        (RATE, [Channel(axis, "m/s^2", False) for axis in ("ax", "ay", "az")], "without gravity"),
    ],
)
def test_a_recording_that_does_not_suit_the_model_is_refused(imu, rate, channels, message):
    with pytest.raises(RailsenseError, match=message):
        imu.scan(Recording.from_array(shaken("normal", 2, 0), rate, channels=channels))


def test_a_failed_scan_leaves_the_earlier_output_whole(tmp_path, cli):
    model().save(saved := tmp_path / "model")
    out = tmp_path / "out"
    assert cli("scan", saved, write(tmp_path / "a.wav", run(("hum", 3))), "-o", out).returncode == 0
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    (tmp_path / "empty.wav").touch()
    done = cli("scan", saved, tmp_path / "empty.wav", "-o", out)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "empty" in done.stderr.partition("empty.wav")[2]
    assert before == {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}


def test_one_start_time_is_not_given_to_several_recordings(tmp_path):
    files = [write(tmp_path / f"{name}.wav", run(("normal", 2))) for name in "ab"]
    with pytest.raises(RailsenseError, match="--start gives one time"):
        railsense.scan(model(), files, tmp_path / "out", start="2026-05-01T10:00:00Z")


def test_a_file_name_that_is_no_text_costs_nothing(tmp_path):
    write(tmp_path / "in" / "a.wav", run(("hum", 2))).rename(
        tmp_path / "in" / os.fsdecode(b"caf\xe9.wav")
    )
    railsense.scan(model(), tmp_path / "in", tmp_path / "out")
    assert pl.read_csv(tmp_path / "out" / "findings.csv")["recording"].to_list() == [r"caf\xe9.wav"]


def test_a_scan_imports_no_learning_library(tmp_path):
    model().save(tmp_path / "model")
    write(tmp_path / "a.wav", run(("hum", 2)))
    script = (
        "import sys, railsense; railsense.scan('model', 'a.wav', 'out');"
        "print({'torch', 'sklearn', 'matplotlib', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path) == b"set()\n"


def test_a_table_that_lacks_a_rail_is_refused_unless_the_other_was_picked(tmp_path):
    for seed in range(3):
        rails = track("normal", 5, seed, channels=2)
        both = write_table(tmp_path / "data" / f"{seed}.csv", rails, ["left", "right"])
    trained = railsense.train(tmp_path / "data")
    with pytest.raises(RailsenseError, match="channel right is missing"):
        trained.scan(write_table(tmp_path / "left.csv", rails[:1], ["left"]))
    assert set(trained.scan(railsense.read(both, channels="left")).windows["channel"]) == {"left"}


def test_track_after_a_loud_fault_is_no_stop():
    samples = np.hstack([track("hum", 6, 0, level=0.3), track("normal", 12, 1)])
    assert labels_within(scan(samples), 7, 18) == {("normal", None)}
