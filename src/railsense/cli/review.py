"""`railsense review`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import railsense


def command(
    folder: Annotated[
        Path, Argument(metavar="DIR", help="A folder that `scan` or `compare` wrote.")
    ],
    files: Annotated[
        list[Path] | None,
        Option(
            "--import",
            metavar="FILE",
            help="Merge the marks that were downloaded from a page, and end. May be repeated.",
        ),
    ] = None,
    port: Annotated[
        int | None,
        Option(min=0, max=65535, metavar="N", help="By default 8470, or any free one."),
    ] = None,
    browser: Annotated[bool, Option(help="Open the page in your browser.")] = True,
) -> None:
    """Look, listen and mark in your browser. The marks are kept in DIR/marks.csv."""
    marks = folder / "marks.csv"
    if files:
        print(f"New marks: {railsense.import_marks(folder, files)}. All are in {marks}")
        return

    def announce(address: str) -> None:
        print(f"Review: {address}\nMarks go to {marks} at once. Press Ctrl+C to end.", flush=True)

    railsense.review(folder, port=port, browser=browser, on_ready=announce)
