"""Passes with levels: placed by their signals, and compared with each place's own history."""

import shutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest
from scenes import scan_alone

import railsense
from railsense import RailsenseWarning, Recording
from railsense.history.memo import Memo
from railsense.history.passes import rail_names
from railsense.history.placing import place_rides
from railsense.history.rides import boil_down
from railsense.history.signatures import CURVES, Signature
from railsense.simulation.ride import Fault, Line, Sensor, simulate_ride

STOPS = (0, 480, 1100, 1500, 2300)
ROUGH, BLOW = Fault("rough", 700, 60, db=10), Fault("impact", 1850, db=26)
LINE = Line(STOPS, (ROUGH, BLOW))
PHONE = Sensor(rate=100)


def samples_of(ride):
    return np.concatenate([block.samples for block in ride.recording.blocks()], axis=1)


@cache
def ridden(day, line=LINE, sensor=PHONE, **options):
    start = datetime(2026, 3, 1, tzinfo=UTC) + timedelta(days=day)
    ride = simulate_ride(line, sensor, start=start, name=f"day {day}", seed=day, **options)
    return scan_alone(ride.recording), ride


def compared(*rides):
    return railsense.compare([scan for scan, _ in rides])


def at(comparison, ride, chainage_m):
    """Return the sites that a ride saw as it went over a chainage."""
    (time_s,) = ride.travel.time_at(np.array([float(chainage_m)]))
    (visit,) = (n for n, run in enumerate(comparison.passes) if run.name == ride.recording.name)
    return [
        site
        for site in comparison.sites
        for it in [site.history[visit]]
        if it.state == "seen" and it.start_s - 0.5 <= time_s <= it.end_s + 0.5
    ]


def errors_m(*rides):
    """Return how far each later ride is from the first, in true metres, where both ran."""
    boiled = [boil_down(scan) for scan, _ in rides]
    first, *rest = place_rides(boiled, rail_names(boiled), Memo()).placed
    assert len(rest) == len(rides) - 1
    known = np.flatnonzero(np.isfinite(first.places))
    known = known[np.argsort(first.places[known])]
    true_m = rides[0][1].travel.at(first.ride.time_s[known])
    return [
        abs(found - ride.travel.at(it.ride.time_s))[~it.ride.standing]
        for it, (_, ride) in zip(rest, rides[1:], strict=True)
        for found in [np.interp(it.places, first.places[known], true_m, np.nan, np.nan)]
    ]


@pytest.mark.parametrize(
    "options",
    [
        {"speed_kmh": 30},
        {"reverse": True},
        {"sensor": Sensor(rate=200, gain=0.3, turned=(20, 170, 70))},
        {"sensor": Sensor(rate=50, gravity=False), "reverse": True},
        {"stops_m": (0, 480, 850, 1100, 2300)},
        {"handled": ((100, 106),)},
    ],
    ids=["slower", "reversed", "other phone", "no gravity", "other halts", "picked up"],
)
def test_rides_without_gps_are_placed_by_their_signals(options):
    (errors,) = errors_m(ridden(0), ridden(1, **options))
    assert np.isfinite(errors).mean() > 0.9
    assert np.nanmedian(errors) < 5
    assert np.nanpercentile(errors, 90) < 20


def test_rides_over_different_parts_join_into_one_line():
    parts = STOPS[:3], STOPS[2:], STOPS[1:4]  # Only the last shows that the first two join up.
    rides = [ridden(day, stops_m=stops) for day, stops in enumerate(parts)]
    comparison = compared(*rides)
    (rough,), (blow,) = at(comparison, rides[0][1], 730), at(comparison, rides[1][1], 1850)
    assert [it.state for it in rough.history] == ["seen", "not_assessed", "seen"]
    assert [it.state for it in blow.history] == ["not_assessed", "seen", "not_assessed"]
    assert (rough.between, blow.between) == ("stop 2 – stop 3", "stop 4 – stop 5")
    assert (comparison.has_chainage, rough.start_m) == (False, None)


@pytest.mark.parametrize("day", [-1, 5], ids=["oldest", "latest"])
def test_a_ride_from_another_line_is_set_aside(day):
    stranger = ridden(day % 9, Line((0, 700, 1200, 2000), seed=8))[0]
    stranger = replace(stranger, start=datetime(2026, 3, 1, tzinfo=UTC) + timedelta(days=day))
    with pytest.warns(RailsenseWarning, match=f"{stranger.recording} is set aside.*another line"):
        comparison = railsense.compare([stranger, ridden(0)[0], ridden(1)[0]])
    assert [run.name for run in comparison.passes] == ["day 0", "day 1"]
    with pytest.raises(railsense.RailsenseError, match="another line"):
        railsense.compare([stranger, ridden(0)[0]])


def test_one_recording_out_and_back_is_two_passes():
    out, back = ridden(0)[1], ridden(1, reverse=True)[1]
    samples = np.hstack([samples_of(out), samples_of(back) * [[-1], [-1], [1]]])
    both = Recording.from_array(samples, PHONE.rate, channels=PHONE.channels, name="both")
    both = replace(both, start=out.recording.start, picked=False)
    comparison = railsense.compare([scan_alone(both), ridden(2)[0]])
    assert [run.direction for run in comparison.passes] == [1, -1, 1]
    assert [(it.seen, it.trend) for it in at(comparison, ridden(2)[1], 1850)] == [(3, "steady")]


def test_a_ride_without_gps_takes_its_chainage_from_one_with():
    rides = ridden(0, gps=True), ridden(1, reverse=True)
    (blow,) = at(compared(*rides), rides[1][1], 1850)
    assert (blow.seen, blow.latitude is not None) == (2, True)
    assert blow.history[1].peak == pytest.approx(1850, rel=0.02)


def test_metres_that_are_guessed_are_never_given_as_figures():
    located = ridden(0, stops_m=STOPS[:4], gps=True)
    comparison = compared(located, ridden(1), ridden(2))
    (rough,), (blow,) = (at(comparison, ridden(1)[1], it) for it in (730, 1850))
    assert (rough.start_m is None, blow.start_m is None) == (False, True)
    places = comparison.sightings().select("site", "start_m", "end_m", "peak_m")
    assert places.filter(site=rough.site)["start_m"].null_count() == 0
    assert places.filter(site=blow.site).rows() == 2 * [(blow.site, None, None, None)]


def test_clocks_that_are_off_are_set_by_the_signal():
    def late(ride, ticks):
        scan, truth = ride
        places = pl.col("chainage_m", "latitude", "longitude").shift(ticks)
        return replace(scan, ticks=scan.ticks.with_columns(places)), truth

    rides = [late(ridden(day, gps=True), ticks) for day, ticks in enumerate([0, 20, -13, 1])]
    with pytest.warns(RailsenseWarning, match="matched by position"):
        (blow,) = at(compared(*rides), rides[0][1], 1850)
    assert np.ptp([it.peak for it in blow.history]) < 2
    assert all(np.nanpercentile(errors, 90) < 5 for errors in errors_m(*rides))


def test_a_change_that_no_scan_flags_is_a_site_and_sinks_when_it_is_over():
    worn = Line(STOPS, (ROUGH, BLOW, Fault("rough", 1280, 35, db=6.5)))
    scan, ride = ridden(3, worn, Sensor(rate=100, gain=0.25), speed_kmh=42)
    unflagged = tuple(it for it in scan.findings if abs(ride.travel.at(it.start_s) - 1290) > 60)
    rides = [*map(ridden, range(3)), (replace(scan, findings=unflagged), ride)]
    comparison = compared(*rides)
    (changed,), (steady,) = at(comparison, ride, 1300), at(comparison, ride, 730)
    assert (changed.trend, changed.seen, changed.first_seen) == ("new", 1, "2026-03-04")
    assert changed.change_db == pytest.approx(6.5, abs=2)
    assert (steady.trend, steady.seen, abs(steady.change_db) < 2) == ("steady", 4, True)
    assert [it for it in comparison.sites if it.trend in ("new", "growing")] == [changed]
    later = compared(*rides, ridden(4), ridden(5)).sites
    assert [(it.site, it.trend) for it in later[-1:]] == [(changed.site, "gone")]


def test_a_pass_whose_scan_missed_a_site_still_sees_it_by_its_level():
    missed = replace(ridden(1)[0], findings=()), ridden(1)[1]
    (site,) = at(compared(ridden(0), missed), missed[1], 730)
    assert (site.seen, site.trend, site.history[1].label) == (2, "steady", None)


def test_a_ground_stretch_is_improving_at_its_present_length():
    long, short = (Line(STOPS, (Fault("rough", 700, length, db=12),)) for length in (200, 30))
    rides = ridden(0, long), ridden(1, long), ridden(2, short)
    (site,) = at(compared(*rides), rides[2][1], 715)
    assert (site.trend, site.span[1] - site.span[0] < 60) == ("improving", True)


def test_stored_alignments_change_nothing_and_may_be_damaged(tmp_path):
    scans = [ridden(day)[0] for day in range(3)]
    railsense.compare(scans[:2], tmp_path / "weekly")
    assert (
        railsense.compare(scans, tmp_path / "weekly")
        .table()
        .drop("site")
        .equals(railsense.compare(scans).table().drop("site"))
    )
    (tmp_path / "damaged.npz").write_bytes(b"PK\3\4")
    assert Memo(tmp_path / "damaged.npz").call(np.square, np.array([3.0])) == 9


def test_the_real_metro(shared, tmp_path):
    shutil.copytree(shared / "rides/metro", tmp_path / "rides", copy_function=shutil.copyfile)
    latest = tmp_path / "rides/2024-04-16/Accelerometer.csv"
    gain = pl.when(pl.col("seconds_elapsed").is_between(262, 265)).then(2.8).otherwise(1)
    pl.read_csv(latest.read_bytes()).with_columns(pl.col("x", "y", "z") * gain).write_csv(latest)
    first, *later = railsense.scan(None, tmp_path / "rides", tmp_path / "scans", jobs=1).scans
    first_last = railsense.compare([*later, replace(first, start=later[-1].start + timedelta(1))])
    assert not [
        it for it in first_last.sites if it.trend == "new" and it.history[3].state == "seen"
    ]
    sites = railsense.compare(tmp_path / "scans").sites
    saint_michel_s = np.array([210.7, 118.7, 130.0, 212.6])
    (rough,) = (
        site
        for site in sites
        if all(
            it.state == "seen" and it.start_s - 3 < stop_s - 15 < it.end_s + 3
            for it, stop_s in zip(site.history, saint_michel_s, strict=True)
        )
    )
    new = [site for site in sites if site.trend == "new"]
    (changed,) = (it for it in new if it.history[3].start_s < 263.5 < it.history[3].end_s)
    assert (rough.trend, len(new) <= 2) == ("steady", True)
    assert changed.change_db == pytest.approx(9, abs=2.5)


def test_what_only_a_quieter_pass_finds_is_no_site():
    gains = 1, 1, 0.25, 0.25
    scans = [ridden(day, sensor=Sensor(rate=100, gain=gain))[0] for day, gain in enumerate(gains)]
    sites = [(it.span, it.trend) for it in railsense.compare(scans).sites]
    time_s = float(ridden(2)[1].travel.time_at(np.array([250.0]))[0])
    strange = railsense.Finding("day 2", "ax+ay+az", "unknown", time_s, time_s + 9, 0.6, -12.0)
    scans[2] = replace(scans[2], findings=(*scans[2].findings, strange))
    assert [(it.span, it.trend) for it in railsense.compare(scans).sites] == sites
    assert {trend for _, trend in sites} == {"steady"}


def test_named_findings_that_a_lower_gain_explains_are_no_sites():
    gains = 1, 1, 0.25, 0.25
    rides = [ridden(day, sensor=Sensor(rate=100, gain=gain)) for day, gain in enumerate(gains)]
    sites = [(it.span, it.trend) for it in compared(*rides).sites]
    for day in 2, 3:
        scan, ride = rides[day]
        times = ride.travel.time_at(np.array([150.0, 350, 1200, 1400, 1600, 1750, 2000, 2200]))
        false = [
            railsense.Finding(scan.recording, "ax+ay+az", "corrugation", *span, 0.95, -12.0)
            for span in times.reshape(-1, 2).tolist()
        ]
        rides[day] = replace(scan, findings=(*scan.findings, *false)), ride
    with pytest.warns(RailsenseWarning, match="another gain, which explains 4 of its findings"):
        assert [(it.span, it.trend) for it in compared(*rides).sites] == sites


def test_rides_with_no_curves_are_matched_by_their_level_and_say_so():
    def deaf_to_pushes(ride):
        return replace(ride[0], ticks=ride[0].ticks.drop("push_1", "push_2")), ride[1]

    rides = deaf_to_pushes(ridden(0)), deaf_to_pushes(ridden(1, reverse=True))
    with pytest.warns(RailsenseWarning, match="level alone"):
        (blow,) = at(compared(*rides), rides[1][1], 1850)
    assert blow.seen == 2
    assert np.nanpercentile(errors_m(*rides)[0], 90) < 20


@pytest.mark.parametrize("placed", [{}, {"speed": 40}], ids=["unplaced", "at an assumed speed"])
def test_a_stranger_with_gps_does_not_displace_the_passes_without(placed):
    stranger = ridden(8, Line((0, 700, 1200, 2000), seed=8), gps=True)[0]
    passes = [scan_alone(ridden(day)[1].recording, **placed) for day in range(2)]
    with pytest.warns(RailsenseWarning, match="day 8 is set aside.*another line"):
        comparison = railsense.compare([stranger, *passes])
    assert [run.name for run in comparison.passes] == ["day 0", "day 1"]
    assert all(site.latitude is None for site in comparison.sites)


@pytest.mark.parametrize(("order", "gain"), [(-1, 1), (1, 0.25)], ids=["backwards", "quieter"])
def test_a_phones_fading_is_undone_either_way_and_at_any_gain(order, gain):
    ride = boil_down(ridden(1, sensor=Sensor(rate=50, gravity=False))[0])
    turned = {name: getattr(ride, name)[::order] for name in ("standing", "handled")}
    other = Signature.of(replace(ride, push=gain * ride.push[::order], **turned))
    curves = (other.turned() if order < 0 else other).values[:, CURVES]
    assert np.corrcoef(curves, Signature.of(ride).values[:, CURVES])[0, 1] > 0.99


def test_growth_shows_across_scans_with_and_without_levels():
    lines = (Line(STOPS, (Fault("rough", 700, 60, db=db),)) for db in (9, 11.5, 14, 16))
    rides = [ridden(day, line, gps=True) for day, line in enumerate(lines)]
    rides[:2] = [(replace(scan, ticks=None), ride) for scan, ride in rides[:2]]
    with pytest.warns(RailsenseWarning, match="matched by position"):
        (site,) = at(compared(*rides), rides[3][1], 730)
    assert (site.seen, site.trend) == (4, "growing")
