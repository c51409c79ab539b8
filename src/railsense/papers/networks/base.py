"""What makes a PyTorch network a scikit-learn classifier."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import LabelEncoder
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data
from torch import nn

from railsense.arrays import Floats
from railsense.errors import RailsenseError
from railsense.papers.networks.export import network_to_onnx
from railsense.papers.networks.runtime import initialised
from railsense.papers.networks.training import Schedule, logits, train


class Network(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """A subclass gives the layers and the schedule.

    After `fit`, `network_` is the PyTorch module, and `history_` holds the training curves:
    `loss` and `accuracy` per epoch, and with validation rows `val_loss` and `val_accuracy`.
    """

    seed: int

    @abstractmethod
    def _layers(self, rng: np.random.Generator) -> list[nn.Module]:
        """Return the layers from `n_features_in_` columns to a score for each of `classes_`."""

    @abstractmethod
    def _schedule(self, rows: int) -> Schedule:
        """Return how to train on that many rows."""

    def fit(
        self, X: ArrayLike, y: ArrayLike, validation: tuple[ArrayLike, ArrayLike] | None = None
    ) -> Self:
        """Train on rows (n, width). `validation`, other rows and labels, only adds curves."""
        rows, labels = validate_data(self, X, y, dtype=np.float32, order="C")
        check_classification_targets(labels)
        encoder = LabelEncoder().fit(labels)
        self.classes_ = encoder.classes_
        watched = None
        if validation is not None:
            watched = self._checked(validation[0]), encoder.transform(validation[1])

        schedule = self._schedule(len(rows))
        if min(schedule.epochs, schedule.batch_size, schedule.learning_rate) <= 0:
            raise RailsenseError(f"{self!r}: epochs, batch size and learning rate must be above 0.")
        rng = np.random.default_rng(self.seed)
        self.network_ = initialised(lambda: nn.Sequential(*self._layers(rng)), rng)
        known = rows, encoder.transform(labels)
        self.history_ = train(self.network_, known, schedule, rng, validation=watched)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return (n, classes), in the order of `classes_`."""
        check_is_fitted(self, "network_")
        return logits(self.network_, self._checked(X)).softmax(dim=1).numpy()

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return each row's likeliest label."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def to_onnx(self, width: int) -> bytes:
        """Return `predict_proba` as an ONNX model."""
        check_is_fitted(self, "network_")
        return network_to_onnx(self.network_, width, len(self.classes_))

    def _checked(self, X: ArrayLike) -> Floats:
        rows: Floats = validate_data(self, X, dtype=np.float32, order="C", reset=False)
        return rows
