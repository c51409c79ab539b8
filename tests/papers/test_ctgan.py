import numpy as np
import pytest
import torch
from scipy.stats import norm

from railsense.papers.ctgan import CTGAN
from railsense.papers.ctgan.modes import Modes

pytestmark = pytest.mark.filterwarnings("error")


def known_rows(rng):
    """Columns: a mean per class, two modes, a pair that moves together, and a constant."""
    y = np.repeat([0, 1, 2], [150, 120, 30])
    noise = rng.normal(size=(4, len(y)))
    modes = rng.choice([-5, 5], len(y)) + noise[1] / 2
    columns = 100 * y + 10 * noise[0], modes, noise[2], noise[2] + noise[3] / 3, 0 * y - 80
    return np.stack(columns, axis=1), np.array(["clean", "oil", "sand"])[y]


def test_generated_rows_have_the_class_asked_for_and_the_shape_of_the_real_ones():
    gan = CTGAN().fit(*known_rows(np.random.default_rng(0)))
    for label, centre in {"clean": 0, "oil": 100, "sand": 200}.items():
        by_class, bimodal, first, second, constant = gan.sample([label] * 500).T
        assert np.mean(abs(by_class - centre) < 50) > 0.97
        assert 5 < by_class.std() < 25
        assert 0.3 < np.mean(bimodal > 0) < 0.7
        assert np.mean(abs(bimodal) < 3) < 0.02
        assert np.corrcoef(first, second)[0, 1] > 0.7
        assert set(constant) == {-80}


def test_the_seed_alone_decides():
    X, y = known_rows(np.random.default_rng(0))
    state = torch.get_rng_state()
    first, again, other = (CTGAN(updates=3, seed=seed).fit(X, y).sample(y) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)
    assert torch.equal(torch.get_rng_state(), state)


def test_mixtures_find_the_true_modes_and_encoding_can_be_undone():
    rng = np.random.default_rng(0)
    bell = rng.permutation(norm.ppf((np.arange(400) + 0.5) / 400))
    X = np.stack([bell, bell / 5 + np.where(np.arange(400) < 100, -1.5, 0.5)], axis=1)
    modes = Modes.fit(X, rng)
    np.testing.assert_allclose(modes.weights.T, [[1, 0, 0], [0.25, 0.75, 0]], atol=0.01)
    np.testing.assert_allclose(modes.means[:2, 1], [-1.5, 0.5], atol=0.05)
    np.testing.assert_allclose(modes.deviations[:2, 1], 0.2, atol=0.03)
    np.testing.assert_allclose(modes.decode(*modes.encode(X, rng)), X)


@pytest.mark.parametrize("count", [1, 2, 5])
def test_a_handful_of_rows_gives_finite_rows(count):
    X = np.random.default_rng(0).normal(size=(count, 3))
    assert np.isfinite(CTGAN(updates=3).fit(X, [0] * count).sample([0] * 9)).all()
