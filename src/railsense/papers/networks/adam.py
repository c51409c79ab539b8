"""PyTorch's fused Adam without `torch.optim.Adam`, whose first use imports the whole compiler.

That import costs each process about a second, which is several fits of a small network;
`python -m benchmarks.networks` measures it. The arithmetic is PyTorch's own.
"""

import torch
from torch import Tensor, nn
from torch.optim.adam import adam


class Adam:
    """Optimises the weights of one network, which must already be on its device."""

    def __init__(
        self, network: nn.Module, learning_rate: float, betas: tuple[float, float] = (0.9, 0.999)
    ) -> None:
        self.learning_rate, self._betas = learning_rate, betas
        self._weights: list[Tensor] = list(network.parameters())
        self._means = [torch.zeros_like(weights) for weights in self._weights]
        self._squares = [torch.zeros_like(weights) for weights in self._weights]
        self._steps = [weights.new_zeros(()) for weights in self._weights]

    def descend(self, loss: Tensor) -> None:
        """Take one step down `loss`, finding gradients for this network alone."""
        torch.autograd.backward(loss, inputs=self._weights)
        gradients = [weights.grad for weights in self._weights if weights.grad is not None]
        with torch.no_grad():
            adam(
                params=self._weights,
                grads=gradients,
                exp_avgs=self._means,
                exp_avg_sqs=self._squares,
                max_exp_avg_sqs=[],
                state_steps=self._steps,
                fused=True,
                amsgrad=False,
                beta1=self._betas[0],
                beta2=self._betas[1],
                lr=self.learning_rate,
                weight_decay=0,
                eps=1e-8,
                maximize=False,
            )
        for weights in self._weights:
            weights.grad = None
