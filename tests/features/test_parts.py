import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal, stats

from railsense.features.bands import band_matrix
from railsense.features.kinds import BY_HALVES, FeatureSpec, extract, plan
from railsense.features.parts import Parted
from railsense.features.resample import resample

RATE = 22050
KINDS = ["spectrum", "texture", "impulses"]


def noise(*shape):
    return np.random.default_rng(0).normal(0.3, 0.1, shape).astype(np.float32)


def overlapping(sound, length):
    return sliding_window_view(sound, length, axis=-1)[:, :: length // 2].swapaxes(0, 1)


def features(kind, windows):
    return extract([plan(kind, RATE, windows.shape[2], windows.shape[1])], windows, RATE)[kind]


@pytest.mark.parametrize("length", [8, 9])
def test_parts_give_back_the_windows_that_were_picked(length):
    windows = overlapping(noise(4, 40), length)
    parted = Parted.of(windows)
    assert np.array_equal(parted[[0, 3]][:, [2, 1]].whole(), windows[[0, 3]][:, [2, 1]])
    assert np.array_equal(parted.split(2).window(3), windows[1, 2:])
    assert parted[:0].split(2).whole().shape == (0, 2, length)


def test_each_half_is_held_once_and_only_while_a_window_has_it():
    windows = overlapping(noise(2, 40), 8)
    assert Parted.of(windows).parts.size == 2 * 40
    some = Parted.of(windows)[[0, 1, 5], 1:].halved()
    assert len(some.parts) == 5
    assert np.array_equal(some.whole(), windows[[0, 1, 5], 1:])


@pytest.mark.parametrize("rate", [RATE, 48000])
@pytest.mark.parametrize("kind", KINDS)
def test_a_window_among_others_gives_what_it_gives_alone(kind, rate):
    windows = overlapping(noise(2, 3 * rate), rate)
    together = features(kind, Parted.of(windows).split(2).resampled(RATE))
    rails = windows.reshape(-1, 1, 1, rate)
    alone = [features(kind, Parted.of(rail).resampled(RATE))[0] for rail in rails]
    assert np.array_equal(together, alone)


def test_the_spectrum_by_halves_is_welchs_whatever_the_offset():
    wave = signal.lfilter([1], [1, -0.9], noise(RATE) - 0.3)
    settings = plan("spectrum", RATE, RATE).settings
    segment = settings["segment"]
    matrix = band_matrix(segment, settings["bands"], settings["top"])
    power = signal.welch(wave, nperseg=segment, scaling="spectrum")[1][: len(matrix)] / 8
    gap = features("spectrum", (wave + 9.81)[None, None])[0] - 10 * np.log10(power @ matrix)
    assert abs(gap.mean()) < 0.1
    assert gap.std() < 0.3


def test_impulses_by_halves_are_scipys_moments():
    halves = np.random.default_rng(0).gamma(2, size=(2, RATE // 2)) * [[3], [1]]
    wave = (halves - halves.mean(axis=1, keepdims=True)).ravel()
    kurtosis, _, skew, *_ = features("impulses", wave[None, None])[0]
    assert np.exp(kurtosis) - 0.1 == pytest.approx(stats.kurtosis(wave, fisher=False), rel=0.01)
    assert np.sinh(skew) == pytest.approx(stats.skew(wave), rel=0.01)


@pytest.mark.parametrize("kind", KINDS)
def test_halves_give_much_the_same_as_the_whole_window(kind):
    swell = 1.1 + np.sin(np.arange(RATE) / 700)
    window = (signal.lfilter([1], [1, -0.9], noise(RATE) - 0.3) * swell)[None, None]
    settings = {k: v for k, v in plan(kind, RATE, RATE).settings.items() if k != BY_HALVES}
    whole = extract([FeatureSpec(kind, settings)], window, RATE)[kind]
    assert np.abs(features(kind, window) - whole).mean() < 0.3


def test_no_moment_of_a_scan_is_missed():
    """Each moment of a scan lies in the middle half of some window."""
    moments = np.arange(RATE // 4, 3 * RATE // 4, 106)
    clicks = (np.arange(RATE) == moments[:, None, None]).astype(np.float32)
    assert np.ptp(features("spectrum", clicks)[:, -1]) < 7


@pytest.mark.parametrize(("size", "length"), [(48000, 22050), (44100, 48000), (1001, 500)])
def test_halves_are_resampled_as_the_whole_window_would_be(size, length):
    sound = np.random.default_rng(0).normal(size=(2, 3 * size)).astype(np.float32)
    sound[:, size] += 50  # a blow on a join
    windows = overlapping(sound, size)
    together, exact = Parted.of(windows).resampled(length).whole(), resample(windows, length)
    error, wanted = np.fft.rfft([together - exact, exact])[..., : int(0.48 * min(size, length))]
    assert np.linalg.norm(error) < 10 ** (-70 / 20) * np.linalg.norm(wanted)
    assert np.linalg.norm(together - exact) < 0.02 * np.linalg.norm(exact)
    alone = [Parted.of(window[None]).resampled(length).window(0) for window in windows]
    assert np.array_equal(together, alone)
    assert Parted.of(windows)[:0].resampled(length).whole().shape == (0, 2, length)
