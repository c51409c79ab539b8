"""What the Matplotlib figures of studies and notebooks share."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from railsense.arrays import Floats

BLUE, PALE_BLUE = "#0b62a8", "#8fc4f0"
GREY, PALE_GREY = "#6b7885", "#e3e7eb"
RED, INK = "#a52a1d", "#1b2733"
DARK_SHARE = 0.55
"""A cell that is shaded more than this takes white text."""


class Picture(Figure):
    """A figure that a notebook can show, although pyplot has never heard of it."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def sized(width: float, height: float, figure: Figure | None = None) -> Figure:
    """Return `figure`, or a new one, with this size in inches and a layout that fits its text."""
    figure = figure or Picture()
    figure.set_size_inches(width, height)
    figure.set_layout_engine("constrained")
    return figure


def plain(text: str, longest: int = 24) -> str:
    """Return a user's text for a figure: never read as mathematics, and short enough to fit."""
    if len(text) > longest:
        text = f"{text[: (longest - 1) // 2]}…{text[-(longest // 2) :]}"
    return text.replace("$", r"\$")


def shaded_table(
    axes: Axes, shares: Floats, cells: Floats, rows: Sequence[str], columns: Sequence[str]
) -> None:
    """Write whole numbers in cells that are shaded by `shares`, from 0 to 1. NaN is left empty."""
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for row, column in np.argwhere(np.isfinite(cells)):
        colour = "white" if shares[row, column] > DARK_SHARE else INK
        text = f"{cells[row, column]:.0f}"
        # The cells lie inside the axes, and measuring each for the layout is slow.
        axes.text(column, row, text, color=colour, ha="center", va="center", in_layout=False)
    names = [plain(it, 16) for it in columns]
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(rows)), [plain(it, 16) for it in rows])
    axes.tick_params(length=0)


def confusion(axes: Axes, counts: Sequence[Sequence[int]], classes: Sequence[str]) -> None:
    """Draw a row for each true class: the share of it, in percent, that got each answer."""
    table = np.array(counts)
    shares = table / table.sum(axis=1, keepdims=True).clip(1)
    shaded_table(axes, shares, np.where(table, 100 * shares, np.nan), classes, classes)


def tidy(axes: Axes) -> None:
    """Leave out the frame's top and right, and keep any grid behind the data."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_axisbelow(True)
