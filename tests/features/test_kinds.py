import numpy as np
import pytest
from scipy import linalg, signal, stats

from railsense.features.bands import band_corners
from railsense.features.covariance import lag_covariance
from railsense.features.kinds import KINDS, extract, plan
from railsense.features.peak import peak_frequency
from railsense.features.resample import resample

RNG = np.random.default_rng(0)


def features(kind, windows, rate):
    spec = plan(kind, rate, windows.shape[-1], windows.shape[1])
    return extract([spec], windows, rate)[kind]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("rate", "length", "channels"),
    [(50, 16, 2), (100, 170, 6), (44100, 8820, 1), (48000, 48000, 2)],
)
def test_a_windows_features_are_finite_and_its_own(kind, rate, length, channels):
    windows = np.random.default_rng(1).normal(size=(3, channels, length))
    windows *= np.array([1e-6, 1, 1e9])[:, None, None]
    together = features(kind, windows, rate)
    assert np.isfinite(together).all()
    np.testing.assert_allclose(
        together[1:2], features(kind, windows[1:2], rate), rtol=1e-4, atol=1e-4
    )


def test_the_spectrum_follows_welch():
    coloured = signal.lfilter([1], [1, -0.9], RNG.normal(size=2048))
    settings = plan("spectrum", 2048, 2048).settings
    segment = settings["segment"]
    hertz, density = signal.welch(coloured - coloured.mean(), 2048, nperseg=segment, detrend=False)
    centres = band_corners(segment, settings["bands"], settings["top"])[1:-1] * 2048 / segment
    gap = features("spectrum", coloured[None, None], 2048)[0] - 10 * np.log10(
        np.interp(centres, hertz, density)
    )
    assert gap[1:].std() < 0.7  # in dB, where the levels span 25


def test_impulses_are_scipys_moments():
    wave = RNG.gamma(2, size=1000)
    ours = features("impulses", wave[None, None], 1000)[0]
    assert np.exp(ours[0]) - 0.1 == pytest.approx(stats.kurtosis(wave, fisher=False), rel=1e-3)
    assert np.sinh(ours[2]) == pytest.approx(stats.skew(wave), rel=1e-3)


def test_only_the_textures_quantiles_move_with_gain():
    window = RNG.normal(size=(1, 1, 2000))
    change = (features("texture", 10 * window, 2000) - features("texture", window, 2000))[0]
    quantiles = 4 * plan("texture", 2000, 2000).settings["bands"]
    np.testing.assert_allclose(change[:quantiles], 20, atol=0.01)
    np.testing.assert_allclose(change[quantiles:], 0, atol=0.01)


def test_lag_covariance_is_a_matrix_logarithm_and_hears_who_leads():
    noise = RNG.normal(size=(2, 4001))
    pair = np.stack([noise[0, 1:], noise[0, :-1] + noise[1, 1:]])
    pair /= np.sqrt((pair**2).mean(axis=1, keepdims=True))
    at_once = lag_covariance(pair[None], lags=1)[0]
    np.testing.assert_allclose(
        at_once, linalg.logm(pair @ pair.T / 4000)[[0, 0, 1], [0, 1, 1]], atol=1e-3
    )
    _, first_leads, second_leads, _ = lag_covariance(pair[None], lags=2)[0, 3:]
    assert first_leads > 0.5 > 0.1 > abs(second_leads)


def test_resampling_keeps_a_tone_on_gravity_and_removes_what_would_alias():
    def sampled(count, *tones):
        t = (np.arange(count) + 0.5) / count
        return (9.81 + sum(np.cos(2 * np.pi * hertz * t) for hertz in tones)).astype(np.float32)

    np.testing.assert_allclose(resample(sampled(441, 45, 170), 100), sampled(100, 45), atol=1e-3)


@pytest.mark.parametrize("size", [1, 2, 7, 12, 441])
def test_resampling_is_scipys_cosine_transform_cut_or_padded(size):
    from scipy import fft

    windows = RNG.normal(size=(3, 2, size)).astype(np.float32)
    for length in {1, 4, 5, size // 2 + 1, size // 2 + 2, size + 1, 3 * size}:
        expected = fft.idct(fft.dct(windows, norm="forward"), n=length, norm="forward")
        np.testing.assert_allclose(resample(windows, length), expected, atol=1e-5)
        assert np.array_equal(resample(windows[2, 1], length), resample(windows, length)[2, 1])


def test_a_steady_tone_is_a_peak_but_noise_and_ringing_are_not():
    t, noise = np.arange(2000) / 2000, RNG.normal(size=2000)
    tone = 2 * np.sin(2 * np.pi * 77 * t)
    ringing = 10 * tone * np.exp(-100 * abs(t - 0.3))
    found = [peak_frequency(it, 2000, 20, 900) for it in (noise + tone, noise, noise + ringing)]
    assert found[0] == pytest.approx(77, abs=1)
    assert np.isnan(found[1:]).all()


def test_a_sounds_spectrogram_is_banded_and_keeps_low_tones_apart():
    t = np.arange(11025) / 22050
    tones = np.sin(2 * np.pi * np.array([100, 200, 8000])[:, None, None] * t)
    images = features("stft", tones, 22050).reshape(3, 64, 14)
    low, middle, high = images.mean(axis=-1).argmax(axis=-1)
    assert low + 2 < middle < high
