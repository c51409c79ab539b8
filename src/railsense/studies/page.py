"""Write a study: `results.csv`, its figures, and one page that holds them all."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import matplotlib
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from railsense import __version__
from railsense.spreadsheet import write_csv
from railsense.studies.results import Results
from railsense.studies.tables import Grid

PAGE, RESULTS, FIGURES = "study.html", "results.csv", "figures"
STYLE = {"text.parse_math": False, "font.size": 9, "savefig.dpi": 110}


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


def write_study(page: Page, folder: Path, cautions: Iterable[str]) -> None:
    """Write into a folder that exists. The page needs no other file."""
    write_csv(page.results.table(), folder / RESULTS)
    (folder / FIGURES).mkdir()
    images = []
    for plate in page.plates:
        path = folder / FIGURES / f"{plate.name}.png"
        with matplotlib.rc_context(STYLE):
            plate.draw().savefig(path)
        images.append((plate.caption, b64encode(path.read_bytes()).decode()))
    loader = PackageLoader(__package__, "")
    template = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    html = template.get_template(PAGE).render(
        page=page, images=images, cautions=cautions, version=__version__
    )
    (folder / PAGE).write_text(html, encoding="utf-8")
