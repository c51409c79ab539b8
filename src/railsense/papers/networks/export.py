"""Networks as ONNX, layer by layer: `torch.onnx` needs seconds, and another package, for this."""

import numpy as np
from torch import nn

from railsense.arrays import Floats
from railsense.learning.graph import FEATURES, Graph
from railsense.papers.networks.blocks import Blocks
from railsense.papers.networks.layers import Dropout, Fold, LastState

# For each kind of recurrent layer: its ONNX operator, and PyTorch's gates in ONNX's order.
_RECURRENT = {"LSTM": ("LSTM", [0, 3, 1, 2]), "GRU": ("GRU", [1, 0, 2]), "RNN_TANH": ("RNN", [0])}


def network_to_onnx(network: nn.Sequential, width: int, classes: int) -> bytes:
    """Return the softmax of a trained network, for any number of rows."""
    graph = Graph(width)
    x = FEATURES
    for layer in network:
        x = _append(graph, layer, x)
    return graph.finish(graph.add("Softmax", x), classes)


def _append(graph: Graph, layer: nn.Module, x: str) -> str:
    match layer:
        case Dropout():
            return x
        case Blocks():
            return _append_blocks(graph, layer, x)
        case Fold(shape=shape, padding=padding):
            padded = graph.add("Pad", x, [0, 0, 0, padding]) if padding else x
            return graph.add("Reshape", padded, [0, *shape])
        case nn.Conv2d():
            return graph.add("Conv", x, *numbers(layer), pads=2 * layer.padding)
        case nn.MaxPool2d():
            return graph.add("MaxPool", x, kernel_shape=layer.kernel_size, strides=layer.stride)
        case nn.ReLU():
            return graph.add("Relu", x)
        case nn.Flatten():
            return graph.add("Flatten", x)
        case nn.Linear():
            return graph.add("Gemm", x, *numbers(layer), transB=1)
        case LastState():
            return _append_recurrent(graph, layer.recurrent, x)
    raise TypeError(f"no ONNX form for {layer}")


def _append_blocks(graph: Graph, layer: Blocks, x: str) -> str:
    x = graph.add("BatchNormalization", x, *numbers(layer.norm), epsilon=layer.norm.eps)
    x = graph.add("Transpose", x, perm=[0, 1, 3, 2])
    for block in layer.blocks:
        # With no padding after it, a row or column that pooling discards is never computed.
        pads = [1, 1, *(1 - count for count in block.discarded)]
        x = graph.add("Conv", x, *numbers(block), pads=pads)
        x = graph.add("MaxPool", x, kernel_shape=block.pool, strides=block.pool)
        x = graph.add("Relu", x)
    return graph.add("Flatten", x)


def _append_recurrent(graph: Graph, layer: nn.RNNBase, x: str) -> str:
    operator, order = _RECURRENT[layer.mode]
    inputs, state, *biases = (
        np.concatenate([np.split(weights, len(order))[gate] for gate in order])[None]
        for weights in numbers(layer)
    )
    options = {"linear_before_reset": 1} if operator == "GRU" else {}
    steps = graph.add("Transpose", x, perm=[1, 0, 2])
    _, last = graph.add_with_outputs(
        2,
        operator,
        steps,
        inputs,
        state,
        np.hstack(biases),
        hidden_size=layer.hidden_size,
        **options,
    )
    return graph.add("Squeeze", last, [0])


def numbers(layer: nn.Module) -> list[Floats]:
    """Return a layer's weights, then a norm's mean and variance: the order that ONNX takes."""
    return [it.numpy() for it in layer.state_dict().values() if it.is_floating_point()]
