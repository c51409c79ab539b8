"""What real loggers and lines do, and the right place or an honest unknown for each."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from logs import LAP_M, degrees, fixes_at, on_ring, run_with_stop, streamed

from railsense.scanning.locate import window_places
from railsense.track.chart import Chart
from railsense.track.fixes import Fixes
from railsense.track.journey import STANDSTILL, Journey
from railsense.track.route import Route

RING = Chart((Route(*degrees(*on_ring(np.linspace(0, LAP_M, 600)))),))


def windows(journey, until_s):
    starts = np.arange(0, until_s - 1, 0.5)
    places = window_places(journey, starts, starts + 1)
    rows = pl.DataFrame({"start_s": starts, "end_s": starts + 1, **places}, nan_to_null=True)
    return rows.with_columns(span=pl.col("end_m") - pl.col("start_m"))


def finished(fixes, whole, **options):
    journey = Journey(fixes, **options) if whole else streamed(fixes, 50, **options)
    journey.finish()
    return journey


def there_and_back(length_m, laps=1, speed=10.0):
    """Times and metres of a shuttle that brakes at each end, and waits there for 20 s."""
    leg = np.minimum(
        np.minimum(*(np.arange(length_m / speed + speed + 1)[::it] for it in (1, -1))), speed
    )
    speeds = np.tile(np.r_[leg, np.zeros(20), -leg, np.zeros(20)], laps)
    return np.arange(len(speeds), dtype=float), speeds.cumsum()


@pytest.mark.parametrize("stop_s", [12, 25, 100, 900])
@pytest.mark.parametrize("stated", [False, True])
def test_a_logger_that_writes_nothing_while_standing(stop_s, stated):
    times, speeds, metres = run_with_stop(stop_s)
    drift = np.clip(times - 70, 0, 1) * 8.0
    fixes = fixes_at(times, metres, drift, noise=1, speed=speeds if stated else np.nan)
    journey = Journey(fixes[speeds > 1.5])
    journey.stand(70, 70 + stop_s)
    journey.finish()
    assert journey.places(times).chainage_m == pytest.approx(metres, abs=15)
    assert (journey.speeds(times, times + 1)[72 : 67 + stop_s] < STANDSTILL).all()
    assert not journey.problems


@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize("stated", [np.nan, 0, 25])
def test_a_receiver_that_freezes_on_the_move_is_an_outage(whole, stated):
    times = np.arange(300.0)
    frozen = (times > 100) & (times < 180)
    speeds = np.where(frozen | np.isnan(stated), stated, 25)
    journey = finished(fixes_at(times, 25 * np.where(frozen, 100, times), speed=speeds), whole)
    assert not (journey.speeds(times, times + 1)[3:] < 15).any()
    places = journey.places(times)
    assert places.chainage_m == pytest.approx(25 * times, abs=40)
    assert np.isnan(places.latitude[102:179]).all()
    assert windows(journey, 299)["span"].max() < 30


@pytest.mark.parametrize("jitter", [0, 1])
def test_a_receiver_that_froze_at_a_stop_is_found_out_by_its_jump(jitter):
    times, _, metres = run_with_stop(20)
    held = np.where((times > 75) & (times < 140), metres[75], metres)
    journey = Journey(fixes_at(times, held, noise=jitter, speed=np.where(held < metres, 0, np.nan)))
    journey.stand(70, 90)
    journey.finish()
    places = journey.places(times)
    assert (abs(places.chainage_m - metres) <= places.error_m).all()
    assert (journey.speeds(times, times + 1)[105:135] > 5).all()


def test_a_flight_to_a_far_place_and_back_adds_no_distance():
    times = np.arange(400.0)
    north = np.where((times > 100) & (times < 130), 29_000, 0)
    journey = Journey(fixes_at(times, 20 * times, north, noise=2))
    assert journey.places(times).chainage_m == pytest.approx(20 * times, abs=25)


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("outage", [False, True])
def test_no_window_spans_the_seam_of_a_ring(way, outage):
    times = np.arange(100.0)
    metres = way * 10 * (times - 50.2)
    fixes = fixes_at(times, *on_ring(metres), noise=2)[(abs(metres) > 150) | (not outage)]
    journey = Journey(fixes, chart=RING)
    rows = windows(journey, 99)
    assert rows["span"].null_count() == 0
    assert rows["span"].max() < 15
    assert rows.filter(pl.col("end_m") > 520, pl.col("start_m") < 2480).is_empty()
    assert (rows["direction"] == way).all()


def test_a_jump_in_a_chainage_column_is_neither_track_nor_speed():
    times = np.arange(0, 60, 0.5)
    column = 10 * times + np.where(times > 30, 50, 0) + np.where(times > 45, 2000, 0)
    journey = finished(Fixes.of(times, distance=column), whole=False)
    assert windows(journey, 59)["span"].max() <= 10
    assert np.nanmax(journey.speeds(times, times + 1)) == pytest.approx(10)
    assert journey.places(np.array([20, 40, 50.0])).chainage_m == pytest.approx([200, 450, 2550])


def test_a_coarse_chainage_column_does_not_jump():
    times = np.arange(0, 120, 0.1)
    journey = finished(Fixes.of(times, distance=(10 * times) // 50 * 50), whole=False)
    assert np.isfinite(journey.places(times + 0.05).chainage_m).all()


@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize("tunnel", [False, True])
def test_out_and_back_without_a_route_gives_each_place_one_chainage(whole, tunnel):
    times, metres = there_and_back(2000, laps=3)
    fixes = fixes_at(times, *on_ring(metres), noise=3)[(abs(metres - 900) > 200) | (not tunnel)]
    journey = finished(fixes, whole)
    places = journey.places(times)
    assert places.chainage_m == pytest.approx(metres, abs=40 if tunnel else 20)
    running = abs(speeds := np.gradient(metres)) > 3
    assert (places.direction[running] == np.sign(speeds[running])).all()
    assert "runs back" in journey.problems[0]


def test_a_ride_that_turns_and_passes_its_start_goes_below_zero():
    times = np.arange(400.0)
    metres = 600 * np.sin(times / 70)
    found = Journey(fixes_at(times, metres, noise=2)).places(times).chainage_m
    assert found == pytest.approx(metres, abs=15)


def test_laps_without_a_route_repeat_their_chainage():
    times = np.arange(800.0)
    journey = Journey(fixes_at(times, *on_ring(10 * times), noise=2))
    at = np.array([100, 400, 700.0])
    assert journey.places(at).chainage_m == pytest.approx(1000, abs=10)
    assert windows(journey, 799)["span"].max() < 20


def test_a_crossing_of_the_rides_own_track_is_no_return_to_it():
    times = np.arange(300.0)
    east, north = 500 * np.sin(times / 50 + 1), 250 * np.sin(times / 25 + 2)
    found = Journey(fixes_at(times, east, north)).places(times).chainage_m
    assert found[1:] == pytest.approx(np.hypot(np.diff(east), np.diff(north)).cumsum(), rel=0.02)


def test_a_turn_in_a_tunnel_is_not_bridged():
    times, metres = there_and_back(1400)
    fixes = fixes_at(times, *on_ring(metres))[(metres < 400) & ((times < 100) | (metres < 200))]
    places = Journey(fixes, chart=RING).places(times)
    assert np.isnan(places.chainage_m[metres > 450]).all()


def test_a_constant_speed_counts_only_while_moving_and_forgets_its_halts():
    journey = Journey(speed=10, chart=Chart(start_m=500))
    for minute in range(1000):
        journey.stand(60 * minute + 40, 60 * minute + 50)
        journey.stand(60 * minute + 50, 60 * minute + 60)
        journey.forget(60 * minute)
    at = np.array([59_950, 59_990.0])
    assert journey.places(at).chainage_m == pytest.approx([400_200, 400_500])
    assert journey.whereabouts(at[:1]) == [("stop 999 \N{EN DASH} stop 1000", 10, None)]
    assert len(journey._halts.edges) <= 4


FAULTS = st.tuples(
    st.sampled_from(["gap", "freeze", "flight", "shift", "wait"]),
    st.integers(0, 280),
    st.integers(1, 90),
)


@given(
    st.lists(FAULTS, max_size=3), st.floats(2, 30), st.sampled_from([RING, Chart()]), st.booleans()
)
def test_no_window_spans_more_track_than_its_speed_allows(faults, top, chart, whole):
    times = np.arange(300.0)
    speeds = np.clip(top * (0.8 + np.sin(times / 25)), 0, top)
    fixes, kept = fixes_at(times, *on_ring(2500 + speeds.cumsum()), noise=2), times >= 0
    for fault, start, seconds in faults:
        rows = slice(start, start + seconds)
        if fault == "freeze":
            fixes.latitude[rows], fixes.longitude[rows] = (
                fixes.latitude[start],
                fixes.longitude[start],
            )
        elif fault in ("flight", "shift"):
            fixes.latitude[rows] += 0.1 if fault == "flight" else 0.0003
        else:
            kept[rows] &= (speeds[rows] > 1) & (fault == "wait")
    journey = finished(replace(fixes, speed=speeds)[kept], whole, chart=chart)
    rows = windows(journey, 299).drop_nulls("span")
    found = journey.speeds(rows["start_s"].to_numpy(), rows["end_s"].to_numpy())
    assert not (rows["span"].to_numpy() > 1.5 * found + 3.2).any()
    assert (rows["span"] < 2 * top + 10).all()
    assert rows["error_m"].null_count() == 0
