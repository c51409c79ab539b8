import numpy as np
import pytest
from scipy.stats import ttest_rel

from railsense.papers.studies.answer import answer, is_ahead, rank
from railsense.papers.studies.results import Results
from railsense.papers.studies.trials import Outcome, Setting

TRUTH = (0, 1) * 10


def results(**right_of_20):
    """Each keyword is a classifier, perhaps with `_ctgan` or `_paper`, and its folds' scores."""
    outcomes = []
    for name, folds in right_of_20.items():
        classifier, _, variant = name.partition("_")
        protocol = "paper" if variant == "paper" else "by-run"
        augment = "ctgan" if variant == "ctgan" else "none"
        setting = Setting(protocol, "5-fold", "mono", "mfcc", classifier, augment)
        for right in folds:
            predicted = (*TRUTH[:right], *(1 - it for it in TRUTH[right:]))
            outcomes.append(Outcome(setting, TRUTH, predicted))
    return Results.of(outcomes, ["clean", "oil"])


def said(**right_of_20):
    found = results(**right_of_20)
    return " ".join(answer(found, rank(found, "{classifier}")))


def test_a_tie_is_judged_fold_by_fold_and_the_papers_scores_take_no_part():
    found = results(
        steady=[17, 10, 15, 12, 17],  # always two or three behind
        lucky=[20, 16, 12, 10, 13],  # as far behind on average, but not in every fold
        top=[19, 12, 17, 15, 19],
        steady_paper=[20] * 5,
    )
    standings = {it.name: it.standing for it in rank(found, "{classifier}")}
    assert standings == {"top": "best", "lucky": "tied", "steady": None}


def test_ahead_is_a_paired_t_test_with_a_wider_spread():
    rng, verdicts = np.random.default_rng(0), []
    for ours, theirs in rng.normal([[0.86], [0.8]], 0.03, (200, 2, 5)):
        plain = ttest_rel(ours, theirs).statistic
        verdicts.append(is_ahead(ours, theirs))
        assert verdicts[-1] == (plain / np.sqrt(1 + 5 / 4) > 2.7764)
    assert 20 < sum(verdicts) < 180


@pytest.mark.parametrize(
    ("scores", "words"),
    [
        ({"a": [18] * 5, "b": [12] * 5}, "best method is a: it is right on 90.0%"),
        ({"a": [18] * 5, "b": [12] * 5}, "Chance is 50.0%. Every other method is clearly behind"),
        ({"a": [20] * 5, "b": [20] * 5}, "Tied with it: b."),
        ({"a": [14, 8, 12, 9, 11]}, "not clearly better than chance"),
        ({"a": [14] * 5, "a_ctgan": [16] * 5}, "+10.0 points on average. They clearly help 1 of"),
        ({"a": [14] * 5, "a_paper": [19]}, "gives a 95.0%. Do not quote that"),
        ({"a": [14] * 5} | dict.fromkeys("bcdefgh", (14,) * 5), "b, c, d, e, f and 2 more"),
    ],
)
def test_the_answer_says(scores, words):
    assert words in said(**scores)
