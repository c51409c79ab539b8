"""What a folder holds: which of its files are recordings, and what the others are."""

import re
from collections.abc import Iterator
from enum import Flag, auto
from pathlib import Path

_LITTER = re.compile(r"\..*|~\$.*|__.*__|__MACOSX|thumbs\.db|desktop\.ini|\$RECYCLE\.BIN", re.I)
_DOCUMENT = re.compile(
    r"licen[sc]e|readme|.*\.(?:md|rst|pdf|docx?|html|json|ya?ml|toml|ini|xml|png|jpe?g|svg|py|ipynb"
    r"|m|gpx|nmea|kml|geojson|rsm|railsense|model|aup3|tdms_index)",
    re.IGNORECASE,
)
_EXPORT_FILES = re.compile(
    r"(?:(?:total|linear )?acceler(?:ation|ometer)|gyroscope|raw data|location|metadata)\.csv"
)


class Holds(Flag):
    """What a text file holds. A note holds none of these."""

    SIGNAL = auto()
    POSITIONS = auto()
    NMEA = auto()
    GPX = auto()
    LABELS = auto()
    """Stretches of one recording, with a text each."""
    FILES = auto()
    """A manifest."""


def is_document(path: Path) -> bool:
    """Whether a file's name shows that nobody would take it for a recording."""
    return bool(_DOCUMENT.fullmatch(path.name.removesuffix(".gz")))


def walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Yield the files in and under a folder, sorted, with a phone's export as its folder.

    What is hidden, left by an office program or written by a scan is passed over.
    """
    seen.add(folder.resolve())
    paths = sorted(path for path in folder.iterdir() if not _LITTER.fullmatch(path.name))
    known = {path.name.lower() for path in paths if _EXPORT_FILES.fullmatch(path.name.lower())}
    is_phyphox = any((folder / "meta" / name).is_file() for name in ("time.csv", "device.csv"))
    if is_phyphox or (len(known) > 1 and known - {"location.csv", "metadata.csv"}):
        yield folder
        return
    for path in paths:
        if not path.is_dir():
            yield path
        elif path.resolve() not in seen and not (path / "scan.json").exists():
            yield from walk(path, seen)
