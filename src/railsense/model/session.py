"""Run one of a model's graphs."""

from typing import Any

import numpy as np

from railsense.arrays import Floats
from railsense.onnx_runtime import onnxruntime

ROWS_AT_A_TIME = 256
"""Nearest neighbours and kernels need memory for each pair of a row and a training row."""
VALUES_AT_A_TIME = 100_000
"""Wide rows go fewer at a time, so that a network's layers stay in cache."""


def start_graph(graph: bytes) -> Any:
    """Return a session on one thread, since cores are better spent on separate recordings."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def run_graph(session: Any, rows: Floats, step: int | None = None) -> Floats:
    """Return a session's result for each row, from `step` rows at a time."""
    step = step or min(ROWS_AT_A_TIME, -(-VALUES_AT_A_TIME // rows.shape[1]))
    parts = (rows[at : at + step] for at in range(0, len(rows), step))
    return np.concatenate([session.run(None, {"features": it})[0] for it in parts])
