"""The test vector, which shows at load that this machine computes what the trainer's did."""

from collections.abc import Mapping

import numpy as np

from railsense.arrays import Floats
from railsense.model.card import Probe
from railsense.model.scorer import Scorer

SAMPLED_FEATURES = 16


def make_probe(scorer: Scorer, row: Mapping[str, list[float]]) -> Probe:
    """Record what a scorer gives for the synthetic window, and for one row of features."""
    features = {kind: np.array([values], np.float32) for kind, values in row.items()}
    scores = scorer.score_features(features)
    return Probe(
        signal_features=_signal_features(scorer),
        features=dict(row),
        probabilities=scores.probabilities[0].tolist(),
        novelty=float(scores.novelty[0]),
        amounts=[] if scores.amounts is None else scores.amounts[0].tolist(),
    )


def reproduces_probe(scorer: Scorer) -> bool:
    """Return whether a scorer gives the results that its card holds."""
    stored = scorer.card.test_vector
    if stored is None or len(stored.probabilities) != len(scorer.card.classes):
        return False
    fresh = make_probe(scorer, stored.features)
    return np.allclose(_numbers(fresh), _numbers(stored), rtol=0.01, atol=0.01)


def _numbers(probe: Probe) -> Floats:
    results = probe.probabilities, [probe.novelty], probe.amounts
    return np.hstack([*probe.signal_features.values(), *results])


def _signal_features(scorer: Scorer) -> dict[str, list[float]]:
    wanted = scorer.card.input
    # NumPy promises that a bit generator's raw stream never changes; its distributions may.
    bits = np.random.PCG64(0).random_raw((1, wanted.stacked, wanted.length))
    window = (bits / 2.0**64 - 0.5) * np.linspace(0.2, 1, wanted.length)
    return {
        kind: values[0, :: -(-values.shape[1] // SAMPLED_FEATURES)].tolist()
        for kind, values in scorer.features(window).items()
    }
