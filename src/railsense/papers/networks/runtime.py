"""Where networks train, and how a seed alone comes to decide the result."""

import math
from collections.abc import Callable, Iterator, Mapping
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


def training_precision(device: torch.device) -> torch.dtype:
    """Return the type in which to train convolutions: bfloat16 where the CPU has it natively.

    Emulated, it would be slower than float32. Older releases of PyTorch cannot tell.
    """
    capabilities: Mapping[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    native = device.type == "cpu" and capabilities.get("avx512_bf16")
    return torch.bfloat16 if native else torch.float32


def initialised(build: Callable[[], Module], rng: np.random.Generator) -> Module:
    """Build a network with Glorot's weights drawn from `rng`, not from PyTorch's global state."""
    with torch.device("meta"):
        network = build()
    state = {name: _first_values(name, blank, rng) for name, blank in network.state_dict().items()}
    network.load_state_dict(state, assign=True)
    return network


def _first_values(name: str, blank: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    shape = blank.shape
    if len(shape) < 2:
        is_scale = name.endswith((".weight", ".running_var"))  # of a batch norm
        return torch.full(shape, int(is_scale), dtype=blank.dtype)
    limit = math.sqrt(6 / ((shape[0] + shape[1]) * math.prod(shape[2:])))
    return torch.from_numpy(rng.uniform(-limit, limit, shape)).float()
