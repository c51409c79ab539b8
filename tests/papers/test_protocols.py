"""What each protocol lets a classifier see, on rows whose only signal is their run."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from railsense.learning.dataset import Dataset
from railsense.learning.table import WindowTable
from railsense.papers.augment import Augmented
from railsense.papers.classifiers import CLASSIFIERS
from railsense.papers.ctgan import CTGAN
from railsense.papers.studies.protocols import Design, Scheme, plan_works
from railsense.papers.studies.results import Results
from railsense.papers.studies.runner import run_works
from railsense.papers.studies.trials import Entry
from railsense.reading.labels import Example
from railsense.reading.options import ReadOptions

CLASSES = ("a", "b")
SCHEMES = (Scheme(5), Scheme(10, rotate=True))


def plan(design, *, runs=40, windows=5, folds=None, classifiers=("knn",)):
    """Each window has two rails, and each run a signature that says nothing of its class."""
    rng = np.random.default_rng(0)
    run = np.arange(runs).repeat(2 * windows)
    X = (rng.normal(size=(runs, 6))[run] + rng.normal(0, 0.05, (len(run), 6))).astype(np.float32)
    examples = tuple(
        Example(Path(f"{n}.wav"), CLASSES[n % 2], f"{n:02}", folds and str(n // 2 % folds))
        for n in range(runs)
    )
    moments = np.arange(len(run)) // 2
    table = WindowTable({}, {}, run % 2, run, run, moments, moments, moments, Counter())
    entry = Entry("left, right", "x", X, {it: CLASSIFIERS[it].build(0) for it in classifiers})
    return plan_works([entry], design, Dataset(examples, CLASSES, None, ReadOptions()), table)


def results_of(works):
    return Results.of([outcome for work in works for outcome in work()], CLASSES)


@pytest.fixture
def brief_ctgan(monkeypatch):
    """Train generators briefly, and list how many rows each saw."""
    seen, fit = [], CTGAN.fit

    def brief(self, X, y):
        seen.append(len(X))
        return fit(self.set_params(updates=10), X, y)

    monkeypatch.setattr(CTGAN, "fit", brief)
    return seen


def test_only_the_papers_protocol_rewards_knowing_the_run():
    results = results_of(plan(Design(SCHEMES, SCHEMES)))
    assert results.find(protocol="by-run").accuracy < 0.7
    assert results.find(protocol="paper").accuracy > 0.95
    assert results.find(protocol="shuffled").accuracy > 0.95
    assert results.find(protocol="by-run").chance == 0.5
    assert results.values("split", protocol="by-run") == ["80/20", "10-fold"]


def test_by_run_tests_each_window_once_and_keeps_runs_whole():
    works = plan(Design(SCHEMES[1:], ()))
    assert (sum(work.test for work in works) == 1).all()
    assert not any(set(it.truth.runs[it.test]) & set(it.truth.runs[~it.test]) for it in works)
    assert np.sum(results_of(works).find().confusion) == 40 * 5


def test_a_manifests_folds_are_kept():
    works = plan(Design(SCHEMES[1:], ()), folds=4)
    assert [set(it.truth.runs[it.test] // 2 % 4) for it in works] == [{0}, {1}, {2}, {3}]


def test_one_generator_serves_a_fold_and_only_the_paper_shows_it_every_row(brief_ctgan):
    design = Design(SCHEMES[:1], SCHEMES[:1], ctgan=True)
    results = results_of(plan(design, classifiers=("knn", "nb")))
    by_run, paper, shuffled = brief_ctgan
    assert by_run < 320
    assert paper == shuffled == 400
    assert np.sum(results.find(protocol="by-run", augment="ctgan").confusion) == 40
    assert np.sum(results.find(protocol="paper", augment="ctgan").confusion) == 160


def test_a_fold_with_ctgan_answers_as_the_recipe_does(brief_ctgan):
    (trial,) = plan(Design(SCHEMES[:1], (), ctgan=True), classifiers=("nb",))
    X, truth, train = trial.entry.X, trial.truth, ~trial.test
    recipe = Augmented(CLASSIFIERS["nb"].build(0)).fit(X[train], truth.y[train], truth.runs[train])
    by_window = recipe.predict_proba(X[trial.test]).reshape(-1, 2, 2).mean(axis=1)
    _, outcome = trial()
    assert outcome.weight == recipe.weight_
    assert list(outcome.predicted) == by_window.argmax(axis=1).tolist()


def test_too_few_rows_cost_only_the_methods_that_need_more():
    design = Design(SCHEMES[1:], (), ctgan=True)
    results = results_of(plan(design, runs=4, windows=1, classifiers=("lr", "svm")))
    assert [(it.classifier, it.augment) for it in results.scores] == [("lr", "none")]
    assert "svm needs 3 training rows" in results.shortfalls[0]
    assert "CTGAN needs at least 8" in results.shortfalls[1]


def test_an_interrupted_study_does_only_what_remains(tmp_path, monkeypatch):
    works = plan(Design(SCHEMES, ()))
    calls, call = [], type(works[0]).__call__

    def counted(self):
        calls.append(self)
        if len(calls) == 5:
            raise KeyboardInterrupt
        return call(self)

    expected = [outcome for work in works for outcome in work()]
    monkeypatch.setattr(type(works[0]), "__call__", counted)
    with pytest.raises(KeyboardInterrupt):
        run_works(works, tmp_path, 1)
    next(tmp_path.glob("*.json")).write_text("[{")
    assert run_works(plan(Design(SCHEMES, ())), tmp_path, 1) == expected
    assert len(calls) == 5 + (11 - 3)
    run_works(plan(Design(SCHEMES, (), seed=1)), tmp_path, 1)
    assert len(calls) == 13 + 11


def test_two_jobs_give_what_one_does(tmp_path):
    works = plan(Design(SCHEMES, ()), classifiers=("dt",))
    assert run_works(works, tmp_path / "two", 2) == run_works(works, tmp_path / "one", 1)
