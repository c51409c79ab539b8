"""A small writer of ONNX graphs from features to probabilities."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, compose, helper, numpy_helper

from railsense.arrays import Ints

OPSETS = {"": 17, "ai.onnx.ml": 3}
IR_VERSION = 8
FEATURES = "features"
PROBABILITIES = "probabilities"


class Graph:
    """Operators added one by one, starting from `FEATURES`: float32 (n, `width`)."""

    def __init__(self, width: int) -> None:
        rows = helper.make_tensor_value_info(FEATURES, TensorProto.FLOAT, ["n", width])
        self._graph = helper.make_graph([], "railsense", [rows], [])

    def add(self, operator: str, *inputs: str | ArrayLike, **attributes: Any) -> str:
        """Apply `operator` to named values and to constants; return the name of its result."""
        return self.add_with_outputs(1, operator, *inputs, **attributes)[0]

    def add_with_outputs(
        self, count: int, operator: str, *inputs: str | ArrayLike, **attributes: Any
    ) -> list[str]:
        """Like `add`, for an operator with `count` results."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        outputs = [f"{operator}{len(self._graph.node)}.{index}" for index in range(count)]
        self._graph.node.append(helper.make_node(operator, names, outputs, **attributes))
        return outputs

    def columns(self, rows: str, wanted: Ints) -> str:
        """Pick columns. ONNX Runtime gathers value by value, so runs of them are cut out whole."""
        runs = np.split(wanted, np.flatnonzero(np.diff(wanted) != 1) + 1)
        cuts = [
            self.add("Slice", rows, run[:1], run[-1:] + 1, np.ones(1, run.dtype)) for run in runs
        ]
        return self.add("Concat", *cuts, axis=1) if len(cuts) > 1 else cuts[0]

    def embed(self, model: onnx.ModelProto, rows: str) -> str:
        """Feed `rows` to a model with one input; return the name of its last output."""
        prefix = f"part{len(self._graph.node)}/"
        part = compose.add_prefix_graph(model.graph, prefix, inplace=True)
        self._graph.node.append(helper.make_node("Identity", [rows], [part.input[0].name]))
        self._graph.node.extend(part.node)
        self._graph.initializer.extend(part.initializer)
        return str(part.output[-1].name)

    def finish(self, value: str, columns: int, name: str = PROBABILITIES) -> bytes:
        """Return the model whose output, of that `name`, is that value as float32."""
        cast = helper.make_node("Cast", [value], [name], to=TensorProto.FLOAT)
        self._graph.node.append(cast)
        output = helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n", columns])
        self._graph.output.append(output)
        opsets = [helper.make_opsetid(*opset) for opset in OPSETS.items()]
        model = helper.make_model(self._graph, opset_imports=opsets, ir_version=IR_VERSION)
        return bytes(model.SerializeToString())

    def _constant(self, value: ArrayLike) -> str:
        name = f"constant{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name
