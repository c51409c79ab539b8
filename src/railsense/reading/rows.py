"""Small tables of text, such as manifests, as people and spreadsheets save them."""

import csv
import io
import statistics
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from railsense.errors import RailsenseError
from railsense.reading.text import DELIMITERS, decimal_mark, read_text, to_number
from railsense.spreadsheet import unguard

Line = tuple[int, list[str]]


@dataclass(frozen=True)
class Row:
    """One row. `row["file"]` is a cell's text, and "" where there is no such column."""

    path: Path
    line: int
    cells: Mapping[str, str]
    """Stripped text by lower-cased, stripped column name."""
    mark: str | None = "."
    """The table's decimal mark; None where nothing in it tells."""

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
        if self.mark is None:
            raise self.error(
                f"{column} is {cell!r}, which may mean {point:g} or {comma:g}. "
                "Write it with a decimal point and no thousands separator."
            )
        return point if self.mark == "." else comma

    def error(self, message: str) -> RailsenseError:
        """Return an error that names this row's file and line."""
        return RailsenseError(f"{self.path}, line {self.line}: {message}")


def read_rows(path: Path, *, expect: Collection[str] = ()) -> list[Row]:
    """Read the rows under a table's header, leaving out titles, empty rows and repeated headers.

    The header is the first line that holds one of the `expect`ed names; failing that, the first
    that is as full as the rows are.
    """
    text = read_text(path)
    delimiter = max((*DELIMITERS, " "), key=lambda mark: _fit(text[:16384], mark, expect))
    try:
        lines = _split(text, delimiter)
    except csv.Error as error:
        raise RailsenseError(f"{path}: is not a table ({error}). Check its quotes.") from None
    if not lines:
        return []
    at = _header(lines, expect)
    header, body = lines[at][1], lines[at + 1 :]
    names = [unguard(cell).lower() for cell in header]
    sample = [cell for _, cells in body[:200] for cell in cells]
    mark = decimal_mark(sample) or _usual_mark(sample, delimiter)
    rows = []
    for line, cells in body:
        named = zip(names, map(unguard, cells + [""] * len(names)), strict=False)
        row = Row(path, line, {name: cell for name, cell in named if name}, mark)
        if any(cells[len(names) :]):
            raise row.error(
                f"has more cells than the header has names. Quote text that holds {delimiter!r}."
            )
        if cells != header:
            rows.append(row)
    for name in filter(None, names):
        if names.count(name) > 1 and name in expect:
            raise RailsenseError(f"{path}: has two columns named {name}. Rename one.")
    return rows


def _usual_mark(cells: list[str], delimiter: str) -> str | None:
    """Settle a table in which every number, such as 1,234, reads both ways."""
    if not any("," in cell and to_number(cell, ",") is not None for cell in cells):
        return "."
    return "," if delimiter == ";" else None


def _split(text: str, delimiter: str) -> list[Line]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    lines = ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    return [(number, cells) for number, cells in lines if any(cells) and not _is_comment(cells)]


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#") and not any(cells[1:])


def _fit(text: str, delimiter: str, expect: Collection[str]) -> tuple[bool, int, bool, float]:
    """Rank a delimiter: by the expected names that it sets apart, then by even rows."""
    lines = _split(text, delimiter)
    if not lines:
        return False, 0, False, 0
    at = _header(lines, expect)
    header = lines[at][1]
    even = statistics.fmean(len(cells) == len(header) for _, cells in lines[at:])
    found = sum(cell.lower() in expect for cell in header)
    return found > 0 or len(header) > 1, found, delimiter != " ", even


def _header(lines: list[Line], expect: Collection[str]) -> int:
    head = [cells for _, cells in lines[:100]]
    found = [sum(cell.lower() in expect for cell in cells) for cells in head]
    if any(found):
        return found.index(max(found))
    filled = [sum(map(bool, cells)) for cells in head]
    usual = statistics.median_high(filled)
    return next(at for at, count in enumerate(filled) if count >= usual)
