"""A small network that learns its own filters across the channels of a waveform.

A spectrogram has lost the phase between channels, so the paper's CNN cannot hear which axis
leads. These filters can.
"""

import numpy as np
import torch
from torch import Tensor, nn

from railsense.learning.graph import FEATURES, Graph
from railsense.papers.networks.base import Network
from railsense.papers.networks.export import numbers
from railsense.papers.networks.layers import Dropout
from railsense.papers.networks.training import Schedule

FILTERS, TAPS, STRIDE = 64, 11, 2
POOLED, HIDDEN = 8, 96
CROP = 128
"""Training takes a random piece of this many samples, so a step costs the same at any rate."""
SHORTEST = 64
"""Samples in a window. Fewer leave too few spans for the hidden layer to average over."""
QUIET = 1e-3
"""Added to an energy, so that the log of silence stays finite."""


class FilterbankNetwork(Network):
    """Filters, their log energy over short spans, a hidden layer, and the mean over time."""

    def __init__(self, *, channels: int = 1, epochs: int = 10, seed: int = 0) -> None:
        self.channels = channels
        self.epochs = epochs
        self.seed = seed

    def _schedule(self, rows: int) -> Schedule:
        return Schedule(
            self.epochs, batch_size=48, learning_rate=0.01, smoothing=0.1, annealed=True
        )

    def _layers(self, rng: np.random.Generator) -> list[nn.Module]:
        return [_Filterbank(self.channels, len(self.classes_), rng)]

    def to_onnx(self, width: int) -> bytes:
        graph, own = Graph(width), self.network_[0]
        assert isinstance(own, _Filterbank)
        add, rows = graph.add, graph.add("Reshape", FEATURES, [0, self.channels, -1])
        filtered = add("Conv", rows, *numbers(own.filters), strides=[STRIDE])
        power = add("Mul", filtered, filtered)
        energy = add("AveragePool", power, kernel_shape=[POOLED], strides=[POOLED // 2])
        levels = add("Log", add("Add", energy, np.float32(QUIET)))
        hidden = add(
            "Conv", add("BatchNormalization", levels, *numbers(own.norm)), *numbers(own.hidden)
        )
        active = add("Relu", add("BatchNormalization", hidden, *numbers(own.hidden_norm)))
        mean = add("ReduceMean", active, axes=[2], keepdims=0)
        scores = add("Gemm", mean, *numbers(own.scores), transB=1)
        return graph.finish(add("Softmax", scores), len(self.classes_))


class _Filterbank(nn.Module):
    def __init__(self, channels: int, classes: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.rng = rng
        self.filters = nn.Conv1d(channels, FILTERS, TAPS, STRIDE, bias=False)
        self.norm, self.light_dropout = nn.BatchNorm1d(FILTERS, momentum=0.02), Dropout(0.1, rng)
        self.hidden = nn.Conv1d(FILTERS, HIDDEN, 3)
        self.hidden_norm, self.dropout = nn.BatchNorm1d(HIDDEN, momentum=0.02), Dropout(0.3, rng)
        self.scores = nn.Linear(HIDDEN, classes)

    def forward(self, rows: Tensor) -> Tensor:
        x = rows.reshape(len(rows), self.filters.in_channels, -1)
        if self.training:
            first = int(self.rng.integers(max(1, x.shape[2] - CROP + 1)))
            x = x[..., first : first + CROP]
        energy = nn.functional.avg_pool1d(self.filters(x).square(), POOLED, POOLED // 2)
        levels = self.light_dropout(self.norm(torch.log(energy + QUIET)))
        active = self.hidden_norm(self.hidden(levels)).relu()
        return self.scores.forward(self.dropout(active.mean(dim=2)))
