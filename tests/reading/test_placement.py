from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from logs import GEOD, degrees

from railsense import RailsenseError, Recording
from railsense.reading.gps.routes import read_routes
from railsense.reading.placement import Placement, plan_journey

NOON = datetime(2026, 7, 1, 12, tzinfo=UTC)


def write(path, lines):
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def northward(path, seconds=120, start=NOON):
    """Write a GPX log of a run at 10 m/s."""
    latitudes, longitudes = degrees(0, 10.0 * np.arange(seconds))
    times = ((start + timedelta(seconds=it)).isoformat() for it in range(seconds))
    point = '<trkpt lat="{}" lon="{}"><time>{}</time></trkpt>'.format
    points = map(point, latitudes, longitudes, times)
    return write(path, ["<gpx><trk><trkseg>", *points, "</trkseg></trk></gpx>"])


def recording(start, path=None):
    return replace(Recording.from_array(np.zeros(600), 10), start=start, path=path)


def metres_north(journey):
    return GEOD.inv(8, 47, 8, journey.places(np.zeros(1)).latitude[0])[2]


def test_a_clock_without_a_zone_is_matched_only_if_one_zone_alone_fits(tmp_path):
    local = recording(datetime(2026, 7, 1, 14, 0, 30))
    journey = plan_journey(local, Placement(gps=northward(tmp_path / "short.gpx")))
    assert "UTC+02:00" in journey.problems[0]
    assert metres_north(journey) == pytest.approx(300, abs=1)
    with pytest.raises(RailsenseError, match=r"several zones fit.*--start"):
        plan_journey(local, Placement(gps=northward(tmp_path / "long.gpx", 3700)))


def test_a_log_of_the_same_stem_is_used_unless_another_is_given(tmp_path):
    northward(tmp_path / "run.gpx")
    other = northward(tmp_path / "other.gpx", start=NOON - timedelta(seconds=20))
    run = recording(NOON, path=write(tmp_path / "run.wav", []))
    assert metres_north(plan_journey(run, Placement())) == pytest.approx(0, abs=1)
    assert metres_north(plan_journey(run, Placement(gps=other))) == pytest.approx(200, abs=1)
    journey = plan_journey(replace(run, start=None), Placement())
    assert journey.basis is None
    assert "run.gpx is not used" in journey.problems[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not valid GeoJSON"),
        ("[1]", "not valid GeoJSON"),
        ('{"type": "Point", "coordinates": [8, 47]}', "0 lines"),
        ('{"type": "LineString", "coordinates": [[8, 47], [8, 47]]}', "two different points"),
        (
            '{"type": "LineString", "coordinates": [[2600000, 1200000], [2600100, 1200000]]}',
            "WGS 84",
        ),
        (
            '{"type": "LineString", "coordinates": [[47, 8], [47.1, 8]]}',
            "longitude before latitude",
        ),
    ],
)
def test_unusable_routes_are_refused(tmp_path, text, message):
    placement = Placement(
        gps=northward(tmp_path / "log.gpx"), route=write(tmp_path / "line.json", [text])
    )
    with pytest.raises(RailsenseError, match=f"line.json.*{message}"):
        plan_journey(recording(NOON), placement)


def test_a_recorded_track_serves_as_a_route(tmp_path):
    (route,) = read_routes(northward(tmp_path / "route.gpx"))
    assert route.marks_m[-1] == pytest.approx(1190, abs=1)


@pytest.mark.parametrize("option", ["line_name", "first_stop", "last_stop"])
def test_a_name_without_its_file_is_refused(option):
    with pytest.raises(RailsenseError, match=r"needs --(route|stops)"):
        Placement(**{option: "4"})


def test_a_route_or_assets_that_cannot_be_used_are_mentioned(tmp_path):
    assets = write(tmp_path / "assets.csv", ["name,km,lat,lon", "S1,1.2,,", "S2,,47,8"])
    route = northward(tmp_path / "route.gpx")
    for speed, unused in (None, "2 of the 2"), (30, "1 of the 2"):
        placement = Placement(speed_kmh=speed, route=route, assets=assets)
        journey = plan_journey(recording(NOON), placement)
        journey.finish()
        assert "--route is not used" in journey.problems[0]
        assert f"{unused} in --assets are not used" in journey.problems[1]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["name,km", "A,0"], "one stop"),
        (["km,note", "0,x", "1,y"], "does not name"),
        (["name,km", "A,0", "B,2", "C,1", "D,3"], "C does not lie beyond B"),
        (["name,km,lat,lon", "A,0,,", "B,,47,8"], "some stops a chainage"),
        (["name,km", "Cité,0", "Odéon,1"], "unknown stop 'Opera'.*Cité, Odéon"),
    ],
)
def test_unusable_stops_are_refused(tmp_path, lines, message):
    placement = Placement(stops=write(tmp_path / "stops.csv", lines), last_stop="Opera")
    with pytest.raises(RailsenseError, match=f"stops.csv: .*{message}"):
        placement.read_maps()
