"""What a study's page holds, and writing it beside `results.csv` and the figures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import polars as pl
from matplotlib.figure import Figure

from railsense.learning.dataset import Dataset
from railsense.learning.table import WindowTable
from railsense.papers.studies import charts
from railsense.papers.studies.answer import Rank, answer, rank
from railsense.papers.studies.results import Results
from railsense.papers.studies.tables import TextTable
from railsense.recording.inputs import Input
from railsense.reporting.pages import data_url, write_page
from railsense.spreadsheet import write_csv

PAGE, RESULTS, FIGURES = "study.html", "results.csv", "figures"
DPI = 160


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
    naming: str
    """Makes a method's name from the fields of its `Setting`."""
    tables: Sequence[TextTable]
    """The first is the summary."""
    comparison: Plate
    plates: dict[str, list[Plate]]
    """The other figures, by heading."""

    @cached_property
    def ranks(self) -> list[Rank]:
        return rank(self.results, self.naming)

    def answer(self) -> list[str]:
        return answer(self.results, self.ranks)

    def table(self) -> pl.DataFrame:
        """Return `results.csv`."""
        return self.results.table({it.setting: it.standing for it in self.ranks})


def facts(
    dataset: Dataset, table: WindowTable, wanted: Input, cut: str, seed: int
) -> dict[str, str]:
    """Describe the data for the page. `cut` says what one window is."""
    classes = [
        f"{label} ({len(set(table.moments[own]))} from {len(set(table.runs[own]))} runs)"
        for number, label in enumerate(dataset.classes)
        for own in [table.y == number]
    ]
    rails = " Each rail is a row, and a window's two rails are averaged." * (
        wanted.per_rail and len(wanted.channels) > 1
    )
    described = {
        "Signal": f"{', '.join(it.name for it in wanted.channels)} at {wanted.rate:g} Hz.{rails}",
        "Windows": f"{cut}: {', '.join(classes)}.",
        "Left out": ", ".join(f"{count} for {why}" for why, count in table.unusable.most_common()),
        "Seed": str(seed),
    }
    return {heading: text for heading, text in described.items() if text}


def comparison(results: Results, by: Sequence[str]) -> Plate:
    """Return the figure of all protocols. `by` names the fields that make its panels and rows."""
    caption = (
        "Quote the blue bars, which are by run. Whiskers are one standard deviation over folds."
    )
    if len(results.protocols) > 1:
        caption += " The grey marks are tests on runs that the method has heard."
    return Plate(
        "comparison", caption, partial(charts.comparison, results, panels=by[0], across=by[1])
    )


def write_study(page: Page, folder: Path, *, data_name: str, simulated: bool) -> None:
    """Write into a folder that exists. The page needs no other file."""
    write_csv(page.table(), folder / RESULTS)
    (folder / FIGURES).mkdir()
    images = {}
    for plate in page.comparison, *(it for own in page.plates.values() for it in own):
        path = folder / FIGURES / f"{plate.name}.png"
        plate.draw().savefig(path, dpi=DPI)
        images[plate.name] = data_url(path.read_bytes(), "image/png")
    write_page(
        PAGE,
        folder / PAGE,
        styles=["study.css"],
        page=page,
        images=images,
        data_name=data_name,
        simulated=simulated,
    )
