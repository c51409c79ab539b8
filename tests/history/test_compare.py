import csv
import json
import secrets
import shlex
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import gpxpy
import numpy as np
import polars as pl
import pytest

import railsense
from railsense import Finding, RailsenseError, RailsenseWarning, Scan
from railsense.history.marks import Mark
from railsense.history.marks_file import add_marks
from railsense.scanning.folder import Failure, read_scans, write_scans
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


def mark(folder, site, status, day=0, **fields):
    """Mark the wheel burn as the page of a comparison would; with no `site`, as a scan's would."""
    place = {"recording": f"day{day}.wav", "channel": "left", "start_s": 10, "end_s": 11.5}
    made = {"marked_at": datetime.now(UTC), "id": f"m{secrets.token_hex(8)}"}
    add_marks(folder, [Mark(mark=status, site=site, **place, **made, **fields)])


def summary(scans):
    sites = railsense.compare(scans).sites
    return sorted((site.label, site.rail, site.seen, site.passes, site.trend) for site in sites)


def saved(folder, *scans):
    folder.mkdir()
    write_scans(scans, folder)
    return folder


@pytest.mark.filterwarnings("ignore:The last 2 passes")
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
        assert site.label == ("unknown" if label == "crossing" else label)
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
        "compare", saved(tmp_path / "a", make_scan(0), make_scan(1)), "-o", tmp_path / "line 4"
    )
    assert "Sites: 0, from 2 passes" in result.stdout
    assert shlex.split(result.stdout.splitlines()[-1])[-1] == str(tmp_path / "line 4")
    assert len((tmp_path / "line 4/sites.csv").read_text().splitlines()) == 1


def burn_at(start_m, severity_db):
    return "wheel_burn", "left", start_m, start_m + 15, severity_db


def test_the_order_of_the_work_list():
    histories = {
        "growing": (40, [10, 13, 16]),
        "new": (100, [None, None, 15]),
        "steady": (160, [17, 17, 17]),
        "improving": (220, [26, 24, 12]),
        "clear once": (280, [30, 31, None]),
        "gone": (340, [40, None, None]),
    }
    scans = [
        make_scan(day, *(burn_at(at, dbs[day]) for at, dbs in histories.values() if dbs[day]))
        for day in range(3)
    ]
    assert [site.trend for site in railsense.compare(scans).sites] == list(histories)


def test_a_ground_stretch_has_its_present_length_but_a_half_heard_one_has_not_shrunk():
    long, short = ("corrugation", "left", 100, 300, 12.0), ("corrugation", "left", 150, 180, 12.0)
    before = [make_scan(0, long), make_scan(1, long)]
    (ground,) = railsense.compare([*before, make_scan(2, short)]).sites
    (unheard,) = railsense.compare([*before, make_scan(2, short, deaf=[("left", 190, 400)])]).sites
    assert (ground.trend, ground.start_m, ground.end_m) == ("improving", 150, 180)
    assert (unheard.trend, unheard.start_m, unheard.end_m) == ("steady", 100, 300)


def test_chance_findings_of_many_passes_do_not_join_the_line_into_one_site():
    drifting = [("unknown", "left", 10 * day, 10 * day + 15, 6.0) for day in range(45)]
    sites = railsense.compare([make_scan(*it) for it in enumerate(drifting)]).sites
    assert max(site.end_m - site.start_m for site in sites) < 60


def test_a_pass_whose_place_is_in_doubt_clears_only_what_it_surely_heard():
    def doubtful(day, error_m):
        scan = make_scan(day, deaf=[("left", 130, 500)])
        return replace(scan, windows=scan.windows.with_columns(error_m=pl.lit(error_m)))

    assert summary([make_scan(0, BURN), doubtful(1, 5.0)])[0][2:] == (1, 2, "clear once")
    assert summary([make_scan(0, BURN), doubtful(1, 60.0)])[0][2:] == (1, 1, None)


def then(first, second):
    """Return one recording that holds two passes."""
    name, wait_s = first.recording, first.duration_s + 5
    later = pl.col("start_s", "end_s") + wait_s
    windows = [first.windows, second.windows.with_columns(later, recording=pl.lit(name))]
    moved = (
        replace(it, recording=name, start_s=it.start_s + wait_s, end_s=it.end_s + wait_s)
        for it in second.findings
    )
    return replace(first, findings=(*first.findings, *moved), windows=pl.concat(windows))


@pytest.mark.filterwarnings("ignore:With no common route")
@pytest.mark.parametrize(("route", "reverse"), [("line", True), (None, True), ("line", False)])
def test_a_recording_out_and_back_or_twice_round_a_ring_is_two_passes(route, reverse):
    second = make_scan(1, BURN, route=route, reverse=reverse)
    if not route:  # The metres travelled go on rising on the way back.
        second = replace(second, windows=second.windows.with_columns(pl.col("^.*_m$") + 500))
    scans = [then(make_scan(0, BURN, route=route), second), make_scan(2, BURN, route=route)]
    assert summary(scans) == [("wheel_burn", "left", 3, 3, "steady")]
    assert summary(scans[:1]) == [("wheel_burn", "left", 2, 2, "steady")]


def test_passes_by_position_lengthen_the_line_and_a_stranger_is_set_aside():
    far = ("wheel_burn", "left", 400, 415, 10.0)
    scans = [make_scan(0, route=None, north_m=9000), make_scan(1, route=None, length_m=200)]
    scans += [make_scan(day, far, route=None, reverse=day == 3) for day in (2, 3)]
    with pytest.warns(RailsenseWarning):
        comparison = railsense.compare(scans)
    assert "day0.wav is set aside" in comparison.notices[0]
    (site,) = comparison.sites
    assert (site.rail, site.seen, site.start_m) == ("left", 2, pytest.approx(400, abs=2))


@pytest.mark.parametrize(("failed", "trend"), [("day10.wav", "stale"), ("day2.wav", "gone")])
def test_a_failed_recording_is_told_first_and_makes_trends_stale_if_it_is_the_latest(
    tmp_path, failed, trend
):
    failure = Failure(recording=failed, message="It is cut short.", modified=datetime.now(UTC))
    write_scans([make_scan(1, BURN), make_scan(3), make_scan(9)], tmp_path, [failure])
    with pytest.warns(RailsenseWarning, match=f"{failed}.*failed to scan.*cut short"):
        comparison = railsense.compare(tmp_path)
    assert (comparison.sites[0].trend, len(comparison.notices)) == (trend, 1)


def test_ids_survive_new_passes_a_new_model_a_new_chainage_and_a_week_away(tmp_path):
    def ids(*scans):
        sites = railsense.compare(scans, tmp_path).sites
        return {round(site.history[-1].start_s / 10): site.site for site in sites}

    other, early = burn_at(300, 20.0), burn_at(20, 30.0)
    first = ids(make_scan(0, BURN, other), make_scan(1, BURN, other))
    assert ids(make_scan(1, BURN), make_scan(2, BURN)) == {1: first[1]}
    renamed = [("squat", "left", low - 4, high + 9, 5.0) for _, _, low, high, _ in (BURN, other)]
    scans = [make_scan(day, early, *renamed, route="resurveyed") for day in (1, 2, 3)]
    moved = pl.col("start_m", "end_m") + 7000
    latest = ids(*(replace(it, windows=it.windows.with_columns(moved)) for it in scans))
    assert (latest[1], latest[3], latest[0] in first.values()) == (first[1], first[3], False)


def test_a_damaged_register_or_marks_file_is_reported_and_left_as_it_is(tmp_path):
    scans = [make_scan(0, BURN), make_scan(1, BURN)]
    for name in "marks.csv", "sites.json":
        railsense.compare(scans, tmp_path / name)
        (tmp_path / name / name).write_text("mark,marked_at\nnonsense")
        before = {path: path.read_bytes() for path in (tmp_path / name).glob("*.*")}
        with pytest.raises(RailsenseError, match=name):
            railsense.compare(scans, tmp_path / name)
        assert {path: path.read_bytes() for path in (tmp_path / name).glob("*.*")} == before


@pytest.mark.parametrize(
    ("status", "later_db", "rank", "trend", "overruled"),
    [
        ("confirmed", 10.0, 0, "steady", False),
        ("rejected", 10.0, 1, "steady", False),
        ("rejected", 17.0, 0, "growing", True),
        ("repaired", None, 1, "gone", False),
        ("repaired", 10.0, 0, "returned", True),
    ],
)
def test_marks_are_honoured(tmp_path, status, later_db, rank, trend, overruled):
    rival = burn_at(300, 11.0)
    scans = [make_scan(day, BURN, rival) for day in (0, 1)]
    site = railsense.compare(scans, tmp_path).sites[1].site
    repaired_on = date(2026, 1, 5) if status == "repaired" else None
    mark(tmp_path, site, status, day=1, repaired_on=repaired_on, label="squat", note="=seen")
    scans.append(make_scan(7, rival, *[burn_at(100, later_db)] * bool(later_db)))
    found = railsense.compare(scans, tmp_path).sites[rank]
    assert (found.site, found.mark, found.label, found.note) == (site, status, "squat", "=seen")
    assert (found.trend, found.overruled) == (trend, overruled)


def test_a_finding_confirmed_in_its_scan_stays_a_site_when_a_new_model_misses_it(tmp_path):
    scans = saved(tmp_path / "scans", make_scan(0), make_scan(1))
    mark(scans, "", "confirmed", day=1, label="squat")
    (site,) = railsense.compare(scans).sites
    assert (site.label, site.mark, site.start_m, site.end_m) == ("squat", "confirmed", 100, 115)


def test_sightings_and_the_files_for_maps(tmp_path):
    odd = ("<b>&\x07", "right", 300, 340, 20.0)
    scans = [make_scan(0, BURN, odd), make_scan(1, odd, reverse=True), make_scan(2, odd)]
    live, gone = railsense.compare(scans, tmp_path).sites
    assert (live.first_seen, live.last_seen, gone.last_seen) == (
        *("2026-01-01", "2026-01-03", "2026-01-01"),
    )
    assert pl.read_csv(tmp_path / "sightings.csv")[:, :5].rows() == [
        (live.site, "day0.wav", 30, 34, 20),
        (live.site, "day1.wav", 16, 20, 20),
        (live.site, "day2.wav", 30, 34, 20),
        (gone.site, "day0.wav", 10, 11.5, 10),
    ]
    features = json.loads((tmp_path / "sites.geojson").read_bytes())["features"]
    assert [it["id"] for it in features] == [live.site, gone.site]
    assert features[0]["geometry"]["coordinates"] == pytest.approx([8, 47 + 320 / 111_171], 1e-7)
    (waypoint,) = gpxpy.parse((tmp_path / "sites.gpx").read_text("utf-8")).waypoints
    assert (waypoint.name.strip(), waypoint.latitude) == (f"{live.site} <b>&", live.latitude)


def test_a_folder_gives_back_each_scans_own_ticks(tmp_path, monkeypatch):
    monkeypatch.setattr("railsense.scanning.folder.BATCH_ROWS", 150)
    ticks = [pl.DataFrame({"time_s": np.arange(rows) / 4}) for rows in (100, 90, 30)]
    tables = [ticks[0], None, *ticks[1:]]
    scans = [replace(make_scan(day), ticks=table) for day, table in enumerate(tables)]
    stored = read_scans(saved(tmp_path / "scans", *scans))
    assert [it.ticks is not None and it.ticks.rows() for it in stored] == [
        it is not None and it.rows() for it in tables
    ]
    assert all(it.windows.equals(scan.windows) for it, scan in zip(stored, scans, strict=True))
