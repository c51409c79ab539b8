"""The three transforms against SciPy and librosa."""

import subprocess
import sys

import librosa
import numpy as np
import pytest
import scipy.signal
import soundfile

from railsense import RailsenseError
from railsense.features import cqt, cqt_bins, cqt_frequencies, mel_frequencies, mfcc, spectrogram

# librosa warns of signals shorter than a frame, and of empty mel bands.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RATES = [50, 100, 1000, 2000, 8300, 16000, 22050, 44100, 48000]
TRANSFORMS = [spectrogram, mfcc, cqt]


def signals(length, rate):
    """Noise, gravity, a tone in the CQT's lowest and highest bins, and impulses at both ends."""
    time = np.arange(length)
    noise = np.random.default_rng(length).normal(size=length)
    tones = [np.cos(2 * np.pi * hertz * time / rate) for hertz in cqt_frequencies(rate)[[0, -1]]]
    impulses = [np.isin(time, [0, 512]), np.isin(time, [1, length - 1])]
    return np.array([noise, 9.81 + 0.01 * noise, *tones, *impulses], np.float32)


def relative_error(ours, theirs):
    assert ours.shape == theirs.shape
    assert ours.dtype == np.float32
    errors = np.linalg.norm(ours - theirs, axis=(-2, -1)) / np.linalg.norm(theirs, axis=(-2, -1))
    return errors.max()


def librosa_mfcc(row, rate, **options):
    defaults = {"n_mfcc": 40, "n_fft": 1024, "hop_length": 512}
    return librosa.feature.mfcc(y=row, sr=rate, **defaults | options)


@pytest.mark.parametrize(
    ("segment", "hop", "taper"), [(64, 32, 0.25), (21, 11, 0.25), (256, 256, 1), (8, 3, 0)]
)
def test_spectrogram_matches_scipy(segment, hop, taper):
    rows = signals(501, 1000)
    _, _, expected = scipy.signal.spectrogram(
        rows.astype(float), 1000, ("tukey", taper), segment, noverlap=segment - hop
    )
    ours = spectrogram(rows, 1000, segment=segment, hop=hop, taper=taper)
    assert relative_error(ours, expected) < 1e-5


def test_half_a_second_gives_the_papers_shape():
    assert spectrogram(np.zeros((3, 500)), 1000).shape == (3, 33, 14)


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("length", [7, 1023, 9001])
def test_mfcc_matches_librosa(rate, length):
    rows = signals(length, rate)
    expected = np.array([librosa_mfcc(row, rate) for row in rows])
    np.testing.assert_allclose(mfcc(rows, rate), expected, rtol=0, atol=0.01)


def test_mfcc_options_match_librosa():
    row = signals(4000, 8000)[0]
    ours = mfcc(row, 8000, n_mfcc=13, n_fft=255, hop=100, n_mels=23)
    expected = librosa_mfcc(row, 8000, n_mfcc=13, n_fft=255, hop_length=100, n_mels=23)
    np.testing.assert_allclose(ours, expected, rtol=0, atol=0.01)


def test_silence_gives_finite_mfccs():
    silence = np.zeros(2000, np.float32)
    np.testing.assert_allclose(mfcc(silence, 8000), librosa_mfcc(silence, 8000), atol=0.01)


def test_mel_frequencies_match_librosa():
    expected = librosa.mel_frequencies(42, fmax=11025)[1:-1]
    np.testing.assert_allclose(mel_frequencies(22050, n_mels=40), expected)


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("length", [7, 1023, 20001])
def test_cqt_matches_librosa(rate, length):
    rows, hertz = signals(length, rate), cqt_frequencies(rate)
    expected = abs(librosa.cqt(rows, sr=rate, fmin=hertz[0], n_bins=len(hertz)))
    assert relative_error(cqt(rows, rate), expected) < 0.002


@pytest.mark.parametrize(
    ("hop", "options"),
    [
        (441, {}),
        (100, {}),
        (4096, {"n_bins": 72}),
        (512, {"n_bins": 70, "fmin": 55.0}),
        (256, {"n_bins": 168, "bins_per_octave": 24}),
    ],
)
def test_cqt_options_match_librosa(hop, options):
    row = signals(9001, 22050)[0]
    expected = abs(librosa.cqt(row, sr=22050, hop_length=hop, **options))
    assert relative_error(cqt(row, 22050, hop=hop, **options), expected) < 0.002


@pytest.mark.parametrize("hertz", [4500, 5300, 7000, 9500, 10900])
def test_a_tone_above_the_top_bin_leaks_as_in_librosa(hertz):
    tone = np.sin(2 * np.pi * hertz * np.arange(110_250) / 22050).astype(np.float32)
    assert relative_error(cqt(tone, 22050), abs(librosa.cqt(tone))) < 0.002


def test_real_clips_match_librosa(shared):
    files = sorted((shared / "data" / "esc10").rglob("*.ogg"))[::50]
    assert files
    for file in files:
        clip, rate = soundfile.read(file, dtype="float32")
        np.testing.assert_allclose(mfcc(clip, rate), librosa_mfcc(clip, rate), rtol=0, atol=0.01)
        assert relative_error(cqt(clip, rate), abs(librosa.cqt(clip, sr=rate))) < 0.002


def test_a_long_signal_matches_across_its_blocks():
    row = signals(1_100_001, 22050)[0]
    np.testing.assert_allclose(mfcc(row, 22050), librosa_mfcc(row, 22050), rtol=0, atol=0.01)
    assert relative_error(cqt(row, 22050), abs(librosa.cqt(row))) < 0.002


@pytest.mark.parametrize(
    ("rate", "bins"), [(50, 0), (100, 0), (130, 12), (1000, 36), (8000, 72), (48000, 84)]
)
def test_low_rates_get_fewer_octaves(rate, bins):
    assert cqt_bins(rate) == bins
    hertz = cqt_frequencies(rate)
    assert len(hertz) == max(bins, 12)
    assert hertz[-1] < rate / 2


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_each_row_is_as_it_would_be_alone(transform):
    rows = np.random.default_rng(0).normal(size=(30, 2, 22050)).astype(np.float32)
    rows[0, 0] *= 1e6
    rows[1, 1, 100] = np.nan
    together = transform(rows, 22050)
    for index in np.ndindex(30, 2):
        np.testing.assert_array_equal(together[index], transform(rows[index], 22050))
    assert np.isfinite(together[2:]).all()
    assert not np.array_equal(together[2, 0], together[2, 1])


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_any_real_array_is_taken_and_left_unchanged(transform):
    counts = np.random.default_rng(0).integers(-999, 999, size=(2000, 2), dtype=np.int16)
    floats = np.ascontiguousarray(counts.T, dtype=np.float32)
    floats.flags.writeable = False
    expected = transform(floats, 8000)
    np.testing.assert_array_equal(transform(counts.T, np.int64(8000)), expected)
    np.testing.assert_array_equal(transform(floats.tolist(), 8000.0), expected)
    assert transform(floats[:0], 8000).shape == (0, *expected.shape[1:])


@pytest.mark.parametrize(
    ("transform", "samples", "rate", "options", "message"),
    [
        (mfcc, [], 8000, {}, "no samples"),
        (cqt, 1.0, 8000, {}, "time is the last axis"),
        (mfcc, [1j, 2j], 8000, {}, "real numbers"),
        (mfcc, [1, 2], 0, {}, "rate must be a positive"),
        (cqt, [1, 2], np.nan, {}, "rate must be a positive"),
        (mfcc, [1, 2], 8000, {"hop": 1.5}, "hop must be a positive whole"),
        (mfcc, [1, 2], 8000, {"n_mfcc": 41, "n_mels": 40}, "cannot exceed n_mels"),
        (cqt, [1, 2], 8000, {"n_bins": 84}, "83 fit"),
        (cqt, [1, 2], 100, {"fmin": 60}, "0 fit"),
        (cqt, [1, 2], 8000, {"fmin": -1}, "fmin must be a positive"),
        (spectrogram, np.ones(63), 1000, {}, "63 samples"),
        (spectrogram, np.ones(99), 1000, {"taper": 2}, "taper must be"),
    ],
)
def test_bad_arguments_are_named(transform, samples, rate, options, message):
    with pytest.raises(RailsenseError, match=message):
        transform(samples, rate, **options)


def test_neither_librosa_nor_scipy_is_imported():
    code = (
        "import sys; from railsense.features import *;"
        "[f([1.0] * 999, 8000) for f in (spectrogram, mfcc, cqt)];"
        "sys.exit('librosa' in sys.modules or 'scipy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
