"""What lies beside recordings in a folder, and is not one."""

import re
from pathlib import Path

from railsense.reading.tables import names
from railsense.reading.text import decode, encoding_of
from railsense.recording.recording import AXES, RAILS

_LITTER = re.compile(r"\..*|~\$.*|__.*__|__MACOSX|thumbs\.db|desktop\.ini|\$RECYCLE\.BIN", re.I)
_DOCUMENTS = frozenset(
    [
        ".md",
        ".rst",
        ".pdf",
        ".doc",
        ".docx",
        ".html",
        ".json",
        ".yaml",
        ".yml",
        ".toml",
        ".ini",
        ".xml",
        ".png",
        ".jpg",
        ".jpeg",
        ".svg",
        ".py",
        ".ipynb",
        ".m",
        ".gpx",
        ".nmea",
        ".kml",
        ".geojson",
        ".rsm",
        ".railsense",
        ".model",
        ".aup3",
        ".tdms_index",
    ]
)
_EXPORT_FILES = re.compile(
    r"(?:(?:total|linear )?acceler(?:ation|ometer)|gyroscope|raw data|location|metadata)\.csv"
)
_LIST_COLUMNS = {"file", "filename", "path", "starts", "ends", "startm", "endm"}
_LABEL_ROW = re.compile(r"[\d.,]+\t[\d.,]+\t([^\t]*)\t?")


def is_litter(path: Path) -> bool:
    """Whether a file is hidden, or was left by an operating system or an office program."""
    return bool(_LITTER.fullmatch(path.name))


def is_document(path: Path) -> bool:
    """Whether a file's name shows that nobody would take it for a recording."""
    return path.suffix.lower() in _DOCUMENTS or path.name.upper() in ("LICENSE", "README")


def is_export_folder(folder: Path) -> bool:
    """Whether a folder holds one recording from phyphox or Sensor Logger."""
    if (folder / "meta" / "time.csv").is_file() or (folder / "meta" / "device.csv").is_file():
        return True
    files = {file.name.lower() for file in folder.iterdir()}
    known = set(filter(_EXPORT_FILES.fullmatch, files))
    return len(known) > 1 and bool(known - {"location.csv", "metadata.csv"})


def first_lines(path: Path) -> list[str]:
    """Return the lines, but for blank ones, in the first few kilobytes of a text file."""
    with path.open("rb") as file:
        head = file.read(4096)
    text = decode(head, encoding_of(head))
    return [line for line in text.splitlines() if line.strip()]


def header_names(line: str) -> list[str]:
    """Split a line at any of the usual delimiters."""
    return [cell.strip(" \"'") for cell in re.split(r"[,;\t|]", line)]


def is_label_track(lines: list[str]) -> bool:
    """Whether these lines are Audacity's: start, end and text, with no header."""
    labels = [_LABEL_ROW.fullmatch(line) for line in lines[:8] if not line.startswith("\\")]
    texts = [label[1] for label in labels if label]
    return len(texts) == len(labels) and any(re.search(r"[^\W\d_eE]", text) for text in texts)


def is_nmea(lines: list[str]) -> bool:
    """Whether these lines are a GPS receiver's sentences."""
    return 2 * sum(bool(re.match(r"\$[A-Z]{4,5},", line)) for line in lines[:8]) > len(lines[:8])


def is_companion(path: Path) -> bool:
    """Whether a text file is a manifest, a label track, a GPS log, a list of places or a note."""
    if not path.is_file():
        return False
    lines = first_lines(path)
    if is_label_track(lines) or is_nmea(lines):
        return True
    for line in lines[:12]:
        if not re.match(r"[-\d.]", line) and len(header := header_names(line)) > 1:
            roles = {names.parse_name(name).role for name in header}
            if roles & {*AXES, *RAILS}:
                return False
            if _is_list(path, {names.key(name) for name in header}, roles):
                return True
    is_table = path.suffix.lower() in (".csv", ".tsv") or sum(map(_is_numbers, lines)) > 2
    return not is_table


def _is_numbers(line: str) -> bool:
    cells = re.split(r"[\s,;|]+", line.strip())
    return 3 * sum(bool(re.fullmatch(r'"?[-+]?[\d.][-+\d.eE]*"?', cell)) for cell in cells) >= len(
        cells
    )


def _is_list(path: Path, keys: set[str], roles: set[str]) -> bool:
    if keys & _LIST_COLUMNS and keys & {"label", "class", "name", "kind"}:
        return True
    has_place = bool(roles & {names.LATITUDE, names.DISTANCE})
    is_named_so = re.search("gps|gnss|location", path.stem.lower()) or keys & {"name", "kind"}
    return has_place and (names.OTHER not in roles or bool(is_named_so))
