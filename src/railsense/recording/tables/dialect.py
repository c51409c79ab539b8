"""How a text table is written: its delimiter, its decimal mark, its header and its first row."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from railsense.errors import RailsenseError
from railsense.recording.tables.stamps import stamp_kind
from railsense.recording.tables.table import Kind, check_width
from railsense.recording.text import decimal_mark, to_number
from railsense.recording.units import parse_unit

SPACES = " "
COMMENT = ("#", "%", "//")
MISSING = frozenset(["", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-", "inf", "-inf"])
SAMPLE_LINES = 16

_PLAIN = re.compile(r"[-+]?\d+(?:[.,]\d*)?(?:[eE][-+]?\d+)?")


@dataclass(frozen=True)
class Dialect:
    """What it takes to read a table's rows."""

    delimiter: str
    mark: str | None
    """The decimal mark; None where the first rows hold whole numbers only."""
    kinds: tuple[Kind, ...]
    width: int
    """Cells in a row, with any empty ones after the last column."""
    header: tuple[str, ...] | None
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
        header = _header(lines[:first], delimiter, used, width)
        if header is None and delimiter == "," and width == 2 and _is_one_column(lines, first):
            continue
        kinds = kinds[: len(header) if header else used]
        numbers = [
            cell
            for row in rows
            for cell, kind in zip(row, kinds, strict=False)
            if kind is Kind.NUMBER
        ]
        return Dialect(
            delimiter,
            _mark(path, numbers, delimiter),
            tuple(kind or Kind.NUMBER for kind in kinds),
            width,
            header,
            first,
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
    kinds = [kind for kind in map(cell_kind, reversed(cells)) if kind]
    return max(kinds, key=kinds.count, default=None)


def _first_row(lines: Sequence[str], delimiter: str, kinds: Sequence[Kind | None]) -> int | None:
    used = max(at for at, kind in enumerate(kinds) if kind) + 1
    for number, line in enumerate(lines):
        cells = split(line, delimiter)
        if not used <= len(cells) <= len(kinds) or line.startswith(COMMENT):
            continue
        found = [(cell_kind(cell), kind) for cell, kind in zip(cells, kinds, strict=False)]
        fitting = sum(own is kind is not Kind.TEXT for own, kind in found if own)
        wrong = sum(own is Kind.TEXT and kind is not Kind.TEXT for own, kind in found)
        if fitting >= min(2, kinds.count(Kind.NUMBER)) and not wrong:
            return number
    return None


def _header(above: Sequence[str], delimiter: str, used: int, width: int) -> tuple[str, ...] | None:
    """Return the nearest line of names above the rows, with any line of units joined to it."""
    units = None
    for line in reversed(above):
        names = _names(line, delimiter)
        if len(names) == used - 1 > 1 and not units and all(names) and delimiter != SPACES:
            names = (
                ["", *names] if "." not in line and _all_text(names) else names
            )  # R's row names.
        if units is None and any(names) and all(map(_is_unit, names)):
            units = [name.strip("()[]") for name in names] + [""] * width
        elif len(names) >= used and _all_text(names) and (any(names[1:]) or used == 1):
            pairs = zip(names[:width], units or [""] * width, strict=False)
            return tuple(f"{name} ({unit})" if unit else name for name, unit in pairs)
    return None


def _names(line: str, delimiter: str) -> list[str]:
    line = re.sub(r"^(?:#+|%|//) *(?=[^,;\t])", "", line)
    if delimiter == SPACES and '"' not in line:
        return re.findall(r"\S+(?: [xyzXYZ](?= [(\[]))?(?: [(\[][^)\]]*[)\]])?", line)
    names = split(line, delimiter)
    while names and not names[-1]:
        names.pop()
    return names


def _all_text(names: Sequence[str]) -> bool:
    kinds = [cell_kind(name) for name in names]
    return Kind.TEXT in kinds and 2 * kinds.count(Kind.NUMBER) < len(kinds)


def _is_unit(cell: str) -> bool:
    known = ("", "-", "V", "mV", "Pa", "hPa", "uT", "µT", "°C", "LSB", "counts")
    return cell in known or cell[0] + cell[-1] in ("()", "[]") or parse_unit(cell) is not None


def _is_one_column(lines: Sequence[str], first: int) -> bool:
    """Whether `1,25` is one number: it stands under a single name, and has no sign or point."""
    named = first > 0 and len(lines[first - 1].split(",")) == 1 and bool(lines[first - 1].strip())
    return named and all(_PLAIN.fullmatch(line.strip()) for line in lines[first : first + 8])


def _mark(path: Path, numbers: Sequence[str], delimiter: str) -> str | None:
    commas = [cell for cell in numbers if "," in cell]
    if not commas:
        return "." if any("." in cell for cell in numbers) else None
    mark = decimal_mark(numbers)
    if mark is None and delimiter != ";" and len(commas) < len(numbers) / 2:
        raise RailsenseError(
            f"{path}: {commas[0]!r} may hold a decimal comma or a thousands separator. "
            "Save the table without thousands separators, and with decimal points."
        )
    return mark or ","
