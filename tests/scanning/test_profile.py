import numpy as np
import polars as pl
import pytest
from scenes import scan_alone, write
from scipy import signal
from signals import G

import railsense
from railsense import Channel, Recording
from railsense.features.comfort import level_weighting, vertical_weighting
from railsense.recording.recording import Block

AXES = [Channel(name, "m/s^2", True) for name in ("ax", "ay", "az")]


def shaking(seconds, rate, seed=0):
    """Three axes that shake as a car body does, and are pushed back and forth along x."""
    noise = np.random.default_rng(seed).normal(size=(3, seconds * rate))
    body = signal.sosfilt(signal.butter(1, 8, fs=rate, output="sos"), noise)
    body *= np.array([[0.1], [0.2], [0.3]]) / body.std()
    body[0] += 0.6 * np.sin(np.arange(seconds * rate) / rate / 5)
    body[2] += G
    return body


def test_the_weightings_are_those_of_pyridy(pyridy):
    hz, rate = np.geomspace(0.5, 16, 12), 500
    for ours, theirs in [(vertical_weighting, pyridy.Wb), (level_weighting, pyridy.Wd)]:
        assert ours(hz) == pytest.approx(signal.freqz(*theirs(rate), hz, fs=rate)[1], rel=0.01)


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)])
def test_comfort_agrees_with_pyridy_however_the_sensor_lies(pyridy, order):
    rate, body = 1000, shaking(130, 1000)
    rows = scan_alone(Recording.from_array(body[list(order)], rate, channels=AXES)).profile
    rows = rows.filter(pl.col("end_s").is_between(15, 125))
    for axis, weighting in enumerate([pyridy.Wd] * 2 + [pyridy.Wb]):
        felt = signal.lfilter(*weighting(rate), body[axis] - body[axis].mean())
        ends = (rows["end_s"].to_numpy() * rate).astype(int)
        expected = [np.sqrt(np.mean(felt[end - 5 * rate : end] ** 2)) for end in ends]
        assert rows[f"comfort_{'xyz'[axis]}"].to_numpy() == pytest.approx(expected, rel=0.04)


@pytest.mark.parametrize(
    ("metres", "column"),
    [(0.06, "mm_30_100"), (0.2, "mm_100_300"), (0.5, "mm_300_1000"), (1.8, "m_1_3"), (9, "m_3_25")],
)
def test_a_wave_shows_at_its_level_in_its_own_band(metres, column):
    rate, speed = 1000, 12.0
    time_s = np.arange(60 * rate) / rate
    noise = np.random.default_rng(0).normal(0, 0.02, len(time_s))
    wave = np.sqrt(2) * np.sin(2 * np.pi * speed / metres * time_s) + noise
    recording = Recording.from_array(wave, rate, channels=[Channel("az", "m/s^2")])
    rows = scan_alone(recording, speed=3.6 * speed).profile
    assert len(rows) == 72
    assert (rows["end_m"] - rows["start_m"]).mean() == pytest.approx(10, abs=0.1)
    levels = rows.select("^mm?_.*$").median().row(0, named=True)
    assert levels.pop(column) == pytest.approx(0, abs=0.5)
    assert levels.pop("mm_10_30") is None  # 400 to 1,200 Hz
    assert max(levels.values()) < -15
    assert rows["hz_64"].is_null().all()
    assert rows["comfort_z"].is_not_null().all()
    assert rows["comfort_x"].is_null().all()


def test_without_a_speed_each_second_has_its_octaves_level_and_peak(tmp_path):
    rate = 16_000
    sound = np.random.default_rng(0).normal(0, 0.01, (2, 30 * rate)).astype(np.float32)
    sound[1, 10 * rate : 12 * rate] += 0.1 * np.sin(2 * np.pi * 1000 * np.arange(2 * rate) / rate)
    railsense.scan(None, write(tmp_path / "ride.wav", sound, rate), tmp_path / "out")
    rows = pl.read_csv(tmp_path / "out/profile.csv")
    assert rows.columns[:9] == [
        *("recording", "channel", "start_s", "end_s", "start_m", "end_m", "speed_kmh"),
        *("rms", "peak"),
    ]
    right, seconds = rows.filter(channel="right"), sound[1].reshape(30, rate)
    assert right["start_s"].to_list() == list(range(30))
    assert right["rms"].to_numpy() == pytest.approx(seconds.std(axis=1), rel=0.01)
    assert right["peak"].to_numpy() == pytest.approx(abs(seconds).max(axis=1), rel=0.02)
    assert right["hz_1024"][10] == pytest.approx(20 * np.log10(0.1 / np.sqrt(2)), abs=0.3)
    assert rows.filter(channel="left")["hz_1024"].max() < -48
    assert rows.select(pl.col("mm_100_300", "comfort_z").is_null().all()).row(0) == (True, True)


def test_the_profile_skips_a_gap_and_does_not_depend_on_the_blocks():
    body = shaking(240, 100).astype(np.float32)
    body[:, 7000:7002] = np.nan

    def scanned(size):
        starts = [at for at in range(0, 24_000, size) if not 12_000 <= at < 15_000]
        blocks = [Block(at, body[:, at : at + size]) for at in starts]
        return scan_alone(Recording("ride", 100, tuple(AXES), lambda: iter(blocks))).profile

    small, large = scanned(250), scanned(3000)
    assert not small["start_s"].is_between(120, 149).any()
    assert small.filter(pl.col("start_s") > 75)["comfort_z"].is_between(0.1, 0.4).all()
    numbers = pl.exclude("recording", "channel")
    np.testing.assert_allclose(small.select(numbers), large.select(numbers), rtol=2e-3)
