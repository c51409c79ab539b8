"""How a text table is written: its delimiter, its decimal mark, its header and its first row."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from railsense.errors import RailsenseError
from railsense.reading.tables.names import OTHER, key, parse_name
from railsense.reading.tables.stamps import stamp_kind
from railsense.reading.tables.table import Kind, check_width
from railsense.reading.text import decimal_mark, to_number
from railsense.reading.units import parse_unit

SPACES = " "
COMMENT = ("#", "%", "//")
MISSING = frozenset(["", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-", "inf", "-inf"])
SAMPLE_LINES = 16

_MOST_SETTINGS = 40
_SOURCE = re.compile(r"(?:sensor|device)(?:type|id|name)?|type|source|axis|channel|node|unit")
_PLAIN = re.compile(r"[-+]?\d+(?:[.,]\d*)?(?:[eE][-+]?\d+)?", re.ASCII)


@dataclass(frozen=True)
class Dialect:
    """What it takes to read a table's rows."""

    delimiter: str
    marks: tuple[str | None, ...]
    """Each column's decimal mark; None where the first rows hold whole numbers only."""
    kinds: tuple[Kind, ...]
    width: int
    """Cells in a row, with any empty ones after the last column."""
    header: tuple[str, ...] | None
    """May name more columns than most rows fill, such as a last one for comments."""
    skip: int
    """Lines before the first row."""
    quoted: bool


def split(line: str, delimiter: str) -> list[str]:
    """Return a line's cells, stripped and unquoted."""
    if delimiter == SPACES:
        line = " ".join(line.split())
    cells = line.split(delimiter)
    if '"' in line:
        cells = next(
            csv.reader([line.replace("\r", "")], delimiter=delimiter, skipinitialspace=True)
        )
    return [cell.strip(" \t\r\0") for cell in cells]


def cell_kind(cell: str) -> Kind | None:
    """Return what a cell holds, or None if it is empty."""
    if _PLAIN.fullmatch(cell):
        return Kind.NUMBER
    if cell.lower() in MISSING:
        return None
    if to_number(cell, ".") is not None or to_number(cell, ",") is not None:
        return Kind.NUMBER
    return stamp_kind(cell) or Kind.TEXT


def sniff(path: Path, lines: Sequence[str]) -> Dialect | None:
    """Find the table in a file's first lines; None if they hold no rows of numbers.

    The last lines show what a row looks like, so that any titles may stand above the header.
    """
    sample = _last_rows(lines)
    for delimiter in _delimiters(sample):
        rows = [split(line, delimiter) for line in sample]
        width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
        check_width(path, width)
        rows = [row for row in rows if len(row) == width]
        kinds = [_usual_kind(column) for column in zip(*rows, strict=True)]
        first = _first_row(lines, delimiter, kinds) if Kind.NUMBER in kinds else None
        if first is None:
            continue
        used = max(at for at, kind in enumerate(kinds) if kind) + 1
        header, skip = _header(lines[:first], delimiter, used, width)
        if header is None and delimiter == "," and width == 2 and _is_one_column(lines, first):
            continue
        _check_one_source(path, header or (), rows)
        kinds = kinds[: len(header) if header else used]
        numbers = [
            cells if kind is Kind.NUMBER else ()
            for cells, kind in zip(zip(*rows, strict=True), kinds, strict=False)
        ]
        return Dialect(
            delimiter,
            _marks(path, numbers, delimiter),
            tuple(kind or Kind.NUMBER for kind in kinds),
            width,
            header,
            skip,
            quoted=any('"' in line for line in sample),
        )
    return None


def _last_rows(lines: Sequence[str]) -> list[str]:
    rows: list[str] = []
    for line in reversed(lines):
        if re.search(r"(?<![^\W\d_])\d", line) and not line.startswith(COMMENT):
            rows.append(line)
        if len(rows) == SAMPLE_LINES:
            break
    return rows[::-1]


def _delimiters(sample: list[str]) -> list[str]:
    """List the likely delimiters, best first. The last serves for a single column."""
    if not sample:
        return []
    common = [
        mark for mark in ";\t|," if 2 * sum(mark in line.strip() for line in sample) > len(sample)
    ]
    middle = sample[len(sample) // 2]

    def numbers(delimiter: str) -> int:
        return sum(-1 if cell_kind(cell) is Kind.TEXT else 1 for cell in split(middle, delimiter))

    if common[:1] == [","] and (" " not in middle or numbers(",") >= numbers(SPACES)):
        return [",", ";"]
    if common and common[0] != ",":
        return common[:1]
    ending = [mark for mark in ";," if middle.strip().endswith(mark)]
    return [SPACES] if len(middle.split()) > 1 else ending or [";"]


def _usual_kind(cells: Sequence[str]) -> Kind | None:
    if all(map(_PLAIN.fullmatch, cells)):
        return Kind.NUMBER
    kinds = [kind for kind in map(cell_kind, reversed(cells)) if kind]
    return max(kinds, key=kinds.count, default=None)


def _first_row(lines: Sequence[str], delimiter: str, kinds: Sequence[Kind | None]) -> int | None:
    """Find the first line that looks like a row, and is not a setting above the header."""
    used = max(at for at, kind in enumerate(kinds) if kind) + 1
    first, is_under_header = None, False
    for number, line in enumerate(lines):
        if first is not None and (is_under_header or number > first + _MOST_SETTINGS):
            break
        if _is_row(line, delimiter, kinds, used):
            first = number if first is None else first
        elif _are_names(names := _names(line, delimiter), used) and _known(names):
            first, is_under_header = None, True
    return first


def _is_row(line: str, delimiter: str, kinds: Sequence[Kind | None], used: int) -> bool:
    cells = split(line, delimiter)
    if not used <= len(cells) <= len(kinds) or line.startswith(COMMENT):
        return False
    found = [(cell_kind(cell), kind) for cell, kind in zip(cells, kinds, strict=False)]
    fitting = sum(own is kind is not Kind.TEXT for own, kind in found if own)
    wrong = any(own is Kind.TEXT and kind is not Kind.TEXT for own, kind in found)
    return fitting >= min(2, kinds.count(Kind.NUMBER)) and not wrong


def _check_one_source(path: Path, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Rows of several sensors in turn would read as one signal at a multiple of the rate."""
    for name, cells in zip(header, zip(*rows, strict=True), strict=False):
        turns = sum(one != other for one, other in pairwise(cells))
        if _SOURCE.fullmatch(key(name)) and turns >= 2 * len(set(cells)):
            raise RailsenseError(
                f"{path}: column {name} shows that its rows come from several sensors in turn. "
                "Save a file per sensor, or a column per channel."
            )


def _header(
    above: Sequence[str], delimiter: str, used: int, width: int
) -> tuple[tuple[str, ...] | None, int]:
    """Return the names above the rows, with any line of units, and the lines to skip."""
    lines = [_names(line, delimiter) for line in above]
    candidates = [
        at
        for at, names in enumerate(lines)
        if _are_names(names, used) and not (at and all(map(_is_unit, names)))
    ]
    if not candidates:
        return None, len(above)
    at = max(reversed(candidates), key=lambda at: (len(lines[at]) >= used, _known(lines[at])))
    names = [""] * (used - len(lines[at])) + lines[at]  # R leaves its row numbers bare.
    below = lines[at + 1 :]
    units = next((line for line in below if any(line) and all(map(_is_unit, line))), [])
    units = [unit.strip("()[]-") for unit in units] + [""] * len(names)
    header = tuple(
        f"{name} ({unit})" if unit and not parse_name(name).unit else name
        for name, unit in zip(names, units, strict=False)
    )
    flawed_rows = (
        number
        for number in range(at + 1, len(above))
        if len(split(above[number], delimiter)) == width
        and Kind.NUMBER in map(cell_kind, lines[number])
    )
    return header, next(flawed_rows, len(above))


def _are_names(names: Sequence[str], used: int) -> bool:
    kinds = {cell_kind(name) for name in names if not (name.isdigit() and len(name) < 3)}
    if kinds - {None} != {Kind.TEXT}:
        return False
    if len(names) < used:
        return len(names) == used - 1 == _known(names) > 1
    return used == 1 or any(names[1:])


def _known(names: Sequence[str]) -> int:
    return sum(parse_name(name).role != OTHER for name in names if name)


def _names(line: str, delimiter: str) -> list[str]:
    line = re.sub(r"^(?:#+|%|//) *(?=[^,;\t])", "", line)
    if delimiter == SPACES and '"' not in line:
        return re.findall(r"\S+(?: [xyzXYZ](?= [(\[]))?(?: [(\[][^)\]]*[)\]])?", line)
    names = split(line, delimiter)
    while names and not names[-1]:
        names.pop()
    return names


def _is_unit(cell: str) -> bool:
    known = ("", "-", "V", "mV", "Pa", "hPa", "uT", "µT", "°C", "LSB", "counts")
    return cell in known or cell[0] + cell[-1] in ("()", "[]") or parse_unit(cell) is not None


def _is_one_column(lines: Sequence[str], first: int) -> bool:
    """Whether `1,25` is one number: it stands under a single name, and has no sign or point."""
    named = first > 0 and len(lines[first - 1].split(",")) == 1 and bool(lines[first - 1].strip())
    return named and all(_PLAIN.fullmatch(line.strip()) for line in lines[first : first + 8])


def _marks(path: Path, columns: Sequence[Sequence[str]], delimiter: str) -> tuple[str | None, ...]:
    """Return each column's decimal mark. One that does not show its own has the others'."""
    if delimiter == "," and not any("," in cell for cells in columns for cell in cells):
        return (".",) * len(columns)
    own = list(map(decimal_mark, columns))
    usual = "," if "," in own else "." if "." in own else None
    for cells in () if usual else columns:  # Every number is whole, or looks like 1,234 or 1.234.
        marked = [cell for cell in cells if "," in cell or "." in cell]
        if marked and any(len(cell.lstrip("-")) == 3 for cell in cells):
            raise RailsenseError(
                f"{path}: the mark in {marked[0]!r} may be a decimal mark or a thousands "
                "separator. Save the table without thousands separators."
            )
        usual = usual or next(("," if "," in cell else "." for cell in marked), None)
    return tuple(mark or usual for mark in own)
