"""What a folder holds: which of its files are recordings, and what the others are."""

import re
from collections.abc import Iterator, Sequence
from enum import Flag, auto
from pathlib import Path

from railsense.errors import RailsenseError
from railsense.reading.rows import find_column, leading_numbers
from railsense.reading.stated import preamble, read_stated
from railsense.reading.tables import names
from railsense.reading.tables.cells import content_of, to_number
from railsense.reading.tables.dialect import COMMENT, header_names
from railsense.reading.tables.table import Content
from railsense.reading.text import Text
from railsense.recording.recording import AXES, RAILS

_LITTER = re.compile(r"\..*|~\$.*|__.*__|__MACOSX|thumbs\.db|desktop\.ini|\$RECYCLE\.BIN", re.I)
_DOCUMENT = re.compile(
    r"licen[sc]e|readme|.*\.(?:md|rst|pdf|docx?|html|json|ya?ml|toml|ini|xml|png|jpe?g|svg|py|ipynb"
    r"|m|gpx|nmea|kml|geojson|rsm|railsense|model|aup3|tdms_index)",
    re.IGNORECASE,
)
_EXPORT_FILES = re.compile(
    r"(?:(?:total|linear )?acceler(?:ation|ometer)|gyroscope|raw data|location|metadata)\.csv"
)
_NMEA = re.compile(r"\$[A-Z]{2}(?:RMC|GGA|GLL|GSV|GSA|TXT)[,;\t]")
_HEADER_LINES = 40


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


def walk(folder: Path, seen: set[Path] | None = None) -> Iterator[Path]:
    """Yield the files in and under a folder, sorted, with a phone's export as its folder.

    What is hidden, left by an office program or written by a scan is passed over.
    """
    seen = (seen or set()) | {folder.resolve()}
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


def text_holds(path: Path) -> Holds:
    """Tell by its first lines what a file holds. A table that is in doubt counts as a signal."""
    try:
        head = Text.of(path).head().replace("\0", "") if path.is_file() else ""
    except RailsenseError:
        return Holds.SIGNAL  # Its reader will say what is wrong.
    if re.search(r"<(?:\w+:)?gpx[\s>]", head):
        return Holds.GPX
    stated = read_stated(preamble(head.encode()))
    lines = [line for line in head.split("\n", 4 * _HEADER_LINES)[:-1] or [head] if line.strip()]
    lines += head.rpartition("\n")[2:] if len(lines) < _HEADER_LINES else []
    for line in [stated.names] if stated.names else lines[:_HEADER_LINES]:
        if not re.match(r'[ "]*[-+.]?\d', line) and (holds := _by_header(line, path)) is not None:
            return holds
    if _NMEA.search(head):
        return Holds.NMEA
    if _are_labels(lines[:_HEADER_LINES]):
        return Holds.LABELS
    is_table = ".csv" in path.name.lower() or path.suffix.lower() in (".tsv", ".lvm")
    return Holds.SIGNAL if is_table or sum(map(_is_numbers, lines)) > 2 else Holds(0)


def _by_header(line: str, path: Path) -> Holds | None:
    """Return None unless the line is a header that tells."""
    delimiter = max("\t;|,", key=line.count) if re.search("[\t;|,]", line) else " "
    header = tuple(header_names(line[:4096], delimiter))
    if len(header) < 2 or (delimiter == " " and Content.NUMBER in map(content_of, header)):
        return None
    roles = {names.parse_name(name).role for name in header}
    is_located = {names.LATITUDE, names.LONGITUDE} <= roles
    positions = Holds.POSITIONS if is_located else Holds(0)
    is_prose = delimiter == " " and len(roles - {names.OTHER, names.NO_SIGNAL}) < 2
    has = {
        word
        for word in ("file", "label", "text", "start", "end", "duration")
        if find_column(header, word)[0]
    }
    if roles & {*AXES, *RAILS} and not is_prose:
        return Holds.SIGNAL | positions
    if "file" in has and len(has) > 1 and (delimiter != " " or len(header) < 2 * len(has)):
        return Holds.FILES
    is_timed = find_column(header, "start", "s")[0] and has & {"end", "duration"}
    if is_timed and not is_prose:
        return Holds.LABELS
    is_named_so = (
        re.search("gps|gnss|location", path.stem.lower()) or find_column(header, "name")[0]
    )
    is_placed = is_located or names.DISTANCE in roles or find_column(header, "start", "m")[1]
    is_list = names.OTHER not in roles or is_named_so or names.HAS_FIX in roles
    if is_placed and is_list and not is_prose:
        return positions
    return Holds.SIGNAL | positions if is_located else None


def _are_labels(lines: Sequence[str]) -> bool:
    """Whether the rows are a start, an end that is no earlier, and a text or a class's number."""
    rows = [it for it in lines if not COMMENT.match(it) and re.match(r'[ "]*[-.]?\d', it)]
    fitting = 0
    for delimiter, (start, end, *texts) in filter(None, map(leading_numbers, rows)):
        first, last = (to_number(it.replace(",", "."), ".") or 0 for it in (start, end))
        is_text = any(content_of(it) is Content.TEXT for it in texts[:1])
        is_class = delimiter == "\t" and len(texts) == 1 and texts[0].isdigit() and last > first
        fitting += 0 <= last >= first and (is_text or (is_class and "." in start + end))
    return fitting > len(rows) / 2


def _is_numbers(line: str) -> bool:
    cells = re.split(r"[\s,;|]+", line.strip())
    numbers = sum(bool(re.fullmatch(r'"?[-+]?[\d.][-+\d.eE]*"?', cell)) for cell in cells)
    return 3 * numbers >= len(cells)
