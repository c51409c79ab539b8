import json

import numpy as np
import pytest
from logs import degrees, fixes_at

from railsense import RailsenseError
from railsense.reading.gps.routes import read_routes
from railsense.reading.placement import Placement
from railsense.track.chart import Chart
from railsense.track.journey import Journey


def feature(*corners, **properties):
    latitude, longitude = degrees(*np.array(corners, float).T)
    geometry = {"type": "LineString", "coordinates": np.c_[longitude, latitude].tolist()}
    return {"type": "Feature", "properties": properties, "geometry": geometry}


@pytest.fixture
def file(tmp_path):
    def write(*features):
        path = tmp_path / "route.geojson"
        path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
        return path

    return write


def chainage(routes, east, north):
    times = np.arange(len(east), dtype=float)
    journey = Journey(fixes_at(times, east, north), chart=Chart(routes))
    return journey.places(times).chainage_m


MAIN = feature((0, 0), (1000, 0), (2000, 0))


@pytest.mark.parametrize(
    "features",
    [
        [feature((700, 0), (1500, 0)), feature((2000, 0), (1500, 0)), feature((0, 0), (700, 0))],
        [feature((0, 0), (900, 0), name="north"), feature((920, 0), (2000, 0), name="south")],
        [feature((0, 0), (900, 0)), feature((1100, 0), (2000, 0))],
        [MAIN, feature((2000, 4), (0, 4))],
        [MAIN, feature((2000, 4), (0, 4)), feature((0, 0), (0, 4)), feature((2000, 0), (2000, 4))],
        [MAIN, feature((2000, 4), (1300, 4)), feature((1300, 4), (0, 4))],
        [feature((500, 8), (580, 8), (580, 12), (500, 12), (500, 8)), MAIN],
        [MAIN, feature((1000, 0), (1100, 40), (1250, 40)), feature((300, 90), (380, 90))],
        [MAIN, feature((1000, 0), (3000, 900), service="yard")],
    ],
    ids=["pieces", "sections", "hole", "double", "tied", "uneven", "platform", "siding", "yard"],
)
def test_one_line_comes_of_pieces_second_tracks_platforms_and_sidings(file, features):
    (route,) = read_routes(file(*features))
    assert route.marks_m[-1] == pytest.approx(2000, abs=10)
    assert route.lap_m is None
    east = np.arange(100, 1900, 10.0)
    for way, north in (1, 0), (-1, 4):
        assert chainage((route,), east[::way], north) == pytest.approx(east[::way], abs=10)


def test_a_ring_in_pieces_stays_a_ring(file):
    corners = [(0, 0), (800, 0), (800, 500), (0, 500), (0, 0)]
    (route,) = read_routes(file(*(feature(*corners[at : at + 2]) for at in (0, 2, 1, 3))))
    assert route.lap_m == pytest.approx(2600, abs=1)
    assert chainage((route,), np.arange(100, 700, 10.0), 0)[0] == pytest.approx(100, abs=1)


def test_a_ride_picks_its_branch(file):
    routes = read_routes(file(MAIN, feature((1000, 0), (1300, 400), (1300, 800))))
    assert chainage(routes, np.full(30, 1300), np.arange(450, 750, 10))[0] == pytest.approx(
        1550, abs=1
    )
    assert chainage(routes, np.arange(1500, 1800, 10), 0)[0] == pytest.approx(1500, abs=1)


def test_a_line_of_a_network_is_picked_by_name_or_by_the_ride(file):
    path = file(
        feature((0, 0), (2000, 0), name="Tram 1: Zoo to Gare", ref="1"),
        feature((500, -900), (500, 900), name="Tram 14: Église to Parc", ref="14"),
    )
    for name, length_m in ("1", 2000), ("tram 14", 1800), ("eglise", 1800):
        assert [it.marks_m[-1] for it in read_routes(path, name)] == pytest.approx(
            [length_m], abs=1
        )
    assert chainage(read_routes(path), np.full(50, 500), np.arange(0, 500, 10))[0] == pytest.approx(
        900, abs=1
    )
    with pytest.raises(RailsenseError, match=r"no line '4'.*Tram 14"):
        read_routes(path, "4")
    with pytest.raises(RailsenseError, match="--line 'Tram 1"):
        Placement(route=path).journey()


def test_every_route_of_the_paris_metro_is_read_alone_and_from_the_network(shared, file):
    network = shared / "rides/maps/paris_metro.geojson"
    features = json.loads(network.read_bytes())["features"]
    relations = [it for it in features if it["properties"].get("type") == "route"]
    lengths = {route.name: route.marks_m[-1] for route in read_routes(network)[::-1]}
    assert len(lengths) == len(relations) == 35
    for relation in relations:
        route = read_routes(file(relation))[0]
        assert route.marks_m[-1] == lengths[route.name] > 1400
    assert Placement(route=network, line_name="4").journey().basis is None
    assert [it.marks_m[-1] for it in read_routes(network, "4")] == pytest.approx(
        [11_735] * 2, abs=5
    )
