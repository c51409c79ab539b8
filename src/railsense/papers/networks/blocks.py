"""The convolutional part of the contaminant paper's CNN."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import batch_norm, conv2d, max_pool2d, pad

from railsense.arrays import Bools
from railsense.papers.networks.layers import Dropout
from railsense.papers.networks.runtime import training_precision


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


class Block(nn.Module):
    """A 3 × 3 convolution, 2 × 2 max pooling and ReLU, for images of one `size`."""

    def __init__(self, channels: int, filters: int, size: tuple[int, int]) -> None:
        super().__init__()
        self.kernel = nn.Parameter(torch.empty(filters, channels, 3, 3))
        self.bias = nn.Parameter(torch.empty(filters))
        rows, columns = size
        self.pool = min(rows, 2), min(columns, 2)
        self.pooled_size = rows // self.pool[0], columns // self.pool[1]
        self.discarded = rows % self.pool[0], columns % self.pool[1]
        """How many last rows and columns the pooling never reads."""

    def forward(self, x: Tensor, kernel: Tensor) -> Tensor:
        x = conv2d(x, kernel.to(x.dtype), self.bias.to(x.dtype), padding=1)
        # ReLU after pooling gives the same values as before it, for a quarter of the work.
        return max_pool2d(x, self.pool).relu()


class Blocks(nn.Module):
    """Batch norm, masks, and for each of `filters` a block and dropout.

    It takes spectrograms of one `shape`, (channels, bins, frames), and gives rows of `width`.
    The blocks see them turned, (channels, frames, bins): a convolution is fastest on long rows.
    """

    def __init__(
        self, shape: tuple[int, int, int], filters: Sequence[int], masks: Masks, dropout: Dropout
    ) -> None:
        super().__init__()
        channels, bins, frames = shape
        self.norm = nn.BatchNorm2d(channels, eps=1e-3)
        self.blocks: list[Block] = []
        size = frames, bins
        for count in filters:
            self.blocks.append(block := Block(channels, count, size))
            self.add_module(f"block{len(self.blocks)}", block)
            channels, size = count, block.pooled_size
        self.width = channels * math.prod(size)
        self.masks, self.dropout = masks, dropout
        self.batches = 0

    def forward(self, spectrograms: Tensor) -> Tensor:
        kernels: list[Tensor] = [block.kernel for block in self.blocks]
        if self.training:
            x, kernels[0] = self._masked(spectrograms), self._with_norm(kernels[0])
            precision = training_precision(x.device)
        else:
            x, precision = self.norm(spectrograms), spectrograms.dtype
        x = x.mT.to(precision, memory_format=torch.channels_last)  # pooling is much faster so
        for block, kernel in zip(self.blocks, kernels, strict=True):
            x = self.dropout(block(x, kernel))
        return x.flatten(1).to(spectrograms.dtype)

    def _masked(self, x: Tensor) -> Tensor:
        """Standardise, add a channel of ones for `_with_norm`, and mask."""
        # Level tells classes apart, so scoring uses the mean of all batches, not of the last few.
        self.batches += 1
        statistics = self.norm.running_mean, self.norm.running_var
        x = batch_norm(x, *statistics, training=True, momentum=1 / self.batches, eps=self.norm.eps)
        return pad(x, (0, 0, 0, 0, 0, 1), value=1) * self.masks.draw(len(x), *x.shape[2:]).to(x)

    def _with_norm(self, kernel: Tensor) -> Tensor:
        """Move the norm's gain and shift into the first kernel, the shift acting on the ones.

        The values are the same, but no gradient has to be found for the input, which is the
        slowest part of a convolution over few channels.
        """
        gains = kernel * self.norm.weight.view(-1, 1, 1)
        shifts = (kernel * self.norm.bias.view(-1, 1, 1)).sum(dim=1, keepdim=True)
        return torch.cat([gains, shifts], dim=1)
