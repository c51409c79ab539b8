"""Recognise a recording again after it was renamed or moved."""

import hashlib
from pathlib import Path

SAMPLED_BYTES = 1 << 16


def fingerprint(path: Path) -> str:
    """Return a digest of a file's size, start, middle and end. It takes no longer for a large one.

    An export folder is known by its largest file, so that notes may be put beside that.
    The first letter keeps a spreadsheet from reading the digest as a number.
    """
    if path.is_dir():
        files = (file for file in path.rglob("*") if file.is_file())
        path = max(files, key=lambda file: (file.stat().st_size, file.name))
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for offset in (0, size // 2, max(0, size - SAMPLED_BYTES)):
            file.seek(offset)
            digest.update(file.read(SAMPLED_BYTES))
    return f"r{digest.hexdigest()[:15]}"
