"""The released version, from this repository's history, to measure against."""

import io
import subprocess
import tarfile
import tempfile
from contextlib import contextmanager
from pathlib import Path

COMMIT = "0562a51"


@contextmanager
def released():
    """Yield the environment in which `harness.process(*RAILSENSE, ..., env=)` runs the release."""
    root = Path(__file__).parents[1]
    archive = subprocess.check_output(["git", "archive", COMMIT, "src"], cwd=root)
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
        yield {"PYTHONPATH": str(Path(folder) / "src")}
