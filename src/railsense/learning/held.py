"""DATA in memory: recordings with their labels, in place of a manifest."""

import math
import os
from collections.abc import Iterable, Mapping
from numbers import Real
from pathlib import Path
from typing import Any, TypeAlias

from railsense.errors import RailsenseError
from railsense.reading.labels import Example
from railsense.recording.recording import Recording

Row: TypeAlias = Mapping[str, Any]
"""The columns of a manifest, with `recording` for `file`."""


def read_held(
    rows: Iterable[Row], amount: str | None
) -> tuple[list[Example], dict[Path, Recording]]:
    """Return an example for each row, and the recordings under the paths that stand for them."""
    examples, opened, paths = [], {}, dict[int, Path]()
    for number, row in enumerate(rows, start=1):
        where, recording = f"item {number} of the data", row.get("recording", row.get("file"))
        if isinstance(recording, Recording):
            # Arrays often share a name, and two readings of one file may differ.
            path = paths.setdefault(id(recording), Path(f"{recording.name} (item {number})"))
            opened[path], file = recording, recording.path or path
        elif isinstance(recording, str | os.PathLike):
            path = file = Path(recording)
        else:
            raise RailsenseError(
                f"{where}: needs a recording, which is a Recording or a path. Samples in memory "
                "become a Recording with Recording.from_array(samples, rate)."
            )
        examples.append(_example(row, path, str(file.resolve()), amount, where))
    runs = {it.path: it.run for it in examples}
    for example in (it for it in examples if it.run != runs[it.path] and it.start_s is None):
        raise RailsenseError(f"{example.path}: is given whole in two runs. Give it only once.")
    return examples, opened


def _example(row: Row, path: Path, own_run: str, amount: str | None, where: str) -> Example:
    def text(name: str) -> str | None:
        value = row.get(name)
        if value is not None and not isinstance(value, str | Real):
            raise RailsenseError(f"{where}: its {name} must be a text or a number.")
        return None if value is None or value != value else str(value).strip() or None

    def number(name: str, least: float = 0) -> float | None:
        value = row.get(name)
        if value is None:
            return None
        if not isinstance(value, Real) or not math.isfinite(value) or float(value) < least:
            bound = " of 0 or more" if least == 0 else ""
            raise RailsenseError(f"{where}: its {name} must be a number{bound}, not {value!r}.")
        return float(value)

    label, start_s, end_s = text("label"), number("start_s"), number("end_s")
    if "label" in row and label is None:
        raise RailsenseError(f"{where}: has no label. Fill it in, or remove the item.")
    if end_s is not None and end_s <= (start_s or 0):
        raise RailsenseError(f"{where}: end_s must be later than start_s.")
    if (how_much := number(amount, -math.inf) if amount else None) is None and amount:
        raise RailsenseError(f"{where}: has no {amount}. Give it as a dict with that key.")
    run, fold, channel = text("run") or own_run, text("fold"), text("channel")
    return Example(path, label, run, fold, start_s, end_s, channel, number("speed_kmh"), how_much)
