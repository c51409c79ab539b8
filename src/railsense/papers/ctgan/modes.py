"""Mode-specific normalisation: a value as one of its column's modes, and an offset from it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from railsense.arrays import Floats, Ints

MODES = 3
SPAN = 4.0
"""The largest offset, in standard deviations of its mode."""

_ITERATIONS = 30
_MIN_VARIANCE = 1e-3  # of a standardised column
_MAX_ROWS = 2000  # plenty for three Gaussians
_NUMBERS_PER_MODE = 3  # a weight, a mean and a deviation
_MAX_SQUARE = 120  # so that a far outlier keeps a density above 0


@dataclass(frozen=True)
class Modes:
    """A Gaussian mixture for each column. Arrays are (MODES, columns); a weight may be 0."""

    weights: Floats
    means: Floats
    deviations: Floats

    @classmethod
    def fit(cls, X: Floats, rng: np.random.Generator) -> Self:
        """Fit standardised columns, each with the number of modes that has the lowest BIC."""
        sample = rng.permutation(X)[:_MAX_ROWS]
        candidates = [cls._fit_with(count, sample) for count in range(1, MODES + 1)]
        costs = [
            _NUMBERS_PER_MODE * count * np.log(len(sample))
            - 2 * np.log(modes._density(sample).sum(0)).sum(0)
            for count, modes in enumerate(candidates, 1)
        ]
        best = np.argmin(costs, axis=0)
        return cls(*np.choose(best, [[m.weights, m.means, m.deviations] for m in candidates]))

    def encode(self, X: Floats, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """Draw each value's mode by its likelihood; return modes and offsets, both (n, columns)."""
        bounds = self._shares(X).cumsum(axis=0)[:-1]
        modes = (rng.random(X.shape) > bounds).sum(axis=0)
        means, deviations = self._of(modes)
        return modes, np.clip((X - means) / deviations, -SPAN, SPAN)

    def decode(self, modes: Ints, offsets: Floats) -> Floats:
        """Undo `encode`."""
        means, deviations = self._of(modes)
        return means + deviations * offsets

    @classmethod
    def _fit_with(cls, count: int, X: Floats) -> Self:
        """Run expectation-maximisation on all columns at once, from equal slices of each."""
        slices = X.argsort(axis=0).argsort(axis=0) * count // len(X)
        shares: Floats = (slices == np.arange(MODES)[:, None, None]).astype(X.dtype)
        for _ in range(_ITERATIONS):
            sizes = shares.sum(axis=1)
            divisors = np.maximum(sizes, 1e-9)
            means = (shares * X).sum(axis=1) / divisors
            variances = (shares * (X - means[:, None]) ** 2).sum(axis=1) / divisors
            modes = cls(sizes / len(X), means, np.sqrt(variances + _MIN_VARIANCE))
            shares = modes._shares(X)
        return modes

    def _density(self, X: Floats) -> Floats:
        """Return each mode's weighted density, up to a factor: (MODES, n, columns)."""
        squares = ((X - self.means[:, None]) / self.deviations[:, None]) ** 2
        return (self.weights / self.deviations)[:, None] * np.exp(
            -np.minimum(squares, _MAX_SQUARE) / 2
        )

    def _shares(self, X: Floats) -> Floats:
        density = self._density(X)
        shares: Floats = density / density.sum(axis=0)
        return shares

    def _of(self, modes: Ints) -> tuple[Floats, Floats]:
        columns = np.arange(modes.shape[1])
        return self.means[modes, columns], self.deviations[modes, columns]
