import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics as reference

from railsense.learning import metrics
from railsense.learning.calibration import fit_sharpness
from railsense.learning.splits import NEVER_HELD_OUT, deal_runs, held_out, split_units


@given(st.integers(0, 10**6), st.integers(2, 12))
def test_runs_stay_whole_and_every_fold_trains_on_every_class(seed, runs_each):
    sizes = np.random.default_rng(seed).integers(1, 40, 3 * runs_each)
    runs = np.repeat(range(len(sizes)), sizes)
    y = runs % 3
    tests = list(held_out(deal_runs(y, runs, seed=seed)))
    assert (np.sum(tests, axis=0) == 1).all()
    for test in tests:
        assert not set(runs[test]) & set(runs[~test])
        assert set(y[~test]) == {0, 1, 2}


def test_a_lone_run_is_cut_into_blocks_of_time_that_keep_both_rails():
    zeros = np.zeros(20, int)
    units = split_units(zeros, zeros, moments=np.arange(20) // 2)
    assert (units - units.min()).tolist() == np.repeat(range(5), 4).tolist()


def test_a_classs_only_window_is_never_held_out():
    folds = deal_runs(np.array([0, 0, 0, 1]), np.arange(4))
    assert (folds == NEVER_HELD_OUT).tolist() == [False, False, False, True]


def test_class_scores_are_scikit_learns():
    truth, predicted = np.random.default_rng(0).integers(3, size=(2, 200))
    ours = metrics.class_scores(truth, predicted, "abc")
    theirs = reference.precision_recall_fscore_support(truth, predicted)
    np.testing.assert_allclose(
        [list(it.values()) for it in ours["classes"].values()], np.transpose(theirs)
    )
    assert ours["macro_f1"] == pytest.approx(reference.f1_score(truth, predicted, average="macro"))
    assert ours["confusion"] == reference.confusion_matrix(truth, predicted).tolist()


def test_the_interval_resamples_runs_not_windows():
    correct = np.repeat([True, True, True, False], 1000)
    low, high = metrics.accuracy_interval(correct, np.repeat(range(4), 1000), seed=0)
    assert (low, high) == (0.25, 1)


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    confidence, correct = np.repeat([0.9, 0.5], 10), np.tile([True, False], 10)
    assert metrics.calibration_error(confidence, correct) == pytest.approx(0.2)


def test_calibration_undoes_overconfidence():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(20000, 3))
    y = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    assert fit_sharpness(4 * logits, y) == pytest.approx(0.25, rel=0.05)


@pytest.mark.parametrize("runs", [2, 8, 50])
def test_runs_that_are_all_right_leave_the_doubt_of_their_number(runs):
    low, high = metrics.accuracy_interval(np.ones(20 * runs, bool), np.arange(20 * runs) // 20, 0)
    assert (low, high) == pytest.approx(binomtest(runs, runs).proportion_ci())
