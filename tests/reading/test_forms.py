"""Files that real recorders, phones and loggers wrote."""

from collections import Counter

import numpy as np
import pytest
import soundfile
from signals import G, names, samples_and_warnings

import railsense
from railsense.reading.labels import read_label_track

pytestmark = pytest.mark.filterwarnings("ignore::railsense.RailsenseWarning")


@pytest.fixture
def read(shared):
    return lambda name, **options: railsense.read(shared / "forms" / name, **options)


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


def test_a_recovered_wav_equals_the_finished_one(read, shared):
    expected, _ = soundfile.read(shared / "forms/audio/bwf_24bit_stereo.WAV", dtype="float32")
    recording = read("audio/power_loss_size_zero.WAV")
    np.testing.assert_array_equal(recording.samples, expected.T)
    assert recording.start.isoformat().startswith("2018-12-31T12:40:14.00")  # as its file id says


def test_near_silence_is_called_silent(shared):
    (survey,) = railsense.inspect(shared / "forms/audio/silence_10s.mp3").files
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


def test_laboratory_files(read):
    tdms = read("ni/big_endian.tdms")
    assert (tdms.rate, tdms.samples.shape, tdms.start) == (1000, (2, 3500), None)
    matlab = read("mat/v73_hdf5.mat", rate=10)
    np.testing.assert_allclose(matlab.samples[0], np.linspace(0, 2 * np.pi, 9), rtol=1e-6)


def test_audacity_labels(shared):
    labels = read_label_track(shared / "forms/labels/audacity_with_frequency_rows.txt", shared)
    assert Counter(label.label for label in labels) == {"SP": 14, "CRER": 4}


def test_a_robots_run_needs_no_option(read):
    recording = read("../data/borealtc/asphalt/imu_00.csv")
    assert (recording.rate, names(recording)) == (100, ["ax", "ay", "az", "gx", "gy", "gz"])
    assert recording.channels[0] == railsense.Channel("ax", "unstated", True)
