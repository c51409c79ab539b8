"""The fault paper's LSTM, CNN, RNN and GRU, which read a feature vector as a sequence."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from torch import nn

from railsense.errors import lookup
from railsense.papers.networks.base import Network
from railsense.papers.networks.layers import Dropout, Fold, LastState
from railsense.papers.networks.training import Schedule

UNITS = 128
DENSE_UNITS = 64
STEPS = 4
UPDATES = 300
MIN_EPOCHS = 10
ENOUGH_LOSS = 0.05
"""The rows' own classes then get about 95%, and more training only makes the network surer."""


class VectorNetwork(Network):
    """One `layer` ("lstm", "cnn", "rnn" or "gru") of 128 units, dropout, and a dense layer.

    Columns should be standardised. A row is read in four steps of a quarter of its columns
    each: with one column a step, a recurrent layer is slow, and forgets the first columns, which
    of MFCCs say the most. Without `epochs`, it trains for 300 updates or 10 epochs, whichever is
    longer, but stops soon after it has learnt its rows.
    """

    def __init__(
        self,
        layer: str = "lstm",
        *,
        epochs: int | None = None,
        batch_size: int = 64,
        learning_rate: float = 3e-3,
        seed: int = 0,
    ) -> None:
        self.layer = layer
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.seed = seed

    def _schedule(self, rows: int) -> Schedule:
        if self.epochs is not None or self.batch_size < 1:
            return Schedule(self.epochs or 0, self.batch_size, self.learning_rate)
        # Batches of one size: a last one of two rows would cost a whole update, and mislead.
        batches = math.ceil(rows / self.batch_size)
        epochs = max(MIN_EPOCHS, math.ceil(UPDATES / batches))
        return Schedule(epochs, math.ceil(rows / batches), self.learning_rate, ENOUGH_LOSS)

    def _layers(self, rng: np.random.Generator) -> list[nn.Module]:
        layers, outputs = lookup(_READERS, self.layer, "layer")(self.n_features_in_)
        return [
            *layers,
            Dropout(0.25, rng),
            nn.Linear(outputs, DENSE_UNITS),
            nn.ReLU(),
            nn.Linear(DENSE_UNITS, len(self.classes_)),
        ]


def _recurrent(kind: Callable[[int, int], nn.RNNBase], width: int) -> tuple[list[nn.Module], int]:
    per_step = math.ceil(width / STEPS)
    return [Fold(width, (STEPS, per_step)), LastState(kind(per_step, UNITS))], UNITS


def _convolutional(width: int) -> tuple[list[nn.Module], int]:
    per_step = math.ceil(width / STEPS)
    convolution = nn.Conv2d(1, UNITS, (3, per_step), padding=(1, 0))
    layers = [Fold(width, (1, STEPS, per_step)), convolution, nn.MaxPool2d((2, 1)), nn.ReLU()]
    return [*layers, nn.Flatten()], UNITS * STEPS // 2


# From a row's width: the layers that read it, and how many values they give.
_READERS: dict[str, Callable[[int], tuple[list[nn.Module], int]]] = {
    "lstm": partial(_recurrent, nn.LSTM),
    "cnn": _convolutional,
    "rnn": partial(_recurrent, nn.RNN),
    "gru": partial(_recurrent, nn.GRU),
}
