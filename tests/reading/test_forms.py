"""Files that real recorders, phones and loggers wrote."""

import csv
import re
from collections import Counter

import numpy as np
import pytest
import soundfile
from signals import G, names, samples_and_warnings

import railsense
from railsense.reading.formats import find_recordings
from railsense.reading.gps.files import read_gps
from railsense.reading.labels import read_label_track

pytestmark = pytest.mark.filterwarnings("ignore::railsense.RailsenseWarning")


@pytest.fixture
def read(forms):
    return lambda name, **options: railsense.read(forms / name, **options)


def gravity_of(recording):
    return np.nanmedian(np.linalg.norm(recording.samples[:3], axis=0))


@pytest.mark.parametrize(
    ("name", "rate", "shape", "problem"),
    [
        ("power_loss_size_zero.WAV", 48000, (2, 48044), "never finished"),
        ("bwf_24bit_stereo.WAV", 48000, (2, 48044), ""),
        ("cut_off.wav", 44100, (1, 236), "cut off"),
        ("extensible_float64.wav", 48000, (2, 480), ""),
        ("mono.flac", 44100, (1, 44100), ""),
        ("rf64.wav", 44100, (1, 4410), ""),
        ("silence_10s.mp3", 44100, (1, 441000), ""),
    ],
)
def test_sounds(read, name, rate, shape, problem):
    recording = read(f"audio/{name}")
    assert (recording.rate, recording.samples.shape) == (rate, shape)
    assert len(recording.problems) == bool(problem)
    assert problem in "".join(recording.problems)


def test_aac_with_or_without_its_padding(read):
    recording = read("audio/aac_mono.m4a")
    assert (recording.rate, names(recording)) == (44100, ["mono"])
    assert 2.359 < recording.duration_s < 2.369


def test_a_recovered_wav_equals_the_finished_one(read, forms):
    expected, _ = soundfile.read(forms / "audio/bwf_24bit_stereo.WAV", dtype="float32")
    recording = read("audio/power_loss_size_zero.WAV")
    np.testing.assert_array_equal(recording.samples, expected.T)
    assert recording.start.isoformat().startswith("2018-12-31T12:40:14.00")  # as its file id says


def test_near_silence_is_called_silent(forms):
    (survey,) = railsense.inspect(forms / "audio/silence_10s.mp3").files
    assert (survey.usable_s, survey.problems) == (0, ("silence in mono: the whole recording",))


def test_a_logger_that_rebooted(read):
    with pytest.raises(railsense.RailsenseError, match="--units f=ms"):
        read("arduino/reboot_repeated_header.TXT")
    recording = read("arduino/reboot_repeated_header.TXT", units="f=ms,acc=m/s^2")
    samples, warned = samples_and_warnings(recording)
    edges = np.flatnonzero(np.diff(np.isfinite(samples[0]), prepend=False, append=False))
    np.testing.assert_allclose(np.diff(edges)[::2] / recording.rate, [1.16, 7.14, 26.91], atol=0.05)
    assert "restarts 2" in warned
    assert 41 < recording.rate < 44
    assert [channel.unit for channel in recording.channels[2:4]] == ["m/s^2", "unstated"]
    assert "t" in names(recording)


@pytest.mark.parametrize(
    "name", ["comma.csv", "semicolon_decimal_comma.csv", "tab_decimal_comma.csv", "paused.zip"]
)
def test_phyphox(read, name):
    recording = read(f"phyphox/{name}")
    assert (recording.rate, names(recording)) == (200, ["ax", "ay", "az"])
    np.testing.assert_allclose(np.nanstd(recording.samples, 1), [0.707, 1.414, 2.121], atol=1e-3)
    pieces = [(0, 400), (6400, 6800)] if name == "paused.zip" else [(0, 800)]
    assert [(block.start, block.end) for block in recording.blocks()] == pieces
    assert name != "paused.zip" or recording.start.isoformat() == "2026-01-01T10:00:00+00:00"


def test_sensor_logger(read):
    recording = read("sensorlogger/android")
    assert names(recording) == ["ax", "ay", "az", "gx", "gy", "gz"]
    assert recording.rate == pytest.approx(49.36, abs=0.01)
    assert recording.duration_s == pytest.approx(49.82, abs=0.03)
    assert np.nanmean(recording.samples[2]) == pytest.approx(9.70, abs=0.01)
    first_rotation = np.isfinite(recording.samples[3]).argmax() / recording.rate
    assert first_rotation == pytest.approx(0.410 - 0.177, abs=0.03)
    fixes = recording.fixes
    assert (len(fixes), fixes.time_s[0]) == (1091, pytest.approx(1.594 - 0.177, abs=1e-3))
    assert (round(fixes.latitude[0], 1), round(fixes.speed.max(), 2)) == (47.4, 18.96)


@pytest.mark.parametrize(
    ("name", "channel", "rows"),
    [
        ("Accelerometer", railsense.Channel("ax", "m/s^2", False), 2461),
        ("TotalAcceleration", railsense.Channel("ax", "m/s^2", True), 2460),
        ("Gyroscope", railsense.Channel("gx", "rad/s"), 2452),
    ],
)
def test_single_files_of_sensor_logger(read, name, channel, rows):
    recording = read(f"sensorlogger/android/{name}.csv")
    assert (recording.channels[0], recording.samples.shape) == (channel, (3, rows))


def test_st_tools(read):
    studio = read("st/mems_studio.csv")
    assert studio.rate == pytest.approx(19.86, rel=0.01)
    assert studio.duration_s == pytest.approx(24.55, abs=0.06)
    assert np.isnan(studio.samples[0]).sum() / studio.rate == pytest.approx(2.4, abs=0.06)
    assert gravity_of(studio) == pytest.approx(G, rel=0.05)
    with pytest.raises(railsense.RailsenseError, match="--rate"):
        read("st/unico_banner_no_time.txt")
    unico = read("st/unico_banner_no_time.txt", rate=26).samples
    assert unico.shape == (3, 1033)
    np.testing.assert_allclose(unico[:, 0], np.array([-843, 231, 363]) * G / 1000, rtol=1e-6)


def test_xio(read):
    recording = read("xio/fusion_sensor_data.csv")
    assert (recording.rate, recording.samples.shape) == (100, (9, 1118))
    assert gravity_of(recording) == pytest.approx(G, rel=0.01)
    assert recording.samples[3, 0] == pytest.approx(np.radians(0.01644619))


def test_a_workbook_equals_its_csv(read):
    options = {"rate": 2000, "units": "Speed=km/h,Meter=km"}
    book = read("excel/normal_001.xlsx", **options)
    text = read("../data/corrugation/normal/normal_001.csv", **options)
    assert names(book) == names(text) == ["left", "right"]
    np.testing.assert_allclose(book.samples, text.samples, rtol=1e-6)
    fixes = next(book.blocks()).fixes
    assert (len(fixes), round(fixes.distance[0]), round(fixes.speed[0] * 3.6)) == (10, 1000, 67)


@pytest.mark.parametrize(
    ("name", "rate", "seconds", "start"),
    [
        ("phones/stamped_on_arrival.csv", 410, 7, None),
        ("phones/androsensor.csv", 50, 8, "2026-03-01T09:30:00"),
        ("phones/gopro_telemetry.csv", 200, 5, "2026-03-01T09:30:00+00:00"),
        ("ni/own_channel_names.lvm", 1000, 2, "2026-03-01T09:30:00"),
        ("ni/unit_in_header.lvm", 1000, 2, "2026-03-01T09:30:00"),
        ("loggers/xsens_ticks.txt", 400, 4, None),
        ("loggers/gulf_coast.CSV", 64, 10, "2026-03-01T09:30:00"),
    ],
)
def test_loggers_that_state_their_own_facts(read, name, rate, seconds, start):
    recording = read(name)
    assert (recording.rate, recording.duration_s) == (rate, seconds)
    assert (recording.start and recording.start.isoformat()) == start
    rms = [147.6, 291.7, 436.7] if "gulf" in name else [0.693, 1.387, 2.080]
    np.testing.assert_allclose(recording.samples[:3].std(axis=1), rms, rtol=2e-3)


def saved_again(path, folder, delimiter, mark, encoding, quoting):
    """Save a table as a spreadsheet does: every line as wide as the widest."""
    text = path.read_text(encoding="utf-8")
    own = max("\t;,", key=text.splitlines()[-1].count)
    rows = list(csv.reader(text.splitlines(), delimiter=own))
    width = max(map(len, rows))
    with (folder / path.name).open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(
            [re.sub(r"^([-\d:]+)\.([\dE+-]+)$", rf"\1{mark}\2", cell) for cell in row]
            + [""] * (width - len(row))
            for row in rows
        )
    return folder / path.name


@pytest.mark.parametrize(
    "style",
    [
        (",", ".", "utf-8-sig", csv.QUOTE_MINIMAL),
        (";", ",", "cp1252", csv.QUOTE_MINIMAL),
        ("\t", ",", "utf-16", csv.QUOTE_MINIMAL),
        (",", ",", "utf-8", csv.QUOTE_ALL),
    ],
    ids=["commas", "semicolons", "unicode text", "quoted"],
)
def test_tables_that_a_spreadsheet_has_saved_again(forms, tmp_path, style):
    for pattern in ("phones/*", "loggers/*", "ni/*.lvm", "st/*.csv", "xio/*"):
        for path in forms.glob(pattern):
            first, again = railsense.read(path), railsense.read(saved_again(path, tmp_path, *style))
            assert (again.rate, again.start, again.channels) == (
                first.rate,
                first.start,
                first.channels,
            )
            np.testing.assert_array_equal(again.samples, first.samples, err_msg=path.name)
    for name in (
        "gps/gnss_logger.txt",
        "gps/hemisphere_columns.csv",
        "sensorlogger/ios_Location.csv",
    ):
        first, again = read_gps(forms / name), read_gps(saved_again(forms / name, tmp_path, *style))
        np.testing.assert_equal(vars(again.fixes), vars(first.fixes))
    assert len(find_recordings([tmp_path])) == 9


def test_clocks_and_channels_of_other_formats(read, forms):
    assert read("audio/audiomoth.WAV").start.isoformat() == "2026-03-01T09:30:00+00:00"
    assert (read("ni/increment_in_ms.tdms").rate, read("excel/date_serial.xlsx").rate) == (2000, 10)
    assert np.isfinite(read("ni/two_start_times.tdms").samples).argmax(1).tolist() == [0, 2000]
    for name in ("two_sound_tracks", "eight_bit"):
        rms = np.sqrt(np.mean(read(f"audio/{name}.mov").samples ** 2, axis=1))
        np.testing.assert_allclose(rms, [0.354, 0.177], atol=1e-3)
    assert railsense.inspect(forms / "phones/androsensor.csv").files[0].gps_fixes == 8


def test_gps_logs(forms):
    android = read_gps(forms / "gps/gnss_logger.txt").fixes
    assert (len(android), android.time_s[0], android.speed[0]) == (13, 1772357400, 10)
    south = read_gps(forms / "gps/hemisphere_columns.csv")
    assert (len(south.fixes), south.clock, south.dated) == (31, "utc", True)
    assert (south.fixes.latitude[0], south.fixes.longitude[0]) == (-33.8610, -70.6693)
    with pytest.raises(railsense.RailsenseError, match="no usable fix"):
        read_gps(forms / "gps/poor_fix_rmc_first.nmea")


def test_a_tram_rides_steps_are_its_clock(read):
    counted = read("../rides/tram/phone_line3.csv", columns="ax,ay,az,", rate=200)
    timed = read("../rides/tram/phone_line3.csv", columns="ax,ay,az,dt")
    assert timed.duration_s == pytest.approx(counted.duration_s, abs=0.05)
    assert timed.rate == pytest.approx(51, abs=0.5)  # Three rows in four repeat the one before.


def test_laboratory_files(read):
    tdms = read("ni/big_endian.tdms")
    assert (tdms.rate, tdms.samples.shape, tdms.start) == (1000, (2, 3500), None)
    matlab = read("mat/v73_hdf5.mat", rate=10)
    np.testing.assert_allclose(matlab.samples[0], np.linspace(0, 2 * np.pi, 9), rtol=1e-6)


def test_audacity_labels(forms):
    labels = read_label_track(forms / "labels/audacity_with_frequency_rows.txt", forms)
    assert Counter(label.label for label in labels) == {"SP": 14, "CRER": 4}


def test_a_robots_run_needs_no_option(read):
    recording = read("../data/borealtc/asphalt/imu_00.csv")
    assert (recording.rate, names(recording)) == (100, ["ax", "ay", "az", "gx", "gy", "gz"])
    assert recording.channels[0] == railsense.Channel("ax", "unstated", True)
