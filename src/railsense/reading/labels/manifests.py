"""Manifests: a row for each file, or stretch of a file, with its label."""

import os
import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path

from railsense.errors import RailsenseError
from railsense.reading.labels.example import Example
from railsense.reading.labels.fields import rail_in, stretch_of, tidy
from railsense.reading.rows import Row, find_column, list_names, read_rows
from railsense.reading.tables.cells import content_of
from railsense.reading.tables.names import key
from railsense.reading.tables.table import Content
from railsense.reading.units import SPEED
from railsense.track.units import KMH

_BOUND = re.compile(r"(?:(?P<of>.*?)start|begin|onset|end|from).*?(?P<place>k?m|lat\w*|lon\w*)?")
"""A header that may be the start or the end of a stretch."""


def read_manifest(path: Path, amount: str | None) -> list[Example]:
    """Read a table with a row for each example."""
    rows = read_rows(path, expect=list_names("file", "label", "run", "fold", "start", "end"))
    headers = tuple(rows[0].cells) if rows else ()
    columns = {word: find_column(headers, word)[0] for word in ("file", "label", "run", "fold")}
    needed = ["file", "label"] if amount is None or columns["label"] else ["file"]
    if amount is not None:
        columns["amount"] = next((it for it in headers if key(it) == key(amount)), "")
        needed.append("amount")
    for word in (word for word in needed if rows and not columns[word]):
        raise RailsenseError(
            f"{path}: has no column named {amount if word == 'amount' else word}; its columns are "
            f"{', '.join(headers)}. A manifest starts with the line file,label."
        )
    needed += ["fold"] * any(row[columns["fold"]] for row in rows)
    examples = [_example(row, columns, needed) for row in rows]
    if not any(it.start_s is not None or it.end_s is not None for it in examples):
        _check_untimed(rows, is_repeated=len({it.path for it in examples}) < len(examples))
    return examples


def _check_untimed(rows: list[Row], *, is_repeated: bool) -> None:
    """Refuse stretches that are not given in seconds. A place may only say where a clip is from."""
    for header, cell in rows[0].cells.items() if rows else ():
        found = _BOUND.fullmatch(key(header))
        is_bound = found and (is_repeated or not found["place"])
        if found and found["of"]:  # As in clip_start, which needs a clip_end to count.
            is_bound = is_bound and key(header).replace("start", "end") in map(key, rows[0].cells)
        if is_bound and content_of(cell) in (Content.NUMBER, Content.TIME):
            raise RailsenseError(
                f"{rows[0].path}: the column {header} is not in seconds, so its stretches cannot "
                "be used. Add start_s and end_s; or rename it, if labels hold for whole files."
            )


def _example(row: Row, columns: Mapping[str, str], needed: Iterable[str]) -> Example:
    for word in (word for word in needed if not row[columns[word]]):
        raise row.error(f"has no {word}. Fill it in, or remove the row.")
    start, end = stretch_of(row)
    if (start or 0) < 0 or (end is not None and end <= (start or 0)):
        raise row.error("start_s must be 0 or more, and end_s must be later than start_s.")
    header, unit = find_column(tuple(row.cells), "speed", SPEED)
    speed = row.number(header) if unit else None
    if (speed or 0) < 0:
        raise row.error(f"{header} must be 0 or more.")
    return Example(
        _file(row, row[columns["file"]]),
        tidy(row[columns["label"]]) or None,
        row[columns["run"]],
        row[columns["fold"]].removesuffix(".0").removesuffix(",0") or None,
        start,
        end,
        rail_in(row),
        speed * round(unit.factor * KMH, 9) if speed and unit else speed,
        row.number(columns.get("amount", "")),
    )


def _file(row: Row, name: str) -> Path:
    """A manifest made on Windows or a Mac may spell a path otherwise than this system does."""
    others = (unicodedata.normalize(form, name.replace("\\", "/")) for form in ("NFC", "NFD"))
    for spelling in (name, *others):
        if os.path.exists(path := row.path.parent / spelling):
            return path
    raise row.error(
        f"there is no file {name}. Paths are relative to the manifest's folder, "
        f"{row.path.parent.resolve()}."
    )
