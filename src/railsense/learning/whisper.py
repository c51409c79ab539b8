"""The encoder of a pretrained Whisper, as an ONNX graph from log-mel frames to one row.

Whisper pads all sound to 30 s. This graph takes only a window's own frames, which makes a window
of 1 s about fifty times cheaper.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from onnx import TensorProto

from railsense.arrays import Floats
from railsense.learning.graph import FEATURES, Graph


def whisper_graph(weights: Mapping[str, Floats], heads: int, frames: int) -> bytes:
    """Return the graph from rows of (bands x `frames`) to a summary of each layer over time."""
    width, bands, _ = weights["conv1.weight"].shape
    layers = _Layers(Graph(bands * frames), weights, heads)
    graph, states = layers.graph, [layers.stem(bands, frames)]
    while f"layers.{len(states) - 1}.fc1.weight" in weights:
        states.append(layers.block(states[-1], f"layers.{len(states) - 1}"))
    by_kind = zip(*map(layers.summaries, states[1:]), strict=True)
    summaries = [it for kind in by_kind for it in kind]
    joined = graph.add("Concat", *summaries, axis=1)
    return graph.finish(joined, len(summaries) * width, "encoded")


@dataclass(frozen=True)
class _Layers:
    graph: Graph
    weights: Mapping[str, Floats]
    heads: int

    def stem(self, bands: int, frames: int) -> str:
        """Two convolutions, of which the second halves the frames; gives (n, steps, width)."""
        x = self.graph.add("Reshape", FEATURES, [0, bands, frames])
        for stride, name in enumerate(("conv1", "conv2"), start=1):
            x = self._gelu(
                self.graph.add("Conv", x, *self._of(name), pads=[1, 1], strides=[stride])
            )
        positions = self.weights["embed_positions.weight"][: (frames + 1) // 2]
        steps = self.graph.add("Transpose", x, perm=[0, 2, 1])
        return self.graph.add("Add", steps, self._constant(positions))

    def block(self, x: str, name: str) -> str:
        normed = self._norm(x, f"{name}.self_attn_layer_norm")
        x = self.graph.add("Add", x, self._attention(normed, f"{name}.self_attn"))
        hidden = self._linear(self._norm(x, f"{name}.final_layer_norm"), f"{name}.fc1")
        return self.graph.add("Add", x, self._linear(self._gelu(hidden), f"{name}.fc2"))

    def summaries(self, x: str) -> list[str]:
        """The mean, the spread and the peak over time, in the order of `ENCODED`."""
        add = self.graph.add
        mean = add("ReduceMean", x, axes=[1])
        off = add("Sub", x, mean)
        std = add("Sqrt", add("ReduceMean", add("Mul", off, off), axes=[1], keepdims=0))
        return [add("Flatten", mean), std, add("ReduceMax", x, axes=[1], keepdims=0)]

    def _attention(self, x: str, name: str) -> str:
        add = self.graph.add

        def by_head(part: str, order: list[int]) -> str:
            split = add("Reshape", self._linear(x, f"{name}.{part}_proj"), [0, 0, self.heads, -1])
            return add("Transpose", split, perm=order)

        scale = np.float32((len(self.weights["conv1.bias"]) / self.heads) ** -0.5)
        match = add("MatMul", by_head("q", [0, 2, 1, 3]), by_head("k", [0, 2, 3, 1]))
        mixed = add("MatMul", add("Softmax", add("Mul", match, scale)), by_head("v", [0, 2, 1, 3]))
        joined = add("Reshape", add("Transpose", mixed, perm=[0, 2, 1, 3]), [0, 0, -1])
        return self._linear(joined, f"{name}.out_proj")

    def _linear(self, x: str, name: str) -> str:
        x = self.graph.add("MatMul", x, self._constant(self.weights[f"{name}.weight"].T))
        bias = self.weights.get(f"{name}.bias")
        return x if bias is None else self.graph.add("Add", x, self._constant(bias))

    def _norm(self, x: str, name: str) -> str:
        return self.graph.add("LayerNormalization", x, *self._of(name))

    def _gelu(self, x: str) -> str:
        """Written in the order that ONNX Runtime knows, and runs as one step."""
        add = self.graph.add
        step = add("Add", add("Erf", add("Div", x, np.float32(math.sqrt(2)))), np.float32(1))
        return add("Mul", add("Mul", x, step), np.float32(0.5))

    def _of(self, name: str) -> list[str]:
        return [self._constant(self.weights[f"{name}.{it}"]) for it in ("weight", "bias")]

    def _constant(self, values: Floats) -> str:
        """Whisper was trained in 16 bits, so storing it so halves the file and loses nothing."""
        return self.graph.add("Cast", values.astype(np.float16), to=TensorProto.FLOAT)
