"""Folders of results that have no ledger: version 0.1 kept none, and copying may leave it out."""

import hashlib
import os
from pathlib import Path

from railsense.output.ledger import digest

SIGNS = {
    "scan": ("scan.json", b'"format_version"'),
    "compare": ("sites.html", b'<p class="brand">railsense</p>'),
    "study": ("study.html", b'<p class="brand">railsense</p>'),
    "demo": ("sites/sites.html", b"Simulated data."),
    "simulate": ("SIMULATED.txt", b"Simulated by railsense"),
}
"""For each command, a file that it always writes, and words that this file holds."""
HEAD_BYTES = 2**20
TRACKS = ".scan-cache/tracks"
"""Version 0.1 listed the label tracks here, and no other file."""


def holds_results(folder: Path, command: str) -> bool:
    """Return whether `command` has written into this folder before."""
    if command not in SIGNS or not (folder / SIGNS[command][0]).is_file():
        return False
    name, words = SIGNS[command]
    with (folder / name).open("rb") as file:
        return words in file.read(HEAD_BYTES)


def untouched_tracks(folder: Path) -> dict[str, str]:
    """Return the label tracks that are still as version 0.1 wrote them."""
    if not (folder / TRACKS).is_file():
        return {}
    listed = set((folder / TRACKS).read_bytes().split())
    return {
        f"labels/{track.name}": content
        for track in folder.glob("labels/*.txt")
        if (content := digest(track)) and _signature(track) in listed
    }


def _signature(track: Path) -> bytes:
    return hashlib.sha256(os.fsencode(track.name) + b"/" + track.read_bytes()).hexdigest().encode()
