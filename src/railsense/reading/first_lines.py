"""What a text file holds, to judge by its first lines.

This needs much of `tables/`, so it is imported only once a text file turns up.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from railsense.errors import RailsenseError
from railsense.reading.folders import Holds
from railsense.reading.rows import find_column, leading_numbers
from railsense.reading.stated import preamble, read_stated
from railsense.reading.tables import names
from railsense.reading.tables.cells import content_of, to_number
from railsense.reading.tables.dialect import header_names, split
from railsense.reading.tables.table import Content
from railsense.reading.text import Text
from railsense.reading.units import DISTANCE, TIME
from railsense.recording.recording import AXES, RAILS

_NMEA = re.compile(r"\$[A-Z]{2}(?:RMC|GGA|GLL|GSV|GSA|TXT)[,;\t]")
_STARTS_A_ROW = re.compile(r'[ "]*(?:[-+.]?\d|\$)')
_FIRST_LINES, _LAST_LINES = 60, 8
"""Of a file's head: where its header may stand, and where its rows surely are."""


def text_holds(path: Path) -> Holds:
    """Tell by its first lines what a file holds. A table that is in doubt counts as a signal."""
    try:
        head = Text.of(path).head().replace("\0", "") if path.is_file() else ""
    except RailsenseError:
        return Holds.SIGNAL  # Its reader will say what is wrong.
    if re.search(r"<(?:\w+:)?gpx[\s>]", head):
        return Holds.GPX
    stated = read_stated(preamble(head.encode()))
    lines = [line for line in head.split("\n", _FIRST_LINES)[:_FIRST_LINES] if line.strip()]
    last = [line for line in head.rsplit("\n", _LAST_LINES)[-_LAST_LINES:] if line.strip()] or [""]
    headers = (line for line in lines if not _STARTS_A_ROW.match(line))
    for header in [stated.names] if stated.names else headers:
        if (holds := _by_header(header, last[len(last) // 2], path)) is not None:
            return holds
    if _NMEA.search(head):
        return Holds.NMEA
    if _are_labels(lines):
        return Holds.LABELS
    is_table = ".csv" in path.name.lower() or path.suffix.lower() in (".tsv", ".lvm")
    return Holds.SIGNAL if is_table or sum(map(_is_numbers, last)) > 2 else Holds(0)


def _by_header(line: str, row: str, path: Path) -> Holds | None:
    """Return None unless the line is a header that tells. `row` is a line from further down."""
    delimiter = max("\t;|,", key=line.count) if re.search("[\t;|,]", line) else " "
    header = tuple(header_names(line[:4096], delimiter))
    roles = {names.parse_name(name).role for name in header}
    words = {word for word in names.LIST_COLUMNS if find_column(header, word, TIME)[0]}
    is_prose = delimiter == " " and 2 * (len(roles) - 1 + len(words)) < len(header)
    if len(header) < 2 or is_prose:
        return None
    positions = Holds.POSITIONS if {names.LATITUDE, names.LONGITUDE} <= roles else Holds(0)
    if roles & {*AXES, *RAILS}:
        return Holds.SIGNAL | positions
    cells = zip(header, split(row, delimiter), strict=False)
    numeric = {name for name, cell in cells if content_of(cell) is Content.NUMBER}
    names_a_file = "file" in words and find_column(header, "file")[0] not in numeric
    if names_a_file and (len(words) > 1 or names.TIME not in roles):
        return Holds.FILES
    if {"start", "text"} <= words and words & {"end", "duration"}:
        return Holds.LABELS
    measured = {names.parse_name(name).role for name in numeric}
    has_place = positions or names.DISTANCE in roles or find_column(header, "start", DISTANCE)[1]
    is_named_so = "name" in words or re.search("gps|gnss|location", path.stem.lower())
    if has_place and (is_named_so or names.OTHER not in measured or names.HAS_FIX in roles):
        return positions
    return Holds.SIGNAL | positions if positions else None


def _are_labels(lines: Sequence[str]) -> bool:
    """Whether the rows are a start, an end that is no earlier, and a text or a class's number."""
    rows = list(filter(_STARTS_A_ROW.match, lines))
    ends = []
    for delimiter, (start, end, *texts) in filter(None, map(leading_numbers, rows)):
        first, last = (to_number(it.replace(",", "."), ".") or 0 for it in (start, end))
        is_text = any(content_of(it) is Content.TEXT for it in texts[:1])
        is_class = delimiter == "\t" and len(texts) == 1 and texts[0].isdigit() and last > first
        if 0 <= last >= first and (is_text or (is_class and "." in start + end)):
            ends.append(last)
    # In rows of a time, a signal and a class, the second number would not keep rising.
    falls = sum(later < end for end, later in pairwise(ends))
    return len(ends) > len(rows) / 2 and falls <= 3 + len(ends) / 5


def _is_numbers(line: str) -> bool:
    cells = re.split(r"[\s,;|]+", line.strip())
    numbers = sum(bool(re.fullmatch(r'"?[-+]?[\d.][-+\d.eE]*"?', cell)) for cell in cells)
    return 3 * numbers >= len(cells)
