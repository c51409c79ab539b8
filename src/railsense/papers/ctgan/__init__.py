"""The conditional tabular GAN, sized for a few hundred rows. Importing this needs PyTorch.

Written from its published method: Xu, Skoularidou, Cuesta-Infante and Veeramachaneni, "Modeling
Tabular Data using Conditional GAN", 2019.
"""

from railsense.papers.ctgan.gan import CTGAN

__all__ = ["CTGAN"]
