"""`watch` on a vehicle and `scan` for a fleet, on simulated signal. Needs Linux.

Run as `python -m benchmarks.onboard`.
"""

import json
import os
import statistics
import subprocess
import tempfile
import time
import warnings
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import soundfile

import railsense
from benchmarks.harness import ONE_THREAD, RAILSENSE, duration, heading, process, row
from railsense.cores import cores

PASSES = 10
"""How often the simulated pass is replayed for latency, and laid end to end for throughput."""
CHEAP_HZ = 1000
MIDNIGHT = datetime(2026, 3, 1, tzinfo=UTC)


def start_watch(model, rate, *options, channels="left,right", stdout=subprocess.PIPE):
    raw = ["--pcm", "s16le", "--rate", rate, "--channels", channels]
    command = [*RAILSENSE, "watch", model, *raw, "--stall", 600, "--heartbeat", 600, *options]
    return subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, stdout=stdout)


def send(watch, frames):
    watch.stdin.write(frames.tobytes())
    watch.stdin.flush()


def megabytes(watch, field="VmRSS"):
    lines = Path(f"/proc/{watch.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def hops(frames, card):
    """Cut frames (samples, channels) where windows end, and cut off each piece's last 10 ms."""
    hop, last = round(card.rate_hz * card.window_s / 2), round(card.rate_hz / 100)
    for end in range(hop, len(frames) + 1, hop):
        yield frames[end - hop : end - last], frames[end - last : end]


def push_latencies(model, frames):
    """Return the seconds that `push` takes for the last samples of each window."""
    stream, seconds = model.stream(speed=35), []
    for most, last in hops(frames, model.card):
        stream.push(most.T)
        began = time.perf_counter()
        stream.push(last.T)
        seconds += [time.perf_counter() - began] * bool(stream.windows)
    return seconds


def pipe_latencies(path, frames):
    """Return the seconds from writing a window's last sample to reading its event, and memory."""
    model, seconds = railsense.load(path), []
    twin = model.stream(speed=35)
    with start_watch(path, model.card.rate_hz, "--speed", 35) as watch:
        watch.stdout.readline()
        for most, last in hops(frames, model.card):
            send(watch, most)
            expected = twin.push(np.vstack([most, last]).T)
            time.sleep(0.003)
            began = time.perf_counter()
            send(watch, last)
            for event in expected:
                while (line := json.loads(watch.stdout.readline()))["event"] != event.event:
                    pass
                if (line["label"], line["end_s"]) != (event.finding.label, event.finding.end_s):
                    raise RuntimeError(f"the command gave {line}, and Python {event}")
            seconds += [time.perf_counter() - began] * bool(expected)
        peak = megabytes(watch, "VmHWM")
        watch.communicate()
    return seconds, peak


def seconds_to_ready(path, rate):
    began = time.perf_counter()
    with start_watch(path, rate) as watch:
        watch.stdout.readline()
        seconds = time.perf_counter() - began
        watch.terminate()
        watch.communicate()
    return seconds


def nmea(first_s, count):
    """Return a fix a second from a vehicle that goes north at 35 km/h."""
    lines = []
    for second in range(first_s, first_s + count):
        moment, (degrees, minutes) = MIDNIGHT + timedelta(0, second), divmod(second / 190, 60)
        place = f"{40 + degrees:.0f}{minutes:08.5f},N,00800.0,E"
        lines.append(f"$GPRMC,{moment:%H%M%S},A,{place},18.9,0,{moment:%d%m%y},,\n")
    return "".join(lines).encode()


def day_of_memory(folder, frames):
    """Replay 24 hours with a live GPS receiver, and return the resident megabytes by hour."""
    for clip in (folder / "cart/clips").glob("*/*.wav"):
        samples, rate = soundfile.read(clip)
        (target := folder / "cheap" / clip.parent.name).mkdir(parents=True, exist_ok=True)
        soundfile.write(target / clip.name, samples[:: rate // CHEAP_HZ], CHEAP_HZ)
    railsense.train(folder / "cheap", model := folder / "cheap.model")
    minutes = frames[:: rate // CHEAP_HZ][: 120 * CHEAP_HZ, 0]
    os.mkfifo(folder / "gps")
    options, by_hour = ["--gps", folder / "gps", "--start", MIDNIGHT.isoformat()], {}
    with (
        open(folder / "gps", "r+b", 0) as gps,
        start_watch(model, CHEAP_HZ, *options, channels="mono", stdout=subprocess.DEVNULL) as watch,
    ):
        for second in range(0, 86_400, 120):
            gps.write(nmea(second, 120))
            send(watch, minutes)
            by_hour[second // 3600 + 1] = megabytes(watch)
    return by_hour


def report_watch(folder, frames, imu):
    path = folder / "cart.model"
    model, replay = railsense.load(path), np.tile(frames, (PASSES, 1))
    # Only an event shows from outside that a window was scored; shuffled seconds give many.
    rate = round(model.card.rate_hz)
    seconds = replay[: len(replay) // rate * rate].reshape(-1, rate, 2)
    piped, peak = pipe_latencies(path, np.random.default_rng(0).permutation(seconds).reshape(-1, 2))
    heading("From a window's last sample to its score", "path", "windows", "median", "99%")
    for name, taken in {
        "`push`, stereo at 22,050 Hz": push_latencies(model, replay),
        "`push`, six IMU axes at 1 kHz": push_latencies(
            railsense.load(folder / "rig.model"), np.resize(imu, (10**6, imu.shape[1]))
        ),
        "`watch`, stereo at 22,050 Hz, pipe to pipe": piped,
    }.items():
        row(name, len(taken), *map(duration, np.percentile(taken, [50, 99])))

    ready = statistics.median(seconds_to_ready(path, rate) for _ in range(5))
    heading("Start and memory of `watch`", "measure", "value")
    row("start to first heartbeat", duration(ready))
    row("peak memory, stereo at 22,050 Hz", f"{peak:.0f} MB")
    by_hour = day_of_memory(folder, frames)
    for hour in 1, 6, 12, 24:
        row(f"memory after {hour} h of one channel at 1 kHz, with GPS", f"{by_hour[hour]:.1f} MB")


def report_scan(folder, frames, rate):
    """Links stand for many recordings; each is read and scored by itself."""
    heading(
        "`scan`", "recordings", "jobs", "time", "hours of signal per core-hour", "largest process"
    )
    for name, count, samples in (
        ("long", 8, np.tile(frames, (PASSES // 2, 1))),
        ("short", 1000, frames[20 * rate : 23 * rate]),
    ):
        (folder / name).mkdir()
        soundfile.write(folder / f"{name}.wav", samples, rate)
        for number in range(count):
            os.link(folder / f"{name}.wav", folder / name / f"{number}.wav")
        each_s, scan = len(samples) / rate, [*RAILSENSE, "scan", folder / "cart.model"]
        what = f"{count} × {each_s:.0f} s of stereo at 22,050 Hz"
        for jobs in sorted({1, cores(None)}):
            command = [*scan, folder / name, "-o", folder / f"{name}-{jobs}", "--jobs", jobs]
            used = process(*command, env=ONE_THREAD if jobs == 1 else None)
            pace = count * each_s / used.seconds / jobs
            row(what, jobs, duration(used.seconds), f"{pace:.0f}", f"{used.megabytes:.0f} MB")
        used = process(*command)
        row("the same, resumed", jobs, duration(used.seconds), "", f"{used.megabytes:.0f} MB")


def main():
    warnings.simplefilter("ignore", railsense.RailsenseWarning)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        railsense.simulate("cart", folder / "cart", clips=10, seconds=3, passes=1)
        railsense.simulate("rig", folder / "rig", runs=5)
        for kind in "cart", "rig":
            railsense.train(folder / kind, folder / f"{kind}.model")
        frames, rate = soundfile.read(next(folder.glob("cart/passes/*.wav")), dtype="int16")
        imu = railsense.read(min(folder.glob("rig/runs/**/*.csv"))).samples.T
        report_watch(folder, frames, imu)
        report_scan(folder, frames, rate)


if __name__ == "__main__":
    main()
