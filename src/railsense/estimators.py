"""Feature extractors and networks as scikit-learn estimators, for your own `Pipeline`.

The networks and `CTGAN` need PyTorch, which is imported only when one of them is named.
"""

import importlib
from typing import TYPE_CHECKING

from railsense.errors import require
from railsense.papers.augment import Augmented
from railsense.papers.transformers import CQT, MFCC, LogSpectrogram, WindowFeatures

if TYPE_CHECKING:
    from railsense.papers.ctgan import CTGAN as CTGAN
    from railsense.papers.networks import SpectrogramCNN as SpectrogramCNN
    from railsense.papers.networks import VectorNetwork as VectorNetwork

__all__ = ["CQT", "MFCC", "Augmented", "LogSpectrogram", "WindowFeatures"]

_DEEP = {"CTGAN": "ctgan", "SpectrogramCNN": "networks", "VectorNetwork": "networks"}


def __getattr__(name: str) -> object:
    if name not in _DEEP:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require("torch", extra="deep", purpose=name)
    return getattr(importlib.import_module(f"railsense.papers.{_DEEP[name]}"), name)
