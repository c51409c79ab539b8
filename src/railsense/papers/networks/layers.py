"""The layers that PyTorch lacks, or has only with its global random state."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad


class Dropout(nn.Module):
    """Dropout by one random byte per value.

    With `nn.Dropout` the CNN trains slower (`python -m benchmarks.networks`), and draws
    from PyTorch's global state, which folds that train on threads would share.
    """

    def __init__(self, rate: float, rng: np.random.Generator) -> None:
        super().__init__()
        self.rate, self.rng = rate, rng

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        draws = self.rng.bit_generator.random_raw(x.numel() // 8 + 1).view(np.uint8)
        dropped = round(256 * self.rate)
        # As bytes, since PyTorch converts its booleans five times slower.
        kept = torch.from_numpy((draws >= dropped).view(np.uint8)).to(x)
        gains = kept.mul_(256 / (256 - dropped))
        return x * gains.as_strided(x.shape, torch.empty_like(x).stride())


class Fold(nn.Module):
    """Give each flat row a `shape`, padding its end with zeros where it is too short."""

    def __init__(self, width: int, shape: tuple[int, ...]) -> None:
        super().__init__()
        self.shape, self.padding = shape, math.prod(shape) - width

    def forward(self, x: Tensor) -> Tensor:
        return (pad(x, (0, self.padding)) if self.padding else x).reshape(len(x), *self.shape)


class LastState(nn.Module):
    """A recurrent layer's output after the last step of (n, steps, features)."""

    def __init__(self, recurrent: nn.RNNBase) -> None:
        super().__init__()
        self.recurrent = recurrent

    def forward(self, x: Tensor) -> Tensor:
        states: Tensor = self.recurrent(x.transpose(0, 1))[0]
        return states[-1]
