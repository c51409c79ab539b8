import errno
import hashlib
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from onboard_rig import hum_model, model_file, sound, write_wav

import railsense
from railsense import RailsenseError, RailsenseWarning
from railsense.batch import worker
from railsense.output import (
    check_target,
    staged_file,
    staged_folder,
    staged_revision,
    whole_folder,
)

MONDAY = {"a.csv": "monday", "b.csv": "monday", "labels/a.txt": "monday", "old/c.csv": "monday"}
TUESDAY = {"a.csv": "tuesday", "b.csv": "tuesday", "labels/a.txt": "tuesday"}


def put(folder, texts):
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def write(folder, texts, command="scan"):
    with staged_folder(folder, command, editable=["labels/*"]) as stage:
        put(stage, texts)


def held(folder):
    shown = (it for it in folder.rglob("*") if it.is_file() and ".railsense-" not in it.name)
    return {it.relative_to(folder).as_posix(): it.read_text(errors="replace") for it in shown}


def read(folder):
    with whole_folder(folder, "scan", "a.csv", "b.csv"):
        return held(folder)


@pytest.fixture
def out(tmp_path):
    write(tmp_path / "out", MONDAY)
    return tmp_path / "out"


def test_a_run_replaces_its_own_files_and_no_others(out):
    put(out, {"marks.csv": "mine"})
    write(out, {"sites.csv": "sites"}, "compare")
    write(out, TUESDAY)
    assert read(out) == TUESDAY | {"marks.csv": "mine", "sites.csv": "sites"}
    assert not (out / "old").exists()


def test_edited_files_are_never_replaced_or_removed(out):
    edits = {"labels/a.txt": "corrected", "old/c.csv": "notes"}
    put(out, edits | {"b.csv": "notes"})
    with pytest.raises(RailsenseError, match=r"b\.csv: was edited"):
        write(out, TUESDAY)
    assert held(out) == MONDAY | edits | {"b.csv": "notes"}
    (out / "b.csv").unlink()
    for _ in range(2):
        with pytest.warns(RailsenseWarning, match=r"a\.txt: was edited"):
            write(out, TUESDAY)
        assert held(out) == TUESDAY | edits


@pytest.mark.parametrize("name", ["findings.csv", "report.html", "scan.json"])
def test_a_scan_refuses_a_persons_file_before_it_reads_anything(tmp_path, cli, monkeypatch, name):
    ride, own = write_wav(tmp_path / "monday.wav", sound(3)), {name: "mine"}
    put(tmp_path / "project", own)
    monkeypatch.delattr(worker, "open_recording")
    done = cli("scan", model_file(tmp_path), ride, "-o", tmp_path / "project")
    assert done.returncode == 2 and f"{name}: is not railsense's own" in done.stderr
    assert held(tmp_path / "project") == own


def test_results_of_version_0_1_are_kept_aside_with_their_corrections(tmp_path):
    out = shutil.copytree(Path(__file__).parent / "model/stored/v1/scan", tmp_path / "out")
    before, untouched = held(out), hashlib.sha256(b"a.txt/as written").hexdigest()
    put(out, {"labels/a.txt": "as written", "labels/b.txt": "corrected"})
    put(out, {".scan-cache/tracks": untouched, ".writing-k2_x8a0q/findings.csv": "half"})
    rides = [write_wav(tmp_path / name, sound(5, [(2, 4)])) for name in ("a.wav", "b.wav")]
    with pytest.warns(RailsenseWarning, match=r"b\.txt: was edited|kept in") as caught:
        railsense.scan(hum_model(), rides, out)
    assert len(caught) == 2 and not list(out.glob(".writing-*"))
    assert held(out / "replaced") == before
    assert "hum" in held(out)["labels/a.txt"] and held(out)["labels/b.txt"] == "corrected"


@pytest.mark.parametrize("failing", range(9))
@pytest.mark.parametrize("for_good", [False, True])
def test_a_folder_is_whole_or_refused_whichever_move_fails(out, monkeypatch, failing, for_good):
    real, calls = os.replace, iter(range(99))

    def replace(source, target):
        if (call := next(calls)) == failing or (for_good and call > failing):
            raise PermissionError(errno.EACCES, "Permission denied", str(source))
        real(source, target)

    with monkeypatch.context() as patch, pytest.raises(RailsenseError, match=str(out)):
        patch.setattr(os, "replace", replace)
        write(out, TUESDAY)
    try:
        assert read(out) == MONDAY
    except RailsenseError as error:
        assert "did not finish" in str(error) and (for_good or failing == 8)
    write(out, TUESDAY)
    assert read(out) == TUESDAY


def test_files_of_two_runs_are_refused(out):
    with pytest.raises(RailsenseError, match="written again"), whole_folder(out, "scan"):
        write(out, TUESDAY)
    put(out, {"b.csv": "monday"})
    with pytest.raises(RailsenseError, match=r"b\.csv: was changed"):
        read(out)


def test_a_second_run_is_refused_and_a_killed_one_is_cleared_away(out):
    script = (
        "import sys, pathlib; from railsense.output import staged_file, staged_folder\n"
        "out = pathlib.Path(sys.argv[1])\n"
        "with staged_folder(out, 'scan') as stage, staged_file(out / 'model') as file:\n"
        "    (stage / 'a.csv').touch(); file.touch(); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, out], **pipes) as first:
        first.stdout.readline()
        with pytest.raises(RailsenseError, match="another railsense command"):
            write(out, TUESDAY)
        first.kill()
    write(out, TUESDAY)
    check_target(out / "model")
    assert read(out) == TUESDAY and not list(out.glob(".writing-*"))


def test_writers_of_one_file_take_turns(tmp_path):
    def count(_):
        with staged_file(tmp_path / "count") as staged:
            staged.write_text(str(int((tmp_path / "count").read_text()) + 1))

    put(tmp_path, {"count": "0"})
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, range(40)))
    assert held(tmp_path) == {"count": "40"}


def test_a_revised_file_is_still_ours(out):
    with staged_revision(out, "scan", "a.csv") as staged:
        staged.write_text("revised")
    assert read(out)["a.csv"] == "revised"
    write(out, TUESDAY)
    put(out, {"a.csv": "mine"})
    with pytest.raises(RailsenseError, match="edited"), staged_revision(out, "scan", "a.csv"):
        pass


def test_a_full_disk_is_named_whatever_a_library_raises(out, monkeypatch):
    with pytest.raises(RailsenseError, match=f"{out}: .*No space"), staged_folder(out, "scan"):
        raise OSError(errno.ENOSPC, "No space left on device")
    usage = shutil.disk_usage(out)._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(RailsenseError, match=r"x: .*disk is full"), staged_file(out / "new/x"):
        raise RuntimeError("underlying IO error")
    assert read(out) == MONDAY and not (out / "new").exists()


def test_a_file_is_checked_before_the_work(tmp_path):
    put(tmp_path, {"notes.txt": "mine"})
    with pytest.raises(RailsenseError, match=r"notes\.txt: is a file, but a folder"):
        check_target(tmp_path / "notes.txt/deeper/model")
    with pytest.raises(RailsenseError, match="would be lost"):
        check_target(tmp_path / "notes.txt", ours=lambda path: False)
    with pytest.raises(RailsenseError, match="model: cannot be written"):
        (tmp_path / "share").symlink_to("not mounted")
        check_target(tmp_path / "share/model")
    (tmp_path / "share").unlink()
    check_target(tmp_path / "new/model")
    assert list(tmp_path.iterdir()) == [tmp_path / "notes.txt"]
