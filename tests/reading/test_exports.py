"""Phones' exports, and finding recordings in folders."""

import json
import shutil

import numpy as np
import polars as pl
import pytest
import soundfile
import xlsxwriter
from signals import G, imu_text, names, shaking, table_text

import railsense
from railsense.reading.formats import find_recordings
from railsense.reading.gps.files import read_gps


def wave(times, hz):
    return np.sin(2 * np.pi * hz * times)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else table_text(content))
    return folder


def phyphox(folder):
    fast, slow, gps = np.arange(800) / 200, np.arange(400) / 100 + 0.002, np.arange(4.0)
    times = "event,experiment time,system time\nSTART,0,1767261600\nPAUSE,2,1767261602\n"
    return write(
        folder,
        {
            "Accelerometer.csv": {"Time (s)": fast, "Z (m/s^2)": G + wave(fast, 9)},
            "Linear Acceleration.csv": {"Time (s)": fast, "Z (m/s^2)": wave(fast, 9)},
            "Gyroscope.csv": {"Time (s)": slow, "X (rad/s)": wave(slow, 2)},
            "Location.csv": {
                "Time (s)": gps,
                "Latitude (°)": 47 + gps / 1e4,
                "Longitude (°)": 8 + 0 * gps,
                "Velocity (m/s)": 11 + 0 * gps,
            },
            "meta/time.csv": times + "START,2,1767261612\nPAUSE,4,1767261614\n",
        },
    )


@pytest.mark.parametrize("packed", [False, True])
def test_phyphox_sensors_and_gps_share_one_clock(tmp_path, packed):
    path = phyphox(tmp_path / "run")
    recording = railsense.read(
        shutil.make_archive(path, "zip", tmp_path, "run") if packed else path
    )
    assert recording.channels == (
        railsense.Channel("az", "m/s^2", True),
        railsense.Channel("gx", "rad/s"),
    )
    heard, grid = np.r_[0:400, 2400:2800], np.arange(800) / 200
    np.testing.assert_array_equal(np.flatnonzero(np.isfinite(recording.samples).all(0)), heard)
    np.testing.assert_allclose(recording.samples[0, heard], G + wave(grid, 9), atol=1e-5)
    np.testing.assert_allclose(recording.samples[1, heard], wave(grid, 2), atol=0.05)
    assert recording.fixes.time_s.tolist() == [0, 1, 12, 13]
    assert recording.fixes.speed.tolist() == [11] * 4


def test_phyphox_as_a_workbook(tmp_path):
    folder = phyphox(tmp_path / "run")
    sheets = {name: f"{name}.csv" for name in ("Accelerometer", "Gyroscope", "Location")}
    sheets |= {"Metadata Device": "meta/time.csv", "Metadata Time": "meta/time.csv"}
    with xlsxwriter.Workbook(tmp_path / "run.xlsx") as book:
        for sheet, file in sheets.items():
            pl.read_csv(folder / file).write_excel(book, sheet)
    recording = railsense.read(tmp_path / "run.xlsx")
    np.testing.assert_array_equal(recording.samples, railsense.read(folder).samples)
    assert len(recording.fixes) == 4


def test_one_table_of_an_export_keeps_its_pauses(tmp_path):
    assert railsense.read(phyphox(tmp_path) / "Accelerometer.csv").duration_s == 14
    assert names(railsense.read(tmp_path, channels="gx")) == ["gx"]


def test_an_iphones_gravity_is_added_back(tmp_path):
    times, values = np.arange(300) / 100 + 0.05, shaking(300)
    clock = {"time": 1.7e18 + times * 1e9, "seconds_elapsed": times}
    x, y, z = values
    place = {"latitude": 47 + 0 * x, "longitude": 8 + 0 * x, "speed": np.where(times < 1, -1, 5)}
    files = {
        "Accelerometer.csv": {**clock, "z": z - G, "y": y, "x": x},
        "Gravity.csv": {**clock, "z": G + 0 * z, "y": 0 * y, "x": 0 * x},
        "Location.csv": clock | place,
        "Gyroscope.csv": "",
    }
    recording = railsense.read(write(tmp_path, files))
    assert recording.channels[0] == railsense.Channel("ax", "m/s^2", True)
    np.testing.assert_allclose(recording.samples, values, atol=1e-5)
    assert np.isnan(recording.fixes.speed[0]) and recording.fixes.speed[-1] == 5


def sensor_logger(sign=1):
    times, (x, y, z) = np.arange(300) / 100, sign * shaking(300)
    clock = {"time": 1.7e18 + times * 1e9, "seconds_elapsed": times}
    return {
        "Accelerometer": {**clock, "z": z - sign * G, "y": y, "x": x},
        "Gravity": {**clock, "z": sign * G + 0 * z, "y": 0 * y, "x": 0 * x},
        "Gyroscope": {**clock, "z": sign * z, "y": y, "x": x},
    }


@pytest.mark.parametrize(
    ("metadata", "sign"),
    [
        ("version,platform\n3,ios\n", -1),
        ("version,platform,standardisation\n3,ios,false\n", -1),
        ("version;platform;standardisation\n3;ios;TRUE\n", 1),
        ("version,platform,standardisation\n3,android,false\n", 1),
    ],
)
def test_an_iphone_has_the_sign_of_any_other_phone(tmp_path, metadata, sign):
    files = {f"{name}.csv": table for name, table in sensor_logger(sign).items()}
    recording = railsense.read(write(tmp_path, files | {"Metadata.csv": metadata}))
    np.testing.assert_allclose(
        recording.samples[[0, 1, 2, 5]], shaking(300)[[0, 1, 2, 2]], atol=1e-5
    )
    alone = railsense.read(tmp_path / "Accelerometer.csv")
    np.testing.assert_allclose(alone.samples[0], shaking(300)[0], atol=1e-5)


def test_sensor_loggers_json_equals_its_csv(tmp_path):
    rows = [
        {"sensor": name, **{key: f"{value:.6f}" for key, value in zip(table, row, strict=True)}}
        for name, table in sensor_logger(-1).items()
        for row in zip(*table.values(), strict=True)
    ]
    rows.append({"sensor": "Metadata", "version": "3", "platform": "ios", "sensors": "Gravity"})
    write(tmp_path, {"ride.json": json.dumps(rows, indent=1), "settings.json": "[{}]"})
    (path,) = find_recordings([tmp_path])
    recording = railsense.read(path)
    assert (recording.rate, recording.start.year, len(recording.channels)) == (100, 2023, 6)
    np.testing.assert_allclose(recording.samples[:3], shaking(300), atol=1e-5)


def test_an_export_with_both_kinds_of_acceleration_offers_the_linear_one(tmp_path):
    logger = write(tmp_path / "a", {f"{name}.csv": it for name, it in sensor_logger().items()})
    for path in (logger, phyphox(tmp_path / "b")):
        felt = railsense.read(path, channels="az")
        linear = felt.without_gravity()
        assert linear.channels == (railsense.Channel("az", "m/s^2", False),)
        np.testing.assert_allclose(linear.samples, felt.samples - G, atol=1e-5)
        assert (linear.picked, linear.without_gravity) == (True, None)


@pytest.mark.parametrize("name", ["Location.csv", "."])
def test_a_phyphox_log_keeps_its_start_and_its_pauses(tmp_path, name):
    log = read_gps(phyphox(tmp_path) / name)
    assert (log.clock, log.began_s) == ("utc", 1767261600)
    assert (log.fixes.time_s - log.began_s).tolist() == [0, 1, 12, 13]


def test_a_folder_yields_its_recordings_and_nothing_else(tmp_path):
    table = imu_text(np.arange(50) / 100, shaking(50))
    write(
        tmp_path,
        {
            "b/run.CSV": table,
            "b/log.txt": table,
            "b/noted.csv": f"Recording,Line 4\nStart time,End time\n{table}",
            "b/walk.csv": "time,vib,label\n" + "".join(f"{n},{99 + n % 3},a\n" for n in range(50)),
            "receiver.csv": "TAG,DATE,TIME,LATITUDE,LONGITUDE\nT,090430,194134,48.8N,9.1E\n",
            "b/broken.csv": "",
            "b/._run.CSV": "x",
            "manifest.csv": "file,label\nb/run.CSV,ok\n",
            "truth.csv": "start_s,end_s,label\n1,2,burn\n",
            "a.txt": "1.0\t2.0\twheel burn\n",
            "notes.txt": "Recorded on line 4.\n",
            "track.csv": "time,lat,lon,speed\n1,47,8,3\n",
            "receiver.log": "$GPRMC,1,A\n$GPGGA,2\n",
            "route.gpx": "<gpx/>",
            "old/scan.json": "{}",
            "old/windows.csv": table,
            "memo.wma": "x",
        },
    )
    soundfile.write(tmp_path / "a.wav", np.zeros(10), 8000)
    phyphox(tmp_path / "phone")
    (tmp_path / "b/loop").symlink_to(tmp_path)
    problems = []
    found = find_recordings([tmp_path, tmp_path / "a.wav"], report=problems.append)
    assert "memo.wma" in problems[0]
    expected = [
        "a.wav",
        "b/broken.csv",
        "b/log.txt",
        "b/noted.csv",
        "b/run.CSV",
        "b/walk.csv",
        "phone",
    ]
    assert [path.relative_to(tmp_path).as_posix() for path in found] == expected
