"""What a page needs in order to show marks, and to make new ones."""

from collections.abc import Sequence
from typing import Any

from pydantic import TypeAdapter

from railsense.history import marks as rules
from railsense.history.marks import Mark, place_marks
from railsense.history.marks_file import COLUMNS
from railsense.history.subject import Subject
from railsense.model.labels import RESERVED, UNKNOWN
from railsense.reading.options import ReadOptions
from railsense.recording.recording import RAILS
from railsense.spreadsheet import FORMULA

_READING = TypeAdapter(ReadOptions)


def marking_data(
    subject: Subject, own: Sequence[Mark], classes: Sequence[str], window_s: float
) -> dict[str, Any]:
    """Return a page's `sources` and `review`. The subject's targets are the page's items."""
    marks = [*subject.inherited, *own]
    places = place_marks(marks, subject.targets)
    return {
        "sources": [
            {
                "name": source.name,
                "file": source.path or "",
                "fingerprint": source.fingerprint or "",
                "read_with": ""
                if source.reading == ReadOptions()
                else _READING.dump_json(source.reading, exclude_defaults=True).decode(),
            }
            for source in subject.sources
        ],
        "review": {
            "classes": classes,
            "normal": subject.normal,
            "window_s": window_s,
            "unknown": UNKNOWN,
            "reserved": RESERVED,
            "rails": RAILS,
            "formula": FORMULA,
            "columns": COLUMNS,
            "slack_s": rules.SLACK_S,
            "least_likeness": rules.LEAST_LIKENESS,
            "inherited": as_rows(subject.inherited),
            "placed": {mark.id: at for mark, at in zip(marks, places, strict=True) if at},
        },
    }


def as_rows(marks: Sequence[Mark]) -> list[dict[str, Any]]:
    """Return marks as a page and its server exchange them."""
    return [mark.model_dump(mode="json") for mark in marks]
