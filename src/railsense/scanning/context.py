"""Label each window in the light of its neighbours: Viterbi's algorithm, deciding as it goes."""

import math
from collections.abc import Sequence

import numpy as np

ONSET_COST = 0.6
"""For entering or leaving normal track, in natural logs. One window that is 77% sure pays both."""
CHANGE_COST = 2.5
"""For going straight from one fault to another, as a fault's edge so often seems to."""
SURFACE_COST = 10.0
"""For any change where no class is normal. Such classes are surfaces, which last: it takes three
sure windows to leave one and come back."""
MOST_DEPARTED = 0.585
"""The most that its level alone makes a window unknown. It takes four to make a finding."""
LEAST_CHANCE = 1e-3
"""No window is surer than this that it lacks a label."""
LONGEST_WAIT = 24
"""Windows."""


def pooled(chances: Sequence[float], normal: int | None) -> Sequence[float]:
    """Give the likeliest fault the chance of all faults, and keep the others in proportion.

    Doubt about which fault it is says nothing for normal track. The last chance is `unknown`'s.
    """
    if normal is None or len(chances) <= 3:  # One fault at most, beside normal and unknown.
        return chances
    faults = [*chances[:normal], 0, *chances[normal + 1 : -1]]
    gain = sum(faults) / (max(faults) or 1)
    weighed = [chance * gain for chance in faults]
    weighed[normal] = chances[normal]
    return [*weighed, chances[-1]]


class Context:
    """Finds the likeliest run of labels, where each change has a cost.

    A window is decided once all runs that could still win agree on it. So a confident window is
    decided at once, and a doubtful one waits for its successors.
    """

    def __init__(self, labels: int, normal: int | None) -> None:
        costs = np.full((labels, labels), SURFACE_COST if normal is None else CHANGE_COST)
        if normal is not None:
            costs[normal] = costs[:, normal] = ONSET_COST
        np.fill_diagonal(costs, 0)
        self._normal, self._costs = normal, costs.tolist()
        # With a lead this long over another run, a run stays ahead of it whatever follows.
        self._leads = (costs[:, None] - costs[None]).max(axis=2).tolist()
        self._runs: dict[int, tuple[float, tuple[int, ...]]] = {}
        """By its last label, each live run's score and its undecided labels."""

    def take(self, chances: Sequence[float]) -> tuple[int, ...]:
        """Take a window's chance of each label. Return the labels of the windows now decided."""
        if len(self._runs) == 1:  # A short cut for the usual case: normal track goes on.
            ((last, (_, undecided)),) = self._runs.items()
            if last == self._normal and not undecided and chances[last] >= max(chances):
                return (last,)
        return self._extend([math.log(chance + LEAST_CHANCE) for chance in chances])

    def _extend(self, logs: Sequence[float]) -> tuple[int, ...]:
        scores: list[float] = list(logs)
        pasts: list[tuple[int, ...]] = [()] * len(logs)
        if self._runs:
            scores = [-math.inf] * len(logs)
            for last, (score, past) in self._runs.items():
                for label, cost in enumerate(self._costs[last]):
                    if (extended := score - cost + logs[label]) > scores[label]:
                        scores[label], pasts[label] = extended, past
        top = max(scores)
        best = scores.index(top)
        self._runs = {
            label: (score - top, (*pasts[label], label))
            for label, (score, lead) in enumerate(zip(scores, self._leads[best], strict=True))
            if top - score < lead or label == best
        }
        return self._decide(best)

    def interrupt(self) -> tuple[int, ...]:
        """Decide all, as if normal track lay on both sides of a window that was not judged."""
        if self._normal is None:
            return self.close()
        return self._extend(
            [0 if it == self._normal else -math.inf for it in range(len(self._costs))]
        )[:-1]

    def close(self) -> tuple[int, ...]:
        """Decide all. Nothing is known of what comes next."""
        runs, self._runs = self._runs, {}
        return max(runs.values())[1] if runs else ()

    def _decide(self, best: int) -> tuple[int, ...]:
        leading = self._runs[best][1]
        count = len(leading)
        for _, labels in self._runs.values():
            while labels[:count] != leading[:count]:
                count -= 1
        decided = leading[: max(count, len(leading) - LONGEST_WAIT)]
        self._runs = {
            last: (score, labels[len(decided) :])
            for last, (score, labels) in self._runs.items()
            if labels[: len(decided)] == decided
        }
        return decided
