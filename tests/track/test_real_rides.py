"""The real bus and metro, through `scan`."""

import numpy as np
import polars as pl
import pytest

import railsense
from railsense.reading.placement import Placement, plan_journey
from railsense.recording.ride import sense_motion
from railsense.track.journey import Journey
from railsense.track.stops import DASH

pytestmark = pytest.mark.filterwarnings("ignore::railsense.RailsenseWarning")

BUS = {"columns": "ax,ay,az,", "rate": 200, "units": "acc=m/s^2"}
BUS_START_S = 1633274907
LAST = "Montparnasse-Bienvenüe"


def test_the_bus_is_placed_all_the_way_whatever_its_clock_says(shared, tmp_path):
    right, late = (
        railsense.scan(
            None,
            shared / "rides/bus/line31.csv",
            tmp_path / second,
            jobs=1,
            start=f"2021-10-03T17:28:{second}+02:00",
            **BUS,
        ).scans[0]
        for second in ("27", "47")
    )
    assert right.windows["start_m"].null_count() == 0
    assert right.windows["end_m"].max() == pytest.approx(4070, rel=0.03)
    standing = right.windows.filter(pl.col("start_s").is_between(116, 130))
    assert set(standing["reason"]) == {"standstill"}
    moved = {it.peak_s: it.peak_m for it in late.findings}
    assert len(moved) > 3
    assert [moved[it.peak_s] for it in right.findings] == pytest.approx(
        [it.peak_m for it in right.findings], abs=2
    )


def test_the_error_covers_the_bus_without_gps_between_two_stops(shared):
    motion = sense_motion(railsense.read(shared / "rides/bus/line31.csv", **BUS))
    fixes = Placement(gps=shared / "rides/bus/line31.gpx").log.fixes.shifted(-BUS_START_S - 2.4)
    for start_s, end_s in (160, 255), (255, 390), (390, 458), (458, 520):
        times = np.arange(start_s, end_s)
        kept = fixes[(fixes.time_s < start_s) | (fixes.time_s > end_s)]
        places = Journey(kept, motion=motion).places(times)
        off_m = abs(places.chainage_m - Journey(fixes).places(times).chainage_m)
        assert (off_m <= places.error_m).mean() >= 0.9
        assert off_m.max() < 90


def stretches(shared, day):
    """Return the middle of each stretch of a metro ride, and its name."""
    stood = pl.read_csv(shared / "rides/standing.csv").filter(ride=f"metro/{day.name}")
    names = ["Les Halles" if stood["stop"][0] == "Châtelet" else "Châtelet", *stood["stop"], LAST]
    times = np.r_[stood["start_s"][0] - 20, stood["end_s"] + 20]
    return times, [DASH.join(names[at : at + 2]) for at in range(len(times))]


def test_the_metro_is_placed_from_stop_to_stop(shared, tmp_path):
    days = sorted((shared / "rides/metro").iterdir())
    stops = shared / "rides/maps/line4_stops.csv"
    batch = railsense.scan(None, days, tmp_path, jobs=1, stops=stops, last_stop=LAST)
    spots = []
    for day, scan in zip(days, batch.scans, strict=True):
        times, names = stretches(shared, day)
        for found in scan.findings:
            assert found.between == names[max(np.searchsorted(times - 25, found.peak_s) - 1, 0)]
        spots.append(next(it.peak_m for it in scan.findings if it.between.startswith("Cité")))
    assert np.ptp(spots) < 30


@pytest.mark.parametrize("aid", [None, "last_stop", "route"])
def test_no_stretch_of_the_metro_gets_a_wrong_name(shared, aid):
    aids = {"last_stop": LAST, "route": shared / "rides/maps/paris_metro.geojson"}
    placement = Placement(
        stops=shared / "rides/maps/line4_stops.csv", **({aid: aids[aid]} if aid else {})
    )
    for day in sorted((shared / "rides/metro").iterdir()):
        times, names = stretches(shared, day)
        told = plan_journey(railsense.read(day), placement).whereabouts(times)
        assert [it.between for it in told] == (names if aid else [None] * len(names))
