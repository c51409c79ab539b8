"""Why the networks have their own Adam wrapper, dropout and precision: PyTorch's, side by side.

Each figure is the CPU time of one fit as a whole process's first, and as a later one.
"""

import json
import statistics
import subprocess
import sys
import time

from benchmarks.harness import duration, heading, row

ROUNDS = 3
PARTS = {
    "ours": "as it is",
    "adam": "`torch.optim.Adam`",
    "dropout": "`torch.nn.Dropout`",
    "precision": "float32",
}


def fit_times(part, network):
    """Swap one part for the library's, and return the CPU seconds of the first and a later fit."""
    import numpy as np
    import torch

    from railsense.papers.networks import SpectrogramCNN, VectorNetwork, blocks, layers, training

    class LibraryAdam(torch.optim.Adam):
        def __init__(self, network, learning_rate):
            super().__init__(network.parameters(), learning_rate, fused=True)

        def descend(self, loss):
            loss.backward()
            self.step()
            self.zero_grad()

    if part == "adam":
        training.Adam = LibraryAdam
    if part == "dropout":
        layers.Dropout.forward = lambda self, x: torch.dropout(x, self.rate, self.training)
    if part == "precision":
        blocks.training_precision = lambda device: torch.float32
    estimator, width = {
        "stft-cnn": (SpectrogramCNN(shape=(3, 33, 14)), 3 * 33 * 14),
        "rnn": (VectorNetwork("rnn", epochs=100), 40),
    }[network]
    X, y = np.random.default_rng(0).normal(size=(120, width)), np.arange(120) % 4
    times = []
    for _ in range(2):
        began = time.process_time()
        estimator.fit(X, y)
        times.append(time.process_time() - began)
    return times


def main():
    heading("Training on 120 rows, CPU time", "network", "with", "first fit", "later fit")
    for network in "stft-cnn", "rnn":
        taken = {part: [] for part in PARTS}
        for part in list(PARTS) * ROUNDS:
            command = [sys.executable, "-m", "benchmarks.networks", part, network]
            taken[part].append(json.loads(subprocess.check_output(command)))
        for part, title in PARTS.items():
            medians = map(statistics.median, zip(*taken[part], strict=True))
            row(network, title, *map(duration, medians))


if __name__ == "__main__":
    print(fit_times(*sys.argv[1:])) if sys.argv[1:] else main()
