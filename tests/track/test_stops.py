"""Rides without GPS, placed from stop to stop; and clocks set by the motion."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from railsense.recording.ride import sense_motion
from railsense.simulation.ride import Line, Sensor, simulate_ride
from railsense.track.assets import Asset
from railsense.track.chart import Chart
from railsense.track.journey import Journey
from railsense.track.motion import Motion
from railsense.track.route import Route
from railsense.track.stops import DASH, Stops
from railsense.track.sync import find_clock_error

LINE = Line((0, 700, 1050, 1900, 2350, 3100, 3420, 4200, 4700), seed=3)
EVEN = Line(tuple(range(0, 4001, 500)), seed=3)
NAMES = "ABCDEFGHI"


@cache
def ridden(line=LINE, halts=None, gravity=True, **options):
    sensor = Sensor(50, gravity=gravity, turned=(5, -5, 70))
    ride = simulate_ride(line, sensor, vehicle="metro", stops_m=halts, **options)
    return ride, sense_motion(ride.recording)


def chart(line=LINE, *, route=False, **options):
    stops = Stops.of([Asset(name, at, at) for name, at in zip(NAMES, line.stops_m, strict=True)])
    routes = (Route(*line.course().at(np.arange(0, line.stops_m[-1] + 1, 5))),) * route
    return Chart(routes, stops=stops, **options)


def stretches(journey, ride, motion):
    times = motion.time_s[ride.travel.speed_at(motion.time_s) > 6]
    names = (it.between for it in journey.whereabouts(times))
    return " ".join(it.replace(DASH, "") for it in dict.fromkeys(names) if it)


def assert_placed(journey, ride, motion, within_m):
    times = motion.time_s[motion.running]
    places = journey.places(times)
    off_m = abs(places.chainage_m - ride.travel.at(times))
    assert off_m.max() < within_m
    assert (off_m <= places.error_m).mean() > 0.9


@pytest.mark.parametrize("gravity", [True, False])
@pytest.mark.parametrize(
    ("reverse", "given", "expected"),
    [
        (False, {"last_stop": "g"}, "BC CD DE EF FG"),
        (False, {"first_stop": "B"}, "BC CD DE EF FG"),
        (True, {"last_stop": "B"}, "GF FE ED DC CB"),
    ],
)
def test_a_ride_over_a_part_of_the_line_either_way(gravity, reverse, given, expected):
    ride, motion = ridden(halts=LINE.stops_m[1:7], gravity=gravity, reverse=reverse)
    journey = Journey(chart=chart(**given), motion=motion)
    assert stretches(journey, ride, motion) == expected
    assert_placed(journey, ride, motion, 20)
    times = motion.time_s[motion.running]
    assert journey.speeds(times, times + 0.1) == pytest.approx(ride.travel.speed_at(times), abs=2)
    assert (journey.places(times).direction == (-1 if reverse else 1)).all()
    assert (journey.basis, journey.problems) == ("stops", [])


def test_a_halt_at_a_signal_and_a_stop_that_is_passed():
    ride, motion = ridden(halts=(0, 700, 1050, 1500, 1900, 3100, 3420, 4200))
    journey = Journey(chart=chart(last_stop="H"), motion=motion)
    assert stretches(journey, ride, motion) == "AB BC CD DE DF EF FG GH"
    assert_placed(journey, ride, motion, 25)


def test_a_recording_that_begins_and_ends_on_the_move():
    ride, motion = ridden(span_s=(25, -25))
    journey = Journey(chart=chart(last_stop="I"), motion=motion)
    assert stretches(journey, ride, motion) == "AB BC CD DE EF FG GH HI"
    assert_placed(journey, ride, motion, 100)


def test_a_ride_that_turns_at_the_end_of_the_line():
    there, back = ridden()[1], ridden(reverse=True)[1]
    motion = Motion(
        *map(np.concatenate, zip(vars(there).values(), vars(back).values(), strict=True))
    )
    motion = replace(motion, time_s=0.125 + 0.25 * np.arange(len(motion.time_s)))
    places = Journey(chart=chart(first_stop="A"), motion=motion).places(motion.time_s)
    turn = len(there.time_s)
    assert places.chainage_m[[0, turn, -1]] == pytest.approx([0, 4700, 0], abs=1)
    assert places.direction[[turn // 2, 3 * turn // 2]].tolist() == [1, -1]


def test_a_ride_that_fits_a_short_list_only_to_and_fro_gets_a_warning():
    motion = ridden(EVEN)[1]
    stops = Stops.of([Asset(name, at, at) for name, at in zip("ABC", EVEN.stops_m, strict=False)])
    journey = Journey(chart=Chart(stops=stops, first_stop="A"), motion=motion)
    journey.finish()
    assert [it for it in journey.problems if "turned back 3 times" in it]


def test_a_live_stream_names_its_stops_along_a_route():
    ride, journey, names = ridden()[0], Journey(chart=chart(route=True)), []
    for first in range(0, len(ride.fixes) - 20, 20):
        journey.extend(fixes := ride.fixes[first : first + 20])
        journey.forget(fixes.time_s[0])
        names.append(journey.whereabouts(fixes.time_s[-1:])[0].between.replace(DASH, ""))
    assert " ".join(dict.fromkeys(names)) == "AB BC CD DE EF FG GH HI"


def test_even_stops_are_ambiguous_until_the_curves_of_a_route_tell_them_apart():
    ride, motion = ridden(EVEN, EVEN.stops_m[2:7], reverse=True)
    journey = Journey(chart=chart(EVEN), motion=motion)
    assert np.isnan(journey.places(motion.time_s).chainage_m).all()
    assert (journey.basis, journey.digest) == (None, None)
    assert "--first-stop or --last-stop" in journey.problems[0]
    journey = Journey(chart=chart(EVEN, route=True), motion=motion)
    assert stretches(journey, ride, motion) == "GF FE ED DC"
    assert np.isfinite(journey.places(motion.time_s).latitude).all()


def test_stops_of_another_line_name_nothing():
    ride, motion = ridden()
    far = Line(tuple(range(0, 40_001, 5000)))
    journey = Journey(chart=chart(far, first_stop="A"), motion=motion)
    journey.finish()
    assert stretches(journey, ride, motion) == ""
    assert "do not fit" in journey.problems[0]


@pytest.mark.parametrize(
    "seen", [(400, 3900), (0, 1300), (3600, 4700)], ids=["both", "before", "after"]
)
def test_a_tunnel_in_a_ride_with_gps_is_bridged_from_stop_to_stop(seen):
    ride, motion = ridden()
    metres = ride.travel.at(ride.fixes.time_s)
    inside = (metres >= seen[0]) & (metres <= seen[1])
    fixes = ride.fixes[~inside if seen == (400, 3900) else inside]
    journey = Journey(fixes, chart=chart(route=True), motion=motion)
    assert stretches(journey, ride, motion) == "AB BC CD DE EF FG GH HI"
    assert_placed(journey, ride, motion, 25)


def test_gps_without_a_route_finds_stops_by_their_positions():
    ride, motion = ridden(reverse=True)
    spots = zip(NAMES, *LINE.course().at(np.array(LINE.stops_m)), strict=True)
    stops = Stops.of([Asset(name, latitude=north, longitude=east) for name, north, east in spots])
    journey = Journey(ride.fixes, chart=Chart(stops=stops), motion=motion)
    assert stretches(journey, ride, motion) == "IH HG GF FE ED DC CB BA"
    (told,) = journey.whereabouts(ride.travel.time_at(np.array([4000.0])))
    assert told.after_stop_m == pytest.approx(200, abs=10)


def test_without_stops_a_moment_is_told_by_the_halts():
    journey = Journey()
    for span in (50, 70), (71, 72), (100, 101), (130, 150):
        journey.stand(*span)
    journey.finish()
    told = journey.whereabouts(np.array([20, 110, 160.0]))
    assert [it.between.split(DASH) for it in told] == [
        ["start", "stop 1"],
        ["stop 1", "stop 2"],
        ["stop 2", "end"],
    ]
    assert [it.after_stop_s for it in told] == [None, 38, 10]


@pytest.mark.parametrize("sensor", ["gravity", "linear", "microphone"])
@pytest.mark.parametrize("off_s", [0, 3, -47.3])
def test_the_clock_sets_itself(sensor, off_s):
    ride, motion = ridden(halts=LINE.stops_m[1:7], gravity=sensor != "linear", reverse=False)
    if sensor == "microphone":
        motion = replace(motion, push=motion.push * np.nan)
    found = find_clock_error(ride.fixes.shifted(-off_s), motion)
    assert abs(found.shift_s - off_s) < min(found.error_s, 0.5)


def test_an_even_ride_or_the_log_of_another_sets_no_clock():
    ride, motion = ridden(halts=(0, 4700), span_s=(60, 100))
    steady = replace(ride.fixes, speed=np.full(len(ride.fixes), 12.0))
    assert find_clock_error(steady, motion) is None
    other = ridden(EVEN, EVEN.stops_m[2:7], reverse=True)[0]
    assert find_clock_error(other.fixes, ridden()[1]) is None


def test_a_clock_that_drifts_through_a_long_ride_is_followed():
    ride, _ = ridden()
    ticks = np.arange(0, 7200, 0.25)
    speeds = np.clip(8 + 9 * np.sin(ticks / 13) + 4 * np.sin(ticks / 31), 0, 15)
    motion = Motion(
        ticks, speeds == 0, speeds > 0, speeds + 1, np.full((len(ticks), 2), np.nan), ticks * np.nan
    )
    logged = ride.fixes.of(ticks[::4] * (1 - 150e-6) - 2, speed=speeds[::4])
    assert find_clock_error(logged, motion).corrected(logged).time_s == pytest.approx(
        ticks[::4], abs=0.2
    )


@pytest.mark.parametrize("picked_up", [False, True])
def test_a_ride_that_ends_as_soon_as_the_vehicle_stands(picked_up):
    ride, motion = ridden(halts=LINE.stops_m[1:7], gravity=True, reverse=False)
    kept = motion.time_s < motion.time_s[motion.running][-1] + 1.5
    if picked_up:
        motion = replace(motion, standing=motion.standing & kept)
    else:
        motion = Motion(*(column[kept] for column in vars(motion).values()))
    assert_placed(Journey(chart=chart(first_stop="B"), motion=motion), ride, motion, 20)
