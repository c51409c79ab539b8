"""A user's own classifier, and their own arrays."""

import doctest
import inspect
from pathlib import Path

import numpy as np
import pytest
from scenes import RATE, class_folders, scan, track
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import railsense
from railsense import RailsenseError, Recording

LABELS = "normal", "hum"
DATA = {
    label: [Recording.from_array(track(label, 4, 100 * at + run), RATE) for run in range(4)]
    for at, label in enumerate(LABELS)
}
PAIRS = [(recording, label) for label, own in DATA.items() for recording in own]


class HomeMade(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        return np.full((len(X), 2), 0.5)


@pytest.mark.parametrize(
    "classifier", [ExtraTreesClassifier(10), make_pipeline(StandardScaler(), SVC())], ids=str
)
def test_a_classifier_goes_through_train_and_scan(classifier, tmp_path):
    for name in "ab":
        railsense.train(DATA, tmp_path / name, classifier=classifier, features="spectrum")
    model = railsense.load(tmp_path / "a")
    assert (model.card.scores["accuracy"], model.card.scores["split"]) == (1, "5 folds by run")
    assert [it.label for it in scan(track("hum", 3, 9), model, sensitivity=0).findings] == ["hum"]
    assert model.card == railsense.load(tmp_path / "b").card
    assert not hasattr(classifier, "classes_")


def test_arrays_give_what_their_files_give(tmp_path):
    from_files = railsense.evaluate(class_folders(tmp_path), recipe="spectrum-lr")
    rows = [{"recording": recording, "label": label} for recording, label in PAIRS]
    for data in (DATA, iter(PAIRS), rows):
        scores = railsense.evaluate(data, recipe="spectrum-lr")
        assert (scores.classes, scores.split) == (from_files.classes, from_files.split)


def test_a_third_item_is_the_run():
    triples = [(*pair, number // 2) for number, pair in enumerate(PAIRS)]
    assert railsense.evaluate(triples, recipe="spectrum-lr").split == "4 folds by run"


def test_stretches_of_arrays_are_events():
    rows = []
    for run in range(3):
        samples = np.hstack([track("normal", 5, run), track("hum", 4, 10 + run)])
        ride = {"recording": Recording.from_array(samples, RATE)}
        rows += [ride | {"label": "normal", "start_s": 0, "end_s": 5}]
        rows += [ride | {"label": "hum", "start_s": 5, "end_s": 9}]
    events = railsense.evaluate(rows, sensitivity=0).events
    assert (events["labelled"], events["found"]) == (3, 3)


def test_an_array_without_a_label_is_ordinary_track():
    assert railsense.train(Recording.from_array(track("normal", 30, 0), RATE)).classes == (
        "normal",
    )


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (np.zeros(9), {}, "Recording.from_array"),
        ({"a": [np.zeros(9)]}, {}, "Recording.from_array"),
        (None, {}, "data must be"),
        ([], {}, "empty"),
        ([(PAIRS[0][0], None)], {}, "item 1 .* no label"),
        (PAIRS, {"amount": "grams"}, "item 1 .* no grams"),
        (DATA, {"rate": 100}, "read already"),
        (DATA, {"window": "1"}, "window must be a number"),
        (DATA, {"window": -1}, "above 0"),
        (DATA, {"seed": -1}, "--seed"),
        (DATA, {"jobs": 1.5}, "whole number"),
        (DATA, {"widow": 1}, "Did you mean window"),
        (DATA, {"encoder": "x"}, "auto-deep"),
        (DATA, {"features": "mfcc"}, "own classifier"),
        (DATA, {"classifier": Ridge()}, "must be a scikit-learn classifier"),
        (DATA, {"classifier": SVC}, "must be a scikit-learn classifier"),
        (DATA, {"classifier": SVC(), "recipe": "auto"}, "Leave out recipe"),
        (DATA, {"classifier": SVC(), "features": "mfc"}, "Did you mean mfcc"),
        (DATA, {"classifier": SVC(), "features": "lags"}, "compares channels"),
        (DATA, {"classifier": LogisticRegression(C=-1)}, "could not be fitted"),
        (DATA, {"classifier": HomeMade()}, "cannot be converted to ONNX"),
    ],
)
def test_a_wrong_argument_is_explained(data, options, message):
    with pytest.raises(RailsenseError, match=message):
        railsense.evaluate(data, **options)


def test_a_graph_that_gives_other_answers_is_refused():
    class Misconverted(LinearDiscriminantAnalysis):
        def to_onnx(self, width):
            from railsense.learning.export import to_onnx

            rows = np.random.default_rng(0).normal(size=(9, width))
            return to_onnx(LogisticRegression().fit(rows, np.arange(9) % 2), width)

    with pytest.raises(RailsenseError, match="does not give the fitted"):
        railsense.train(DATA, classifier=Misconverted(), features="impulses")


def test_a_constant_axis_is_named_as_the_cause():
    axes = np.vstack([track("normal", 30, 0), np.full((1, 30 * RATE), 0.5)])
    with pytest.raises(RailsenseError, match="--channels"):
        railsense.train(Recording.from_array(axes, RATE, channels=["ax", "ay"]))


def test_a_very_low_rate_gets_a_window_that_holds_enough_samples():
    assert railsense.train(Recording.from_array(track("normal", 1, 0), 10)).card.window_s > 1


@pytest.mark.parametrize("function", [railsense.train, railsense.evaluate])
def test_the_example_in_help_runs(function, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(function.__doc__, {}, "help", None, 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried > failed == 0
    assert all(name in function.__doc__ for name in inspect.signature(function).parameters)


def test_the_example_in_the_manual_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[2] / "docs" / "lab.md").read_text(encoding="utf-8")
    exec(page.partition("```python")[2].partition("```")[0], {})
    assert railsense.load("mine.railsense").card.recipe == "own LogisticRegression"


def test_help_shows_the_options_behind_a_typed_dict():
    assert "gps" in inspect.signature(railsense.Model.scan).parameters
