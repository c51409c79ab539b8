import os
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from onboard_rig import Deadly, hum_model, model_file, sound, write_wav

import railsense
from railsense import RailsenseError, RailsenseWarning
from railsense.api.scan import Batch
from railsense.batch import excerpts, local, worker
from railsense.cli.scan import print_batch
from railsense.scanning.options import ScanOptions


@pytest.fixture
def runs(tmp_path):
    """Four recordings, each with a louder hum on its left rail than the one before."""
    for n in range(4):
        write_wav(tmp_path / f"runs/{n}.wav", sound(9 - n, [(2, 4)], seed=n, level=0.1 + 0.05 * n))
    return tmp_path / "runs"


@pytest.fixture
def opened(monkeypatch):
    """The names of the files that were read."""
    names, real = [], worker.open_recording
    monkeypatch.setattr(
        worker, "open_recording", lambda path, how: names.append(path.name) or real(path, how)
    )
    return names


def files(folder):
    shown = (path for path in folder.rglob("*") if ".scan-cache" not in path.parts)
    return {str(path.relative_to(folder)): path.read_bytes() for path in shown if path.is_file()}


def fail_on(monkeypatch, name, error):
    real = worker.scan_recording

    def scan(scorer, recording, options):
        if recording.name == name:
            raise error
        return real(scorer, recording, options)

    monkeypatch.setattr(worker, "scan_recording", scan)


def test_output_is_the_same_on_any_number_of_cores_and_when_resumed(runs, tmp_path):
    one = railsense.scan(hum_model(), runs, tmp_path / "one", jobs=1)
    railsense.scan(hum_model(), runs, tmp_path / "many", jobs=4)
    fresh = files(tmp_path / "many")
    again = railsense.scan(hum_model(), runs, tmp_path / "many")

    assert [scan.recording for scan in one.scans] == ["0.wav", "1.wav", "2.wav", "3.wav"]
    assert [it.recording for it in one.findings] == ["3.wav", "2.wav", "1.wav", "0.wav"]
    assert (one.resumed, again.resumed) == (0, 4)
    assert again.scans == one.scans
    assert files(tmp_path / "one") == fresh == files(tmp_path / "many")


def test_processes_give_the_same_output_and_outlast_a_crash(runs, tmp_path, monkeypatch):
    railsense.scan(hum_model(), runs, tmp_path / "threads", jobs=2, speed=30)
    monkeypatch.setattr(local, "WORTH_PROCESSES_S", 0)
    railsense.scan(hum_model(), runs, tmp_path / "processes", jobs=2, speed=30)
    assert files(tmp_path / "processes") == files(tmp_path / "threads")

    jobs = [worker.Job(path.name, path, path) for path in sorted(runs.iterdir())]
    jobs[1] = worker.Job("1.wav", Path("1.wav"), Deadly(jobs[1].path))
    how = {"scorer": hum_model().scorer, "options": ScanOptions(), "cores": 2}
    outcomes = {job.name: outcome for job, outcome in local.run_locally(jobs, **how)}
    assert outcomes.pop("1.wav").startswith("1.wav: the process that scanned it died")
    assert [len(it.scan.findings) for it in outcomes.values()] == [1, 1, 1]


def test_names_are_the_shortest_that_differ(tmp_path):
    names = ["a/x/run.wav", "b/x/run.wav", "b/y/run.wav", "b/y/other.wav"]
    paths = [write_wav(tmp_path / name, sound(1)) for name in names]
    batch = railsense.scan(hum_model(), [*paths, tmp_path / "a"], tmp_path / "out")
    assert [it.recording for it in batch.scans] == [*names[:2], "y/run.wav", "other.wav"]


@pytest.mark.parametrize(
    "error", [ZeroDivisionError("x"), MemoryError(), pl.exceptions.PanicException("x")]
)
def test_any_fault_costs_only_its_file(runs, tmp_path, monkeypatch, cli, error):
    fail_on(monkeypatch, "1.wav", error)
    done = cli("scan", model_file(tmp_path), runs, "-o", tmp_path / "out")
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1 and "1.wav" in done.stderr
    assert "3 findings in 3 recordings" in done.stdout
    assert "1.wav: could not be scanned" in (tmp_path / "out/report.html").read_text()


def test_nothing_usable_leaves_everything_as_it_was(runs, tmp_path, cli):
    model, out, bad = model_file(tmp_path), tmp_path / "out", tmp_path / "bad.wav"
    bad.write_bytes(b"RIFF")
    (tmp_path / "empty").mkdir()
    for recordings in [bad], [bad, tmp_path / "missing.wav"], [tmp_path / "empty"]:
        done = cli("scan", model, *recordings, "-o", out)
        assert done.returncode == 2 and all(str(it) in done.stderr for it in recordings)
        assert not out.exists()
    cli("scan", model, runs, "-o", out)
    before = files(out)
    assert cli("scan", model, bad, "-o", out).returncode == 2
    assert files(out) == before
    assert railsense.scan(model, runs, out).resumed == 4


def test_an_interrupted_batch_resumes(runs, tmp_path, monkeypatch, opened):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        fail_on(patch, "2.wav", KeyboardInterrupt())
        railsense.scan(hum_model(), runs, tmp_path / "out", jobs=1)
    opened.clear()
    assert railsense.scan(hum_model(), runs, tmp_path / "out", jobs=1).resumed == 2
    assert opened == ["2.wav", "3.wav"]


def test_whatever_decides_the_result_is_scanned_again(runs, tmp_path, monkeypatch):
    def resumed(model=None, **options):
        return railsense.scan(model or hum_model(), runs, tmp_path / "out", **options).resumed

    resumed()
    stamp = (runs / "0.wav").stat()
    write_wav(runs / "0.wav", sound(9))
    os.utime(runs / "0.wav", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert resumed() == 3
    (runs / "1.csv").write_text("seconds_elapsed,lat,lon\n0,50,8\n4,50.0004,8\n8,50.0008,8\n")
    assert resumed() == 3
    assets = tmp_path / "assets.csv"
    assets.write_text("name,km\njoint,0.03\n")
    assert [resumed(assets=assets), resumed(assets=assets)] == [0, 4]
    assets.write_text("name,km\njoint,0.04\n")
    assert resumed(assets=assets) == 0
    assert [resumed(speed=30), resumed(speed=31), resumed()] == [0, 0, 0]
    monkeypatch.setattr(railsense, "__version__", "99")
    assert resumed() == 0
    scorer = hum_model().scorer
    other = type(scorer)(scorer.card.model_copy(update={"sensitivity": 0.1}), scorer.graphs)
    assert resumed(railsense.Model(other)) == 0
    assert len(list((tmp_path / "out/.scan-cache").glob("*.zip"))) == 4


def test_torn_entries_are_scanned_again(runs, tmp_path):
    out = tmp_path / "out"
    railsense.scan(hum_model(), runs, out)
    before, (cut, flipped, empty, whole) = files(out), (out / ".scan-cache").glob("*.zip")
    cut.write_bytes(cut.read_bytes()[:-40])
    flipped.write_bytes(flipped.read_bytes().replace(b'"hum"', b'"ham"'))
    empty.write_bytes(b"")
    assert railsense.scan(hum_model(), runs, out).resumed == 1
    assert files(out) == before
    assert all(it.endswith(("json", "arrow", "npy")) for it in zipfile.ZipFile(whole).namelist())


def test_only_the_worst_keep_excerpts_even_when_the_batch_changes(runs, tmp_path, monkeypatch):
    monkeypatch.setattr(excerpts, "EXCERPTS", 2)
    paths = sorted(runs.iterdir(), reverse=True)
    batch = railsense.scan(hum_model(), paths, tmp_path / "out", jobs=1)
    assert [it.excerpt is not None for it in batch.findings] == [True, True, False, False]
    assert [bool(it.normal_excerpts) for it in batch.scans] == [True, True, False, False]

    railsense.scan(hum_model(), paths[2:], tmp_path / "out")
    railsense.scan(hum_model(), paths[2:], tmp_path / "fresh")
    assert files(tmp_path / "out") == files(tmp_path / "fresh")


def test_each_warning_comes_once_and_again_when_resumed(runs, tmp_path):
    for name in "1.wav", "3.wav":
        (runs / name).write_bytes((runs / name).read_bytes()[:-2000])
    for _ in range(2):
        with pytest.warns(RailsenseWarning) as caught:
            railsense.scan(hum_model(), runs, tmp_path / "out", jobs=4)
        assert [str(it.message).split(":")[0][-5:] for it in caught] == ["1.wav", "3.wav"]


def test_a_problem_of_many_recordings_is_told_once(runs, tmp_path):
    whole = (runs / "0.wav").read_bytes()
    for path in runs.iterdir():
        path.write_bytes(whole[:-2000])
    with pytest.warns(RailsenseWarning, match=r"0\.wav and 3 more: ") as caught:
        batch = railsense.scan(hum_model(), runs, tmp_path / "out")
    assert len(caught) == 1 and all(scan.problems for scan in batch.scans)


def test_a_misfit_is_printed_first_and_a_kind_in_place_of_unknown(runs, tmp_path, capsys):
    scan = hum_model().scan(runs / "0.wav")
    nameless = replace(scan.findings[0], label="unknown", kind="rough", rail="right")
    misfit = replace(scan, findings=(nameless,), misfit="the model does not fit.")
    print_batch(Batch((misfit,), ()), tmp_path)
    first, header, row, *_ = capsys.readouterr().out.splitlines()
    assert first == "0.wav: the model does not fit."
    assert list(zip(header.split(), row.split(), strict=True))[2:4] == [
        ("rail", "right"),
        ("label", "rough"),
    ]


def test_python_warns_of_a_misfit_and_the_command_tells_it_once(runs, tmp_path, cli, monkeypatch):
    real = worker.scan_recording
    monkeypatch.setattr(worker, "scan_recording", lambda *it: replace(real(*it), misfit="no fit."))
    with pytest.warns(RailsenseWarning, match=r"0\.wav: no fit"):
        railsense.scan(hum_model(), runs / "0.wav", tmp_path / "out")
    for options in [], ["--json"]:
        done = cli("scan", model_file(tmp_path), runs / "0.wav", "-o", tmp_path / "out", *options)
        assert (done.stdout + done.stderr).count("no fit.") == 1


def test_stale_label_tracks_go_and_corrected_ones_stay(runs, tmp_path):
    labels = tmp_path / "out/labels"
    railsense.scan(hum_model(), runs, tmp_path / "out")
    for name in "0.txt", "1.txt", "notes.txt":
        (labels / name).write_text("1\t2\tsquat\n")
    shutil.rmtree(tmp_path / "out/.scan-cache")
    with pytest.warns(RailsenseWarning, match="0.txt: was edited"):
        railsense.scan(hum_model(), [runs / "0.wav", runs / "2.wav"], tmp_path / "out")
    edited = {path.name: "squat" in path.read_text() for path in labels.iterdir()}
    assert edited == {"0.txt": True, "1.txt": True, "2.txt": False, "notes.txt": True}


def test_the_summary_says_what_was_not_assessed(tmp_path, cli):
    path = write_wav(tmp_path / "run.wav", np.hstack([sound(10), 0 * sound(10)]))
    done = cli("scan", model_file(tmp_path), path, "-o", tmp_path / "out")
    assert "Not assessed: 51.2% (silence 9.75 s, partial silence 0.5 s)." in done.stdout


def test_a_faulty_route_is_told_once(runs, tmp_path):
    (tmp_path / "line.geojson").write_text("{")
    with pytest.raises(RailsenseError) as caught:
        railsense.scan(hum_model(), runs, tmp_path / "out", route=tmp_path / "line.geojson")
    assert str(caught.value).count("line.geojson") == 1


def test_a_script_needs_no_main_guard_and_no_training_library(runs, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys, railsense\n"
        "from railsense.batch import local\n"
        "local.WORTH_PROCESSES_S = 0\n"
        "print(len(railsense.scan('hum.model', 'runs', 'out', jobs=2).scans))\n"
        "print({'sklearn', 'torch', 'distributed'} & set(sys.modules))\n"
    )
    model_file(tmp_path)
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("4\nset()\n", "")
