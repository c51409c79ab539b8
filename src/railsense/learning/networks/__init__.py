"""The papers' neural networks as scikit-learn classifiers. Importing this needs PyTorch."""

from railsense.learning.networks.spectrogram import SpectrogramCNN
from railsense.learning.networks.vector import VectorNetwork

__all__ = ["SpectrogramCNN", "VectorNetwork"]
