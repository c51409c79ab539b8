"""What railsense needs from its machine, and what it does to its process."""

import json
import os
import platform
import re
import subprocess
import sys
import threading
import tomllib
import warnings
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from onboard_rig import hum_model, sound, write_wav
from onboard_trial import trial
from threadpoolctl import threadpool_info, threadpool_limits

import railsense
from railsense.cores import limit_threads

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
ONBOARD = set(re.findall(r"(?m)^[^#\n].*", (ROOT / "requirements-onboard.txt").read_text()))


def python(script, *arguments, **options):
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_watch_imports_only_what_the_onboard_install_has(tmp_path, monkeypatch):
    assert ONBOARD.issubset([*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["mqtt"]])
    left_out = {re.split("[<>=]", it)[0] for it in set(PROJECT["dependencies"]) - ONBOARD}
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    modules = set(re.findall(r"(?m)^import time:.*\| +(\w+)", trial(tmp_path)))
    makers = packages_distributions()
    used = {name.lower() for module in modules for name in makers.get(module, ())}
    assert "onnxruntime" in used and not used & left_out


@pytest.mark.parametrize(("chosen", "seen"), [(None, "1"), ("", "1"), ("0", "0")])
def test_telemetry_is_off_before_onnx_runtime_starts(tmp_path, monkeypatch, chosen, seen):
    """A stand-in takes the library's place, so that nothing can be sent."""
    (tmp_path / "onnxruntime.py").write_text(
        "import os\nprint(os.environ.get('ORT_DISABLE_TELEMETRY'))\n"
        "def disable_telemetry_events(): print('no events')"
    )
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    if chosen is not None:
        monkeypatch.setenv("ORT_DISABLE_TELEMETRY", chosen)
    said = python("import railsense.model.scorer", cwd=tmp_path).splitlines()
    assert said == [seen, *["no events"] * (not chosen)]


def test_auto_needs_no_skl2onnx_and_other_recipes_say_that_they_do(tmp_path, monkeypatch):
    for seed in range(3):
        write_wav(tmp_path / f"hum/{seed}.wav", sound(3, [(0, 3)], [(0, 3)], seed=seed))
        write_wav(tmp_path / f"normal/{seed}.wav", sound(3, seed=9 + seed))
    monkeypatch.setitem(sys.modules, "skl2onnx", None)
    assert railsense.train(tmp_path, jobs=1).classes == ("hum", "normal")
    with pytest.raises(railsense.RailsenseError, match="needs skl2onnx"):
        railsense.train(tmp_path, recipe="mfcc-lr", jobs=1)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it is about glibc's allocator")
def test_imports_leave_the_allocator_alone():
    script = """
import numpy as np, railsense.features, railsense.api.scan, railsense.api.watch
def resident(): return int(open("/proc/self/statm").read().split()[1]) * 4096 / 1e6
before, small = resident(), []
large = [(np.ones(2**20), small.append(np.ones(2**13)))[0] for _ in range(12)]
del large
print(resident() - before)
"""
    assert float(python(script)) < 10


def blas_threads():
    return {it["num_threads"] for it in threadpool_info() if it["user_api"] == "blas"}


def test_limits_that_overlap_on_two_threads_are_restored():
    entered, may_leave = threading.Event(), threading.Event()

    def outlast():
        with limit_threads():
            entered.set()
            may_leave.wait()

    with threadpool_limits(2, "blas"):
        with limit_threads(openmp=1):
            (other := threading.Thread(target=outlast)).start()
            entered.wait()
            meanwhile = blas_threads()
        may_leave.set()
        other.join()
        assert (meanwhile, blas_threads()) == ({1}, {2})


@pytest.mark.parametrize("has_model", [True, False])
def test_a_scan_leaves_its_process_as_it_was(tmp_path, has_model):
    def state():
        return warnings.showwarning, list(warnings.filters), dict(os.environ), blas_threads()

    model = hum_model() if has_model else None
    for seed in range(3):
        write_wav(tmp_path / f"rides/{seed}.wav", sound(40, seed=seed))
    railsense.scan(model, tmp_path / "rides/0.wav", tmp_path / "first")  # Libraries add filters.
    with threadpool_limits(2, "blas"):
        before = state()
        railsense.scan(model, tmp_path / "rides", tmp_path / "out", jobs=3)
        assert state() == before


def test_any_name_can_be_printed_in_any_encoding(tmp_path):
    rows = "".join(f"{at / 100},{at % 7}\n" for at in range(200))
    (tmp_path / "Łódź.csv").write_text(f"time (s),strain (μm)\n{rows}", encoding="utf-8")
    script, env = "from railsense.cli.main import main; main()", {"PYTHONIOENCODING": "cp1252"}
    options = {"cwd": tmp_path, "env": os.environ | env, "encoding": "cp1252"}
    assert "\\u0141ód\\u017a.csv" in python(script, "inspect", "Łódź.csv", **options)
    assert "Łódź" in str(json.loads(python(script, "inspect", "Łódź.csv", "--json", **options)))
