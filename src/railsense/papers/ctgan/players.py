"""The generator and the critic.

Both work on encoded rows, (n, 1 + MODES, columns): each column's offset, then its mode as one-hot.
A class is one-hot too, (n, classes).
"""

import numpy as np
import torch
from torch import Tensor, nn

from railsense.arrays import Floats
from railsense.papers.ctgan.modes import MODES, SPAN

NOISE = 64
UNITS = 128
PACK = 2
TEMPERATURE = 0.2
CLASS_GAIN = 4.0
"""A class is a single input beside hundreds, so it enters louder than they do."""


class Generator(nn.Module):
    """Two residual layers from noise and a class to an encoded row."""

    def __init__(self, mode_weights: Floats, classes: int) -> None:
        super().__init__()
        self.log_weights = np.log(mode_weights.astype(np.float32) + 1e-30)
        inputs = NOISE + classes
        self.hidden = nn.ModuleList(nn.Linear(inputs + depth * UNITS, UNITS) for depth in (0, 1))
        self.output = nn.Linear(inputs + 2 * UNITS, (1 + MODES) * mode_weights.shape[1])

    def forward(self, classes: Tensor, rng: np.random.Generator) -> Tensor:
        noise = rng.standard_normal((len(classes), NOISE), np.float32)
        x = torch.cat([torch.from_numpy(noise).to(classes), CLASS_GAIN * classes], dim=1)
        for layer in self.hidden:
            x = torch.cat([x, layer(x).relu()], dim=1)
        offsets, scores = self.output(x).unflatten(1, (1 + MODES, -1)).split([1, MODES], dim=1)

        # Scores add to the mixtures' own weights, so a mode that a column lacks is never drawn.
        gumbel = -np.log(rng.standard_exponential(scores.shape, np.float32) + 1e-20)
        scores = scores + torch.from_numpy(self.log_weights + gumbel).to(scores)
        modes = (scores / TEMPERATURE).softmax(dim=1)
        return torch.cat([SPAN * (offsets / SPAN).tanh(), modes], dim=1)


class Critic(nn.Module):
    """Scores packs of rows, with their classes: the higher, the more they look real."""

    def __init__(self, columns: int, classes: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(PACK * ((1 + MODES) * columns + classes), UNITS),
            nn.LeakyReLU(0.2),
            nn.Linear(UNITS, UNITS),
            nn.LeakyReLU(0.2),
            nn.Linear(UNITS, 1),
        )

    def forward(self, rows: Tensor, classes: Tensor) -> Tensor:
        shown = torch.cat([rows.flatten(1), CLASS_GAIN * classes], dim=1)
        scores: Tensor = self.layers(shown.reshape(len(rows) // PACK, -1))
        return scores
