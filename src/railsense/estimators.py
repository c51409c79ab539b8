"""Feature extractors and networks as scikit-learn estimators, for your own `Pipeline`.

The networks and `CTGAN` need PyTorch, which is imported only when one of them is named.
"""

import importlib
from typing import TYPE_CHECKING

from railsense.errors import require
from railsense.learning.augment import Augmented
from railsense.learning.transformers import CQT, MFCC, LogSpectrogram, WindowFeatures

if TYPE_CHECKING:
    from railsense.learning.ctgan import CTGAN as CTGAN
    from railsense.learning.networks import SpectrogramCNN as SpectrogramCNN
    from railsense.learning.networks import VectorNetwork as VectorNetwork

__all__ = ["CQT", "MFCC", "Augmented", "LogSpectrogram", "WindowFeatures"]

_DEEP = {"CTGAN": "ctgan", "SpectrogramCNN": "networks", "VectorNetwork": "networks"}


def __getattr__(name: str) -> object:
    if name not in _DEEP:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require("torch", extra="deep", purpose=name)
    return getattr(importlib.import_module(f"railsense.learning.{_DEEP[name]}"), name)
