import csv
import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import railsense
from railsense import Finding, RailsenseError, RailsenseWarning, Scan
from railsense.scanning.folder import write_scans
from railsense.scanning.tables import WINDOW_COLUMNS, schema

BURN = ("wheel_burn", "left", 100, 115, 10.0)


def make_scan(day, *faults, reverse=False, deaf=(), route="line", north_m=0.0, length_m=500):
    """A pass at 10 m/s. Faults are label, rail, start, end and severity, all as on the ground.

    Without a route, chainage is the metres travelled, as a scan would give it.
    """
    name = f"day{day}.wav"

    def stretch(rail, low, high):
        start_s, end_s = (length_m - high, length_m - low) if reverse else (low, high)
        return {
            "recording": name,
            "channel": {"left": "right", "right": "left"}[rail] if reverse else rail,
            "start_s": start_s / 10,
            "end_s": end_s / 10,
            "start_m": float(low if route else start_s),
            "end_m": float(high if route else end_s),
            "latitude": 47 + (north_m + (low + high) / 2) / 111_171,
            "longitude": 8.0,
            "direction": -1 if reverse and route else 1,
        }

    rows = []
    for low in np.arange(0, length_m - 5, 5.0):
        for rail in ("left", "right"):
            unheard = any(
                rail == side and start < low + 10 and low < end for side, start, end in deaf
            )
            rows.append(
                {"label": "not_assessed" if unheard else "normal", **stretch(rail, low, low + 10)}
            )
    findings = [
        Finding(label=label, confidence=0.9, severity_db=level, **stretch(rail, low, high))
        for label, rail, low, high, level in faults
    ]
    return Scan(
        name,
        tuple(findings),
        pl.DataFrame(rows, schema(WINDOW_COLUMNS)).sort("start_s", maintain_order=True),
        duration_s=length_m / 10,
        normal="normal",
        start=datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=day),
        basis="route" if route else "travelled",
        route=route,
    )


def summary(scans):
    sites = railsense.compare(scans).sites
    return sorted((site.label, site.rail, site.seen, site.passes, site.trend) for site in sites)


def saved(folder, *scans):
    folder.mkdir()
    write_scans(scans, folder)
    return folder


@pytest.mark.parametrize(
    ("history", "seen", "passes", "trend"),
    [
        ("sss", 3, 3, "steady"),
        ("ccs", 1, 3, "new"),
        ("ccss", 2, 4, "new"),
        ("cssss", 4, 5, "steady"),
        ("sSS", 3, 3, "growing"),
        ("SSs", 3, 3, "improving"),
        ("SSss", 4, 4, "improving"),
        ("LLs", 3, 3, "improving"),
        ("sL", 2, 2, "growing"),
        ("ssc", 2, 3, "clear once"),
        ("sscc", 2, 4, "gone"),
        ("sccs", 2, 4, "returned"),
        ("sccccs", 2, 6, "returned"),
        ("sccssss", 5, 7, "steady"),
        ("sscss", 4, 5, "steady"),
        ("ss--", 2, 2, "stale"),
        ("sscc--", 2, 4, "stale"),
        ("scsc", 2, 2, "steady"),
        ("sc-", 1, 2, "clear once"),
        ("sc-c", 1, 3, "gone"),
        ("sco", 1, 3, "steady"),
        ("-s", 1, 1, None),
    ],
)
def test_counts_and_trends(history, seen, passes, trend):
    """s seen, S louder, L longer, c clear, o another fault, - not assessed; oldest first."""
    faults = {
        "s": [BURN],
        "S": [(*BURN[:4], 16.0)],
        "L": [(*BURN[:3], 160, 10.0)],
        "o": [("corrugation", "left", 50, 200, 5.0)],
    }
    scans = [
        make_scan(
            day, *faults.get(code, []), reverse=day % 2, deaf=[("left", 104, 108)] * (code == "-")
        )
        for day, code in enumerate(history)
    ]
    assert summary(reversed(scans))[-1] == ("wheel_burn", "left", seen, passes, trend)


def test_sites_are_kept_apart_by_rail_label_and_distance():
    faults = [
        BURN,
        ("wheel_burn", "right", 100, 115, 9.0),
        ("wheel_burn", "left", 135, 150, 9.0),
        ("corrugation", "left", 60, 200, 9.0),
    ]
    shifted = [(label, rail, low + 6, high + 6, level) for label, rail, low, high, level in faults]
    sites = railsense.compare([make_scan(0, *faults), make_scan(1, *shifted, reverse=True)]).sites
    found = sorted((site.label, site.rail, site.start_m, site.end_m, site.seen) for site in sites)
    assert found == sorted((label, rail, low, high + 6, 2) for label, rail, low, high, _ in faults)


def test_an_unknown_sighting_joins_a_named_site_unless_it_is_much_larger():
    scans = [
        make_scan(0, BURN),
        make_scan(1, ("unknown", "left", 98, 118, 9.0), ("unknown", "right", 100, 115, 9.0)),
        make_scan(2, ("unknown", "left", 20, 300, 9.0)),
    ]
    assert summary(scans) == [
        ("unknown", "left", 1, 3, "new"),
        ("unknown", "right", 1, 3, "clear once"),
        ("wheel_burn", "left", 2, 3, "steady"),
    ]


def doubting(scan, label):
    findings = (replace(it, confidence=0.5) if it.label == label else it for it in scan.findings)
    return replace(scan, findings=tuple(findings))


def test_a_doubtful_label_at_the_edge_of_a_fault_makes_no_site_of_its_own():
    waves, edge = ("corrugation", "left", 110, 200, 9.0), ("superelevation", "left", 104, 114, 8.0)
    scans = [make_scan(0, waves), doubting(make_scan(1, waves, edge), "superelevation")]
    (site,) = railsense.compare(scans).sites
    assert (site.label, site.start_m, site.also) == ("corrugation", 110, "superelevation")


def test_one_doubtful_name_does_not_outvote_unknown():
    scans = [make_scan(day, ("unknown", *BURN[1:])) for day in range(2)]
    scans.append(doubting(make_scan(2, BURN), "wheel_burn"))
    assert summary(scans) == [("unknown", "left", 3, 3, "steady")]


@pytest.mark.parametrize("route", [None, "line"])
def test_passes_without_a_common_route_are_matched_by_position(route):
    scans = [make_scan(0, BURN, route=route), make_scan(1, BURN, reverse=True, route=None)]
    with pytest.warns(RailsenseWarning, match="matched by position to day0.wav"):
        (site,) = railsense.compare(scans).sites
    assert (site.rail, site.seen, site.passes) == ("left", 2, 2)
    assert (site.start_m, site.end_m) == pytest.approx((100, 115), abs=0.5)


def test_a_reference_that_ran_backwards_along_its_route_keeps_the_routes_rails():
    scans = [make_scan(0, BURN, reverse=True), make_scan(1, BURN, route=None)]
    with pytest.warns(RailsenseWarning, match="matched by position"):
        assert summary(scans) == [("wheel_burn", "left", 2, 2, "steady")]


def without(scan, *columns):
    blanks = [pl.lit(None, pl.Float64).alias(name) for name in columns]
    return replace(scan, windows=scan.windows.with_columns(blanks))


def test_what_must_be_assumed_is_said():
    blind = [without(make_scan(day, BURN, route=None), "latitude", "longitude") for day in (1, 0)]
    lost = replace(blind[0].findings[0], start_m=None, end_m=None)
    with pytest.warns(RailsenseWarning) as caught:
        comparison = railsense.compare([replace(blind[0], start=None, findings=(lost,)), blind[1]])
    assert [run.name for run in comparison.passes] == ["day1.wav", "day0.wav"]
    for warning, words in zip(
        caught, ["order given", "higher chainage", "in no site"], strict=True
    ):
        assert words in str(warning.message)


@pytest.mark.parametrize(
    ("others", "message"),
    [
        (list, "at least two passes"),
        (lambda: [make_scan(0)], "same pass"),
        (lambda: [make_scan(1, route="branch")], "different routes"),
        (lambda: [replace(make_scan(1), start_km=3.0)], "--start-km"),
        (lambda: [without(make_scan(1), "start_m", "end_m")], "day1.wav: has no chainage"),
        (lambda: [make_scan(1, route=None, north_m=9000)], "not passes over one line"),
        (lambda: [make_scan(1, deaf=[("left", 0, 500), ("right", 0, 500)])], "no two of them"),
    ],
)
def test_scans_that_cannot_be_compared_are_refused(others, message):
    with pytest.raises(RailsenseError, match=message):
        railsense.compare([make_scan(0), *others()])


def test_one_file_scanned_twice_does_not_confirm_itself():
    scans = [replace(make_scan(0, *faults), path="/runs/day0.wav") for faults in ([], [BURN])]
    with pytest.raises(RailsenseError, match="same pass"):
        railsense.compare(scans)


def test_simulated_passes_give_one_site_for_each_fault(tmp_path):
    cart = railsense.simulate("cart", tmp_path / "cart")
    model = railsense.train(cart, jobs=1)
    railsense.scan(model, cart / "passes", tmp_path / "scan", route=cart / "route.geojson", jobs=1)
    sites = railsense.compare(tmp_path / "scan").sites
    faults = pl.read_csv(cart / "truth.csv").group_by("label", "rail", "start_m", "end_m").len()
    for label, rail, start_m, end_m, visits in faults.iter_rows():
        (site,) = (
            site
            for site in sites
            if site.rail == rail and abs(site.start_m + site.end_m - start_m - end_m) / 2 < 10
        )
        assert (site.seen, site.passes) == (visits, 4)
        assert label in (site.label, "crossing")
    assert len(sites) <= len(faults) + 1


def test_the_command_reads_folders_of_several_passes_and_keeps_text_as_text(cli, tmp_path):
    odd = ("=1+1", "right", 300, 340, 20.0)
    first = saved(tmp_path / "a", make_scan(0, BURN), make_scan(1, BURN, reverse=True))
    second = saved(tmp_path / "b", make_scan(2, BURN, odd))
    result = cli("compare", second, first, "-o", tmp_path / "out", "--json")
    assert (result.returncode, result.stderr) == (0, "")
    assert [site["label"] for site in json.loads(result.stdout)] == ["=1+1", "wheel_burn"]
    with (tmp_path / "out/sites.csv").open(encoding="utf-8") as file:
        assert [row[:7] for row in csv.reader(file)] == [
            ["label", "rail", "start_m", "end_m", "seen", "passes", "trend"],
            ["'=1+1", "right", "300.0", "340.0", "1", "3", "new"],
            ["wheel_burn", "left", "100.0", "115.0", "3", "3", "steady"],
        ]
    refused = cli("compare", tmp_path, "-o", tmp_path / "out")
    assert (refused.returncode, "scan.json" in refused.stderr) == (2, True)


def test_clean_track_gives_an_empty_list(cli, tmp_path):
    result = cli(
        "compare", saved(tmp_path / "a", make_scan(0), make_scan(1)), "-o", tmp_path / "out"
    )
    assert "Sites: 0, from 2 passes" in result.stdout
    assert len((tmp_path / "out/sites.csv").read_text().splitlines()) == 1
