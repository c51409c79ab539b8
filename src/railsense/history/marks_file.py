"""`marks.csv`: read as a spreadsheet may have saved it, and replaced whole or not at all."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from pydantic import ValidationError

from railsense.errors import RailsenseError
from railsense.history.marks import Mark, merged
from railsense.output import staged_file
from railsense.reading.rows import Row, read_rows
from railsense.reading.text import Text, read_text
from railsense.recording.recording import RAILS
from railsense.spreadsheet import guard

MARKS = "marks.csv"
COLUMNS = tuple(Mark.model_fields)
_NUMBERS = ("start_m", "start_s", "end_s")
_NEEDED = tuple(name for name, field in Mark.model_fields.items() if field.is_required())
_NO_ROWS = re.compile(r"(.*marked_at.*)?[\s,;]*")
_WRITE_DATE = "Write it as year-month-day, such as 2026-03-31."
_DATE = re.compile(r"(\d{1,4})([-./])(\d\d?)\2(\d{1,4})( 0?0:00(:00)?)?")


def read_marks(folders: Iterable[Path]) -> list[Mark]:
    """Return the marks of all these folders, oldest first. A folder need not have any."""
    paths = (folder / MARKS for folder in dict.fromkeys(folders))
    return merged(*(read_marks_file(path) for path in paths if path.exists()))


def read_marks_file(path: Path) -> list[Mark]:
    """Return a file's marks, or fail on the first row that is none."""
    return [mark for mark, _ in _read(path)]


def is_marks_file(path: Path) -> bool:
    """Return whether a file begins like a table of marks, which would also pass for a manifest."""
    is_table = path.suffix.lower() == ".csv" and path.is_file()
    return is_table and "marked_at" in Text.of(path).head(4096)


def add_marks(folder: Path, marks: Sequence[Mark]) -> list[Mark]:
    """Merge marks into a folder's file, and return all of its marks once they are on the disk.

    Any number of threads and processes may do this at once. A damaged file is left as it is.
    """
    path = folder / MARKS
    with staged_file(path) as draft:
        rows = _read(path) if path.exists() else []
        after = merged((mark for mark, _ in rows), marks)
        _write(draft, after, {mark.id: row.cells for mark, row in rows})
    return after


def _read(path: Path) -> list[tuple[Mark, Row]]:
    try:
        rows = read_rows(path, expect=COLUMNS)
        if not rows and not _NO_ROWS.fullmatch(read_text(path)):
            raise RailsenseError(f"{path}: is not a table of marks.")
        if missing := [name for name in _NEEDED if rows and name not in rows[0]]:
            raise RailsenseError(f"{path}: has no column {missing[0]}.")
        read = [(_mark(row), row) for row in rows]
        first: dict[str, Mark] = {}
        for mark, row in read:
            if first.setdefault(mark.id, mark) != mark:
                raise row.error(f"has the id of another mark, {mark.id}. Change a digit of it.")
        return read
    except RailsenseError as error:
        raise RailsenseError(
            f"{error} The file is left as it is. Correct it, or move it away."
        ) from None


def _mark(row: Row) -> Mark:
    cells: dict[str, object] = {name: row[name] for name in COLUMNS if row[name]}
    cells |= {name: row.number(name) for name in _NUMBERS if row[name]}
    cells |= {"mark": row["mark"].lower(), "repaired_on": _date(row)}
    if row["channel"].lower() in RAILS:
        cells["channel"] = row["channel"].lower()
    try:
        return Mark.model_validate(cells)
    except ValidationError as error:
        raise row.error(f"is no mark ({explain(error)}).") from None


def explain(error: ValidationError) -> str:
    """Return the first thing that is wrong with a mark."""
    first = error.errors()[0]
    message = first["msg"].removeprefix("Value error, ")
    return ": ".join([*(part for part in first["loc"] if isinstance(part, str)), message])


def _date(row: Row) -> str | None:
    """Return `repaired_on` as year-month-day; a spreadsheet saves dates in its own order."""
    if not (match := _DATE.fullmatch(row["repaired_on"])):
        if row["repaired_on"]:
            raise row.error(f"repaired_on is {row['repaired_on']!r}. {_WRITE_DATE}")
        return None
    first, middle, last = (int(match[at]) for at in (1, 3, 4))
    if len(match[1]) == 4:
        return f"{first}-{middle:02}-{last:02}"
    if match[2] != "." and first != middle and max(first, middle) <= 12:
        raise row.error(
            f"repaired_on is {match[0]!r}, in which either number may be the month. {_WRITE_DATE}"
        )
    day, month = (middle, first) if middle > 12 else (first, middle)
    return f"{2000 + last % 100}-{month:02}-{day:02}"


def _write(path: Path, marks: Sequence[Mark], old: Mapping[str, Mapping[str, str]]) -> None:
    """Columns that a person has added stay, after ours."""
    columns = list(dict.fromkeys([*COLUMNS, *(name for cells in old.values() for name in cells)]))
    # Without the byte order mark, Excel misreads UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(guard, columns))
        for mark in marks:
            cells = {**old.get(mark.id, {}), **mark.model_dump(mode="json")}
            row = (cells.get(name) for name in columns)
            writer.writerow(guard(cell) if isinstance(cell, str) else cell for cell in row)
