"""One contract that every reader keeps."""

import gzip
import zipfile

import h5py
import nptdms
import numpy as np
import polars as pl
import pytest
import scipy.io
import soundfile
from signals import encode, names, table_text

import railsense
from railsense.reading.formats import FORMATS, find_recordings
from railsense.recording.limits import BLOCK_VALUES

RATE = 8000
TIME = np.arange(RATE) / RATE
LEFT, RIGHT = SIGNAL = np.array([0.5 * np.sin(2 * np.pi * 220 * TIME), 0.2 * np.sin(1e3 * TIME)])
COLUMNS = {"time": TIME, "Left": LEFT, "Right": RIGHT}


def sound(**settings):
    return lambda path: soundfile.write(path, SIGNAL.T, RATE, **settings)


def hdf5(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["run/left"], file["run/right"], file["Fs"] = LEFT[None], RIGHT[None], [[RATE]]
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def tdms(path):
    with nptdms.TdmsWriter(path) as file:
        for half in np.split(SIGNAL, 2, axis=1):
            file.write_segment(
                [
                    nptdms.ChannelObject("run", name, values, {"wf_increment": 1 / RATE})
                    for name, values in zip(["Left", "Right"], half, strict=True)
                ]
            )


def zipped(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("day 1/run.csv", table_text(COLUMNS))


EXACT, LOSSY = 1e-4, 0.1
WRITERS = {
    "16.wav": (sound(subtype="PCM_16"), EXACT),
    "24.wav": (sound(subtype="PCM_24"), EXACT),
    "8.wav": (sound(subtype="PCM_U8"), 0.01),
    "float.WAV": (sound(subtype="FLOAT", format="WAVEX"), EXACT),
    "rf64.wav": (sound(format="RF64"), EXACT),
    "mu-law.wav": (sound(subtype="ULAW"), 0.02),
    "big-endian.wav": (sound(endian="BIG"), EXACT),
    "misnamed.mp3": (sound(format="WAV"), EXACT),
    "a.flac": (sound(), EXACT),
    "a.aiff": (sound(), EXACT),
    "a.ogg": (sound(), LOSSY),
    "a.mp3": (sound(), LOSSY),
    "a.m4a": (lambda path: encode(path, SIGNAL, RATE, "aac"), LOSSY),
    "a [1].csv": (lambda path: path.write_text(table_text(COLUMNS)), EXACT),
    "a.xlsx": (lambda path: pl.DataFrame(COLUMNS).write_excel(path), EXACT),
    "a [1].parquet": (lambda path: pl.DataFrame(COLUMNS).write_parquet(path), EXACT),
    "v5.mat": (lambda path: scipy.io.savemat(path, {"run": COLUMNS}), EXACT),
    "v73.mat": (hdf5, EXACT),
    "a.tdms": (tdms, EXACT),
    "a.zip": (zipped, EXACT),
    "a.csv.gz": (lambda path: path.write_bytes(gzip.compress(table_text(COLUMNS).encode())), EXACT),
}


@pytest.fixture(scope="module", params=WRITERS)
def path(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("reader") / request.param
    WRITERS[path.name][0](path)
    return path


def test_every_format_is_under_contract():
    suffixes = {name[name.rindex(".") + 1 :] for name in WRITERS}
    assert all(suffixes & set(form.suffixes.split()) for form in FORMATS if form.suffixes)


@pytest.mark.filterwarnings("error")
def test_the_signal_comes_back(path):
    recording = railsense.read(path)
    assert (recording.name, recording.path, recording.rate) == (path.name, path, RATE)
    assert names(recording) == ["left", "right"]
    assert recording.duration_s == pytest.approx(1, abs=0.03)
    error = recording.samples[:, :RATE] - SIGNAL
    assert np.abs(error[:, 300:-300]).max() < WRITERS[path.name][1]
    assert find_recordings([path.parent]) == [path]


def test_blocks_are_ordered_bounded_and_repeatable(path):
    recording, end = railsense.read(path), 0
    for block, again in zip(recording.blocks(), recording.blocks(), strict=True):
        assert block.start == again.start == end
        assert block.samples.dtype == np.float32
        assert 0 < block.samples.size <= 2 * BLOCK_VALUES
        np.testing.assert_array_equal(block.samples, again.samples)
        end = block.end


def test_channels_are_chosen_and_ordered(path):
    swapped = railsense.read(path, channels="RIGHT,left")
    assert names(swapped) == ["right", "left"]
    np.testing.assert_array_equal(swapped.samples[::-1], railsense.read(path).samples)
    with pytest.raises(railsense.RailsenseError, match=r"no channel az.*left, right"):
        railsense.read(path, channels="az")


def test_a_scale_converts_to_si(path):
    scaled = railsense.read(path, units="left=2g")
    assert scaled.channels[0].unit == "m/s^2"
    np.testing.assert_allclose(scaled.samples[0], railsense.read(path).samples[0] * 19.6133, 1e-5)


def test_a_files_own_rate_wins_and_says_so(path):
    with pytest.warns(railsense.RailsenseWarning, match="--rate 500 was not used"):
        assert railsense.read(path, rate=500).rate == RATE


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kept", [0, 5, 40, 200, 0.5])
def test_a_cut_file_gives_its_start_or_a_plain_message(path, tmp_path, kept):
    data, cut = path.read_bytes(), tmp_path / path.name
    cut.write_bytes(data[: kept if isinstance(kept, int) else int(kept * len(data))])
    try:
        samples = railsense.read(cut).samples
    except railsense.RailsenseError as error:
        assert str(error).startswith(str(cut))
    else:
        whole = railsense.read(path).samples
        np.testing.assert_allclose(samples, whole[: len(samples), : samples.shape[1]], atol=1e-4)


def test_arrays_are_recordings_too():
    recording = railsense.Recording.from_array(SIGNAL, RATE)
    assert (names(recording), recording.duration_s) == (["left", "right"], 1)
    np.testing.assert_array_equal(recording.samples, SIGNAL.astype(np.float32))
    with pytest.raises(railsense.RailsenseError, match=r"pass \(channels, samples\)"):
        railsense.Recording.from_array(SIGNAL.T, RATE)


def test_a_matlab_matrix_of_three_columns_is_a_sensor(tmp_path):
    values = np.random.default_rng(0).normal(size=(500, 3))
    scipy.io.savemat(tmp_path / "a.mat", {"acc": values, "fs": 250, "note": "text"})
    recording = railsense.read(tmp_path / "a.mat")
    assert (names(recording), recording.rate) == (["ax", "ay", "az"], 250)
    np.testing.assert_allclose(recording.samples, values.T, rtol=1e-6)


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_typed_dates_and_tiny_numbers_survive(tmp_path, suffix):
    times = np.datetime64("2026-03-01T10:00") + np.arange(200) * np.timedelta64(20, "ms")
    table, path = pl.DataFrame({"when": times, "az": LEFT[:200] * 1e-8}), tmp_path / f"a.{suffix}"
    (table.write_excel if suffix == "xlsx" else table.write_parquet)(path)
    recording = railsense.read(path)
    assert (recording.rate, recording.start.isoformat()) == (50, "2026-03-01T10:00:00")
    np.testing.assert_allclose(recording.samples[0], table["az"], rtol=1e-6)
