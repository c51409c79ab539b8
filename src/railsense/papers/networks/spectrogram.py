"""The contaminant paper's CNN."""

import math

import numpy as np
from torch import nn

from railsense.errors import RailsenseError
from railsense.papers.networks.base import Network
from railsense.papers.networks.blocks import Blocks, Masks
from railsense.papers.networks.layers import Dropout, Fold
from railsense.papers.networks.training import Schedule

FILTERS = (32, 64, 128)
DENSE_UNITS = 128
CELLS_PER_MASKED = 14
"""The paper hides at most 1 cell of an axis in so many."""


class SpectrogramCNN(Network):
    """Batch norm, masks, three convolution blocks and a dense layer, over log spectrograms.

    Each row is a spectrogram flattened from `shape`: (channels, frequencies, frames). Without a
    shape, a row is one spectrum. `bin_hz` and `frame_s` are the size of a cell; they turn the
    masks' `mask_hz` and `mask_s` into whole cells, at most 1 in 14. The defaults are the paper's.
    """

    def __init__(
        self,
        *,
        shape: tuple[int, int, int] | None = None,
        bin_hz: float = 15.625,
        frame_s: float = 0.032,
        mask_hz: float = 10.0,
        mask_s: float = 0.015,
        epochs: int = 50,
        batch_size: int = 16,
        learning_rate: float = 1e-3,
        seed: int = 0,
    ) -> None:
        self.shape = shape
        self.bin_hz = bin_hz
        self.frame_s = frame_s
        self.mask_hz = mask_hz
        self.mask_s = mask_s
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.seed = seed

    def _schedule(self, rows: int) -> Schedule:
        return Schedule(self.epochs, self.batch_size, self.learning_rate)

    def _layers(self, rng: np.random.Generator) -> list[nn.Module]:
        width = self.n_features_in_
        _, bins, frames = shape = self.shape or (1, width, 1)
        if math.prod(shape) != width:
            raise RailsenseError(
                f"spectrograms of shape {shape} have {math.prod(shape)} values, but the rows have "
                f"{width}. Give shape=(channels, frequencies, frames)."
            )
        masked_bins = _mask_cells(self.mask_hz / self.bin_hz, bins)
        masked_frames = _mask_cells(self.mask_s / self.frame_s, frames)
        blocks = Blocks(shape, FILTERS, Masks(masked_bins, masked_frames, rng), Dropout(0.25, rng))
        return [
            Fold(width, shape),
            blocks,
            nn.Linear(blocks.width, DENSE_UNITS),
            nn.ReLU(),
            Dropout(0.5, rng),
            nn.Linear(DENSE_UNITS, len(self.classes_)),
        ]


def _mask_cells(cells: float, size: int) -> int:
    """Round up to whole cells, but hide no more of an axis than the paper does.

    At a low sample rate, 10 Hz would otherwise be much of the spectrum.
    """
    return min(math.ceil(cells), size // CELLS_PER_MASKED)
