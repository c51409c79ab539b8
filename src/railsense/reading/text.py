"""Bytes to text, and the spellings of a number."""

import math
import re
from collections.abc import Iterable
from pathlib import Path

from charset_normalizer import from_bytes

from railsense.errors import RailsenseError
from railsense.recording.limits import MAX_LOADED_BYTES

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
DELIMITERS = ("\t", ";", ",", "|")

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}([,'\s]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}([.'\s]\d{3})+(,\d*)?"),
}


def encoding_of(data: bytes) -> str:
    """Name the first of `ENCODINGS` in which `data` is text."""
    fitting = from_bytes(data, cp_isolation=ENCODINGS, threshold=math.inf)
    return min((match.encoding for match in fitting), key=ENCODINGS.index, default="utf_8")


def read_text(path: Path) -> str:
    """Return a small file's text."""
    if path.stat().st_size > MAX_LOADED_BYTES // 8:
        raise RailsenseError(f"{path}: is over the limit of 256 MiB for a list. Split it.")
    data = path.read_bytes()
    return decode(data, encoding_of(data))


def decode(data: bytes, encoding: str) -> str:
    """Return text without a byte-order mark."""
    return data.decode(encoding, "replace").removeprefix("\ufeff")


def to_number(cell: str, mark: str) -> float | None:
    """Read a number whose decimal mark is `mark`, with or without thousands separators."""
    cell = cell.strip().replace("−", "-")
    if GROUPED[mark].fullmatch(cell):
        cell = re.sub(rf"[^-\d{mark}]", "", cell)
    if mark == "," and "." in cell:
        return None
    cell = cell.replace(mark, ".")
    return float(cell) if _NUMBER.fullmatch(cell) else None


def decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the mark that most cells need in order to be numbers; None if none needs one."""
    lead = sum(
        (to_number(cell, ".") is not None) - (to_number(cell, ",") is not None) for cell in cells
    )
    return "." if lead > 0 else "," if lead < 0 else None
