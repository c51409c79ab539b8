"""CSV in which text stays text when a spreadsheet opens it."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

# A spreadsheet runs a cell that starts like this, unless an apostrophe comes first.
# Leading apostrophes are part of the pattern so that `unguard` undoes `guard` exactly.
FORMULA = r"'*\s*[=+\-@\t\r]"


def guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if re.match(FORMULA, text) else text


def unguard(text: str) -> str:
    """Return the text that `guard` was given."""
    return text[1:] if re.match(f"'{FORMULA}", text) else text


def write_csv(table: "pl.DataFrame", path: Path) -> None:
    """Write a table with its text and its header guarded, and empty cells for what is unknown."""
    import polars as pl

    text = pl.col(pl.String, pl.Categorical).cast(pl.String)
    cells = table.fill_nan(None).with_columns(text.str.replace(f"^({FORMULA})", "'$1"))
    cells.rename(guard).write_csv(path)
