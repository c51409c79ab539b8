"""A quick round of `tests/fuzzing.py`, in a process of its own for its caps on time and memory."""

import os
import subprocess
import sys

import fuzzing


def test_damaged_files_give_no_traceback_and_no_hang(tmp_path):
    command = [sys.executable, fuzzing.__file__, "300"]
    env = os.environ | {"TMPDIR": str(tmp_path)}
    done = subprocess.run(command, capture_output=True, text=True, env=env)
    assert (done.stdout, done.returncode) == ("no faults\n", 0), done.stderr
