"""How a text table is written: its delimiter, its header, its first row and its decimal marks."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from railsense.errors import RailsenseError
from railsense.reading.tables.cells import (
    PLAIN,
    WORD_READERS,
    content_of,
    decimal_mark,
    may_be_thousands,
)
from railsense.reading.tables.names import LATITUDE, OTHER, key, parse_name
from railsense.reading.tables.table import Content, check_width
from railsense.reading.units import parse_unit

SPACES = " "
DELIMITERS = {";": "semicolons", "\t": "tabs", "|": "bars", ",": "commas", SPACES: "spaces"}
COMMENT = re.compile(r' *"?(?:#(?!N/A)|%|//|; ?(?=[A-Za-z][^;]*$))')
SAMPLE_LINES = 16

_MOST_SETTINGS = 40
_SIDES = {"N/S": ("", "n", "s", "north", "south"), "E/W": ("", "e", "w", "east", "west")}
_SOURCE = re.compile(r"(?:sensor|device)(?:type|id|name)?|type|source|axis|channel|node|unit")
_AROUND_NAMES = re.compile(
    r"^[\s#%/;\"]*(?:headers?|columns|fields|data format)\"?(?::|[,;\t]) *(?:\"(?=%))?"
    r"|%(?:int|float)\((\w+)\)\"?|^ *(?:#+|%|//) *(?=[^,;\t])|^;(?=[^;]*$)",
    re.IGNORECASE,
)
"""What makes a comment of a header, as in `# ax`, `;Headers, ax` or `%float(ax)`."""


@dataclass(frozen=True)
class Dialect:
    """What it takes to read a table's rows."""

    delimiter: str
    names: tuple[str, ...]
    """One for each column; "" where the file gives none."""
    contents: tuple[Content, ...]
    spellings: tuple[str | None, ...]
    """For each column: of numbers, the decimal mark if it shows; of times, an example."""
    width: int
    """Cells in a row, with any empty ones after the last column."""
    header: tuple[str, ...] | None
    """As written. May name more columns than most rows fill, such as a last one for comments."""
    skip: int
    """Lines before the first row."""
    units: tuple[str, ...] = ()
    """From a line under the header."""
    quoted: bool = False


def split(line: str, delimiter: str) -> list[str]:
    """Return a line's cells, stripped and unquoted."""
    if delimiter == SPACES:
        line = " ".join(line.split())
    cells = line.split(delimiter)
    if '"' in line:
        line = line.replace("\r", "")[: csv.field_size_limit()]
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip(" \t\r\0") for cell in cells]


def header_names(line: str, delimiter: str) -> list[str]:
    """Return the names that a line would give if it were the header."""
    line = _AROUND_NAMES.sub(r"\1", line)
    if delimiter == SPACES and '"' not in line:
        return re.findall(r"\S+(?: [xyzXYZ](?= [(\[]))?(?: [(\[][^)\]]{0,40}[)\]])?", line)
    names = split(line, delimiter)
    while names and not names[-1]:
        names.pop()
    return names


def find_header(lines: Sequence[str], knows: Callable[[str], object]) -> tuple[int, str] | None:
    """Find the line, and the delimiter, that give the most names which the caller `knows`."""
    counts = {
        (at, delimiter): len({name for name in header_names(line, delimiter) if knows(name)})
        for at, line in enumerate(lines[:100])
        for delimiter in DELIMITERS
        if delimiter in line or delimiter == ","
    }
    best = max(counts, key=lambda it: counts[it] - (it[1] == SPACES) * 1.5, default=None)
    return best if best and counts[best] else None


@lru_cache(maxsize=64)
def plain_dialect(header: str) -> Dialect | None:
    """Return the commonest dialect, if this line suits it: known names, commas, plain numbers."""
    names = tuple(header.rstrip("\r").split(","))
    roles = {parse_name(name).role for name in names}
    is_bare = all(name == name.strip() and content_of(name) is Content.TEXT for name in names)
    needs_a_look = roles & set(WORD_READERS) or any(_SOURCE.fullmatch(key(it)) for it in names)
    if needs_a_look or not is_bare or _roles(names) < 2 or re.search(r'["#%;\t|]', header):
        return None
    width = len(names)
    return Dialect(",", names, (Content.NUMBER,) * width, (".",) * width, width, names, 1)


def sniff(path: Path, lines: Sequence[str]) -> Dialect | None:
    """Find the table in a file's first lines; None if they hold no rows of numbers.

    The last lines show what a row looks like, so that any titles may stand above the header.
    """
    sample = _last_rows(lines)
    for delimiter in _delimiters(sample):
        rows = [split(line, delimiter) for line in sample]
        width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
        check_width(path, width)
        columns = list(zip(*(row for row in rows if len(row) == width), strict=True))
        contents = list(map(_usual_content, columns))
        if not set(contents) - {None, Content.TEXT}:
            continue
        used = max(at for at, content in enumerate(contents) if content) + 1
        first = _first_row(lines, delimiter, contents, used)
        if first is None:
            continue
        header, units, skip = _header(lines[:first], delimiter, used, width)
        if header is None and delimiter == "," and width == 2 and _is_one_column(lines, first):
            continue
        names = _with_sides((header or ("",) * used)[:width], columns)
        _check_one_source(path, names, columns)
        settled = tuple(map(_settle, names, contents))
        spellings = _spellings(path, settled, columns, delimiter)
        quoted = any('"' in line for line in sample)
        return Dialect(delimiter, names, settled, spellings, width, header, skip, units, quoted)
    return None


def _last_rows(lines: Sequence[str]) -> list[str]:
    rows: list[str] = []
    for line in reversed(lines):
        if re.search(r"(?<![^\W\d_])\d", line) and not COMMENT.match(line):
            rows.append(line)
        if len(rows) == SAMPLE_LINES:
            break
    return rows[::-1]


def _delimiters(sample: list[str]) -> list[str]:
    """List the likely delimiters, best first. The last serves for a single column."""
    if not sample:
        return []
    common = [
        mark for mark in ";\t|," if 2 * sum(mark in line.rstrip() for line in sample) > len(sample)
    ]
    middle = sample[len(sample) // 2]

    def numbers(delimiter: str) -> int:
        return sum(-1 if content_of(it) is Content.TEXT else 1 for it in split(middle, delimiter))

    if common[:1] == [","] and (" " not in middle or numbers(",") >= numbers(SPACES)):
        return [",", ";"]
    if common and common[0] != ",":
        return [common[0], *[SPACES] * (common[0] == "\t")]
    ending = [mark for mark in ";," if middle.strip().endswith(mark)]
    return [SPACES] if len(middle.split()) > 1 else ending or [";"]


def _usual_content(cells: Sequence[str]) -> Content | None:
    contents = [content for content in map(content_of, reversed(cells)) if content]
    return max(contents, key=contents.count, default=None)


def _with_sides(names: tuple[str, ...], columns: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """Beside positions, a column of N or S and one of E or W are hemispheres under any name."""
    if LATITUDE not in (parse_name(name).role for name in names):
        return names
    sides = {}
    for at, cells in enumerate(columns):
        for side, words in _SIDES.items():
            if any(cells) and all(cell.lower() in words for cell in cells):
                sides[at] = side
    is_pair = sorted(sides.values()) == sorted(_SIDES)
    return tuple(sides.get(at, name) for at, name in enumerate(names)) if is_pair else names


def _settle(name: str, content: Content | None) -> Content:
    """A name can tell that text stands for numbers, or that times are in UTC."""
    if parse_name(name).role in WORD_READERS and content not in (Content.NUMBER, None):
        return Content.WORDS
    in_utc = {Content.TIME: Content.UTC_TIME, Content.DATE: Content.UTC_DATE}
    content = content or Content.NUMBER
    return in_utc.get(content, content) if "utc" in key(name) else content


def _first_row(
    lines: Sequence[str], delimiter: str, contents: Sequence[Content | None], used: int
) -> int | None:
    """Find the first line that looks like a row, and is not a setting above the header."""
    first, is_under_header = None, False
    telling = [content for content in contents if content not in (None, Content.TEXT)]
    for number, line in enumerate(lines):
        if first is not None and (is_under_header or number > first + _MOST_SETTINGS):
            break
        cells = split(line, delimiter)
        pairs = [(content_of(cell), usual) for cell, usual in zip(cells, contents, strict=False)]
        fitting = sum(own is usual is not Content.TEXT for own, usual in pairs if own)
        has_stray_text = any(own is Content.TEXT is not usual for own, usual in pairs)
        is_row = used <= len(cells) and fitting >= min(2, len(telling)) and not has_stray_text
        if is_row and not COMMENT.match(line) and (is_under_header or len(cells) <= len(contents)):
            first = number if first is None else first
        elif _are_names(names := header_names(line, delimiter), used) and _roles(names):
            first, is_under_header = None, True
    return first


def _header(
    above: Sequence[str], delimiter: str, used: int, width: int
) -> tuple[tuple[str, ...] | None, tuple[str, ...], int]:
    """Return the names above the rows, any line of units, and the lines to skip."""
    lines = [header_names(line, delimiter) for line in above]
    candidates = [
        at
        for at, names in enumerate(lines)
        if _are_names(names, used) and not (at and all(map(_is_unit, names)))
    ]
    if not candidates:
        return None, (), len(above)
    at = max(reversed(candidates), key=lambda at: (len(lines[at]) >= used, _roles(lines[at])))
    names = [""] * (used - len(lines[at])) + lines[at]
    units = next((line for line in lines[at + 1 :] if any(line) and all(map(_is_unit, line))), [])
    flawed_rows = (
        number
        for number in range(at + 1, len(above))
        if len(split(above[number], delimiter)) == width
        and Content.NUMBER in map(content_of, lines[number])
    )
    return tuple(names), tuple(it.strip("()[]-") for it in units), next(flawed_rows, len(above))


def _are_names(names: Sequence[str], used: int) -> bool:
    contents = {content_of(name) for name in names if not (name.isdigit() and len(name) < 3)}
    if contents - {None} != {Content.TEXT}:
        return False
    if len(names) >= used:
        return used == 1 or any(names[1:])
    # R writes no name over its row numbers.
    lacks_one, all_known = len(names) == used - 1, _roles(names) == len(names)
    return lacks_one and all_known and len(names) > 1


def _roles(names: Sequence[str]) -> int:
    """Count the different things that some names are known to mean."""
    return len({parse_name(name).role for name in names if name} - {OTHER})


def _is_unit(cell: str) -> bool:
    known = ("", "-", "V", "mV", "Pa", "hPa", "uT", "µT", "°C", "LSB", "counts")
    return cell in known or cell[0] + cell[-1] in ("()", "[]") or parse_unit(cell) is not None


def _is_one_column(lines: Sequence[str], first: int) -> bool:
    """Whether `1,25` is one number: it stands under a single name, and has no sign or point."""
    named = first > 0 and len(lines[first - 1].split(",")) == 1 and bool(lines[first - 1].strip())
    return named and all(PLAIN.fullmatch(line.strip()) for line in lines[first : first + 8])


def _check_one_source(path: Path, names: Sequence[str], columns: Sequence[Sequence[str]]) -> None:
    """Rows of several sensors in turn would read as one signal at a multiple of the rate."""
    roles = {parse_name(name).role for name in names}
    for name, cells in zip(names, columns, strict=False):
        turns = sum(one != other for one, other in pairwise(cells))
        is_log = LATITUDE in roles and "az" not in roles
        if _SOURCE.fullmatch(key(name)) and turns >= 2 * len(set(cells)) and not is_log:
            raise RailsenseError(
                f"{path}: column {name} shows that its rows come from several sensors in turn. "
                "Save a file per sensor, or a column per channel."
            )


def _spellings(
    path: Path, contents: Sequence[Content], columns: Sequence[Sequence[str]], delimiter: str
) -> tuple[str | None, ...]:
    """A column of numbers that does not show its own decimal mark has the others'."""
    pairs = list(zip(contents, columns, strict=False))
    numbers = [cells if content is Content.NUMBER else () for content, cells in pairs]
    commas = any("," in cell for cells in numbers for cell in cells)
    own = [decimal_mark(cells) if commas or delimiter != "," else "." for cells in numbers]
    usual = "," if "," in own else "." if "." in own else None
    for doubtful in () if usual else filter(None, map(may_be_thousands, numbers)):
        raise RailsenseError(
            f"{path}: the mark in {doubtful!r} may be a decimal mark or a thousands "
            "separator. Save the table without thousands separators."
        )
    points = any("." in cell for cells in numbers for cell in cells)
    usual = usual or ("," if commas else "." if points else None)
    return tuple(
        (mark or usual)
        if content is Content.NUMBER
        else next((cell for cell in cells if content_of(cell) is _usual_content(cells)), None)
        for mark, (content, cells) in zip(own, pairs, strict=True)
    )
