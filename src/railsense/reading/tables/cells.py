"""What one cell says: a number in any spelling, a time, a position or a receiver's word."""

import math
import re
from collections.abc import Callable, Sequence

from railsense.reading.tables import names
from railsense.reading.tables.table import GARBLED, Content
from railsense.reading.times import parse_stamp

MISSING = frozenset(["", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-", "inf", "-inf"])
PLAIN = re.compile(r"[-+]?\d+(?:[.,]\d*)?(?:[eE][-+]?\d+)?", re.ASCII)
GROUPED = {
    ".": re.compile(r"[-+]?[1-9][0-9]{0,2}([,'\s][0-9]{3})+(\.[0-9]*)?"),
    ",": re.compile(r"[-+]?[1-9][0-9]{0,2}([.'\s][0-9]{3})+(,[0-9]*)?"),
}
"""Numbers with thousands separators, by their decimal mark."""
NEGATIVE = r"^(?:\(([0-9][0-9.,' ]*)\)|([0-9][0-9.,' ]*)-)$"
"""As accountants' formats write it: (1.5) or 1.5-."""

_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_ANGLE = re.compile(r"([-+NSEW]?) *(\d+(?:\.\d+)?(?:[^\w.]+\d+(?:\.\d+)?){0,2})[^\w.]*([NSEW]?)")


def to_number(cell: str, mark: str) -> float | None:
    """Read a number whose decimal mark is `mark`, with or without thousands separators."""
    cell = re.sub(NEGATIVE, r"-\1\2", cell.strip().replace("−", "-"))
    if GROUPED[mark].fullmatch(cell):
        cell = re.sub(rf"[^-\d{mark}]", "", cell)
    if mark == "," and "." in cell:
        return None
    cell = cell.replace(mark, ".")
    return float(cell) if _NUMBER.fullmatch(cell) and abs(float(cell)) < GARBLED else None


def decimal_mark(cells: Sequence[str]) -> str | None:
    """Return the mark that most cells need in order to be numbers; None if none needs one."""
    lead = sum(
        (to_number(cell, ".") is not None) - (to_number(cell, ",") is not None) for cell in cells
    )
    return "." if lead > 0 else "," if lead < 0 else None


def may_be_thousands(cells: Sequence[str]) -> str | None:
    """Return a cell such as 1.012 from among whole numbers such as 987, if there is one."""
    marked = (cell for cell in cells if re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", cell))
    is_mixed = any(re.fullmatch(r"[-+]?\d{3}", cell) for cell in cells)
    return next(marked, None) if is_mixed and not decimal_mark(cells) else None


def content_of(cell: str) -> Content | None:
    """Return what a cell holds, or None if it is empty."""
    if PLAIN.fullmatch(cell):
        return Content.NUMBER
    if cell.lower() in MISSING:
        return None
    if to_number(cell, ".") is not None or to_number(cell, ",") is not None:
        return Content.NUMBER
    stamp = parse_stamp(cell)
    if stamp is None or stamp.to_the_minute:
        return Content.TEXT
    if stamp.seconds is None:
        return Content.DAY
    if stamp.day:
        return Content.UTC_DATE if stamp.zone else Content.DATE
    return Content.UTC_TIME if stamp.zone else Content.TIME


def to_degrees(cell: str) -> float | None:
    """Read an angle such as 33.861S, S 33° 51.66' or -33°51'39.6"."""
    found = _ANGLE.fullmatch(cell.strip().upper().replace(",", ".").replace("º", "°")[:60])
    if found is None:
        return None
    parts = [float(part) for part in re.findall(r"[\d.]+", found[2])]
    degrees = sum(part / 60**at for at, part in enumerate(parts))
    is_negative = {found[1], found[3]} & set("-SW")
    return None if max(parts[1:], default=0) >= 60 else -degrees if is_negative else degrees


def _side(cell: str) -> float | None:
    return {"N": 1, "E": 1, "S": -1, "W": -1}.get(cell.strip()[:1].upper())


def _leading_count(cell: str) -> float:
    return float(found[0]) if (found := re.match(r" *[0-9]+", cell)) else math.nan


def _has_fix(cell: str) -> float:
    return not re.fullmatch(r"no(ne|fix|tvalid)?|invalid|v(oid)?|false|0", names.key(cell))


WORD_READERS: dict[str, Callable[[str], float | None]] = {
    names.LATITUDE: to_degrees,
    names.LONGITUDE: to_degrees,
    names.NORTH_SOUTH: _side,
    names.EAST_WEST: _side,
    names.SATELLITES: _leading_count,
    names.HAS_FIX: _has_fix,
}
"""For the columns whose text stands for a number; None for a cell that cannot be read."""
