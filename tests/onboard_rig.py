"""A tiny model that hears a hum in noise, and ways to run `watch` against it."""

import json
import multiprocessing
import os
import queue
import socket
import subprocess
import sys
import tempfile
import threading
import time
from functools import cache
from pathlib import Path

import numpy as np
import soundfile

import railsense

RATE = 2000
PATIENCE_S = 60
"""Only a failing test waits this long."""
RAW = ("--pcm", "s16le", "--rate", RATE, "--channels", "left,right")


def sound(seconds, left=(), right=(), *, rate=RATE, seed=0, level=0.2):
    """Return int16 noise, shape (2, samples), with a hum in each (start_s, end_s) of a rail."""
    t = np.arange(round(seconds * rate)) / rate
    samples = np.random.default_rng(seed).normal(0, 0.02 * (rate / RATE) ** 0.5, (2, len(t)))
    for rail, spans in zip(samples, (left, right), strict=True):
        for start_s, end_s in spans:
            rail += level * np.sin(2 * np.pi * 300 * t) * ((start_s <= t) & (t < end_s))
    return np.round(samples * 2**15).astype(np.int16)


def raw(samples):
    return samples.T.astype("<i2").tobytes()


def write_wav(path, samples, rate=RATE):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples.T, rate)
    return path


@cache
def hum_model():
    """It never says `unknown`, so that the edge of a hum is either hum or normal."""
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(5):
            hum = sound(4, [(0, 4)], [(0, 4)], seed=10 + seed, level=0.05 * (1 + seed))
            write_wav(Path(folder, "hum", f"{seed}.wav"), hum)
            write_wav(Path(folder, "normal", f"{seed}.wav"), sound(4, seed=20 + seed))
        return railsense.train(folder, recipe="mfcc-lr", sensitivity=0, jobs=1)


def model_file(folder):
    hum_model().save(folder / "hum.model")
    return folder / "hum.model"


class Deadly(type(Path())):
    """A path that ends the worker process which opens it, as a crashing decoder would."""

    def is_dir(self):
        return os._exit(1) if multiprocessing.parent_process() else False


def of_kind(events, kind):
    return [event for event in events if event["event"] == kind]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


class Events:
    """Reads events on a thread, so that a test can wait for one."""

    def __init__(self, source):
        self.seen, self._queue = [], queue.SimpleQueue()
        threading.Thread(target=self._read, args=[source], daemon=True).start()

    def until(self, kind, **fields):
        deadline = time.monotonic() + PATIENCE_S  # Heartbeats would keep this waiting for ever.
        while time.monotonic() < deadline and (event := self._next()) is not None:
            if event["event"] == kind and fields.items() <= event.items():
                return event
        raise AssertionError(f"no {kind} among {self.seen}")

    def all(self):
        while self._next() is not None:
            pass
        return self.seen

    def _next(self):
        event = self._queue.get(timeout=PATIENCE_S)
        if isinstance(event, Exception):
            raise event
        self.seen += [event] if event else []
        return event

    def _read(self, source):
        try:
            for event in source:
                self._queue.put(event)
        except Exception as error:
            self._queue.put(error)
        self._queue.put(None)


class WatchProcess(subprocess.Popen):
    """`railsense watch` on raw stereo samples. Leaving its `with` block kills it."""

    def __init__(self, model, *options, read=True):
        command = [sys.executable, "-m", "railsense", "watch", model, *RAW, "--stall", 600]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        super().__init__([*map(str, command), *map(str, options)], **pipes)
        self.events = Events(map(json.loads, self.stdout)) if read else None

    def send(self, samples):
        self.stdin.write(raw(samples))
        self.stdin.flush()

    def __exit__(self, *error):
        self.kill()
        super().__exit__(*error)
