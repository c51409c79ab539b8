"""Neural networks as scikit-learn classifiers. Importing this needs PyTorch."""

from railsense.papers.networks.spectrogram import SpectrogramCNN
from railsense.papers.networks.vector import VectorNetwork

__all__ = ["SpectrogramCNN", "VectorNetwork"]
