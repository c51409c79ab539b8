"""Label tracks: stretches of one recording, with a text each."""

import re
from pathlib import Path

from railsense.errors import RailsenseError
from railsense.reading.labels.example import Example
from railsense.reading.labels.fields import rail_in, stretch_of, tidy
from railsense.reading.rows import Row, find_column, list_names, read_rows
from railsense.reading.tables.cells import content_of
from railsense.reading.tables.table import Content
from railsense.recording.recording import Report

_TAGS = re.compile(r"\s*\[((?:(?:impact|rough|quiet|(?:left|right) (?:rail|channel))(?:, )?)+)\]$")
"""What a scan's own label tracks add to a label. The last side named is the channel."""


def read_label_track(track: Path, recording: Path, report: Report = str) -> list[Example]:
    """Read Audacity's rows of start, end and text, or a table with such columns under a header.

    Points have no length, so they are left out, and `report` hears of it.
    """
    expect = list_names("start", "end", "duration", "text", "rail")
    rows = read_rows(track, expect=expect, headless=("start", "end", "label"))
    examples, column = [], _text_column(rows)
    for row in rows:
        text = row[column]
        start, end = stretch_of(row)
        if start is None or (end is not None and end < start):
            raise row.error("is not a label. Each needs a start, a later end and a text.")
        tags = _TAGS.search(text)
        sides = re.findall("left|right", tags[1] if tags else "") or [rail_in(row)]
        label = tidy(text[: tags.start()] if tags else text)
        if end is not None and end > max(start, 0) and label:
            examples.append(Example(recording, label, "", None, max(start, 0.0), end, sides[-1]))
    if unused := len(rows) - len(examples):
        report(f"{track}: {unused} label(s) without a length or a text are left out")
    return examples


def _text_column(rows: list[Row]) -> str:
    """The labels stand under a usual name, or else in the only column of text."""
    headers = tuple(rows[0].cells) if rows else ()
    if (named := find_column(headers, "text")[0]) or not rows:
        return named
    texts = {it for it in headers for row in rows[:100] if content_of(row[it]) is Content.TEXT}
    texts.discard(find_column(headers, "rail")[0])
    if len(texts) != 1:
        raise RailsenseError(f"{rows[0].path}: has no column named label. Rename one.")
    return texts.pop()
