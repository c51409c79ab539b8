"""The `features` command and its twin."""

import re

import librosa
import numpy as np
import polars as pl
import pytest
import soundfile

import railsense
from railsense.features.kinds import KINDS

RATE = 22050
CONTEXT = ["recording", "channel", "start_s", "end_s", "rate_hz", "reason"]


def noise(seconds, channels=1, rate=RATE):
    shape = (round(seconds * rate), channels)
    return np.random.default_rng(0).normal(0, 0.1, shape).astype(np.float32)


def write(path, sound, rate=RATE):
    path.parent.mkdir(exist_ok=True)
    soundfile.write(path, sound, rate, "FLOAT")
    return path


def librosa_row(sound):
    mfcc = librosa.feature.mfcc(y=sound, sr=RATE, n_mfcc=40, n_fft=1024)
    return np.r_[mfcc.mean(axis=1), abs(librosa.cqt(sound, sr=RATE)).mean(axis=1)]


@pytest.mark.parametrize(("name", "read"), [("f.csv", pl.read_csv), ("f.parquet", pl.read_parquet)])
def test_each_window_and_rail_has_a_row(cli, tmp_path, name, read):
    sound = noise(2.4, channels=2)
    done = cli("features", write(tmp_path / "run.wav", sound), "-o", tmp_path / name)
    assert done.returncode == 0
    table = read(tmp_path / name)
    centres = librosa.cqt_frequencies(84, fmin=librosa.note_to_hz("C1"))
    features = [f"mfcc_{n}" for n in range(40)] + [f"cqt_{hz:.4g}hz" for hz in centres]
    assert table.columns == CONTEXT + features
    assert table.select(CONTEXT[:4]).rows() == [
        ("run.wav", rail, start, start + 1) for start in (0, 1) for rail in ("left", "right")
    ]
    expected = librosa_row(sound[RATE : 2 * RATE, 1])
    np.testing.assert_allclose(table[features].row(3), expected, atol=1e-3)


def test_whole_files_have_one_row(tmp_path):
    sound = noise(2.4)
    table = railsense.feature_table(str(write(tmp_path / "a.wav", sound)), whole=True).table
    assert table["end_s"].to_list() == [2.4]
    np.testing.assert_allclose(table.drop(CONTEXT).row(0), librosa_row(sound[:, 0]), atol=1e-3)


def test_a_bad_file_costs_only_that_file(cli, tmp_path):
    for folder in "good", "=also":
        write(tmp_path / folder / "clip.wav", noise(1))
    write(tmp_path / "good" / "short.wav", noise(0.5))
    (tmp_path / "good" / "empty.wav").touch()
    for _ in range(2):  # The second time, the table lies among the recordings.
        done = cli("features", tmp_path, "-o", tmp_path / "f.csv")
        assert done.returncode == 1
        assert done.stderr.count("error:") == 2
        assert "short.wav" in done.stderr
    assert list(pl.read_csv(tmp_path / "f.csv")["recording"]) == [
        "'=also/clip.wav",
        "good/clip.wav",
    ]


def test_any_number_of_jobs_gives_the_same_table(tmp_path):
    files = [write(tmp_path / f"{n}.wav", noise(1 + n)) for n in range(4)]
    one, three = (railsense.feature_table(files, jobs=jobs).table for jobs in (1, 3))
    assert one.height == 10
    assert one.equals(three)


def test_imu_axes_are_stacked_and_flaws_are_named(tmp_path):
    values = noise(3, channels=2, rate=200)
    values[200:400], values[450:520, 0] = 0, np.nan
    pl.DataFrame(values, ["ax", "ay"]).fill_nan(None).write_csv(tmp_path / "imu.csv")
    table = railsense.feature_table(tmp_path / "imu.csv", kind=list(KINDS), rate=200).table
    assert table["channel"].to_list() == ["ax+ay"] * 3
    assert table["reason"].to_list() == [None, "silence", "gap"]
    assert table.select("^ay_spectrum_.*$").to_series().is_null().to_list() == [False, False, True]


def test_files_at_other_rates_are_marked(tmp_path):
    files = [write(tmp_path / f"{rate}.wav", noise(1, rate=rate), rate) for rate in (8000, RATE)]
    with pytest.warns(railsense.RailsenseWarning, match="8000 to 22050"):
        table = railsense.feature_table(files).table
    assert table["rate_hz"].to_list() == [8000, RATE]
    assert table["cqt_3951hz"].is_null().to_list() == [True, False]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--kind", "mfc"], "Did you mean mfcc"),
        (["--whole", "--window", "1"], "exclude each other"),
        (["--window", "0"], "above 0"),
        (["--window", "5"], "shorter --window"),
        (["-o", "table.xlsx"], ".parquet"),
    ],
)
def test_bad_options_leave_an_earlier_table_whole(cli, tmp_path, options, message):
    (tmp_path / "f.csv").write_text(",".join(CONTEXT))
    done = cli("features", write(tmp_path / "a.wav", noise(1)), "-o", tmp_path / "f.csv", *options)
    assert done.returncode == 2
    assert message in done.stderr
    assert (tmp_path / "f.csv").read_text() == ",".join(CONTEXT)


def test_an_input_is_never_overwritten(cli, tmp_path):
    (tmp_path / "a.csv").write_text("ax\n1\n")
    assert "would be lost" in cli("features", tmp_path / "a.csv", "-o", tmp_path / "a.csv").stderr


def test_the_help_lists_every_kind(cli):
    text = cli("features", "--help").stdout
    assert all(kind in text for kind in KINDS)


def test_a_table_that_somebody_has_added_to_is_kept(cli, tmp_path):
    sound, table = write(tmp_path / "a.wav", noise(1)), tmp_path / "f.parquet"
    assert [cli("features", sound, "-o", table).returncode for _ in range(2)] == [0, 0]
    pl.read_parquet(table).with_columns(label=pl.lit("oil")).write_parquet(table)
    assert "would be lost" in cli("features", sound, "-o", table).stderr


@pytest.mark.parametrize("kind", ["cqt", "stft", "spectrum", "texture", "covariance"])
@pytest.mark.parametrize(("rate", "hz"), [(RATE, 880), (500, 110)])
def test_columns_name_their_frequencies(kind, rate, hz):
    tone = noise(1, 2, rate).T / 100 + np.sin(2 * np.pi * hz * np.arange(rate) / rate)
    recording = railsense.Recording.from_array(tone, rate, channels=["ay", "az"])
    (row,) = railsense.feature_table(recording, kind=kind).table.drop(CONTEXT).rows(named=True)
    levels = [name for name in row if re.fullmatch(r"(az_)+\w+_[\d.]+hz(_p50|_frame3)?", name)]
    centres = [float(re.search(r"([\d.]+)hz", name)[1]) for name in levels]
    loudest = np.argmax([row[name] for name in levels])
    assert loudest == np.argmin(np.abs(np.array(centres) - hz))


def test_recordings_in_memory_at_nearly_one_rate_share_their_columns():
    rides = [railsense.Recording.from_array(noise(2, 1, 200).T, rate) for rate in (199.6, 200)]
    table = railsense.feature_table(rides, kind=list(KINDS)).table
    assert table["recording"].unique().sort().to_list() == ["array 1", "array 2"]
    assert not table.drop("reason").null_count().sum_horizontal().item()
    with pytest.raises(railsense.RailsenseError, match="from_array"):
        railsense.feature_table(noise(1))
