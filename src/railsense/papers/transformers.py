"""The features as scikit-learn transformers: windows in, and one row out for each.

X has shape (windows, samples) or (windows, channels, samples), sampled at `rate` hertz. The values
are those that recipes and `railsense features` compute.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from railsense.arrays import Floats
from railsense.errors import RailsenseError
from railsense.features import kinds
from railsense.features.columns import column_names
from railsense.features.frames import check_hertz
from railsense.recording.windows import MIN_SAMPLES


class _Extractor(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    kind: str

    def __init__(self, rate: float) -> None:
        self.rate = rate

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Choose the settings, `spec_`, for this shape of window. Nothing is learnt from values."""
        check_hertz(rate=self.rate)
        windows = self._windows(X, reset=True)
        self.window_shape_ = channels, length = windows.shape[1:]
        self.spec_ = kinds.plan(self.kind, self.rate, max(length, MIN_SAMPLES), channels)
        if length < (needed := self.spec_.settings.get("segment", 1)):
            raise RailsenseError(
                f"{self.kind} needs windows of {needed} samples or more, but X has "
                f"n_features = {length}. Time is the last axis."
            )
        self.n_features_out_ = self._extract(windows[:1]).shape[1]
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Return float32 of shape (windows, columns). Columns run channel by channel."""
        check_is_fitted(self)
        windows = self._windows(X, reset=False)
        if windows.shape[1:] != self.window_shape_:
            raise RailsenseError(
                f"these windows have (channels, samples) = {windows.shape[1:]}, but those given "
                f"to fit had {self.window_shape_}."
            )
        return self._extract(windows)

    def get_feature_names_out(
        self, input_features: Sequence[str] | None = None
    ) -> NDArray[np.object_]:
        """Name the columns `mfcc_0` or `cqt_32.7hz`, with `ch0_` first for stacked channels."""
        check_is_fitted(self)
        count, length = self.window_shape_
        channels = [f"ch{number}" for number in range(count)]
        return np.array(column_names(self.spec_, self.rate, length, channels), object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _windows(self, X: ArrayLike, *, reset: bool) -> Floats:
        windows: Floats = validate_data(self, X, dtype=np.float32, allow_nd=True, reset=reset)
        if windows.ndim > 3:
            raise RailsenseError(f"X must be (windows, channels, samples), not {windows.shape}.")
        return windows.reshape(len(windows), -1, windows.shape[-1])

    def _extract(self, windows: Floats) -> Floats:
        return kinds.extract([self.spec_], windows, self.rate)[self.kind]


class MFCC(_Extractor):
    """The mean over time of 40 mel-frequency cepstral coefficients."""

    kind = "mfcc"


class CQT(_Extractor):
    """The mean over time of the constant-Q magnitudes."""

    kind = "cqt"


class LogSpectrogram(_Extractor):
    """Log power, flattened from (channels, frequencies, frames): the input of `SpectrogramCNN`."""

    kind = "stft"


class WindowFeatures(_Extractor):
    """Any one kind that `railsense features` knows, such as "spectrum" or "texture"."""

    def __init__(self, rate: float, kind: str = "spectrum") -> None:
        super().__init__(rate)
        self.kind = kind
