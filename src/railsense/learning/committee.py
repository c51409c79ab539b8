"""A network as a candidate: one for each inner fold, and their mean as the final answer.

The networks that were tested on held-out runs are the ones that are kept. That saves a last fit,
and several networks are steadier than one.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator

from railsense.arrays import Floats, Ints
from railsense.learning.calibration import FLOOR
from railsense.learning.export import append
from railsense.learning.graph import Graph
from railsense.learning.splits import held_out
from railsense.learning.versions import Versions


@dataclass(frozen=True)
class Committee:
    networks: Sequence[BaseEstimator]
    size: int = 0
    """It is weighed only against the other candidates as a whole, so it has no handicap."""

    def scores(self, rows: Floats) -> Floats:
        """Return (rows, classes)."""
        logs = [np.log(network.predict_proba(rows) + FLOOR) for network in self.networks]
        return np.asarray(np.mean(logs, axis=0))

    def append_to(self, graph: Graph, rows: str) -> str:
        chances = (append(graph, it, rows, it.n_features_in_) for it in self.networks)
        return graph.add("Mean", *(graph.add("Log", graph.add("Add", it, FLOOR)) for it in chances))


def fit_committee(
    build: Callable[[int, int], BaseEstimator],
    versions: Versions,
    y: Ints,
    folds: Ints,
    seed: int,
    jobs: int,
) -> tuple[Committee, Floats]:
    """Return the committee, and each row's scores from the network that never saw it."""
    tests = list(held_out(folds)) or [np.zeros(len(y), bool)]
    scores, (_, count, width) = np.zeros((len(y), y.max() + 1)), versions.shape

    def fit_one(number: int) -> BaseEstimator:
        rows, held = np.flatnonzero(~tests[number]), np.flatnonzero(tests[number])
        network = build(count * len(rows), seed + number)
        network.fit(versions.take(rows).reshape(-1, width), y[rows].repeat(count))
        if len(held):
            scores[held] = Committee([network]).scores(versions.real(held))
        return network

    with ThreadPoolExecutor(jobs) as pool:
        return Committee(list(pool.map(fit_one, range(len(tests))))), scores
