"""Windows to scores, with ONNX Runtime."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from railsense.arrays import Floats
from railsense.features.parts import Parted
from railsense.model.card import LEVELS, Card
from railsense.model.encoder import Encoder, describe
from railsense.model.session import run_graph, start_graph

CLASSIFIER = "classifier.onnx"
NOVELTY = "novelty.onnx"
AMOUNT = "amount.onnx"
ENCODER = "encoder.onnx"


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
        self.encoder = Encoder(card.encoder, graphs[ENCODER]) if card.encoder else None
        self._sessions = {name: start_graph(it) for name, it in graphs.items() if name != ENCODER}

    def __reduce__(self) -> tuple[Any, ...]:
        return Scorer, (self.card, self.graphs)

    def with_card(self, **changes: Any) -> "Scorer":
        """Return the same graphs under a card that differs in some fields."""
        changed = copy(self)
        changed.card = self.card.model_copy(update=changes)
        return changed

    def features(self, windows: Floats | Parted) -> dict[str, Floats]:
        """Return the features of windows, by kind."""
        return describe(self.card.features, self.encoder, windows, self.card.rate_hz)

    def score(self, windows: Floats | Parted) -> Scores:
        """Score windows of shape (n, stacked channels, samples) at the model's rate."""
        return self.score_features(self.features(windows))

    def score_features(self, features: Mapping[str, Floats]) -> Scores:
        """Score rows of features, given by kind."""
        card = self.card
        novelty = self._run(NOVELTY, features, card.novelty_input)
        if card.classifier_input:
            probabilities = self._run(CLASSIFIER, features, card.classifier_input)
        else:
            probabilities = np.ones_like(novelty)
        of_top = novelty[np.arange(len(novelty)), probabilities.argmax(axis=1)]
        amounts = self._run(AMOUNT, features, card.amount.input) if card.amount else None
        return Scores(probabilities, of_top, features[LEVELS], amounts)

    def _run(self, name: str, features: Mapping[str, Floats], kinds: Sequence[str]) -> Floats:
        return run_graph(self._sessions[name], side_by_side(features, kinds))
