"""The blend, its replays and `unknown`, on made-up features and sounds."""

from dataclasses import replace

import numpy as np
import pytest
from scenes import RATE, scan, track

import railsense
from railsense.learning.blend import Blend
from railsense.learning.recipes import Candidate
from railsense.learning.strangers import Strangers, views_of
from railsense.learning.versions import Versions

RUNS = np.repeat(np.arange(24), 20)
Y = RUNS % 2


def versions(**features):
    features = {kind: values.astype(np.float32) for kind, values in features.items()}
    replays = {kind: values[:, None][:, :0] for kind, values in features.items()}
    unit = np.ones(sum(values.shape[1] for values in features.values()), np.float32)
    return Versions(
        features, replays, np.arange(len(next(iter(features.values())))), 0 * unit, unit
    )


def noise(columns, seed, rows=480):
    return np.random.default_rng(seed).normal(size=(rows, columns))


def shares(**features):
    candidates = {kind: Candidate((kind,), deep=kind == "deep") for kind in features}
    return Blend(candidates).fit(versions(**features), Y, RUNS).shares_


def test_the_best_candidate_gets_the_blend():
    found = shares(
        useless=noise(4, 0), good=noise(4, 1) + 2 * Y[:, None], weak=noise(4, 2) + 0.3 * Y[:, None]
    )
    assert found == {"good": 1}


def test_a_candidate_that_only_recognises_runs_gets_nothing():
    """It is perfect on other windows of a run that it has heard, and useless on a new run."""
    marks = noise(40, 0, rows=24)[RUNS] + 0.05 * noise(40, 1)
    assert shares(marks=marks, honest=noise(4, 2) + 1.5 * Y[:, None]) == {"honest": 1}


def test_a_deep_candidate_counts_for_what_it_adds():
    plain, weaker = noise(4, 0) + Y[:, None], noise(4, 1) + 0.6 * Y[:, None]
    assert 0.2 <= shares(plain=plain, deep=weaker)["deep"] <= 0.5
    assert shares(plain=plain, deep=noise(4, 2)).get("deep", 0) <= 0.1


@pytest.mark.parametrize("kernel", [False, True])
def test_a_difference_that_replays_undo_is_not_relied_on(kernel):
    """The first column parts the classes best, but only at the gain of the training runs."""
    rows = noise(2, 0) + Y[:, None] * [8, 4]
    replays = rows[:, None] + 20 * noise(3, 1)[..., None] * [1, 0]
    replayed = replace(versions(both=rows), replays={"both": replays})
    blend = Blend({"both": Candidate(("both",), kernel)}).fit(replayed, Y, RUNS)
    louder = (rows + np.array([12, 0])).astype(np.float32)
    assert (blend.predict_proba(louder).argmax(axis=1) == Y).mean() > 0.85


def resonance(hertz, seed, gain=1.0):
    """Noise with a broad peak."""
    spectrum, at = np.fft.rfft(track("normal", 4, seed)), np.fft.rfftfreq(4 * RATE, 1 / RATE)
    peak = 1 + 6 * np.exp(-((np.log((at + 1) / hertz) / 0.2) ** 2))
    return gain * np.fft.irfft(peak * spectrum * 20 / (at + 20))


@pytest.fixture(scope="module")
def model():
    data = [
        (railsense.Recording.from_array(resonance(hertz, hertz + run), RATE), label)
        for label, hertz in {"normal": 150, "whine": 400}.items()
        for run in range(12)
    ]
    return railsense.train(data)


@pytest.mark.parametrize(("speed", "gain"), [(0.85, 1), (1.15, 1), (1, 1 / 4), (1, 4)])
def test_replays_teach_other_speeds_and_gains(model, speed, gain):
    for label, hertz in {"normal": 150, "whine": 400}.items():
        heard = np.hstack([resonance(speed * hertz, seed, gain) for seed in range(3)])
        assert (scan(heard, model).windows["label"] == label).mean() > 0.7


@pytest.mark.parametrize(("apart", "least", "most"), [(5, 0.01, 0.09), (40, 0, 0)])
def test_a_new_class_between_known_ones_is_a_stranger(apart, least, most):
    """Over all 60 columns it is no further out than they are. Far-apart classes lose nothing."""
    centres, y = apart * np.eye(3, 60), RUNS % 3
    fitted = Strangers(views_of(np.arange(60), np.arange(60)))
    fitted.fit(versions(spectrum=noise(60, 0) + centres[y]), y, RUNS, replayed=False)
    assert least <= (fitted.score_samples(noise(60, 1) + centres[y]) > 1).mean() <= most
    assert (fitted.score_samples(noise(60, 2) + centres.mean(axis=0)) > 1).mean() > 0.7


def test_more_of_a_known_fault_is_no_stranger():
    centres, y = 12 * np.eye(3, 60, -1), RUNS % 3
    fitted = Strangers(views_of(np.arange(60), np.arange(60)), normal=0)
    fitted.fit(versions(spectrum=noise(60, 0) + centres[y]), y, RUNS, replayed=False)
    assert (fitted.score_samples(noise(60, 1) + 4 * centres[1]) < 1).all()
    assert (fitted.score_samples(noise(60, 1) + centres[1] + centres[2]) > 1).all()
