"""How well a ride is placed: the real bus and metro, simulated rides, and ten hours of fixes.

Name parts to run only those: bus, metro, stops, clocks, speed.
"""

import sys
import time
from dataclasses import replace
from itertools import combinations

import numpy as np

import railsense
from benchmarks.harness import DATA, heading, row
from railsense.reading.gps.routes import read_routes
from railsense.reading.placement import Placement, plan_journey
from railsense.recording.ride import sense_motion
from railsense.simulation import cart
from railsense.simulation.ride import Line, Sensor, simulate_ride
from railsense.track.assets import Asset
from railsense.track.chart import Chart
from railsense.track.fixes import Fixes
from railsense.track.geodesy import length, to_points
from railsense.track.halts import Halts
from railsense.track.journey import Journey
from railsense.track.motion import Motion
from railsense.track.route import Route
from railsense.track.stops import DASH, Stops
from railsense.track.sync import find_clock_error

RIDES = DATA.parent / "rides"
NETWORK, LINE_4 = RIDES / "maps/paris_metro.geojson", RIDES / "maps/line4_stops.csv"
BUS_START_S = 1633274907


def deaf(motion):
    """Return the motion as a microphone would tell it."""
    return replace(motion, push=motion.push * np.nan, yaw=motion.yaw * np.nan)


def errors(found, truth):
    """Return the cells for some places: how many are known, their errors, and those covered."""
    metres, error_m = (
        np.concatenate([getattr(it, name) for it in found]) for name in ("chainage_m", "error_m")
    )
    known = np.isfinite(metres)
    if not known.any():
        return "0%", "", "", "", ""
    off, error_m = abs(metres - np.concatenate(truth))[known], error_m[known]
    sizes = np.median(off), np.percentile(off, 90), np.median(error_m)
    return f"{known.mean():.0%}", *(f"{it:.0f} m" for it in sizes), f"{(off <= error_m).mean():.0%}"


ERRORS = "placed", "median error", "90% within", "median `error_m`", "covered by `error_m`"


def bus():
    ride = railsense.read(
        RIDES / "bus/line31.csv", columns="ax,ay,az,", rate=200, units="acc=m/s^2"
    )
    logged = Placement(gps=RIDES / "bus/line31.gpx").log.fixes.shifted(-BUS_START_S)
    motion = sense_motion(ride)
    times = motion.time_s
    heading("The bus", "clock", "error found", "placed", "length", "GPX's length", "places move by")
    for added_s in (0, 20, -120):
        clock = find_clock_error(logged.shifted(-added_s), motion)
        moved = clock.corrected(logged.shifted(-added_s))
        metres = Journey(moved, motion=motion).places(times).chainage_m
        if not added_s:
            fixes, truth = moved, metres
        inside = moved[(moved.time_s >= 0) & (moved.time_s <= times[-1])]
        own_m = length(np.diff(to_points(inside.latitude, inside.longitude), axis=0)).sum()
        row(
            f"{added_s:+} s",
            f"{clock.shift_s:+.1f} s",
            f"{np.isfinite(metres).mean():.0%}",
            f"{np.nanmax(metres):.0f} m",
            f"{own_m:.0f} m",
            f"{np.nanmax(abs(metres - truth)):.1f} m",
        )
    whole = Journey(fixes, motion=motion)
    places = whole.places(times[::8])
    route = Chart((Route(places.latitude, places.longitude),))
    halts = Halts.where(times, whole.speeds(times, times + 0.25) < 0.3).spans[1:].mean(axis=1)
    gaps = [it for it in combinations(halts, 2) if ((halts > it[0]) & (halts < it[1])).sum() < 2]
    heading(f"The bus without GPS between two halts ({len(gaps)} gaps)", "with", *ERRORS)
    for name, chart, felt in (
        ("the push and a route", route, motion),
        ("the push", Chart(), motion),
        ("halts and a route", route, deaf(motion)),
        ("halts", Chart(), deaf(motion)),
    ):
        found, truths = [], []
        for start_s, end_s in gaps:
            kept = fixes[(fixes.time_s < start_s) | (fixes.time_s > end_s)]
            during = times[(times > start_s) & (times < end_s) & motion.running]
            found.append(Journey(kept, chart=chart, motion=felt).places(during))
            truths.append(Journey(fixes, chart=chart).places(during).chainage_m)
        row(name, *errors(found, truths))
    rng, found, truths = np.random.default_rng(1), [], []
    for start_s in rng.uniform(10, 480, 80):
        end_s = min(start_s + rng.uniform(10, 180), 550)
        kept, since = fixes[(fixes.time_s < start_s) | (fixes.time_s > end_s)], times > start_s
        found.append(Journey(kept, motion=motion).places(times[since]))
        truths.append(truth[since])
    row("the push, in and after 80 gaps at random times", *errors(found, truths))


def metro():
    names = Placement(stops=LINE_4).chart.stops.names
    heading(
        "The metro, with --stops",
        "and",
        "stretches right",
        "wrong",
        "numbered",
        "rough spot on each day",
    )
    for title, options in (
        ("nothing", {}),
        ("--last-stop", {"last_stop": names[-1]}),
        ("--route", {"route": NETWORK}),
    ):
        verdicts, spots = [], []
        for day in sorted((RIDES / "metro").iterdir()):
            ride = railsense.read(day)
            journey, motion = (
                plan_journey(ride, Placement(stops=LINE_4, **options)),
                sense_motion(ride),
            )
            edges = np.r_[
                0, Halts.where(motion.time_s, motion.standing).spans.ravel(), motion.time_s[-1]
            ]
            runs = edges.reshape(-1, 2)[np.diff(edges)[::2] > 20]
            for back, told in enumerate(journey.whereabouts(runs.mean(axis=1))[::-1]):
                verdicts.append(told.between and told.between == DASH.join(names[-back - 2 :][:2]))
            during = (motion.time_s > runs[-6, 0]) & (motion.time_s < runs[-6, 1] - 4)
            loudest = np.convolve(motion.level**2 * during, np.ones(8), "same").argmax()
            spots.append(f"{journey.places(motion.time_s[[loudest]]).chainage_m[0]:.0f}")
        row(title, *map(verdicts.count, (True, False, None)), ", ".join(spots))
    print(f"\n{len({route.name for route in read_routes(NETWORK)})} of the 35 routes are read.")


def random_ride(seed):
    """Return a line of 14 stops, and a ride over 4 to 8 of them that may pass one or be held."""
    rng = np.random.default_rng(seed)
    line = Line(tuple(np.r_[0, rng.uniform(300, 900, 13).cumsum()]), seed=seed)
    count = int(rng.integers(4, 9))
    halts = list(line.stops_m[(first := rng.integers(0, 15 - count)) : first + count])
    if rng.random() < 0.3:
        del halts[rng.integers(1, count - 1)]
    if rng.random() < 0.4:
        at = rng.integers(1, len(halts))
        halts.insert(at, np.interp(rng.uniform(0.25, 0.75), [0, 1], halts[at - 1 : at + 1]))
    sensor = Sensor(50, gravity=seed % 2 == 0, turned=(0, 0, rng.uniform(-180, 180)))
    ride = simulate_ride(
        line,
        sensor,
        vehicle="metro",
        speed_kmh=rng.uniform(35, 65),
        reverse=rng.random() < 0.5,
        stops_m=halts,
        seed=seed,
    )
    return line, ride


def stops():
    heading("60 simulated rides with --stops", "and", "named rightly", "wrongly", *ERRORS)
    rides = [
        (line, ride, sense_motion(ride.recording)) for line, ride in map(random_ride, range(60))
    ]
    for title in ("nothing", "--last-stop", "--last-stop, by halts alone", "--route"):
        verdicts, found, truths = [], [], []
        for line, ride, motion in rides:
            listed = Stops.of([Asset(str(at), it, it) for at, it in enumerate(line.stops_m)])
            times = motion.time_s[motion.running][::8]
            truth = ride.travel.at(times)
            last = (
                str(abs(np.array(line.stops_m) - truth[-1]).argmin()) if "last" in title else None
            )
            routes = (Route(*line.course().at(np.arange(0, line.stops_m[-1], 5))),) * (
                title == "--route"
            )
            journey = Journey(
                chart=Chart(routes, stops=listed, last_stop=last),
                motion=deaf(motion) if "alone" in title else motion,
            )
            found.append(journey.places(times))
            truths.append(truth)
            for told, metres in zip(journey.whereabouts(times), truth, strict=True):
                ends = (
                    sorted(line.stops_m[int(it)] for it in told.between.split(DASH))
                    if told.between
                    else None
                )
                verdicts.append(ends and bool(ends[0] - 10 <= metres <= ends[1] + 10))
        row(
            title,
            *(f"{verdicts.count(it) / len(verdicts):.1%}" for it in (True, False)),
            *errors(found, truths),
        )


def clocks():
    heading(
        "Simulated clocks, up to 30 s off",
        "sensor",
        "checked",
        "median error left",
        "worst",
        "stated",
    )
    for name in ("phone", "microphone"):
        left, stated = [], []
        for seed in range(12):
            if name == "phone":
                ride = random_ride(seed)[1]
            else:
                ride = cart.simulate_pass(cart.Line(900, stations_m=(440,) * (seed % 2)), seed=seed)
            off_s = np.random.default_rng(seed).uniform(-30, 30)
            if found := find_clock_error(ride.fixes.shifted(-off_s), sense_motion(ride.recording)):
                left.append(abs(found.shift_s - off_s))
                stated.append(found.error_s)
        sizes = np.median(left), max(left), np.median(stated)
        row(name, f"{len(left)} of 12", *(f"{it:.2f} s" for it in sizes))


def speed():
    heading("CPU time to place a 10 Hz log, clock included", "hours", "no route", "with a route")
    rng = np.random.default_rng(0)
    course = Line((0, 20_000)).course()
    route = Route(*course.at(np.arange(0, 20_000, 5)))
    for hours in (1, 10, 20):
        times = np.arange(0, 3600 * hours, 0.1)
        speeds = np.clip(12 + 12 * np.sin(times / 15) + 6 * np.sin(times / 37), 0, 22)
        latitude, longitude = course.at(abs((0.1 * speeds.cumsum() + 19_900) % 39_800 - 19_900))
        noise = rng.normal(0, 2e-5, (2, len(times)))
        fixes = Fixes.of(times, latitude=latitude + noise[0], longitude=longitude + noise[1])
        fixes, ticks = fixes[times % 900 < 850], np.arange(0, times[-1], 0.25)
        level = np.interp(ticks, times, speeds)
        push = np.column_stack([np.gradient(level, 0.25), 0 * level]) + rng.normal(
            0, 0.1, (len(level), 2)
        )
        motion, cells = Motion(ticks, level == 0, level > 0, level + 1, push, level * np.nan), []
        for chart in (Chart(), Chart((route,))):
            began = time.process_time()
            journey = Journey(
                find_clock_error(fixes, motion).corrected(fixes), chart=chart, motion=motion
            )
            journey.spans(ticks[::2], ticks[::2] + 1)
            journey.places(ticks)
            cells.append(f"{time.process_time() - began:.2f} s")
        row(hours, *cells)


if __name__ == "__main__":
    for part in (bus, metro, stops, clocks, speed):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
