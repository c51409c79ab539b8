"""A file's first lines, by their earlier name."""

from pathlib import Path

from railsense.reading.text import Text


def first_lines(path: Path) -> list[str]:
    return [line for line in Text.of(path).head().splitlines() if line.strip()]
