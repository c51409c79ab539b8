"""The layers that PyTorch lacks, or has only with its global random state."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import batch_norm, conv2d, pad

from railsense.arrays import Bools


class Dropout(nn.Module):
    """Dropout by one random byte per value.

    With `nn.Dropout` the CNN trains a fifth slower (`python -m benchmarks.networks`), and draws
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
        gains = (draws >= dropped) * np.float32(256 / (256 - dropped))
        layout = torch.empty_like(x).stride()
        return x * torch.from_numpy(gains).to(x.device).as_strided(x.shape, layout)


class Masks:
    """Hides `bins` neighbouring frequencies and `frames` neighbouring frames of each sample."""

    def __init__(self, bins: int, frames: int, rng: np.random.Generator) -> None:
        self.bins, self.frames, self.rng = bins, frames, rng

    def draw(self, count: int, bins: int, frames: int) -> Tensor:
        """Return which cells stay visible: (count, 1, bins, frames)."""
        kept_bins = self._outside_a_band(count, bins, self.bins)[:, None, :, None]
        kept_frames = self._outside_a_band(count, frames, self.frames)[:, None, None, :]
        return torch.from_numpy(kept_bins & kept_frames)

    def _outside_a_band(self, count: int, size: int, width: int) -> Bools:
        offsets = np.arange(size) - self.rng.integers(size - width + 1, size=(count, 1))
        return (offsets < 0) | (offsets >= width)


class MaskedConvolution(nn.Module):
    """Batch norm, then masks (in training only), then a convolution.

    In training, the norm's gain and shift are moved into the kernel, the shift acting on an extra
    channel of ones. The values are the same, but no gradient has to be found for the input, which
    is the slowest part of a convolution over few channels.
    """

    def __init__(self, convolution: nn.Conv2d, masks: Masks) -> None:
        super().__init__()
        self.norm = nn.BatchNorm2d(convolution.in_channels, eps=1e-3)
        self.convolution, self.masks = convolution, masks
        self.batches = 0

    def forward(self, x: Tensor) -> Tensor:
        norm, convolution = self.norm, self.convolution
        if not self.training:
            return convolution.forward(norm(x))
        # Level tells classes apart, so scoring uses the mean of all batches, not of the last few.
        self.batches += 1
        statistics = norm.running_mean, norm.running_var
        x = batch_norm(x, *statistics, training=True, momentum=1 / self.batches, eps=norm.eps)
        x = pad(x, (0, 0, 0, 0, 0, 1), value=1) * self.masks.draw(len(x), *x.shape[2:]).to(x)
        x = x.contiguous(memory_format=torch.channels_last)  # pooling is much faster so
        gains = convolution.weight * norm.weight[:, None, None]
        shifts = (convolution.weight * norm.bias[:, None, None]).sum(dim=1, keepdim=True)
        return conv2d(x, torch.cat([gains, shifts], 1), convolution.bias, 1, convolution.padding)


class Fold(nn.Module):
    """Give each flat row a `shape`, padding its end with zeros where it is too short."""

    def __init__(self, width: int, shape: tuple[int, ...]) -> None:
        super().__init__()
        self.shape, self.padding = shape, math.prod(shape) - width

    def forward(self, x: Tensor) -> Tensor:
        return pad(x, (0, self.padding)).reshape(len(x), *self.shape)


class LastState(nn.Module):
    """A recurrent layer's output after the last step of (n, steps, features)."""

    def __init__(self, recurrent: nn.RNNBase) -> None:
        super().__init__()
        self.recurrent = recurrent

    def forward(self, x: Tensor) -> Tensor:
        states: Tensor = self.recurrent(x.transpose(0, 1))[0]
        return states[-1]
