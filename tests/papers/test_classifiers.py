import importlib.util
import pickle

import numpy as np
import onnx
import onnxruntime
import pytest
from sklearn.ensemble import VotingClassifier

from railsense.errors import RailsenseError
from railsense.learning.export import to_onnx
from railsense.papers.classifiers import CLASSIFIERS, selecting
from railsense.papers.recipes import find_recipe

pytestmark = pytest.mark.filterwarnings("error")
SHALLOW = [name for name, classifier in CLASSIFIERS.items() if not classifier.deep]


def table(classes, rows, seed=0):
    """Overlapping classes in awkward columns: huge, tiny, offset, counted and constant."""
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    X = rng.normal(size=(rows, 12)) + 1.5 * np.random.default_rng(7).normal(size=(classes, 12))[y]
    X[:, 0] *= 1e6
    X[:, 1] *= 1e-6
    X[:, 2] -= 600
    X[:, 3] = np.round(X[:, 3]) * 2
    X[:, 4] = -80
    return X.astype(np.float32), y


def saved_answers(estimator, X):
    graph = to_onnx(estimator, X.shape[1])
    onnx.checker.check_model(graph)
    session = onnxruntime.InferenceSession(graph)
    whole = session.run(["probabilities"], {"features": X})[0]
    np.testing.assert_allclose(session.run(None, {"features": X[:1]})[0], whole[:1], atol=1e-5)
    return whole


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("name", SHALLOW)
def test_a_classifier_learns_and_its_graph_gives_its_probabilities(name, classes):
    estimator = CLASSIFIERS[name].build(0).fit(*table(classes, 100))
    X, y = table(classes, 200, seed=1)
    assert estimator.score(X, y) > 0.7

    X[::2, 3] += 1  # exactly on a tree's thresholds
    X[::3, 4] += 5  # a column that never moved in training
    X[::7, 5:] *= 30
    np.testing.assert_allclose(saved_answers(estimator, X), estimator.predict_proba(X), atol=1e-4)


@pytest.mark.parametrize("name", SHALLOW)
def test_the_fewest_rows_suffice_and_a_seed_fixes_the_result(name):
    classifier = CLASSIFIERS[name]
    X, y = table(2, 2 * classifier.min_rows)
    first, second = (classifier.build(3).fit(X, y) for _ in range(2))
    assert to_onnx(first, 12) == to_onnx(second, 12)
    restored = pickle.loads(pickle.dumps(first))
    np.testing.assert_array_equal(restored.predict_proba(X), second.predict_proba(X))


def test_a_hard_vote_gives_shares_of_three_votes_and_the_usual_winner():
    vote = CLASSIFIERS["vote-hard"].bare(0)
    X, y = np.random.default_rng(0).normal(size=(90, 4)), np.arange(90) % 3
    shares = vote.fit(X, y).predict_proba(X)
    assert set(np.round(3 * shares, 6).flat) == {0, 1, 2, 3}
    usual = VotingClassifier(vote.estimators).fit(X, y)
    np.testing.assert_array_equal(shares.argmax(axis=1), usual.predict(X))


def test_selection_keeps_the_telling_half_and_is_saved():
    X, y = table(3, 90)
    X[:, 6:] += 10 * y[:, None]
    estimator = selecting(CLASSIFIERS["knn"].build(0)).fit(X, y)
    assert list(estimator[0].get_support(indices=True)) == [6, 7, 8, 9, 10, 11]
    np.testing.assert_allclose(saved_answers(estimator, X), estimator.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("recipe", ["mfcc-gru", "stft-cnn"])
def test_without_pytorch_a_network_names_the_install_command(monkeypatch, recipe):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(RailsenseError, match=rf"{recipe} needs torch.*pip install"):
        find_recipe(recipe)
