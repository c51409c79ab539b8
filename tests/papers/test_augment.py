import importlib.util

import numpy as np
import onnxruntime
import pytest

from railsense.errors import RailsenseError
from railsense.learning.export import to_onnx
from railsense.papers import ctgan
from railsense.papers.augment import Augmented, GeneratedRows, generate
from railsense.papers.classifiers import CLASSIFIERS, selecting


def rows(count, seed=0):
    """Two classes that differ a little in each of many columns; runs of two rows."""
    runs = np.arange(count) // 2
    noise = np.random.default_rng(seed).normal(size=(count, 30))
    return (noise + 0.5 * (runs % 2)[:, None]).astype(np.float32), runs % 2, runs


@pytest.fixture
def seen(monkeypatch):
    """Cut the generator's training short, and collect the rows that it is fitted on."""
    tables = []

    class Hasty(ctgan.CTGAN):
        def fit(self, X, y):
            tables.append(X)
            self.updates = 2
            return super().fit(X, y)

    monkeypatch.setattr(ctgan, "CTGAN", Hasty)
    return tables


def test_the_generator_never_sees_the_runs_that_judge_it(seen):
    X, y, runs = rows(80)
    generated = generate(X, y, [f"run {run}" for run in runs])
    held_out = generated.held_out
    np.testing.assert_array_equal(seen, [X[~held_out]])
    assert not set(runs[held_out]) & set(runs[~held_out])
    assert list(np.bincount(y[held_out])) == [10, 10]
    assert list(np.bincount(generated.y[:20])) == [10, 10]


@pytest.mark.parametrize(("truthful", "used"), [(True, True), (False, False)])
def test_helpful_rows_are_used_and_harmful_ones_are_not(truthful, used):
    X, y, runs = rows(200)
    more, labels, _ = rows(200, seed=1)
    X[:20] -= 0.5 * y[:20, None]  # the rows that are not held out teach nothing
    more += 3 * labels[:, None] - 1.5
    generated = GeneratedRows(more, labels if truthful else 1 - labels, runs >= 10, runs)
    plain = CLASSIFIERS["lr"].build(0)
    augmented = Augmented(plain).fit(X, y, generated=generated)
    assert (augmented.weight_ > 0) == used
    assert np.array_equal(augmented.predict_proba(X), plain.fit(X, y).predict_proba(X)) != used


def test_it_takes_any_labels_repeats_itself_and_is_saved(seen):
    X, y, runs = rows(40)
    names = np.array(["oil", "clean"])[y]
    inner = selecting(CLASSIFIERS["knn"].build(0))
    first, again = (Augmented(inner, seed=4).fit(X, names, runs) for _ in range(2))
    assert to_onnx(first, 30) == to_onnx(again, 30)
    assert set(first.predict(X)) == {"oil", "clean"}
    (saved,) = onnxruntime.InferenceSession(to_onnx(first, 30)).run(None, {"features": X})
    np.testing.assert_allclose(saved, first.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("name", ["svm", "knn", "vote-hard"])
def test_the_fewest_rows_and_runs_suffice(seen, name):
    X, runs = rows(16)[0], np.arange(16) // 4
    assert Augmented(CLASSIFIERS[name].build(0)).fit(X, runs % 2, runs).predict(X).shape == (16,)


def test_too_little_data_is_told_how_much_it_needs():
    X, y, runs = rows(40)
    with pytest.raises(RailsenseError, match=r"8 training rows from 2 runs.*1 has 6 from 3"):
        generate(X[:14], y[:14], runs[:14])
    with pytest.raises(RailsenseError, match=r"2 runs.*class oil has 20 from 1"):
        generate(X, np.array(["clean", "oil"])[y], np.where(y, -1, runs))


def test_rows_generated_for_other_data_are_refused(seen):
    X, y, runs = rows(40)
    with pytest.raises(RailsenseError, match="from 40 training rows, not from the 30"):
        Augmented(CLASSIFIERS["lr"].build(0)).fit(X[:30], y[:30], generated=generate(X, y, runs))


def test_without_pytorch_it_names_the_install_command(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(RailsenseError, match=r"needs torch.*pip install"):
        generate(*rows(40))
