"""Results on stdout, as text or JSON."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import typer


def print_json(value: object) -> None:
    """Print strict JSON; unknown values must already be None."""
    print(json.dumps(value, indent=2, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns, with None as a blank and floats to three decimals at most."""
    cells = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def print_rows(columns: Sequence[str], rows: Sequence[Mapping[str, object]]) -> None:
    """Print these columns of some rows, but for those that are empty in all."""
    filled = [name for name in columns if any(row[name] is not None for row in rows)]
    if filled:
        print_table(filled, ([row[name] for name in filled] for row in rows))


def _cell(value: object) -> str:
    if value is None:
        return ""
    return printable(str(round(value, 3) if isinstance(value, float) else value))


def printable(text: str) -> str:
    """Return a user's text without the characters that would steer the terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def quoted(path: Path) -> str:
    """Return a path as it is typed in a command."""
    text = os.path.join(os.curdir, path) if str(path).startswith("-") else str(path)
    return subprocess.list2cmdline([text]) if os.name == "nt" else shlex.quote(text)


def exit_if_failed(failures: Sequence[str]) -> None:
    """End a batch in which some files failed: their messages, then exit status 1."""
    for message in failures:
        print(f"error: {message}", file=sys.stderr)
    if failures:
        raise typer.Exit(1)
