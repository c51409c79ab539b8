"""Where networks train, and how a seed alone comes to decide the result."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
import torch
from torch import nn

Module = TypeVar("Module", bound=nn.Module)


@contextmanager
def training_device() -> Iterator[torch.device]:
    """Yield the GPU if there is one, else the CPU, set up to repeat its results.

    Work runs on one thread: sums then do not depend on the number of cores, batches this small
    gain little from more, and folds that train side by side do not fight for them.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.backends.cudnn.flags(enabled=True, deterministic=True), torch.enable_grad():
            yield torch.device("cuda" if torch.cuda.is_available() else "cpu")
    finally:
        torch.set_num_threads(threads)


def initialised(build: Callable[[], Module], rng: np.random.Generator) -> Module:
    """Build a network with Glorot's weights drawn from `rng`, not from PyTorch's global state."""
    with torch.device("meta"):
        network = build()
    network.to_empty(device="cpu")
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
            layer.reset_parameters()
            continue
        for weights in layer.parameters(recurse=False):
            weights.detach().copy_(_glorot(weights.shape, rng))
    return network


def _glorot(shape: torch.Size, rng: np.random.Generator) -> torch.Tensor:
    if len(shape) == 1:
        return torch.zeros(shape)
    limit = math.sqrt(6 / ((shape[0] + shape[1]) * math.prod(shape[2:])))
    return torch.from_numpy(rng.uniform(-limit, limit, shape))
