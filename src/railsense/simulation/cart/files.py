"""The cart's data set and passes as files."""

import struct
from collections.abc import Iterable
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from railsense.arrays import to_samples
from railsense.progress import steps
from railsense.recording.recording import Block
from railsense.simulation.cart.clips import plan_clips
from railsense.simulation.cart.line import CROSSING, Line
from railsense.simulation.cart.passes import ageing_line, simulate_pass
from railsense.simulation.cart.sound import RATE, listen
from railsense.simulation.folder import simulated_folder
from railsense.simulation.geography import write_gpx
from railsense.simulation.limits import check_range
from railsense.simulation.travel import FIRST_PASS
from railsense.spreadsheet import write_csv
from railsense.track.units import KMH


def simulate_cart(
    folder: Path, *, clips: int = 36, seconds: float = 2.0, passes: int = 4, seed: int = 0
) -> None:
    """Write `clips` clips of each class, and `passes` passes that alternate in direction.

    The folder gets `manifest.csv`, `clips/`, `passes/` (each a WAV file and its GPX log),
    `route.geojson`, `assets.csv` and `truth.csv`.
    """
    check_range("--clips", clips, 2, 1000)
    check_range("--seconds", seconds, 1, 60)
    check_range("--passes", passes, 1, 100)
    for_clips, for_passes = np.random.default_rng(seed).spawn(2)
    with simulated_folder(folder, "cart", seed) as stage:
        _write_clips(stage, clips, seconds, for_clips)
        _write_passes(stage, passes, for_passes)
        _write_line(stage, ageing_line(0, passes))


def _write_clips(folder: Path, count: int, seconds: float, rng: np.random.Generator) -> None:
    rows = []
    for number, clip in enumerate(steps(list(plan_clips(count, seconds, rng)), "Simulating clips")):
        file = f"clips/{clip.label}/{clip.label}_{number % count + 1:03}.wav"
        sound = listen(clip.travel, clip.faults, clip.conditions, int(rng.integers(2**32)))
        _write_wav(folder / file, sound, seconds)
        speed_kmh = round(KMH * float(np.ptp(clip.travel.chainage_m)) / seconds, 1)
        labels = {"label": clip.label, "run": clip.run, "channel": clip.channel or None}
        rows.append({"file": file, **labels, "speed_kmh": speed_kmh})
    write_csv(pl.DataFrame(rows, infer_schema_length=None), folder / "manifest.csv")


def _write_passes(folder: Path, count: int, rng: np.random.Generator) -> None:
    rows = []
    for visit in steps(range(count), "Simulating passes"):
        path = folder / "passes" / f"pass_{visit + 1:0{len(str(count))}}.wav"
        start = FIRST_PASS + timedelta(weeks=visit)
        speed_kmh, seed = rng.uniform(32, 38), int(rng.integers(2**32))
        line = ageing_line(visit, count)
        run = simulate_pass(
            line, reverse=visit % 2 == 1, speed_kmh=speed_kmh, start=start, seed=seed
        )
        _write_wav(path, run.recording.blocks(), run.travel.duration_s, _clock_chunk(start))
        write_gpx(path.with_suffix(".gpx"), run.fixes, start)
        rows += [{"recording": path.name, **asdict(seen)} for seen in run.truth]
    write_csv(pl.DataFrame(rows), folder / "truth.csv")


def _write_line(folder: Path, line: Line) -> None:
    line.course().write(folder / "route.geojson")
    crossings = [fault.start_m for fault in line.faults if fault.label == CROSSING]
    write_csv(
        pl.DataFrame({"name": "level crossing", "chainage_m": crossings}), folder / "assets.csv"
    )


def _clock_chunk(start: datetime) -> bytes:
    """Return a Broadcast Wave chunk with the time in UTC. The format has no field for the zone."""
    start = start.astimezone(UTC)
    since_midnight = start - start.replace(hour=0, minute=0, second=0, microsecond=0)
    clock = f"{start:%Y-%m-%d%H:%M:%S}".encode()
    samples = to_samples(since_midnight.total_seconds(), RATE)
    return struct.pack(
        "<4sI256s64s18sQ256x", b"bext", 602, b"Simulated", b"railsense", clock, samples
    )


def _write_wav(path: Path, sound: Iterable[Block], seconds: float, extra: bytes = b"") -> None:
    """Write 16-bit stereo with an `extra` chunk, which soundfile has no way to add."""
    size = 4 * to_samples(seconds, RATE)
    form = struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, 2, RATE, 4 * RATE, 4, 16)
    head = b"WAVE" + form + extra + struct.pack("<4sI", b"data", size)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(struct.pack("<4sI", b"RIFF", len(head) + size) + head)
        for block in sound:
            counts = np.rint(block.samples.clip(-1, 1) * 32767).astype("<i2")
            file.write(np.stack(list(counts), axis=1).tobytes())
