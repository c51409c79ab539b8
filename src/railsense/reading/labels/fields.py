"""What label tracks and manifests write alike: a stretch of time, a rail and a label."""

import re
import unicodedata

from railsense.reading.rows import Row, find_column
from railsense.reading.tables.names import key
from railsense.reading.times import parse_stamp
from railsense.reading.units import TIME

_NAMES_A_RAIL = re.compile(r".*(rail|side|channel).*=(l|r|(left|right)(rail)?)")
"""A header and its cell, as in `Which rail` and `left`."""
_SIDES = {"": None, "both": None, "all": None, "l": "left", "r": "right"}


def stretch_of(row: Row) -> tuple[float | None, float | None]:
    """Return a row's start and end in seconds; None for one that it does not give."""
    start, end = _seconds(row, "start"), _seconds(row, "end")
    is_offset = find_column(tuple(row.cells), "end", TIME)[0].startswith("offset")
    if start is None and is_offset and find_column(tuple(row.cells), "duration", TIME)[0]:
        start, end = end, None  # With an onset it is the end, but with a duration the start.
    if start is not None and end is None and (duration := _seconds(row, "duration")) is not None:
        return start, start + duration
    return start, end


def _seconds(row: Row, word: str) -> float | None:
    """Read a number in its column's unit, or minutes and seconds as in 2:05.5."""
    header, unit = find_column(tuple(row.cells), word, TIME)
    if header in ("from", "to") and re.search(r"[^\W\d_]{2}", row[header]):
        return None  # The stops of the run.
    stamp = parse_stamp(row[header]) if re.fullmatch(r"[\d.,]*:[\d:.,]*", row[header]) else None
    value = stamp.seconds if stamp else row.number(header)
    return value and value * (unit.factor if unit and not stamp else 1)


def rail_in(row: Row) -> str | None:
    """Return the one channel that a row holds for; None for all."""
    header = find_column(tuple(row.cells), "rail")[0] or next(
        (it for it, cell in row.cells.items() if _NAMES_A_RAIL.fullmatch(f"{key(it)}={key(cell)}")),
        "",
    )
    side = row[header].lower().removesuffix(" rail")
    return _SIDES.get(side, side)


def tidy(label: str) -> str:
    """Spell a label one way, whatever system and spacing it was typed with."""
    return " ".join(unicodedata.normalize("NFC", label).split())
