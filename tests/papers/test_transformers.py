import pickle

import librosa
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from railsense import RailsenseError, estimators
from railsense.estimators import CQT, MFCC, LogSpectrogram, WindowFeatures
from railsense.features.kinds import KINDS


def tones(length, rate, channels=()):
    """Forty noisy windows: a low tone for class 0, a high one for class 1."""
    y = np.arange(40) % 2
    noise = np.random.default_rng(0).normal(0, 0.5, (*channels, 40, length))
    X = np.sin(2 * np.pi * np.outer(80 + 100 * y, np.arange(length)) / rate) + noise
    return np.moveaxis(X, -2, 0).astype(np.float32), y


@pytest.mark.parametrize("estimator", [MFCC(8000), CQT(8000), LogSpectrogram(8000)], ids=str)
def test_conformance(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_mfcc_is_librosas_mean():
    X, _ = tones(8000, 8000)
    expected = librosa.feature.mfcc(y=X[3], sr=8000, n_mfcc=40, n_fft=1024).mean(axis=1)
    np.testing.assert_allclose(MFCC(8000).fit_transform(X)[3], expected, atol=0.01)


def test_a_union_learns_in_a_pipeline():
    features = make_union(MFCC(8000), CQT(8000))
    pipeline = make_pipeline(features, StandardScaler(), LogisticRegression())
    assert cross_val_score(pipeline, *tones(4000, 8000), cv=2).min() > 0.9


def test_spectrograms_feed_the_network():
    X, y = tones(500, 1000, channels=(3,))
    network = estimators.SpectrogramCNN(shape=(3, 33, 14), epochs=10)
    pipeline = make_pipeline(LogSpectrogram(1000), network).fit(X[:30], y[:30])
    assert pipeline.score(X[30:], y[30:]) >= 0.9


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_names_its_columns_and_pickles(kind):
    X, _ = tones(500, 1000, channels=(2,))
    fitted = WindowFeatures(1000, kind).fit(X)
    rows = pickle.loads(pickle.dumps(fitted)).transform(X)
    assert rows.shape == (40, len(set(fitted.get_feature_names_out())))
    assert np.isfinite(rows).all()


def test_other_windows_than_in_fit_are_refused():
    X, _ = tones(500, 1000, channels=(2,))
    with pytest.raises(RailsenseError, match=r"\(2, 400\)"):
        MFCC(1000).fit(X).transform(X[..., :400])


def test_without_pytorch_a_network_names_the_install_command(monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(RailsenseError, match="pip install"):
        _ = estimators.VectorNetwork
