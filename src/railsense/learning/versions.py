"""A table's rows with their replays, read a few at a time so that they are never copied whole."""

import threading
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from railsense.arrays import Floats, Ints
from railsense.features.frames import spans
from railsense.learning.graph import Graph

VALUES_AT_A_TIME = 2**21


class RowStore:
    """Gathers rows from several threads, in buffers that grow without being copied."""

    def __init__(self) -> None:
        self._features: dict[str, bytearray] = defaultdict(bytearray)
        self._replays: dict[str, bytearray] = defaultdict(bytearray)
        self._shapes: dict[str, tuple[int, ...]] = {}
        self._rows, self._lock = 0, threading.Lock()

    def add(self, versions: Mapping[str, Floats], count: int) -> Ints:
        """Keep each kind's (`count`, 1 + replays, columns), and return the rows' places."""
        with self._lock:
            for kind, values in versions.items():
                self._features[kind] += values[:, 0].tobytes()
                self._replays[kind] += values[:, 1:].astype(_replay_type(kind)).tobytes()
                self._shapes[kind] = values[:, 1:].shape[1:]
            self._rows += count
            return np.arange(self._rows - count, self._rows)

    def pop_features(self, places: Ints) -> dict[str, Floats]:
        """Return the real rows in that order, and free their buffers."""
        return {
            kind: np.frombuffer(self._features.pop(kind), np.float32).reshape(-1, shape[1])[places]
            for kind, shape in self._shapes.items()
        }

    def replays(self) -> dict[str, Floats]:
        """Return the replays, in the order in which they came."""
        return {
            kind: np.frombuffer(self._replays[kind], _replay_type(kind)).reshape(self._rows, *shape)
            for kind, shape in self._shapes.items()
        }


def _replay_type(kind: str) -> str:
    """Replays fill most of training's memory. They are random, so three digits of a level will do.

    Samples may be of any size, which 16 bits cannot hold.
    """
    return "float32" if kind == "waveform" else "float16"


@dataclass(frozen=True)
class Versions:
    """Some kinds of feature, side by side. A row's versions are itself, and then its replays."""

    features: Mapping[str, Floats]
    """By kind, shape (rows, columns)."""
    replays: Mapping[str, Floats]
    """By kind, shape (any rows, replays, columns)."""
    replay_rows: Ints
    """Where each row is in `replays`."""
    mean: Floats
    scale: Floats

    @property
    def shape(self) -> tuple[int, int, int]:
        """Rows, versions of each, and columns."""
        width = sum(values.shape[1] for values in self.features.values())
        return len(self.replay_rows), 1 + self.replays[next(iter(self.features))].shape[1], width

    def real(self, rows: Ints | slice = slice(None)) -> Floats:
        """Return (rows, columns), without the replays."""
        return self.scaled(np.hstack([values[rows] for values in self.features.values()]))

    def take(self, rows: Ints | slice = slice(None)) -> Floats:
        """Return (rows, versions, columns)."""
        stored = self.replay_rows[rows]
        taken, first = np.empty((len(stored), *self.shape[1:]), np.float32), 0
        for kind, values in self.features.items():
            own = taken[..., first : (first := first + values.shape[1])]
            own[:, 0], own[:, 1:] = values[rows], self.replays[kind][stored]
        return self.scaled(taken)

    def columns(self, kinds: Collection[str]) -> Ints:
        """Return where some of the kinds are."""
        widths = [values.shape[1] for values in self.features.values()]
        return np.flatnonzero(np.repeat([kind in kinds for kind in self.features], widths))

    def only(self, kinds: Collection[str]) -> "Versions":
        """Leave out the other kinds."""
        columns = self.columns(kinds)
        features = {kind: values for kind, values in self.features.items() if kind in kinds}
        return replace(self, features=features, mean=self.mean[columns], scale=self.scale[columns])

    def standardised(self) -> "Versions":
        """Give each column a mean of 0 and a spread of 1, over all versions."""
        rows, versions, width = self.shape
        origin, sums = self.real(slice(1))[0], np.zeros((2, width))
        for span in spans(rows, versions * width, VALUES_AT_A_TIME):
            offsets = self.take(span).reshape(-1, width) - origin
            sums += [it.sum(axis=0, dtype=np.float64) for it in (offsets, np.square(offsets))]
        shift, square = sums / (rows * versions)
        spread = np.sqrt((square - shift**2).clip(0))
        scale = np.where(spread > 1e-6 * (1 + np.abs(origin)), spread, 1)
        return replace(
            self, mean=(origin + shift).astype(np.float32), scale=scale.astype(np.float32)
        )

    def append_to(self, graph: Graph, rows: str) -> str:
        """Add the standardising to a graph."""
        return graph.add("Div", graph.add("Sub", rows, self.mean), self.scale)

    def scaled(self, values: Floats) -> Floats:
        """Standardise rows in place."""
        values -= self.mean
        values /= self.scale
        return values
