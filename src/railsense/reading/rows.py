"""Small lists, such as manifests and label tracks, as rows of text that know their line."""

import csv
import io
import re
import statistics
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from railsense.errors import RailsenseError
from railsense.reading.tables import names
from railsense.reading.tables.cells import content_of, decimal_mark, may_be_thousands, to_number
from railsense.reading.tables.dialect import (
    COMMENT,
    DELIMITERS,
    SPACES,
    find_header,
    header_names,
    split,
)
from railsense.reading.tables.table import Content
from railsense.reading.text import Text
from railsense.reading.units import TIME, Unit, parse_unit
from railsense.spreadsheet import unguard

Record = tuple[int, list[str]]


@dataclass(frozen=True)
class Row:
    """One row. `row["file"]` is a cell's text, and "" where there is no such column."""

    path: Path
    line: int
    cells: Mapping[str, str]
    """Stripped text by lower-cased, stripped column name."""
    marks: Mapping[str, str | None]
    """Each column's decimal mark; None where nothing in the table tells."""

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def __contains__(self, column: str) -> bool:
        return column in self.cells

    def number(self, column: str) -> float | None:
        """Return a cell as a number, or None if it is empty."""
        cell = self[column]
        if not cell:
            return None
        point, comma = to_number(cell, "."), to_number(cell, ",")
        if point is None and comma is None:
            raise self.error(f"{column} is {cell!r}, which is not a number.")
        if point is None or comma is None or point == comma:
            return comma if point is None else point
        if self.marks[column] is None:
            raise self.error(
                f"{column} is {cell!r}, which may mean {point:g} or {comma:g}. Write it without "
                "a thousands separator, or with more or fewer than three decimals."
            )
        return point if self.marks[column] == "." else comma

    def error(self, message: str) -> RailsenseError:
        """Return an error that names this row's file and line."""
        return RailsenseError(f"{self.path}, line {self.line}: {message}")


@lru_cache(maxsize=256)
def find_column(
    headers: tuple[str, ...], word: str, quantity: str | None = None
) -> tuple[str, Unit | None]:
    """Return the header that is the best name for one of `LIST_COLUMNS`, or "", and its unit.

    A column with a unit is the one only if that is a unit of `quantity`.
    """
    found = {}
    for header in reversed(headers):
        for text, spelled in names.spellings(header[:200]):
            unit = parse_unit(spelled or header)
            is_bare = not spelled or (":" in spelled and quantity == TIME)  # As in "start (mm:ss)"
            if unit.name == quantity if unit else is_bare:
                found[names.key(text), unit is None] = header, unit
    wanted = ((name, bare) for bare in (False, True) for name in names.LIST_COLUMNS[word].split())
    return next((found[it] for it in wanted if it in found), ("", None))


def list_names(*words: str) -> set[str]:
    """Return every name of some of `LIST_COLUMNS`."""
    return {name for word in words for name in names.LIST_COLUMNS[word].split()}


def read_rows(
    source: Path | Text, *, expect: Collection[str] = (), headless: Sequence[str] = ()
) -> list[Row]:
    """Read the rows under a table's header, leaving out titles, empty rows and repeated headers.

    The header is the line that holds most of the `expect`ed names; failing that, the first that is
    as full as the rows are. A list whose rows start with two numbers needs no header if `headless`
    names its columns.
    """
    text = source if isinstance(source, Text) else Text.of(source)
    whole, wanted = text.whole().replace("\0", ""), set(map(names.key, expect))

    def knows(name: str) -> bool:
        return any(names.key(it) in wanted for it, _ in names.spellings(name[:200]))

    lines = whole[:16_384].split("\n")
    if headless:
        lines = lines[: next((at for at, it in enumerate(lines) if leading_numbers(it)), None)]
    at, delimiter = find_header(lines, knows) or (-1, "")
    header = header_names(lines[at], delimiter) if delimiter else []
    if headless and sum(map(knows, header)) < 2:
        rest = whole.split("\n", len(lines))[-1]
        found = leading_numbers(rest.partition("\n")[0])
        delimiter, header = found[0] if found else "\t", list(headless)
        # Above the first good row stand titles, and perhaps a row that is badly written.
        numbered = (Content.NUMBER in map(content_of, split(it, delimiter)[:2]) for it in lines)
        at = [*(it and delimiter != SPACES for it in numbered), True].index(True) - 1
    delimiter = delimiter or max(DELIMITERS, key=lambda it: sum(it in line for line in lines))
    records = [it for it in _records(text.path, whole, delimiter) if it[0] > at + 1]
    if not header and records:
        filled = [sum(map(bool, cells)) for _, cells in records[:100]]
        at = filled.index(statistics.median_high(filled))
        header, records = records[at][1], records[at + 1 :]
    return _rows(text.path, header, records, delimiter, knows_names=list(filter(knows, header)))


def leading_numbers(line: str) -> tuple[str, list[str]] | None:
    """Return the delimiter and the cells of a line that starts with two numbers or times."""
    for delimiter in filter(line.__contains__, "\t;|, "):
        cells = header_names(line[:1000], delimiter)
        if len(cells) > 1 and {*map(content_of, cells[:2])} <= {Content.NUMBER, Content.TIME}:
            return None if COMMENT.match(line) else (delimiter, cells)
    return None


def _records(path: Path, text: str, delimiter: str) -> list[Record]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        records = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
        if records and text.count('"') % 2 and "\n" in "".join(records[-1][1]):
            raise csv.Error("a quote is never closed")
    except csv.Error as error:
        raise RailsenseError(f"{path}: is not a table ({error}). Check its quotes.") from None
    return [(line, cells) for line, cells in records if any(cells) and not _is_comment(cells)]


def _is_comment(cells: Sequence[str]) -> bool:
    """A name may start with #. Audacity starts a row of frequencies with a backslash."""
    is_marked = COMMENT.match(cells[0]) and (
        not any(cells[1:]) or re.match(r"\W+ |#\d+\.", cells[0])
    )
    return bool(is_marked) or cells[0] == "\\"


def _rows(
    path: Path, header: list[str], records: list[Record], delimiter: str, knows_names: list[str]
) -> list[Row]:
    titles = [unguard(cell).lower() for cell in header]
    for name in knows_names:
        if titles.count(name.lower()) > 1:
            raise RailsenseError(f"{path}: has two columns named {name.lower()}. Rename one.")
    marks: dict[str, str | None] = {}
    rows = []
    for line, cells in records:
        if delimiter == SPACES:  # The last column takes the rest of the line.
            cells = [*cells[: len(titles) - 1], " ".join(cells[len(titles) - 1 :]).strip()]
        named = zip(titles, map(unguard, cells + [""] * len(titles)), strict=False)
        row = Row(path, line, {name: cell for name, cell in named if name}, marks)
        if any(cells[len(titles) :]):
            raise row.error(
                f"has more cells than the header has names. Quote text that holds {delimiter!r}."
            )
        if cells[: len(header)] != header:
            rows.append(row)
    columns = {name: [row[name] for row in rows[:1000]] for name in titles}
    everything = [cell for cells in columns.values() for cell in cells[:200]]
    shown = decimal_mark(everything)
    commas = any("," in cell and to_number(cell, ",") is not None for cell in everything)
    usual = shown or ("." if not commas else "," if delimiter == ";" else None)
    for name, cells in columns.items():
        # Whoever writes 310 without decimals does not write 12.400 for 12.4.
        doubtful = may_be_thousands(cells)
        is_open = doubtful and (not shown or (shown in doubtful and doubtful.endswith("0")))
        marks[name] = None if is_open else decimal_mark(cells) or usual
    return rows
