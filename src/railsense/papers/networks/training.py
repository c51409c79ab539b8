"""The training loop that all the networks share."""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from railsense.arrays import Floats, Ints
from railsense.papers.networks.adam import Adam
from railsense.papers.networks.runtime import training_device

Rows: TypeAlias = tuple[Floats, Ints]
History: TypeAlias = dict[str, list[float]]

AVERAGED_SHARE = 0.25
_SCORING_BATCH = 256


@dataclass(frozen=True)
class Schedule:
    """How long and how fast Adam trains."""

    epochs: int
    batch_size: int
    learning_rate: float
    enough_loss: float = 0.0
    """Once an epoch's training loss is under this, only the averaged epochs follow."""
    smoothing: float = 0.0
    """The share of each label that is spread over all classes, which tempers wrong answers."""
    annealed: bool = False
    """Whether the learning rate falls to nothing along half a cosine."""


def train(
    network: nn.Module,
    rows: Rows,
    schedule: Schedule,
    rng: np.random.Generator,
    *,
    validation: Rows | None = None,
) -> History:
    """Minimise cross-entropy, and leave `network` on the CPU, ready to score.

    The weights kept are the mean over the last quarter of the epochs: at a constant learning
    rate, those of any one epoch are a matter of luck.

    Returns `loss` and `accuracy` for each epoch, with `val_loss` and `val_accuracy` where there
    are `validation` rows. Those are only watched: they never change the result.
    """
    history: History = {}
    with training_device() as device:
        network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        optimiser = Adam(network, schedule.learning_rate)
        X, y = (torch.tensor(array, device=device) for array in rows)
        means = [torch.zeros_like(weights) for weights in network.parameters()]
        epoch, last, averaged = 0, schedule.epochs, 0
        while (epoch := epoch + 1) <= last:
            order = torch.from_numpy(rng.permutation(len(y))).to(device)
            network.train()
            if schedule.annealed:
                left = (1 + math.cos(math.pi * (epoch - 0.5) / last)) / 2
                optimiser.learning_rate = left * schedule.learning_rate
            seen = [
                _update(network, optimiser, X[batch], y[batch], schedule.smoothing)
                for batch in torch.split(order, schedule.batch_size)
            ]
            _record(history, "", torch.cat(seen), y[order])
            if validation is not None:
                scores = logits(network, validation[0])
                _record(history, "val_", scores, torch.tensor(validation[1], device=device))
            if epoch > (1 - AVERAGED_SHARE) * last:
                averaged += 1
                for mean, weights in zip(means, network.parameters(), strict=True):
                    mean.lerp_(weights.detach(), 1 / averaged)
            elif history["loss"][-1] < schedule.enough_loss:
                last = math.ceil(epoch / (1 - AVERAGED_SHARE))
        for mean, weights in zip(means, network.parameters(), strict=True):
            weights.detach().copy_(mean)
    network.cpu().eval()
    return history


def logits(network: nn.Module, X: Floats) -> Tensor:
    """Score rows without masks or dropout: (n, width) to (n, classes)."""
    network.eval()
    rows = torch.tensor(X, device=next(network.parameters()).device)
    with torch.no_grad():
        return torch.cat([network(batch) for batch in torch.split(rows, _SCORING_BATCH)])


def _update(network: nn.Module, optimiser: Adam, X: Tensor, y: Tensor, smoothing: float) -> Tensor:
    scores: Tensor = network(X)
    optimiser.descend(cross_entropy(scores, y, label_smoothing=smoothing))
    return scores.detach()


def _record(history: History, prefix: str, scores: Tensor, y: Tensor) -> None:
    correct = scores.argmax(dim=1) == y
    history.setdefault(f"{prefix}loss", []).append(cross_entropy(scores, y).item())
    history.setdefault(f"{prefix}accuracy", []).append(correct.float().mean().item())
