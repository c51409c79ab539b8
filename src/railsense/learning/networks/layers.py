"""The layers that PyTorch lacks, or has only with its global random state."""

import math

import numpy as np
import torch
from torch import Tensor, nn


class Dropout(nn.Module):
    """Dropout by one random byte per value, which is several times as fast as PyTorch's own."""

    def __init__(self, rate: float, rng: np.random.Generator) -> None:
        super().__init__()
        self.rate, self.rng = rate, rng

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        draws = self.rng.bit_generator.random_raw(x.numel() // 8 + 1).view(np.uint8)
        dropped = round(256 * self.rate)
        gains = (draws >= dropped) * np.float32(256 / (256 - dropped))
        layout = torch.empty_like(x).stride()
        return x * torch.from_numpy(gains).to(x.device).as_strided(x.shape, layout)


class Masks(nn.Module):
    """In training, zero `bins` neighbouring frequencies and `frames` frames of each sample."""

    def __init__(self, bins: int, frames: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.bins, self.frames, self.rng = bins, frames, rng

    def forward(self, x: Tensor) -> Tensor:
        """Mask spectrograms of shape (n, channels, frequencies, frames)."""
        if not self.training:
            return x
        count, _, bins, frames = x.shape
        kept_bins = self._outside_a_band(count, bins, self.bins)[:, None, :, None]
        kept_frames = self._outside_a_band(count, frames, self.frames)[:, None, None, :]
        return x * (kept_bins & kept_frames).to(x)

    def _outside_a_band(self, count: int, size: int, width: int) -> Tensor:
        offsets = np.arange(size) - self.rng.integers(size - width + 1, size=(count, 1))
        return torch.from_numpy((offsets < 0) | (offsets >= width))


class Fold(nn.Module):
    """Give each flat row a `shape`, padding its end with zeros where it is too short."""

    def __init__(self, width: int, shape: tuple[int, ...]) -> None:
        super().__init__()
        self.shape, self.padding = shape, math.prod(shape) - width

    def forward(self, x: Tensor) -> Tensor:
        folded = nn.functional.pad(x, (0, self.padding)).unflatten(1, self.shape)
        is_image = len(self.shape) == 3
        return folded.contiguous(memory_format=torch.channels_last) if is_image else folded


class LastState(nn.Module):
    """A recurrent layer's output after the last step of (n, steps, features)."""

    def __init__(self, recurrent: nn.RNNBase) -> None:
        super().__init__()
        self.recurrent = recurrent

    def forward(self, x: Tensor) -> Tensor:
        states: Tensor = self.recurrent(x.transpose(0, 1))[0]
        return states[-1]
