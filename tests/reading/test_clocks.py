"""Time stamps as loggers write them."""

import numpy as np
import pytest
from signals import imu_text, read_text, samples_and_warnings, shaking, table_text

import railsense
from railsense.reading import text as texts
from railsense.recording import quality

COUNT = 3000
INDEX, VALUES = np.arange(COUNT), shaking(COUNT)


def tones(times):
    return np.sin(2 * np.pi * np.array([[3], [7], [11]]) * times)


def pieces(recording):
    flags = np.isfinite(recording.samples[0])
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()


@pytest.mark.parametrize("rate", [26, 104, 416, 833, 990, 1000 / 3, 1666, 6660, 123.456])
@pytest.mark.parametrize("phase", [0, 0.4e-3])
def test_a_rounded_clock_changes_no_sample(tmp_path, rate, phase):
    stamps = np.floor((INDEX / rate + phase) * 1000 + 1e-9)
    recording = read_text(tmp_path, imu_text(stamps, VALUES, "millis"))
    assert recording.rate == pytest.approx(rate, rel=7e-4)
    np.testing.assert_allclose(recording.samples, VALUES, atol=2e-6)


@pytest.mark.parametrize(
    "stamps",
    [
        np.floor(INDEX / 100 + 0.634),
        INDEX // 10 / 10,
        INDEX // 8 * 0.08 + INDEX % 8 * 2e-5,
        INDEX // 10 / 10 + np.repeat(np.random.default_rng(0).uniform(0, 0.02, 300), 10),
        (INDEX / 100 + 30_000).astype(np.float32).astype(float),
    ],
    ids=["whole seconds", "packets", "bursts", "late packets", "float32"],
)
def test_shared_and_coarse_stamps_are_spread_evenly(tmp_path, stamps):
    recording = read_text(tmp_path, imu_text(stamps, VALUES))
    assert recording.rate == pytest.approx(100, rel=1e-3)
    np.testing.assert_allclose(recording.samples, VALUES, atol=2e-6)


def test_stamps_that_lose_digits_as_they_grow_change_no_sample(tmp_path):
    stamps = [f"{time:g}" for time in 999.0 + INDEX / 1000]
    recording = read_text(tmp_path, imu_text(stamps, VALUES))
    np.testing.assert_allclose(recording.samples, VALUES, atol=2e-6)


@pytest.mark.parametrize("jitter", [0.1, 0.3, 0.45])
def test_jitter_is_put_on_an_even_grid(tmp_path, jitter):
    times = (INDEX + np.random.default_rng(0).uniform(-jitter, jitter, COUNT)) / 100
    recording = read_text(tmp_path, imu_text(times, tones(times)))
    error = recording.samples - tones(times[0] + INDEX / 100)[:, : recording.samples.shape[1]]
    assert recording.rate == 100
    assert error.std(axis=1).max() < 0.06 * jitter


def test_clipping_still_shows_after_interpolation(tmp_path):
    times = (INDEX + np.random.default_rng(0).uniform(-0.3, 0.3, COUNT)) / 100
    samples = read_text(tmp_path, imu_text(times, np.clip(2 * tones(times), -1, 1))).samples
    assert (quality.assess(samples[None, :, 100:200], ["g"] * 3) == quality.CLIPPING).all()


@pytest.mark.parametrize("drift", [-3e-4, 3e-4])
def test_a_rate_that_wanders_never_shifts_times(tmp_path, monkeypatch, drift):
    monkeypatch.setattr(texts, "HEAD_BYTES", 8192)
    times = np.cumsum(np.where(np.arange(20_000) < 1000, 1, 1 + drift)) / 100
    recording = read_text(tmp_path, table_text({"time": times, "az": times - times[0]}))
    told = recording.samples[0]
    assert np.abs(told - np.arange(len(told)) / recording.rate).max() < 0.01


def test_gaps_stay_gaps_and_single_losses_are_bridged(tmp_path):
    kept = np.setdiff1d(INDEX, [20, 500, 501, *range(1000, 1004), *range(2000, 2500)])
    recording = read_text(tmp_path, imu_text(kept / 100, VALUES[:, kept]))
    assert (recording.rate, pieces(recording)) == (100, [[0, 1000], [1004, 2000], [2500, 3000]])
    np.testing.assert_allclose(recording.samples[:, kept], VALUES[:, kept], atol=2e-6)


def test_many_lost_rows_do_not_lower_the_rate(tmp_path):
    kept = INDEX[(np.random.default_rng(1).random(COUNT) > 0.1) | (INDEX == 0)]
    recording = read_text(tmp_path, imu_text(kept / 100, VALUES[:, kept]))
    samples, warned = samples_and_warnings(recording)
    assert (recording.rate, "rows are missing" in warned) == (100, True)
    np.testing.assert_allclose(samples[:, kept], VALUES[:, kept], atol=2e-6)


@pytest.mark.parametrize("leap", [-10, 1.7e9])
def test_a_clock_that_is_set_anew_leaves_a_short_gap(tmp_path, leap):
    recording = read_text(tmp_path, imu_text(INDEX / 100 + leap * (INDEX >= 1000), VALUES))
    samples, warned = samples_and_warnings(recording)
    assert "restarts 1" in warned
    assert np.isnan(samples[0, 1000]) and samples.shape[1] < COUNT + 10
    np.testing.assert_allclose(samples[:, np.isfinite(samples[0])], VALUES, atol=2e-6)


def test_a_counter_that_wraps_carries_on(tmp_path):
    stamps = (INDEX * 10_000 - 7_000_000) % 2**32
    recording = read_text(tmp_path, imu_text(stamps, VALUES, "micros"))
    np.testing.assert_allclose(recording.samples, VALUES, atol=2e-6)


@pytest.mark.parametrize("row", [0, 1, 30, 700])
@pytest.mark.parametrize("stamp", [3.0, 9e4])
def test_one_wrong_stamp_shifts_nothing(tmp_path, row, stamp):
    times = np.where(row == INDEX, stamp, 50 + INDEX / 100)
    samples = read_text(tmp_path, imu_text(times, VALUES)).samples
    np.testing.assert_allclose(np.delete(samples, row, 1), np.delete(VALUES, row, 1), atol=2e-6)


def test_rows_written_twice_count_once(tmp_path):
    rows = np.sort(np.append(INDEX, [10, 500, 2000]))
    recording = read_text(tmp_path, imu_text(rows / 100, VALUES[:, rows]))
    np.testing.assert_allclose(recording.samples, VALUES, atol=2e-6)


@pytest.mark.parametrize("times_over", [2, 4, 10])
def test_held_rows_do_not_raise_the_rate(tmp_path, times_over):
    values = VALUES[:, :600].copy()
    values[:, 300:400] = 0.5
    times = np.arange(600 * times_over) / 100 / times_over
    recording = read_text(tmp_path, imu_text(times, np.repeat(values, times_over, axis=1)))
    assert recording.rate == 100
    np.testing.assert_allclose(recording.samples, values, atol=2e-6)


@pytest.mark.parametrize("filler", ["held", "empty"])
def test_sensors_that_take_turns_keep_their_own_pace(tmp_path, filler):
    times = np.sort(np.append(np.arange(600) / 100, np.arange(300) / 50 + 0.003))
    is_gyro = np.abs(times * 100 - np.rint(times * 100)) > 0.1

    def column(own, values):
        latest = np.maximum.accumulate(np.where(own, np.arange(len(times)), 0))
        return values[latest] if filler == "held" else np.where(own, values, np.nan)

    def turning(times):
        return np.sin(13 * times)

    columns = {"wz": column(is_gyro, turning(times)), "az": column(~is_gyro, tones(times)[2])}
    recording = read_text(tmp_path, table_text({"time": times, **columns}))
    grid = np.arange(600) / 100
    assert recording.rate == 100
    np.testing.assert_allclose(recording.samples[0], tones(grid)[2], atol=1e-5)
    np.testing.assert_allclose(recording.samples[1, 3:-3], turning(grid)[3:-3], atol=0.02)


@pytest.mark.parametrize(
    "values",
    [np.rint(VALUES[0] * 0.7), np.clip(5 * tones(INDEX / 100)[0] + VALUES[0] / 9, -2, 2)],
    ids=["quiet", "clipped"],
)
def test_a_signal_that_repeats_by_itself_is_not_held(tmp_path, values):
    recording = read_text(tmp_path, table_text({"time": INDEX / 100, "az": values}))
    np.testing.assert_allclose(recording.samples[0], values, atol=2e-6)


@pytest.mark.parametrize(("step", "rate"), [(0.01, 100), (20, 50), (10_000, 100), (2e7, 50)])
def test_a_time_unit_is_taken_from_the_values_where_only_one_fits(tmp_path, step, rate):
    assert read_text(tmp_path, imu_text(INDEX * step, VALUES, "time")).rate == rate


def test_an_ambiguous_time_unit_asks(tmp_path):
    text = imu_text(INDEX * 1.0, VALUES, "Timestamp")
    with pytest.raises(railsense.RailsenseError, match="--units Timestamp=ms"):
        read_text(tmp_path, text)
    assert read_text(tmp_path, text, units="time=ms").rate == 1000
    assert read_text(tmp_path, text, rate=400).samples.shape == (3, COUNT)


def test_a_time_column_of_other_text_is_named(tmp_path):
    with pytest.raises(railsense.RailsenseError, match="column time holds neither"):
        read_text(tmp_path, imu_text([f"{row} ms" for row in INDEX], VALUES, "time"))


def test_rows_in_the_wrong_order_are_refused(tmp_path):
    with pytest.raises(railsense.RailsenseError, match="not in the order"):
        read_text(tmp_path, imu_text(INDEX[::-1] / 100, VALUES), rate=100)


@pytest.mark.parametrize(
    ("stamp", "start"),
    [
        (lambda t: f"{1767261600 + t:.2f}", "2026-01-01T10:00:00+00:00"),
        (lambda t: f"2026-01-01T11:00:{t:06.3f}+01:00", "2026-01-01T10:00:00+00:00"),
        (lambda t: f"2026-01-01 10:00:{t:06.3f} UTC", "2026-01-01T10:00:00+00:00"),
        (lambda t: f"2026-01-01 10:00:{t:06.3f}", "2026-01-01T10:00:00"),
        (lambda t: f"01/02/2026 1:00:{t:06.3f} PM", None),
        (lambda t: f"10:00:{t:06.3f}".replace(".", ":"), None),
    ],
)
def test_the_start_is_kept_where_it_is_certain(tmp_path, stamp, start):
    recording = read_text(tmp_path, imu_text([stamp(t) for t in INDEX / 100], VALUES, "time"))
    assert (recording.rate, recording.start and recording.start.isoformat()) == (100, start)
    np.testing.assert_allclose(recording.samples, VALUES, atol=2e-6)


def arrivals(rate, stalls, *, wait=0.15, digits=6):
    """Stamp each row a little late; after a stall, the rows that have queued come at once."""
    stamps = INDEX + np.random.default_rng(0).exponential(wait, COUNT) * (INDEX > 0)
    for row, periods in stalls:
        stamps[row] += periods
    stamps = np.maximum.accumulate(stamps - 0.1 * INDEX) + 0.1 * INDEX
    return np.round(stamps / rate, digits)


@pytest.mark.parametrize("digits", [3, 6])
@pytest.mark.parametrize(("every", "periods"), [(150, 5), (25, 8), (400, 90), (9, 4)])
def test_rows_stamped_on_arrival_lose_nothing(tmp_path, every, periods, digits):
    stalls = [(row, periods) for row in range(every, COUNT - 2 * periods, every)]
    recording = read_text(tmp_path, imu_text(arrivals(410, stalls, digits=digits), VALUES))
    assert recording.rate == pytest.approx(410, rel=1e-3)
    np.testing.assert_allclose(recording.samples, VALUES, atol=2e-6)


def test_a_true_gap_among_late_rows_stays_a_gap(tmp_path):
    stamps = arrivals(400, [(row, 6) for row in range(50, 2900, 100)]) + (INDEX >= 1000)
    (first, second) = pieces(read_text(tmp_path, imu_text(stamps, VALUES)))
    assert (first, second[1] - second[0]) == ([0, 1000], 2000)
    assert second[0] == pytest.approx(1400, abs=1)


def test_a_first_stall_late_in_the_file_is_no_gap(tmp_path, monkeypatch):
    monkeypatch.setattr(texts, "HEAD_BYTES", 8192)
    stamps = arrivals(100, [(2000, 30)], wait=0)
    samples = read_text(tmp_path, imu_text(stamps, VALUES)).samples
    np.testing.assert_allclose(samples, VALUES, atol=2e-6)


@pytest.mark.parametrize("name", ["dt", "delta_t (ms)", "time"])
def test_a_column_of_steps_is_a_clock(tmp_path, name):
    stamps = np.rint(INDEX * 1000 / 208) + 1000 * (INDEX >= 2000)
    recording = read_text(tmp_path, imu_text(np.diff(stamps, prepend=0), VALUES, name))
    assert recording.rate == pytest.approx(208, rel=1e-3)
    assert pieces(recording) == [[0, 2000], [2208, 3208]]


@pytest.mark.parametrize("rows", [100, 200, 300])
@pytest.mark.parametrize("jitter", [0, 0.15])
def test_many_gaps_are_not_taken_for_late_stamps(tmp_path, rows, jitter):
    late = np.random.default_rng(0).uniform(0, jitter, COUNT)
    recording = read_text(tmp_path, imu_text((INDEX + late) / 400 + INDEX // rows, VALUES))
    assert recording.rate == pytest.approx(400, rel=2e-3)
    assert len(pieces(recording)) == COUNT // rows
