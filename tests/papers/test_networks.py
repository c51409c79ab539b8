import pickle

import numpy as np
import onnxruntime
import pytest
import torch
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from torch import nn

from railsense.errors import RailsenseError
from railsense.learning.export import to_onnx
from railsense.papers.classifiers import CLASSIFIERS
from railsense.papers.networks import SpectrogramCNN, VectorNetwork
from railsense.papers.networks.adam import Adam
from railsense.papers.networks.blocks import Blocks, Masks
from railsense.papers.networks.layers import Dropout
from railsense.papers.networks.runtime import initialised

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
LAYERS = [name for name, classifier in CLASSIFIERS.items() if classifier.deep]


def rows(width, classes, count, seed=0):
    """Log-power-like noise; each class raises its own stretch of the columns."""
    y = np.arange(count) % classes
    raised = np.arange(width) * classes // width == y[:, None]
    noise = np.random.default_rng(seed).normal(size=(count, width))
    return (noise + 3 * raised - 20).astype(np.float32), y


def assert_saved_exactly(estimator, X):
    session = onnxruntime.InferenceSession(to_onnx(estimator, X.shape[1]))
    for batch in X[:1], X:
        (saved,) = session.run(["probabilities"], {"features": batch})
        np.testing.assert_allclose(saved, estimator.predict_proba(batch), atol=1e-5)


@pytest.mark.parametrize(("width", "classes"), [(3, 2), (42, 4)])
@pytest.mark.parametrize("layer", LAYERS)
def test_a_vector_network_learns_and_its_graph_gives_its_probabilities(layer, width, classes):
    estimator = CLASSIFIERS[layer].build(0).set_params(vectornetwork__epochs=30)
    X, y = rows(width, classes, 80, seed=1)
    assert estimator.fit(*rows(width, classes, 64)).score(X, y) > 0.9
    assert_saved_exactly(estimator, np.concatenate([X, (X + X[::-1]) / 2]))


@pytest.mark.parametrize("shape", [(1, 33, 14), (3, 5, 3), (2, 17, 22)])
def test_the_cnn_learns_and_its_graph_gives_its_probabilities(shape):
    width = np.prod(shape)
    cnn = SpectrogramCNN(shape=shape, epochs=15)
    X, y = rows(width, 3, 60, seed=1)
    assert cnn.fit(*rows(width, 3, 33)).score(X, y) > 0.9
    assert_saved_exactly(cnn, np.concatenate([X, (X + X[::-1]) / 2]))


def test_the_cnn_has_the_papers_size_and_masks_of_one_cell():
    network = SpectrogramCNN(shape=(3, 33, 14), epochs=1).fit(*rows(3 * 33 * 14, 4, 8)).network_
    numbers = [array for array in network.state_dict().values() if array.is_floating_point()]
    assert sum(array.numel() for array in numbers) == 159_440
    assert (network[1].masks.bins, network[1].masks.frames) == (1, 1)


def test_masks_hide_one_band_and_one_stretch_at_any_place():
    hidden = ~Masks(3, 2, np.random.default_rng(0)).draw(200, 12, 7)[:, 0].numpy()
    bands, stretches = hidden.all(axis=2), hidden.all(axis=1)
    np.testing.assert_array_equal(hidden, bands[:, :, None] | stretches[:, None])
    assert {tuple(np.flatnonzero(band)) for band in bands} == {(i, i + 1, i + 2) for i in range(10)}
    assert {tuple(np.flatnonzero(one)) for one in stretches} == {(i, i + 1) for i in range(6)}


@pytest.mark.parametrize(("precision", "error"), [(torch.float32, 1e-5), (torch.bfloat16, 0.1)])
def test_training_the_blocks_equals_the_papers_layers_in_order(monkeypatch, precision, error):
    def masks():
        return Masks(2, 1, np.random.default_rng(0))

    monkeypatch.setattr("railsense.papers.networks.blocks.training_precision", lambda _: precision)
    rng = np.random.default_rng(0)
    layer = initialised(lambda: Blocks((3, 13, 7), (4, 8), masks(), Dropout(0, rng)), rng)
    torch.manual_seed(0)
    for weights in layer.parameters():
        nn.init.normal_(weights)
    x = 5 + 3 * torch.randn(6, 3, 13, 7)
    plain = layer.norm(x) * masks().draw(6, 13, 7)
    for block in layer.blocks:
        convolved = nn.functional.conv2d(plain, block.kernel.mT, block.bias, padding=1)
        plain = nn.functional.max_pool2d(convolved.relu(), 2)
    ours, theirs = (
        [y, *torch.autograd.grad(y.square().mean(), layer.parameters())]
        for y in (layer(x), plain.mT.flatten(1))
    )
    for found, expected in zip(ours, theirs, strict=True):
        assert (found - expected).norm() < error * expected.norm()


def test_dropout_drops_its_share_and_keeps_the_mean():
    dropout, ones = Dropout(0.25, np.random.default_rng(0)), torch.ones(50, 9, 11, 13)
    kept = dropout(ones.contiguous(memory_format=torch.channels_last))
    assert (kept == 0).float().mean() == pytest.approx(0.25, abs=0.01)
    assert kept.mean() == pytest.approx(1, abs=0.01)
    assert dropout.eval()(ones) is ones


def test_adam_steps_as_pytorchs_own_does():
    torch.manual_seed(0)
    ours = nn.Conv2d(3, 4, 3).to(memory_format=torch.channels_last)
    theirs, x = pickle.loads(pickle.dumps(ours)), torch.randn(2, 3, 5, 5)
    adam, reference = Adam(ours, 0.01), torch.optim.Adam(theirs.parameters(), 0.01)
    for _ in range(5):
        adam.descend(ours(x).square().mean())
        reference.zero_grad()
        theirs(x).square().mean().backward()
        reference.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


def test_validation_rows_give_curves_and_change_nothing():
    (X, y), (other, other_y) = rows(48, 2, 20), rows(48, 2, 10, seed=1)
    names = np.array(["oil", "clean"])
    alone = SpectrogramCNN(shape=(1, 8, 6), epochs=6).fit(X, names[y])
    watched = SpectrogramCNN(shape=(1, 8, 6), epochs=6).fit(X, names[y], (other, names[other_y]))
    np.testing.assert_array_equal(alone.predict_proba(other), watched.predict_proba(other))
    assert set(alone.history_) == {"loss", "accuracy"}
    assert {len(curve) for curve in watched.history_.values()} == {6}
    assert watched.history_["loss"][-1] < watched.history_["loss"][0]
    once = watched.set_params(epochs=1).fit(X, y, (other, other_y))
    assert once.history_["val_loss"] == pytest.approx(
        [log_loss(other_y, once.predict_proba(other))]
    )


@pytest.mark.parametrize("network", [SpectrogramCNN(epochs=2), VectorNetwork("gru", epochs=2)])
def test_the_seed_alone_decides_and_global_state_is_left_alone(network):
    X, y = rows(16, 2, 20)

    def answers(seed):
        pipeline = make_pipeline(StandardScaler(), network.set_params(seed=seed))
        return pipeline.fit(X, y).predict_proba(X)

    state, threads = torch.get_rng_state(), torch.get_num_threads()
    first = answers(1)
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.get_num_threads() == threads
    torch.manual_seed(99)
    np.testing.assert_array_equal(answers(1), first)
    assert not np.array_equal(answers(2), first)


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (SpectrogramCNN(shape=(1, 4, 5)), "have 20 values, but the rows have 16"),
        (SpectrogramCNN(epochs=0), "must be above 0"),
        (VectorNetwork("ltsm"), "Choose from: lstm, cnn, rnn, gru"),
    ],
)
def test_wrong_settings_are_explained(network, message):
    with pytest.raises(RailsenseError, match=message):
        network.fit(*rows(16, 2, 4))


@pytest.mark.parametrize(
    "network", [SpectrogramCNN(epochs=3, batch_size=32), VectorNetwork("rnn", epochs=5)]
)
def test_networks_conform_to_scikit_learn(network):
    results = check_estimator(network, on_skip=None, on_fail=None)
    assert len(results) > 40
    assert [result for result in results if result["status"] == "failed"] == []
