import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from logs import degrees, fixes_at, run_with_stop, streamed
from scipy.signal import lfilter

from railsense.track.assets import Asset, Assets
from railsense.track.chart import Chart
from railsense.track.fixes import Fixes
from railsense.track.journey import STANDSTILL, Journey
from railsense.track.route import Route


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("stop_s", [12, 600])
@pytest.mark.parametrize("stated", [False, True])
def test_jitter_neither_adds_chainage_nor_hides_a_stop(seed, stop_s, stated):
    times, speeds, metres = run_with_stop(stop_s)
    reported = abs(speeds + np.random.default_rng(seed).normal(0, 0.3, len(times)))
    speed = reported if stated else np.nan
    journey = Journey(fixes_at(times, metres, noise=3, seed=seed, speed=speed))
    assert abs(journey.places(times).chainage_m - metres).max() < 10
    found = journey.speeds(times[:-1], times[1:])
    assert (found[73 : 67 + stop_s] < STANDSTILL).mean() > 0.99
    assert found[5:50] == pytest.approx(10, abs=1.5)


@pytest.mark.parametrize("seed", range(3))
def test_an_error_that_drifts_does_not_hide_a_stop(seed):
    times, _, metres = run_with_stop(300)
    white = np.random.default_rng(seed).normal(0, 3, (2, len(times)))
    east, north = lfilter([np.sqrt(1 - 0.9**2)], [1, -0.9], white)
    journey = Journey(fixes_at(times, metres + east, north))
    assert (journey.speeds(times, times + 1)[73:367] < STANDSTILL).all()
    assert np.ptp(journey.places(times).chainage_m[73:367]) == 0


def test_a_walking_pace_is_no_stop():
    times = np.arange(600.0)
    journey = Journey(fixes_at(times, 1.3 * times, noise=3))
    assert (journey.speeds(times[:-1], times[1:]) > STANDSTILL).mean() > 0.97
    assert journey.places(times[-1:]).chainage_m[0] == pytest.approx(1.3 * 599, rel=0.08)


def test_a_stream_of_positions_shows_a_stop_after_a_while():
    times, _, metres = run_with_stop(120)
    found = streamed(fixes_at(times, metres, noise=3), 1).speeds(times[:-1], times[1:])
    assert (found[85:190] < STANDSTILL).all()
    assert found[10:50] == pytest.approx(10, abs=1.5)


def test_order_duplicates_and_outliers_change_nothing():
    times = np.arange(120.0)
    north = np.zeros(120)
    north[[0, 30, 60, 61, 62, 119]] = 5e5, 80, 400, 400, 400, -900
    rows = np.random.default_rng(0).permutation(np.r_[:120, :120:3])
    fixes = fixes_at(times[rows], 10 * times[rows], north[rows])
    fixes.latitude[rows == 90] = fixes.longitude[rows == 90] = 0
    assert Journey(fixes).places(times).chainage_m == pytest.approx(10 * times, abs=0.5)


def test_a_position_that_a_fast_logger_repeats_does_not_lag():
    times = np.arange(0, 60, 0.1)
    journey = streamed(fixes_at(times, 20 * np.floor(times + 1e-6)), 37)
    assert journey.places(np.array([30.0])).longitude == pytest.approx(
        degrees([600.0, 0], 0)[1][0], abs=1e-5
    )


def test_an_outage_has_chainage_with_a_larger_error_but_no_position():
    times = np.r_[0:60, 120:180].astype(float)
    journey = Journey(fixes_at(times, 10 * times))
    places = journey.places(np.array([30, 61, 90, 150, 190.0]))
    assert places.chainage_m == pytest.approx([300, 610, 900, 1500, np.nan], abs=1, nan_ok=True)
    assert np.isnan(places.latitude).tolist() == [False, True, True, False, True]
    assert places.error_m[2] > places.error_m[3] > places.error_m[0]
    during = np.array([90.0]), np.array([91.0])
    assert np.isnan(journey.measured_speeds(*during)).all()
    assert journey.speeds(*during) == pytest.approx(10, abs=0.1)


def test_after_an_outage_round_a_bend_a_route_gives_the_better_chainage():
    times, angle = np.r_[0:30, 120:150].astype(float), np.linspace(0, 5, 500)
    fixes = fixes_at(times, 300 * np.sin(times / 30), 300 * np.cos(times / 30))
    places = Journey(fixes).places(np.array([10, 130.0]))
    assert (abs(places.chainage_m - [100, 1300]) < places.error_m).all()
    assert np.isfinite(places.latitude).all()
    route = Route(*degrees(300 * np.sin(angle), 300 * np.cos(angle)))
    assert Journey(fixes, chart=Chart((route,))).places(
        np.array([130.0])
    ).chainage_m == pytest.approx(1300, abs=2)


def test_a_log_that_is_slow_by_design_is_no_outage():
    times = np.arange(0, 600, 30.0)
    journey = Journey(fixes_at(times, 10 * times))
    assert journey.places(np.array([15, 315.0])).chainage_m == pytest.approx([150, 3150], abs=1)
    assert journey.speeds(np.array([100.0]), np.array([101.0])) == pytest.approx(10, abs=0.1)


def test_chainage_counts_from_the_start_of_the_recording_not_of_the_log():
    early, late = np.arange(-100, 100.0), np.arange(60, 100.0)
    at = np.array([80.0])
    assert Journey(fixes_at(early, 10 * early), chart=Chart(start_m=2000)).places(
        at
    ).chainage_m == pytest.approx(2800)
    journey = Journey(fixes_at(late, 10 * late), chart=Chart(start_m=2000))
    assert np.isnan(journey.places(at).chainage_m).all()
    assert "unknown" in journey.problems[0]


@pytest.mark.parametrize("origin", [(47.0, 8.0), (-17.0, 179.999), (78.0, 15.0)])
@pytest.mark.parametrize("direction", [1, -1])
def test_chainage_along_a_route_is_the_same_either_way(origin, direction):
    angle, times = np.linspace(0, 2, 200), np.arange(100.0)
    route = Route(*degrees(500 * np.sin(angle), 500 * np.cos(angle), origin))
    metres = 500 + direction * 10 * (times - 50)
    east, north = 500 * np.sin(metres / 500), 500 * np.cos(metres / 500)
    fixes = fixes_at(times, east, north, noise=3, origin=origin)
    places = Journey(fixes, chart=Chart((route,), 12_000)).places(times)
    assert places.chainage_m == pytest.approx(12_000 + metres, abs=6)
    assert (places.direction == direction).all()


def test_a_route_that_returns_beside_itself_is_told_apart_by_heading():
    route = Route(*degrees([0, 1000, 1000, 0.0], [0, 0, 4, 4.0]))
    times = np.arange(80.0)
    fixes = fixes_at(times, 900 - 10 * times, 4.0, noise=3)
    assert Journey(fixes, chart=Chart((route,))).places(times).chainage_m == pytest.approx(
        1104 + 10 * times, abs=6
    )


def test_off_the_route_or_past_its_end_there_is_a_position_but_no_chainage():
    times = np.arange(100.0)
    journey = Journey(fixes_at(times, 10 * times), chart=Chart((Route(*degrees([0, 500.0], 0)),)))
    places = journey.places(np.array([40, 52, 80.0]))
    assert "from the route" in journey.problems[0]
    assert places.chainage_m == pytest.approx([400, 520, np.nan], abs=0.1, nan_ok=True)
    assert np.isfinite(places.longitude).all()


def test_constant_speed_speed_column_and_distance_column():
    times, at = np.arange(0, 20, 0.1), np.array([10.0])
    assert Journey().basis is None
    assert np.isnan(Journey().speeds(at, at + 1)).all()
    assert Journey(speed=5, chart=Chart(start_m=100)).places(at).chainage_m == pytest.approx(150)
    assert streamed(Fixes.of(times, speed=times), 7).places(at).chainage_m == pytest.approx(50)
    falling = Fixes.of(times, distance=9000 - 8 * times)
    journey = streamed(falling, 7)
    assert (journey.basis, journey.places(at).direction[0]) == ("column", -1)
    assert journey.places(at).chainage_m == pytest.approx(8920)
    assert journey.speeds(at, at + 1) == pytest.approx(8)
    assert streamed(falling, 7, chart=Chart(start_m=500)).places(at).chainage_m == pytest.approx(
        420
    )


def test_a_whole_log_outranks_columns():
    times = np.arange(30.0)
    journey = Journey(fixes_at(times, 10 * times))
    journey.extend(Fixes.of(times + 0.5, speed=3, distance=7))
    assert journey.places(np.array([20.0])).chainage_m == pytest.approx(200)


@pytest.mark.parametrize("source", ["position", "speed", "distance"])
def test_any_block_size_gives_the_same_speeds_and_places(source):
    times, speeds, metres = run_with_stop(100)
    fixes = fixes_at(times, metres, noise=3)
    if source != "position":
        fixes = Fixes.of(times, **{source: speeds if source == "speed" else metres})
    whole, journey, found = streamed(fixes, len(fixes)), Journey(), []
    for row in range(len(fixes)):
        journey.extend(fixes[row : row + 1])
        found.append(journey.speeds(times[row : row + 1], times[row : row + 1] + 1)[0])
        journey.places(times[row : row + 1])
    np.testing.assert_array_equal(found, whole.speeds(times, times + 1))
    assert journey.places(times).chainage_m == pytest.approx(
        whole.places(times).chainage_m, abs=1e-3
    )


def test_forgetting_keeps_memory_flat_and_chainage_whole():
    times = np.arange(36_000.0)
    angle = times / 5000
    fixes = replace(fixes_at(times, 5e4 * np.sin(angle), 5e4 * np.cos(angle)), speed=times * 0 + 10)
    journey, held = Journey(chart=Chart(start_m=1000)), []
    tracemalloc.start()
    for first in range(0, len(times), 200):
        journey.extend(fixes[first : first + 200])
        journey.forget(first - 60)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] < held[20] + 200_000
    assert journey.places(np.array([35_900.0])).chainage_m == pytest.approx(360_000, rel=1e-4)


def test_an_asset_explains_a_short_finding_near_it_but_not_a_long_one():
    (latitude, far), (longitude, _) = degrees(0, [0, 40.0])
    assets = Assets(
        [
            Asset("joint", 100, 100),
            Asset("bridge", 500, 700),
            Asset("switch", latitude=latitude, longitude=longitude),
        ]
    )
    nan = np.nan
    assert assets.at(95, 112, nan, nan) == "joint"
    assert assets.at(130, 145, nan, nan) == ""
    assert assets.at(0, 200, nan, nan) == ""
    assert assets.at(510, 690, nan, nan) == "bridge"
    assert assets.at(nan, nan, latitude, longitude) == "switch"
    assert assets.at(nan, nan, far, longitude) == Assets().at(0, 1, 0, 0) == ""
