"""Keep the label tracks of an output folder in step with its scan, without losing corrections."""

import hashlib
import os
from pathlib import Path

from railsense.errors import warn
from railsense.output import staged_file


class Tracks:
    """A ledger holds the digest of each track as a scan wrote it. Any other file is the user's."""

    def __init__(self, folder: Path, ledger: Path) -> None:
        self._folder, self._ledger = folder, ledger
        self._earlier = set(ledger.read_bytes().split()) if ledger.is_file() else set()
        self._written: set[bytes] = set()

    def spare_edited(self, stage: Path) -> None:
        """Take out of `stage` the new tracks that would replace a corrected one."""
        for new in sorted(stage.iterdir()):
            self._written.add(_digest(new))
            old = self._folder / new.name
            if self._earlier and old.is_file() and not self._is_untouched(old):
                new.unlink()
                warn(f"{old}: was edited, so it is kept. Move it away to get this scan's track.")

    def remove_stale(self) -> None:
        """Remove the tracks that only an earlier scan wrote."""
        stale = self._earlier - self._written
        for path in self._folder.glob("*.txt"):
            if path.is_file() and _digest(path) in stale:
                path.unlink()
        with staged_file(self._ledger) as ledger:
            ledger.write_bytes(b"\n".join(sorted(self._written)))

    def _is_untouched(self, track: Path) -> bool:
        return (digest := _digest(track)) in self._earlier or digest in self._written


def _digest(track: Path) -> bytes:
    return hashlib.sha256(os.fsencode(track.name) + b"/" + track.read_bytes()).hexdigest().encode()
