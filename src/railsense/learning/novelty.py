"""How unlike each class a window is, on a scale where 1 is the limit of the familiar."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from railsense.arrays import Floats, Ints
from railsense.features.bands import band_corners
from railsense.features.kinds import FeatureSpec
from railsense.learning.graph import FEATURES, Graph
from railsense.learning.splits import FOLDS, deal_runs, held_out
from railsense.learning.strangers import Strangers

CORE = 0.6
"""The share of each class that first defines it, so that faults or an odd run cannot."""
READMITTED = 1.8
"""Then the rest joins, as far as it lies within this multiple of the median distance."""
STEADY_TOP = 0.37
"""As a share of the rate."""
PRIOR_ROWS = 20
SHRINKAGE = 0.7
"""High, or a smooth change of shape would be lost among the many directions that hold noise."""
LEAST_SCALE = 0.05
UNTESTED_LIMIT = 3.0
GAIN_SPREAD_DB = 15.0
"""A change of a microphone's gain by this much counts as one column that is one spread off."""


class Margin(NamedTuple):
    """Bounds on how far a class's limit lies above the median distance of its held-out runs."""

    least_ratio: float
    most_spreads: float


SOLE_MARGIN = Margin(1.7, 1.7)
"""For ordinary track alone, where novelty is the only detector."""
NORMAL_MARGIN = Margin(2.05, 2.0)
"""For normal track beside known faults, where novelty is a backstop and can be quieter."""
RIDE_MARGIN = Margin(2.6, 2.0)
"""For whole rides, whose rough stretches and blows are found against their baseline."""
FAULT_MARGIN = Margin(1.7, 3.5)
"""Faults vary more; and a stranger that passes for one is still a finding."""


@dataclass(frozen=True)
class _Metric:
    """Mahalanobis distance, per column, to one class at its nearest range of speed."""

    origin: Floats
    whitening: Floats
    means: Floats

    @classmethod
    def of(cls, versions: Floats, prior: Floats | None, gain: Floats) -> "_Metric":
        """Fit to rows (n, versions, columns); each version is one range of replayed speed.

        A class with few rows leans on `prior`, the covariance that all classes share. `gain`
        is one more direction in which rows may spread.
        """
        means = versions.mean(axis=0)
        covariance = _covariance(versions - means)
        if prior is not None:
            covariance += (prior - covariance) * PRIOR_ROWS / (PRIOR_ROWS + len(versions))
        scale = np.diag(covariance.diagonal() + LEAST_SCALE**2)
        shrunk = (1 - SHRINKAGE) * covariance + SHRINKAGE * scale + np.outer(gain, gain)
        root = np.linalg.cholesky(len(scale) * shrunk)
        origin, whitening = means.mean(axis=0), np.linalg.inv(root).T.astype(np.float32)
        return cls(origin, whitening, (means - origin) @ whitening)

    def distances(self, rows: Floats) -> Floats:
        white = (rows - self.origin) @ self.whitening
        return np.asarray(np.min([np.linalg.norm(white - it, axis=1) for it in self.means], axis=0))


def steady_columns(spectrum: FeatureSpec, channels: int, width: int) -> Ints:
    """Return the columns, of rows that start with `spectrum`, less its bands near half the rate.

    What those hold depends on the recorder's anti-alias filter more than on the track.
    """
    segment, bands = int(spectrum.settings["segment"]), int(spectrum.settings["bands"])
    peaks = band_corners(segment, bands, spectrum.settings["top"])[1:-1] / segment
    return np.delete(np.arange(width), np.flatnonzero(np.tile(peaks > STEADY_TOP, channels)))


@dataclass
class Novelty:
    """The distance to each class, as a multiple of a limit that its held-out runs set.

    Each class has its own shape and limit, so a varied fault does not loosen normal track's.
    """

    columns: Ints
    """Those that count."""
    normal: int | None
    seed: int = 0
    from_rides: bool = False
    strangers: Strangers | None = None
    """Fitted already. A window that it flags is unlike every class."""
    free_levels: int = 0
    """So many of the first columns are levels that an arbitrary gain moves together."""

    def fit(self, versions: Floats, y: Ints, groups: Ints) -> Self:
        """Fit to (rows, 1 + replays, `columns` only). `groups` are the runs."""
        gain = GAIN_SPREAD_DB * (self.columns < self.free_levels)
        held = np.full(len(y), np.nan)
        for test in held_out(deal_runs(y, groups, FOLDS, self.seed)):
            for label, metric in enumerate(_fit_classes(versions, np.where(test, -1, y), gain)):
                held[test & (y == label)] = metric.distances(versions[test & (y == label), 0])
        self.metrics_ = _fit_classes(versions, y, gain)
        normal = RIDE_MARGIN if self.from_rides else NORMAL_MARGIN if y.any() else SOLE_MARGIN
        limits = [
            _limit(held[y == label], normal if label == self.normal else FAULT_MARGIN)
            for label in np.unique(y)
        ]
        self.limits_ = np.array(limits, np.float32)
        return self

    def score_samples(self, X: Floats) -> Floats:
        """Return (rows, classes)."""
        distances = [metric.distances(X[:, self.columns]) for metric in self.metrics_]
        novelty = np.column_stack(distances) / self.limits_
        return np.asarray(
            np.maximum(novelty, self.strangers.score_samples(X) if self.strangers else 0)
        )

    def to_onnx(self, width: int) -> bytes:
        """One product whitens a row for all classes."""
        graph, metrics = Graph(width), self.metrics_
        centre = metrics[0].origin
        rows = graph.columns(FEATURES, self.columns)
        white = graph.add(
            "MatMul", graph.add("Sub", rows, centre), np.hstack([it.whitening for it in metrics])
        )
        by_class = graph.add("Reshape", white, [0, len(metrics), 1, -1])
        means = np.stack([it.means + (it.origin - centre) @ it.whitening for it in metrics])
        distances = graph.add("ReduceL2", graph.add("Sub", by_class, means), axes=[3], keepdims=0)
        nearest = graph.add("ReduceMin", distances, axes=[2], keepdims=0)
        novelty = graph.add("Div", nearest, self.limits_)
        if self.strangers:
            novelty = graph.add("Max", novelty, self.strangers.append_to(graph, FEATURES))
        return graph.finish(novelty, len(metrics), "novelty")


def _fit_classes(versions: Floats, y: Ints, gain: Floats) -> list[_Metric]:
    """Leave out the rows whose class is -1."""
    classes = [np.flatnonzero(y == label) for label in np.unique(y[y >= 0])]
    prior = None
    if len(classes) > 1:
        scatters = (
            len(own) * _covariance(own - own.mean(axis=0))
            for own in (versions[it] for it in classes)
        )
        prior = np.asarray(sum(scatters) / np.count_nonzero(y >= 0))
    return [_fit_robustly(versions[rows], prior, gain) for rows in classes]


def _fit_robustly(versions: Floats, prior: Floats | None, gain: Floats) -> _Metric:
    """Start from the rows nearest to the class's medians; then add those that fit in with them."""
    rows = versions[:, 0]
    offsets = np.abs(rows - np.median(rows, axis=0))
    rough = np.linalg.norm(offsets / (np.median(offsets, axis=0) + LEAST_SCALE), axis=1)
    kept = rough <= np.quantile(rough, CORE, method="higher")
    distances = _Metric.of(versions[kept], prior, gain).distances(rows)
    return _Metric.of(versions[kept | (distances < READMITTED * np.median(distances))], prior, gain)


def _covariance(residuals: Floats) -> Floats:
    flat = residuals.reshape(-1, residuals.shape[-1])
    return np.asarray(flat.T @ flat / len(flat), np.float64)


def _limit(distances: Floats, margin: Margin) -> float:
    """Return the distance that held-out windows seldom exceed.

    Faults and odd runs can raise the 99th percentile at will, so the limit is also held to a few
    spreads above the median, with the spread read below the median, where they do not reach.
    """
    if np.isnan(distances).any():
        return UNTESTED_LIMIT
    low, median, high = np.percentile(distances + 1e-3, [16, 50, 99])
    most = median * (median / low) ** margin.most_spreads
    return float(max(margin.least_ratio * median, min(high, most)))
