"""The colours and numbers of findings and sites in a figure."""

from collections.abc import Iterable, Mapping
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from railsense.reporting.figures import PALE_GREY, plain

COLOURS = ("#d55e00", "#0072b2", "#009e73", "#c2579a", "#b8860b", "#6b4fbb", "#7f5539")
"""Apart for colour-blind readers too."""
CROWDED = 0.04
"""Numbers nearer to each other than this share of the axis are written as one list."""


def colours(names: Iterable[str]) -> dict[str, str]:
    return dict(zip(sorted(set(names)), cycle(COLOURS)))


def number(axes: Axes, places: Mapping[int, float]) -> None:
    """Write each rank above its place. Call it once the axis has its limits."""
    left, right = axes.get_xlim()
    groups: list[list[int]] = []
    for rank in sorted(places, key=places.__getitem__):
        if groups and places[rank] - places[groups[-1][-1]] < CROWDED * (right - left):
            groups[-1].append(rank)
        else:
            groups.append([rank])
    for group in groups:
        middle, text = (places[group[0]] + places[group[-1]]) / 2, ", ".join(map(str, group))
        axes.text(middle, 1.02, text, transform=axes.get_xaxis_transform(), ha="center")


def legend(figure: Figure, shown: Mapping[str, str]) -> None:
    """Explain these colours, and the grey of what was not assessed."""
    patches = [Patch(color=colour) for colour in (*shown.values(), PALE_GREY)]
    names = [*map(plain, shown), "not assessed"]
    figure.legend(patches, names, loc="outside lower center", ncols=6, frameon=False)
