"""Write a study: `results.csv`, its figures, and one page that holds them all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from railsense.papers.studies.results import Results
from railsense.papers.studies.tables import Grid
from railsense.reporting.pages import data_url, write_page
from railsense.spreadsheet import write_csv

PAGE, RESULTS, FIGURES = "study.html", "results.csv", "figures"


@dataclass(frozen=True)
class Plate:
    """A figure that is yet to be drawn, with its file's stem and its caption."""

    name: str
    caption: str
    draw: Callable[[], Figure]


@dataclass(frozen=True)
class Page:
    title: str
    facts: dict[str, str]
    """What was studied, by heading."""
    results: Results
    tables: Sequence[Grid]
    """The first is the summary."""
    plates: Sequence[Plate]
    """The first compares the protocols."""


def write_study(page: Page, folder: Path, *, data_name: str, simulated: bool) -> None:
    """Write into a folder that exists. The page needs no other file."""
    write_csv(page.results.table(), folder / RESULTS)
    (folder / FIGURES).mkdir()
    images = []
    for plate in page.plates:
        path = folder / FIGURES / f"{plate.name}.png"
        # Without parse_math, a dollar sign in a label stays a dollar sign.
        with matplotlib.rc_context({"text.parse_math": False, "font.size": 9}):
            plate.draw().savefig(path, dpi=110)
        images.append((plate.caption, data_url(path.read_bytes(), "image/png")))
    write_page(
        PAGE, folder / PAGE, page=page, images=images, data_name=data_name, simulated=simulated
    )
