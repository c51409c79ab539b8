"""Alignments that an earlier comparison worked out, so that one more pass costs only its own."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from railsense import __version__
from railsense.arrays import Floats


class Memo:
    """Results of pure functions of arrays, by a digest of their arguments."""

    def __init__(self, path: Path | None = None) -> None:
        self._stored: dict[str, Floats] = {}
        self._used: dict[str, Floats] = {}
        if path:  # What cannot be read is worked out again.
            with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(path) as stored:
                self._stored = dict(stored)

    def call(self, function: Callable[..., Floats], *arrays: Floats) -> Floats:
        digest = hashlib.sha256(f"{__version__} {function.__qualname__}".encode())
        for array in arrays:
            digest.update(str(array.shape).encode())
            digest.update(np.ascontiguousarray(array).data)
        key = digest.hexdigest()[:32]
        known = self._used.get(key, self._stored.get(key))
        self._used[key] = function(*arrays).astype(np.float32) if known is None else known
        return self._used[key].astype(float)

    def write(self, path: Path) -> None:
        """Store the results that were asked for this time."""
        np.savez(path, allow_pickle=False, **self._used)
