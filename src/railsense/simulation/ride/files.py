"""Weekly rides over one line, as files."""

import math
from dataclasses import asdict
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from railsense.progress import steps
from railsense.recording.recording import Recording
from railsense.simulation.folder import simulated_folder
from railsense.simulation.geography import write_gpx
from railsense.simulation.limits import check_range
from railsense.simulation.ride.line import Fault, Line
from railsense.simulation.ride.rides import simulate_ride
from railsense.simulation.ride.sensor import Sensor
from railsense.simulation.travel import FIRST_PASS
from railsense.spreadsheet import write_csv

STOPS_M = {"Depot": 0.0, "Market": 520.0, "Bridge": 1180.0, "School": 1620.0, "Harbour": 2200.0}
PICKED_UP_S = (-5.0, math.inf)


def simulate_rides(
    folder: Path, *, passes: int = 4, rate: float = 200.0, vehicle: str = "tram", seed: int = 0
) -> None:
    """Write `passes` weekly rides, each at its own speed and with the phone lying another way.

    The folder gets `rides/`, their logs in `gps/` (apart, so that a scan uses them only if asked),
    `stops.csv`, `route.geojson` and `truth.csv`.
    """
    check_range("--passes", passes, 1, 100)
    rng, truth = np.random.default_rng(seed), []
    with simulated_folder(folder, "ride", seed) as stage:
        for visit in steps(range(passes), "Simulating rides"):
            name = f"ride_{visit + 1:0{len(str(passes))}}"
            start = FIRST_PASS + timedelta(weeks=visit)
            roll, pitch, heading = rng.uniform(-1, 1, 3) * (10, 10, 180)
            ride = simulate_ride(
                ageing_line(visit, passes, seed),
                Sensor(rate, turned=(roll, pitch, heading), gain=10 ** (rng.uniform(-2, 2) / 20)),
                vehicle=vehicle,
                speed_kmh=rng.uniform(42, 50),
                handled=[PICKED_UP_S],
                seed=int(rng.integers(2**32)),
            )
            for part in "rides", "gps":
                (stage / part).mkdir(exist_ok=True)
            _write_signal(stage / "rides" / f"{name}.csv", ride.recording, start)
            write_gpx(stage / "gps" / f"{name}.gpx", ride.fixes, start)
            truth += [{"recording": f"{name}.csv", **asdict(event)} for event in ride.truth]
        write_csv(pl.DataFrame(truth, infer_schema_length=None), stage / "truth.csv")
        _write_line(stage, ageing_line(0, passes, seed))


def ageing_line(visit: int, visits: int, seed: int = 0) -> Line:
    """Return the standard line as it is at one of its weekly visits, counted from 0.

    One impact and one corrugation stay, and a rough stretch grows. Halfway through the visits a
    second impact is repaired, and a third appears.
    """
    late = visit >= max(visits // 2, 1)
    faults = (
        Fault("impact", 260.0, db=24.0),
        Fault("rough", 760.0, 70.0, db=round(7 + 6 * visit / max(visits - 1, 1), 1)),
        Fault("corrugation", 1340.0, 90.0),
        Fault("impact", 2000.0 if late else 1830.0),
    )
    return Line(tuple(STOPS_M.values()), faults, seed=seed)


def _write_signal(path: Path, recording: Recording, start: datetime) -> None:
    names = [f"{channel.name} ({channel.unit})" for channel in recording.channels]
    axes = pl.DataFrame(dict(zip(names, recording.samples, strict=True)))
    times = start.timestamp() + np.arange(len(axes)) / recording.rate
    pl.DataFrame({"time (s)": times}).hstack(axes).write_csv(path, float_precision=4)


def _write_line(folder: Path, line: Line) -> None:
    course = line.course()
    course.write(folder / "route.geojson")
    latitude, longitude = np.round(course.at(np.array(line.stops_m)), 7)
    places = {"latitude": latitude, "longitude": longitude, "chainage_m": line.stops_m}
    write_csv(pl.DataFrame({"name": list(STOPS_M), **places}), folder / "stops.csv")
