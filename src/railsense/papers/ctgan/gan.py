"""Training the two players against each other, and drawing rows."""

import copy
from collections.abc import Iterator
from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.preprocessing import LabelEncoder, StandardScaler
from sklearn.utils.validation import check_is_fitted, validate_data
from torch import Tensor

from railsense.arrays import Floats, Ints
from railsense.papers.ctgan.modes import MODES, Modes
from railsense.papers.ctgan.players import PACK, Critic, Generator
from railsense.papers.networks.adam import Adam
from railsense.papers.networks.runtime import initialised, training_device

BATCH = 100
PASSES, UPDATES = 200, (400, 800)
"""Passes over the rows, and the fewest and most updates. More gave no better rows on real sound."""
LEARNING_RATE = 3e-3
BETAS = (0.0, 0.9)
PENALTY = 10.0
AVERAGED_UPDATES = 50


class CTGAN(BaseEstimator):  # type: ignore[misc]
    """Learns labelled rows of numbers, and generates more rows of any of their classes.

    Without `updates`, a larger table gets more of them, from 400 to 800.
    """

    def __init__(self, *, updates: int | None = None, seed: int = 0) -> None:
        self.updates = updates
        self.seed = seed

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn rows (n, columns) and their labels (n,)."""
        rows, labels = validate_data(self, X, y, dtype=np.float64)
        rng = np.random.default_rng(self.seed)
        self.encoder_ = LabelEncoder().fit(labels)
        self.scaler_ = StandardScaler().fit(rows)
        rows = self.scaler_.transform(rows)
        self.modes_ = Modes.fit(rows, rng)
        modes, offsets = self.modes_.encode(rows, rng)
        encoded = np.stack([offsets, *(modes == mode for mode in range(MODES))], axis=1)
        self.generator_ = self._train(encoded, self.encoder_.transform(labels), rng)
        return self

    def sample(self, labels: ArrayLike, *, seed: int = 0) -> Floats:
        """Return one new row for each of `labels`, of that class: float32 (n, columns)."""
        check_is_fitted(self, "generator_")
        classes = torch.eye(len(self.encoder_.classes_))[self.encoder_.transform(labels)]
        with torch.no_grad():
            encoded = self.generator_(classes, np.random.default_rng(seed)).numpy()
        rows = self.modes_.decode(encoded[:, 1:].argmax(axis=1), encoded[:, 0])
        return np.asarray(self.scaler_.mean_ + np.sqrt(self.scaler_.var_) * rows, np.float32)

    def _train(self, encoded: Floats, y: Ints, rng: np.random.Generator) -> Generator:
        """Return a running average of the generator, which circles its goal and never settles."""
        count = len(self.encoder_.classes_)
        updates = self.updates
        if updates is None:
            updates = int(np.clip(PASSES * len(y) // BATCH, *UPDATES))
        with training_device() as device:
            generator = initialised(lambda: Generator(self.modes_.weights, count), rng).to(device)
            critic = initialised(lambda: Critic(self.n_features_in_, count), rng).to(device)
            average = copy.deepcopy(generator).requires_grad_(False)
            generator_optimiser = Adam(generator, LEARNING_RATE, BETAS)
            critic_optimiser = Adam(critic, LEARNING_RATE, BETAS)
            rows = torch.tensor(encoded, dtype=torch.float32, device=device)
            row_classes = torch.eye(count)[y].to(device)
            for batch in _batches(y, updates, rng):
                real, classes = rows[batch], row_classes[batch]
                fake = generator(classes, rng)
                critic_optimiser.descend(_critic_loss(critic, real, fake.detach(), classes, rng))
                generator_optimiser.descend(-critic(fake, classes).mean())
                for mean, latest in zip(average.parameters(), generator.parameters(), strict=True):
                    mean.lerp_(latest.detach(), 1 / AVERAGED_UPDATES)
        return average.cpu()


def _batches(y: Ints, count: int, rng: np.random.Generator) -> Iterator[Tensor]:
    """Yield row numbers, drawing each class by the log of its frequency."""
    sizes = np.bincount(y)
    chances = (np.log1p(sizes) / sizes)[y]
    yield from torch.from_numpy(rng.choice(len(y), (count, BATCH), p=chances / chances.sum()))


def _critic_loss(
    critic: Critic, real: Tensor, fake: Tensor, classes: Tensor, rng: np.random.Generator
) -> Tensor:
    """Return the Wasserstein loss with its gradient penalty."""
    packs = len(real) // PACK
    shares = torch.from_numpy(rng.random((packs, 1, 1)).repeat(PACK, axis=0)).to(real)
    between = torch.lerp(real, fake, shares).requires_grad_()
    (slopes,) = torch.autograd.grad(critic(between, classes).sum(), between, create_graph=True)
    penalty = (slopes.reshape(packs, -1).norm(dim=1) - 1).square().mean()
    of_fake, of_real = critic(torch.cat([fake, real]), classes.repeat(2, 1)).chunk(2)
    loss: Tensor = of_fake.mean() - of_real.mean() + PENALTY * penalty
    return loss
