"""Fitted estimators as ONNX graphs, so that scanning needs neither scikit-learn nor PyTorch."""

import numpy as np
import onnx
from sklearn.base import BaseEstimator, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from railsense.errors import RailsenseError
from railsense.learning.graph import FEATURES, OPSETS, Graph


def to_onnx(estimator: BaseEstimator, width: int) -> bytes:
    """Return a fitted classifier's `predict_proba` as an ONNX model.

    Its input is "features", float32 (n, `width`); its output is "probabilities", float32
    (n, classes). An estimator or pipeline step with a `to_onnx(width)` method writes its own
    graph; skl2onnx converts the others.
    """
    graph = Graph(width)
    return graph.finish(append(graph, estimator, FEATURES, width), len(estimator.classes_))


def append(graph: Graph, estimator: BaseEstimator, rows: str, width: int) -> str:
    """Add a transformer or a classifier that reads `rows`; return the name of its result."""
    if hasattr(estimator, "to_onnx"):
        return graph.embed(onnx.load_from_string(estimator.to_onnx(width)), rows)
    if type(estimator) is StandardScaler:
        return _standardised(graph, estimator, rows)
    if not isinstance(estimator, Pipeline):
        return graph.embed(_convert(estimator, width), rows)
    for _, step in estimator.steps:
        rows = append(graph, step, rows, getattr(step, "n_features_in_", width))
    return rows


def _standardised(graph: Graph, scaler: StandardScaler, rows: str) -> str:
    if scaler.with_mean:
        rows = graph.add("Sub", rows, scaler.mean_.astype(np.float32))
    return graph.add("Div", rows, scaler.scale_.astype(np.float32)) if scaler.with_std else rows


def _convert(estimator: BaseEstimator, width: int) -> onnx.ModelProto:
    try:  # `auto` does without it, so only these estimators wait for it, or can fail by it.
        from skl2onnx import convert_sklearn
        from skl2onnx.common.data_types import FloatTensorType
    except ImportError as error:
        raise RailsenseError(
            f"saving a {type(estimator).__name__} needs skl2onnx, which cannot be imported "
            f"({error}). In a checkout of railsense, run: pip install ."
        ) from error
    # By default a scaler multiplies by reciprocals, which rounds differently and can send a row
    # down the other branch of a tree.
    options: dict[object, object] = {StandardScaler: {"div": "div"}}
    if is_classifier(estimator):
        options[id(estimator)] = {"zipmap": False}
    model: onnx.ModelProto = convert_sklearn(
        estimator,
        initial_types=[(FEATURES, FloatTensorType([None, width]))],
        options=options,
        target_opset=OPSETS,
    )
    return model
