import os
import shutil
import subprocess
import sys
import warnings
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # for tests that start ONNX Runtime themselves
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


def absent(reason):
    """Skip a test for want of something; in CI nothing may be absent."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def shared():
    """The folder of real recordings (`data/`) and example files (`forms/`)."""
    folder = Path(os.environ.get("RAILSENSE_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        absent(f"no real recordings in {folder}; set RAILSENSE_SHARED")
    return folder


@pytest.fixture(scope="session")
def forms(shared):
    """The example files of many recorders, which `make data` cannot fetch."""
    return shared / "forms" if (shared / "forms").is_dir() else absent(f"no forms/ in {shared}")


@pytest.fixture(scope="session")
def program():
    """Find an installed program by name."""

    def find(name):
        path = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
        return shutil.which(name, path=path) or absent(f"{name} is not installed")

    return find


@pytest.fixture(scope="session")
def pyridy():
    """The reference for the weightings of comfort."""
    if not find_spec("pyridy"):
        absent("pyridy is not installed; it needs Python 3.12 or older")
    with warnings.catch_warnings(action="ignore"):
        from pyridy.processing import ComfortProcessor
    return ComfortProcessor


@pytest.fixture
def pretrained():
    """The default encoder of `auto-deep`, which is downloaded once."""
    from railsense import RailsenseError
    from railsense.learning.pretrained import load_encoder

    try:
        return load_encoder(None, 1)
    except RailsenseError as error:
        return absent(str(error))


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command line in this process, and return its status and output."""
    from railsense.cli.main import main

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["railsense", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return subprocess.CompletedProcess(arguments, stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="module")
def browser(program):
    """Headless Chromium, which calls nobody by itself."""
    from playwright.sync_api import expect, sync_playwright

    flags = "--disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync"
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=flags.split())
