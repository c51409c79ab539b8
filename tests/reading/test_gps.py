import warnings
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import reduce
from operator import xor

import numpy as np
import pytest

import railsense
from railsense import RailsenseError, Recording
from railsense.reading.gps.assets import read_assets
from railsense.reading.gps.files import read_gps
from railsense.reading.gps.nmea import NmeaParser
from railsense.reading.placement import Placement, plan_journey
from railsense.track.journey import Journey

NOON = datetime(2026, 7, 1, 12, tzinfo=UTC)
STEP = 10 / 111_171
"""Ten metres of latitude at 47 degrees north."""


def sentence(body):
    return f"${body}*{reduce(xor, body.encode()):02X}"


def gga(clock, minutes=0.0, quality=1, hdop=1.0):
    return sentence(f"GNGGA,{clock},47{minutes:07.4f},N,00800.0000,W,{quality},08,{hdop},9,M,4,M,,")


def rmc(clock, day, status="A"):
    return sentence(f"GNRMC,{clock},{status},4730.0000,S,00815.0000,E,10.0,0.0,{day},,,A,V")


def write(path, lines):
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def northward(path, seconds=120, start=NOON):
    """Write a GPX log of a run at 10 m/s."""
    points = [
        f'<trkpt lat="{47 + STEP * n}" lon="8"><time>{(start + timedelta(seconds=n)).isoformat()}'
        "</time></trkpt>"
        for n in range(seconds)
    ]
    return write(path, ['<gpx version="1.1"><trk><trkseg>', *points, "</trkseg></trk></gpx>"])


def recording(start, seconds=60, path=None):
    return replace(Recording.from_array(np.zeros(10 * seconds), 10), start=start, path=path)


def metres_north(journey):
    return (journey.places(np.zeros(1)).latitude[0] - 47) / STEP * 10


def test_a_sparse_garmin_log_places_every_second(forms):
    fixes = read_gps(forms / "gps/garmin_car.gpx").fixes
    began = datetime(2020, 12, 18, 6, 15, 50, tzinfo=UTC).timestamp()
    assert (len(fixes), fixes.time_s[0], np.ptp(fixes.time_s)) == (104, began, 514)
    chainage = Journey(fixes.shifted(-began)).places(np.arange(515.0)).chainage_m
    assert np.isfinite(chainage).all()
    assert chainage[-1] == pytest.approx(2720, abs=40)


def test_real_nmea_logs(forms):
    fixes = read_gps(forms / "gps/nmea_out_of_order.txt").fixes
    assert fixes.time_s.min() == datetime(2007, 8, 17, 9, 31, 56, tzinfo=UTC).timestamp()
    assert (len(fixes), np.ptp(fixes.time_s)) == (60, 9.75)
    assert fixes.latitude[0] == pytest.approx(53 + 33.4037 / 60)
    assert fixes.speed[1] == pytest.approx(0.2 * 0.514444)
    with pytest.raises(RailsenseError, match="no usable fix"):
        read_gps(forms / "gps/nmea_no_fix.log")


def test_real_sensor_logger_tables(forms):
    android = read_gps(forms / "sensorlogger/android/Location.csv").fixes
    assert (len(android), android.latitude[0]) == (1091, 47.4072629)
    assert np.ptp(android.time_s) == pytest.approx(700.287, abs=1e-3)
    assert android.speed.max() == pytest.approx(18.96, abs=0.01)
    ios = read_gps(forms / "sensorlogger/ios_Location.csv")
    assert len(ios.fixes) == 345
    assert ios.fixes.time_s[3] - ios.began_s == pytest.approx(1.160, abs=1e-3)


def test_nmea_drops_only_the_bad_lines():
    good = gga("120005")
    lines = [
        rmc("120000", "010726"),
        gga("120001").replace("47", "48"),
        gga("120002", quality=0),
        rmc("120003", "010726", status="V"),
        gga("120004", hdop=25),
        gga("12x004"),
        good[:-12],
        f"\xb5b\x01{good[:20]}{good}\r",
    ]
    fixes = NmeaParser().feed(lines)
    assert fixes.time_s.tolist() == [43_200, 43_205]
    assert (fixes.latitude.tolist(), fixes.longitude.tolist()) == ([-47.5, 47], [8.25, -8])


def test_nmea_line_by_line_runs_on_past_midnight_and_learns_its_date():
    parser = NmeaParser()
    lines = [gga("235958"), gga("000000"), gga("235959"), rmc("000001", "020726"), gga("000002")]
    times = [parser.feed([text]).time_s[0] for text in lines]
    assert times == [86_398, 86_400, 86_399, 86_401, 86_402]
    assert parser.epoch_s == datetime(2026, 7, 1, tzinfo=UTC).timestamp()


def test_a_log_without_dates_takes_the_day_of_the_recording(tmp_path):
    before = datetime(2026, 7, 1, 23, 59, 30, tzinfo=UTC)
    lines = [gga(f"{before + timedelta(seconds=n):%H%M%S}", 60 * STEP * n) for n in range(120)]
    placement = Placement(gps=write(tmp_path / "log.txt", lines), start="2026-07-02T02:00:10+02:00")
    assert metres_north(plan_journey(recording(None), placement)) == pytest.approx(400, abs=1)


@pytest.mark.parametrize(
    ("lines", "clock", "time_s", "speed"),
    [
        (
            [
                '"Time (s)";"Latitude (°)";"Longitude (°)";"Velocity (m/s)"',
                "2,5E0;4,75E1;8,25E0;3,0E0",
                "3;NaN;NaN;NaN",
            ],
            "elapsed",
            2.5,
            3,
        ),
        (
            ["lng,speed_kmh,lat,timestamp", ",,,cut sho", "8.25,36,47.5,1782907200000"],
            "utc",
            NOON.timestamp(),
            10,
        ),
        (
            ["time,lat,lon,speed", "2026-07-01 14:00:00 +02:00,47.5,8.25,36"],
            "utc",
            NOON.timestamp(),
            np.nan,
        ),
        (
            ["Date,Time,Latitude,Longitude", "2026/07/01,9:00:00,47.5,8.25"],
            "local",
            NOON.timestamp() - 10_800,
            np.nan,
        ),
        (
            ["UTC Date,UTC Time,lat,lon", "01.07.2026,120000,47.5,8.25"],
            "utc",
            NOON.timestamp(),
            np.nan,
        ),
        (
            ["time_ms,lat,lon,speed (m/s),accuracy", "500,47.5,8.25,-1,4", "900,47.6,8.25,2,90"],
            "elapsed",
            0.5,
            np.nan,
        ),
    ],
)
def test_tables_in_many_layouts(tmp_path, lines, clock, time_s, speed):
    log = read_gps(write(tmp_path / "gps.csv", lines))
    assert (log.clock, log.fixes.latitude.tolist(), log.fixes.longitude.tolist()) == (
        clock,
        [47.5],
        [8.25],
    )
    assert (log.fixes.time_s[0], log.fixes.speed[0]) == pytest.approx(
        (time_s, speed), abs=1e-3, nan_ok=True
    )


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([], "no GPS log"),
        (["lat,lon", "47,8"], "no GPS log"),
        (["time,lat,lon", "0,5200000,600000"], "5200000, 600000 .*decimal degrees"),
        (["time,lat,lon", "01/02/2026 10:00,47,8"], "column time holds neither"),
        (["time,lat,lon", "0,0,0"], "no usable fix"),
        (["<gpx><trk>"], "not valid GPX"),
        (['<gpx><rte><rtept lat="1" lon="2"/></rte></gpx>'], "--route"),
    ],
)
def test_unusable_logs_are_refused(tmp_path, lines, message):
    with pytest.raises(RailsenseError, match=message):
        read_gps(write(tmp_path / "gps.csv", lines))


@pytest.mark.parametrize(
    ("own", "start"),
    [
        (NOON + timedelta(seconds=30), None),
        (datetime(2026, 7, 1, 12, 0, 30), None),
        (datetime(2026, 7, 1, 14, 0, 30), "Europe/Berlin"),
        (datetime(2026, 7, 1, 7, 0, 30), "-05:00"),
        (datetime(1980, 1, 1), "2026-07-01T12:00:30Z"),
        (None, NOON + timedelta(seconds=30)),
    ],
)
def test_the_log_is_put_on_the_recordings_clock(tmp_path, own, start):
    placement = Placement(gps=northward(tmp_path / "log.gpx"), start=start)
    with warnings.catch_warnings(action="error"):
        assert metres_north(plan_journey(recording(own), placement)) == pytest.approx(300, abs=1)


@pytest.mark.parametrize(
    ("own", "message"),
    [
        (None, r"no clock.*--start.*2026-07-01T12:00:00Z"),
        (NOON + timedelta(hours=1), "does not overlap.*13:00:00.*12:01:59Z"),
        (NOON - timedelta(minutes=2), "does not overlap"),
        (datetime(2026, 7, 4, 12), "in no zone"),
    ],
)
def test_clocks_that_cannot_be_matched_are_refused(tmp_path, own, message):
    with pytest.raises(RailsenseError, match=message):
        plan_journey(recording(own), Placement(gps=northward(tmp_path / "log.gpx")))


@pytest.mark.parametrize(
    "options",
    [
        {"speed_kmh": 0},
        {"speed_kmh": np.nan},
        {"start_km": np.inf},
        {"start": "noon"},
        {"start": "2026-07-01"},
        {"start": ""},
    ],
)
def test_meaningless_options_are_refused(options):
    with pytest.raises(RailsenseError, match="--s"):
        Placement(**options)


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("a.csv", ["name,chainage_m", "S1,1250"]),
        ("a.csv", ["Assets of line 4", "Type;km", "S1;1,25"]),
        ("a.csv", ["asset,Start (km),End (km)", "S1,1.24,1.3"]),
        ("a.csv", ["name,chainage_m,lat,lon", "S0,10,,", "S1,,47,8"]),
        ("a.gpx", ['<gpx><wpt lat="47" lon="8"><name>S1</name></wpt></gpx>']),
        (
            "a.geojson",
            [
                '{"type": "Feature", "properties": {"name": "S1"},',
                '"geometry": {"type": "Point", "coordinates": [8, 47]}}',
            ],
        ),
    ],
)
def test_assets_by_chainage_or_position(tmp_path, name, lines):
    assert read_assets(write(tmp_path / name, lines)).at(1245, 1260, 47.00005, 8) == "S1"


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["name,chainage", "S1,12.5"], "chainage_km"),
        (["name,km", "S1,"], "line 2"),
        ([], "no assets"),
    ],
)
def test_assets_without_a_clear_place_are_refused(tmp_path, lines, message):
    with pytest.raises(RailsenseError, match=message):
        read_assets(write(tmp_path / "assets.csv", lines))


@pytest.mark.parametrize("chainage", ["12.400", "12,400"])
def test_a_chainage_that_may_be_thousands_is_not_guessed(tmp_path, chainage):
    lines = ["name;chainage_m", "S1;310", f"S2;{chainage}"]
    with pytest.raises(RailsenseError, match=r"line 3.*may mean 12"):
        read_assets(write(tmp_path / "assets.csv", lines))


def test_places_keep_their_order_and_their_type(tmp_path):
    lines = [
        "stop_id,stop_name,type,km,stop_lat,stop_lon",
        "7,B,halt,12+400,,",
        "3,A,,,33.5 S,70.25 W",
    ]
    first, second = read_assets(write(tmp_path / "stops.txt", lines)).items
    assert (first.name, first.type, first.start_m) == ("B", "halt", 12_400)
    assert (second.name, second.latitude, second.longitude) == ("A", -33.5, -70.25)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("lat,N/S,lon,E/W", "33.875,S,70.5,W"),
        ("lat,lat_dir,lon,lon_dir", "3352.5000,S,07030.0000,W"),
        ("lat,lon", "-3352.5,-7030.0"),
        ("LATITUDE N/S,LONGITUDE E/W", "33.875S,070.500W"),
        ("Latitude,Longitude", "S 33° 52.5',W 70° 30'"),
        ("GPS (Lat.) [deg],GPS (Long.) [deg]", "33°52′30″S,70°30′00″W"),  # noqa: RUF001
        ("lat,lon", "-33.875,289.5"),
    ],
)
def test_positions_in_any_notation_as_a_log_and_beside_a_signal(tmp_path, header, cells):
    rows = [f"{n / 10},{cells},{n % 3}" for n in range(30)]
    path = write(tmp_path / "run.csv", [f"time (s),{header},az", *rows])
    for fixes in (read_gps(path).fixes, next(railsense.read(path).blocks()).fixes):
        assert (set(fixes.latitude), set(fixes.longitude)) == ({-33.875}, {-70.5})


@pytest.mark.parametrize(
    ("header", "good", "bad"),
    [
        ("accuracy", 50, 65),
        ("HDOP", 2, 11),
        ("Satellites in range", "9 / 12", "0 / 12"),
        ("sats", 4, 0),
        ("Fix mode", "3D", "No fix"),
    ],
)
def test_one_policy_for_fixes(tmp_path, header, good, bad):
    rows = [f"{n},{n % 3},47,8,9,{bad if n in (3, 4) else good}" for n in range(20)]
    path = write(tmp_path / "run.csv", [f"time (s),az,lat,lon,speed (m/s),{header}", *rows])
    beside = next(railsense.read(path).blocks()).fixes
    assert np.flatnonzero(np.isnan(beside.latitude) & np.isnan(beside.speed)).tolist() == [3, 4]
    assert read_gps(path).fixes.time_s.tolist() == [0, 1, 2, *range(5, 20)]


@pytest.mark.parametrize(("metres", "step_s"), [(0.1, 0.01), (100, 10)])
def test_a_time_without_a_unit_is_the_same_for_a_signal_and_a_log(tmp_path, metres, step_s):
    rows = [f"{10 * n},{n % 3},{47 + STEP * metres * n / 10:.8f},8" for n in range(600)]
    path = write(tmp_path / "run.csv", ["time,az,lat,lon", *rows])
    assert read_gps(path).fixes.time_s[1] == 1 / railsense.read(path).rate == step_s


@pytest.mark.parametrize("flaw", [{"hdop": 50}, {"quality": 0}])
@pytest.mark.parametrize("order", [1, -1])
def test_a_poor_gga_condemns_its_seconds_rmc_in_either_order(flaw, order):
    seconds = [
        [rmc(f"12000{n}", "010726"), gga(f"12000{n}", **(flaw if n < 3 else {}))] for n in range(5)
    ]
    fixes = NmeaParser().feed([line for second in seconds for line in second[::order]])
    assert set(fixes.time_s) == {43_203, 43_204}


def test_gnss_loggers_fixes_are_picked_from_its_other_rows(tmp_path):
    lines = ["# Raw,utcTimeMillis,TimeNanos,Svid", "#"]
    lines += ["# Fix,Provider,Latitude,Longitude,Altitude,Speed,Accuracy,(UTC)TimeInMs", "#"]
    for n in range(5):
        lines += [f"Raw,{n},{n},{svid}" for svid in range(30)] + [f"NMEA,{gga('120000')},1"]
        lines.append(f"Fix,gps,{47 + n * STEP},8.0,400.0,10.0,3.8,{1782907200000 + 1000 * n}")
    log = read_gps(write(tmp_path / "log.txt", lines))
    assert (log.fixes.time_s - NOON.timestamp()).tolist() == [0, 1, 2, 3, 4]
    assert (log.clock, set(log.fixes.speed), log.problems) == ("utc", {10}, ())


def test_a_gpx_that_was_cut_off_gives_what_it_holds(tmp_path):
    path = northward(tmp_path / "log.gpx")
    assert read_gps(path) is read_gps(path)
    path.write_bytes(path.read_text()[:-60].encode("utf-16"))
    log = read_gps(path)
    assert (len(log.fixes), "cut off" in log.problems[0]) == (119, True)


@pytest.mark.parametrize(
    ("header", "place"),
    [
        ("lat,ns,lon,ew", "3351.6000,S,07040.2000,W"),
        ("lat,hemisphere,lon,hemisphere", "33.86,S,70.67,W"),
        ("Latitude,Longitude,N or S,E or W", "33.86,70.67,South,West"),
        ("lat_deg,lat_min,NS,lon_deg,lon_min,EW", "33,51.6,S,70,40.2,W"),
        ("lat,lat_min (min),lon,lon_min (min)", "-33,51.6,-70,40.2"),
        ("lat,lat_min,lat_sec,lon,lon_min,lon_sec", "-33,51,36,-70,40,12"),
        ("lat,lon,lat_min,lon_min", "-33.86,-70.67,-34,-71"),
    ],
)
def test_positions_in_several_columns(tmp_path, header, place):
    rows = [f"2026-03-01T09:30:0{second}Z,{place}" for second in range(5)]
    fixes = read_gps(write(tmp_path / "log.csv", [f"time,{header}", *rows])).fixes
    np.testing.assert_allclose([fixes.latitude, fixes.longitude], [[-33.86] * 5, [-70.67] * 5])


def test_minutes_that_are_no_numbers_are_refused(tmp_path):
    rows = [f"2026-03-01T09:30:0{second}Z,33,51.6 min,70,40.2 min" for second in range(5)]
    with pytest.raises(RailsenseError, match="lat_min holds text"):
        read_gps(write(tmp_path / "log.csv", ["time,lat,lat_min,lon,lon_min", *rows]))


def test_a_heading_is_no_hemisphere(tmp_path):
    rows = [f"2026-03-01T09:30:0{second}Z,47,8,W" for second in range(5)]
    log = read_gps(write(tmp_path / "log.csv", ["time,lat,lon,direction", *rows]))
    assert set(log.fixes.longitude) == {8}


def test_positions_from_the_network_are_left_out(tmp_path):
    rows = [
        f"Fix,{provider},{latitude},8.0,20.0,{1772357400000 + 1000 * second}"
        for second in range(5)
        for provider, latitude in (("GPS", 47.0), ("NLP", 47.0005))
    ]
    header = "# Fix,Provider,LatitudeDegrees,LongitudeDegrees,AccuracyMeters,UnixTimeMillis"
    assert (
        read_gps(write(tmp_path / "log.txt", [header, *rows])).fixes.latitude.tolist() == [47] * 5
    )
