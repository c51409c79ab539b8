import numpy as np
import polars as pl
import pytest
from scipy.signal import find_peaks, welch
from scipy.spatial.transform import Rotation

import railsense
from railsense import RailsenseError
from railsense.simulation.ride import Fault, Line, Sensor, simulate_ride

LEG = (0, 900)


def times_of(ride):
    return np.arange(ride.recording.samples.shape[1]) / ride.recording.rate


def added_by(fault, sensor=None, **options):
    """Return a ride over one fault, its vertical axis, and that of the same ride without it."""
    lines = Line(LEG, (fault,)), Line(LEG)
    ride, clean = (simulate_ride(line, sensor, **options) for line in lines)
    return ride, ride.recording.samples[2], clean.recording.samples[2]


@pytest.mark.parametrize("reverse", [False, True])
def test_the_push_ahead_adds_up_to_the_speed_and_the_ride_stands_at_its_stops(reverse):
    ride = simulate_ride(reverse=reverse, stops_m=(0, 300, 1100))
    times, (ahead, _, up) = times_of(ride), ride.recording.samples
    assert np.cumsum(ahead) / 200 == pytest.approx(ride.travel.speed_at(times), abs=0.2)
    assert [stop.start_m for stop in ride.events("standstill")] == sorted(
        [0, 300, 1100], reverse=reverse
    )
    standing = ride.during("standstill", times)
    assert up[standing].mean() == pytest.approx(9.81, abs=0.01)
    assert up[standing].std() < 0.05 * up[~standing].std()


def test_a_curve_pushes_to_the_side_to_which_the_map_and_the_gyroscope_turn():
    line = Line(seed=3)
    ride = simulate_ride(line, Sensor(gyroscope=True))
    _, left, *_, yaw = ride.recording.samples
    assert np.corrcoef(left, yaw * ride.travel.speed_at(times_of(ride)))[0, 1] > 0.8
    course = line.course()
    heading = np.unwrap(np.arctan2(np.diff(course.latitude), np.diff(course.longitude) * 0.684))
    turned = np.interp(course.chainage_m[1:], ride.travel.at(times_of(ride)), np.cumsum(yaw) / 200)
    assert heading - heading[0] == pytest.approx(turned, abs=0.05)
    assert np.ptp(heading) > 0.3


def test_rides_share_the_roughness_of_their_line_whatever_their_speed():
    def levels(line_seed, **options):
        ride = simulate_ride(Line((0, 3000), seed=line_seed), **options)
        times = times_of(ride)
        power = ((ride.recording.samples[2] - 9.81) / (ride.travel.speed_at(times) + 0.1)) ** 2
        place = (ride.travel.at(times) // 20).astype(int)
        return np.log(np.bincount(place, power) / np.bincount(place))[5:145]

    first = levels(1)
    assert np.corrcoef(first, levels(1, speed_kmh=38, seed=1))[0, 1] > 0.7
    assert abs(np.corrcoef(first, levels(2))[0, 1]) < 0.3


@pytest.mark.parametrize("rate", [50, 500])
def test_an_impact_is_as_hard_as_asked_and_where_the_truth_says(rate):
    ride, up, clean = added_by(Fault("impact", 400, db=26), Sensor(rate), reverse=True)
    (blow,), times = ride.events("impact"), times_of(ride)
    assert times[abs(up - 9.81).argmax()] == pytest.approx(blow.peak_s, abs=0.05)
    assert ride.travel.at(blow.peak_s) == pytest.approx(400, abs=1)
    usual = clean[ride.travel.speed_at(times) > 11].std()
    assert 20 * np.log10(blow.peak / usual) == pytest.approx(26, abs=2.5)


@pytest.mark.parametrize(("kind", "db"), [("rough", 9), ("corrugation", 9), ("quiet", -12)])
def test_a_stretch_changes_the_level_by_its_decibels(kind, db):
    ride, up, clean = added_by(Fault(kind, 200, 500))
    inside = ride.during(kind, times_of(ride))
    assert 20 * np.log10(up[inside].std() / clean[inside].std()) == pytest.approx(db, abs=1)


def test_corrugation_sings_at_speed_over_wavelength_unless_the_rate_is_too_low():
    fault = Fault("corrugation", 400, 30, wavelength_m=0.1)
    ride, up, clean = added_by(fault, Sensor(500))
    (seen,), (hertz, power) = ride.events("corrugation"), welch(up - clean, 500)
    assert hertz[power.argmax()] == pytest.approx(300 / (seen.end_s - seen.start_s), rel=0.05)
    _, up, clean = added_by(fault, Sensor(100))
    assert abs(up - clean).max() < 0.01


def test_joints_come_once_a_rail():
    ride, welded = (simulate_ride(Line(LEG, joints_m=length)) for length in (25, None))
    knocks = (ride.recording.samples - welded.recording.samples)[2]
    places = ride.travel.at(find_peaks(knocks, 0.3, distance=100)[0] / 200)
    assert np.diff(places) == pytest.approx(np.full(35, 25), abs=0.5)


def test_a_worn_line_has_that_share_of_bad_track():
    assert sum(fault.length_m for fault in Line().worn(0.5).faults) == 750


def test_turning_the_sensor_only_turns_its_axes():
    flat, turned = (
        simulate_ride(Line(LEG), Sensor(turned=angles, noise=0)).recording.samples
        for angles in ((0, 0, 0), (90, 20, -50))
    )
    turn = Rotation.from_euler("xyz", (90, 20, -50), degrees=True)
    np.testing.assert_allclose(turn.apply(turned.T), flat.T, atol=1e-4)


def test_without_gravity_a_steady_push_fades_and_comes_back_reversed_at_the_stop():
    ride = simulate_ride(sensor=Sensor(50, gravity=False), vehicle="metro")
    ahead, _, up = ride.recording.samples
    stop = round(50 * ride.events("standstill")[1].start_s)
    assert abs(up.mean()) < 0.01
    assert ahead[stop] > 0.5
    assert ahead[stop + 400] == pytest.approx(ahead[stop] / np.e, abs=0.04)


def test_a_hand_tilts_the_phone_and_leaves_it_facing_another_way():
    left, held = (
        simulate_ride(sensor=Sensor(noise=0), handled=spans) for spans in ((), [(20, 26)])
    )
    change, times = held.recording.samples - left.recording.samples, times_of(held)
    assert not change[:, times < 20].any()
    assert change[:, held.during("handling", times)].std() > 1.5
    assert abs(change[2, times > 26]).max() < 1e-4
    assert change[:2, times > 26].std() > 0.1


def test_an_engine_shakes_a_standing_vehicle_and_held_values_repeat():
    ride = simulate_ride(Line(LEG), Sensor(400, hold=4), engine=0.25)
    up = ride.recording.samples[2]
    assert up[ride.during("standstill", times_of(ride))].std() == pytest.approx(0.25, rel=0.2)
    assert (np.diff(up) == 0).mean() == pytest.approx(0.75, abs=0.01)


def test_a_part_of_a_ride_has_its_own_clock():
    line, sensor = Line(faults=(Fault("impact", 100), Fault("impact", 800))), Sensor(noise=0)
    whole, part = simulate_ride(line, sensor), simulate_ride(line, sensor, span_s=(40, -20))
    assert abs(part.recording.samples - whole.recording.samples[:, 8000:-4000]).max() < 1e-5
    (blow,) = part.events("impact")
    assert blow.peak_s == pytest.approx(whole.events("impact")[1].peak_s - 40)


def test_written_rides_open_with_their_clock_and_match_their_truth(tmp_path):
    folder = railsense.simulate("ride", tmp_path, passes=2, rate=100, vehicle="metro")
    recording = railsense.read(folder / "rides" / "ride_2.csv")
    assert (recording.rate, recording.start.isoformat()) == (100, "2026-03-09T09:30:00+00:00")
    assert [(it.name, it.unit) for it in recording.channels] == [
        (it, "m/s^2") for it in ("ax", "ay", "az")
    ]
    blows = pl.read_csv(folder / "truth.csv").filter(recording="ride_2.csv", kind="impact")
    assert blows["start_m"].to_list() == [260, 2000]
    size = np.linalg.norm(recording.samples, axis=0)
    for peak_s, peak in blows.select("peak_s", "peak").rows():
        assert abs(size[round(100 * peak_s)] - 9.81) == pytest.approx(peak, abs=0.2)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Sensor(20), "from 50 to 2000"),
        (lambda: Line((100, 0)), "two or more chainages"),
        (lambda: Fault("rough", 5), "give it a length_m"),
        (lambda: simulate_ride(vehicle="bus"), "tram, metro"),
        (lambda: simulate_ride(handled=[(900, 905)]), "under half a second"),
        (lambda: simulate_ride(Line((0, 1e5)), Sensor(2000)), "length in seconds"),
    ],
)
def test_impossible_settings_are_refused(make, cause):
    with pytest.raises(RailsenseError, match=cause):
        make()
