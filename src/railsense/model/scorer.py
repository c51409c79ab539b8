"""Windows to scores, with ONNX Runtime."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from railsense.arrays import Floats
from railsense.features.kinds import extract
from railsense.model.card import LEVELS, Card
from railsense.onnx_runtime import onnxruntime

CLASSIFIER = "classifier.onnx"
NOVELTY = "novelty.onnx"
ROWS_AT_A_TIME = 256
"""Nearest neighbours and kernels need memory for each pair of a row and a training row."""


@dataclass(frozen=True)
class Scores:
    """One row for each window."""

    probabilities: Floats
    """Shape (windows, classes)."""
    novelty: Floats
    """Distance from the top class's training data. At sensitivity 1, above 1 is unknown."""
    levels: Floats
    """Band levels in dB, shape (windows, bands)."""
    amounts: Floats | None = None
    """Shape (windows, 3): the estimate, and the ends of its 90% interval. None without amounts."""


def side_by_side(features: Mapping[str, Floats], kinds: Sequence[str]) -> Floats:
    """Join some kinds of feature along their last axis."""
    return np.concatenate([features[kind] for kind in kinds], axis=-1)


class Scorer:
    """A card and its graphs, ready to run. It can be pickled, and shared between threads."""

    def __init__(self, card: Card, graphs: Mapping[str, bytes]) -> None:
        self.card, self.graphs = card, dict(graphs)
        options = onnxruntime.SessionOptions()
        # The graphs are small; cores are better spent on separate recordings.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        self._sessions = {
            name: onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
            for name, graph in graphs.items()
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return Scorer, (self.card, self.graphs)

    def score(self, windows: Floats) -> Scores:
        """Score windows of shape (n, stacked channels, samples) at the model's rate."""
        return self.score_features(extract(self.card.features, windows, self.card.rate_hz))

    def score_features(self, features: Mapping[str, Floats]) -> Scores:
        """Score rows of features, given by kind."""
        novelty = self._run(NOVELTY, side_by_side(features, self.card.novelty_input))
        if self.card.classifier_input:
            rows = side_by_side(features, self.card.classifier_input)
            probabilities = self._run(CLASSIFIER, rows)
        else:
            probabilities = np.ones_like(novelty)
        of_top = novelty[np.arange(len(novelty)), probabilities.argmax(axis=1)]
        return Scores(probabilities, of_top, features[LEVELS])

    def _run(self, name: str, rows: Floats) -> Floats:
        parts = (rows[at : at + ROWS_AT_A_TIME] for at in range(0, len(rows), ROWS_AT_A_TIME))
        return np.concatenate([self._sessions[name].run(None, {"features": it})[0] for it in parts])
