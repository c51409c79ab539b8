"""A `Comparison` in a notebook."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from railsense.history.results import Comparison, Pass
from railsense.model.labels import called
from railsense.reporting import figures
from railsense.reporting.figures import GREY, PALE_GREY, plain
from railsense.reporting.notebook.cell import SHOWN, cell, decibels
from railsense.reporting.notebook.labels import colours, legend, number
from railsense.reporting.wording import counted, km

NAMED_PASSES = 20
LEVEL_DB = 24
"""The change of level that is as high as a pass's row."""


def plot(comparison: Comparison, figure: Figure | None) -> Figure:
    """For each rail, a row for each pass: its level along the line, and the sites that it saw."""
    passes = comparison.passes
    rails = sorted({rail for run in passes for rail in run.assessed})
    height = 0.8 + 0.4 * min(len(passes), NAMED_PASSES)
    figure = figures.sized(10, 1.2 + height * len(rails), figure)
    rows = figure.subplots(len(rails), sharex=True, squeeze=False)[:, 0]
    shown = colours(called(it.label, it.kind) for it in comparison.sites)
    named = range(len(passes) - 1, -1, -(1 + (len(passes) - 1) // NAMED_PASSES))
    for axes, rail in zip(rows, rails, strict=True):
        _passes(axes, comparison, rail)
        _sites(axes, comparison, rail, shown)
        axes.set_yticks(named, [plain(_name(passes[at])) for at in named])
        axes.set(ylim=(len(passes) - 0.5, -0.5), ylabel=plain(rail), facecolor=PALE_GREY, xmargin=0)
    if comparison.has_chainage:
        rows[-1].set_xlabel("chainage (km)")
    else:
        rows[-1].set(xlabel="along the line, by running time", xticks=[])
    figure.suptitle(_title(comparison))
    legend(figure, shown)
    return figure


def html(comparison: Comparison) -> str:
    trends = Counter(site.trend for site in comparison.sites if site.trend)
    facts = {
        "Passes": f"from {_name(comparison.passes[0])} to {_name(comparison.passes[-1])}",
        "Trends": ", ".join(f"{count} {trend}" for trend, count in trends.most_common()),
        "Assumed": " ".join(comparison.notes),
    }
    rows = [
        {
            "rank": rank,
            "site": it.site,
            "what": called(it.label, it.kind),
            "rail": it.rail,
            "km": None if it.start_m is None else km(it.start_m),
            "between": it.between,
            "trend": it.trend,
            "seen": f"{it.seen} of {it.passes}",
            "severity (dB)": decibels(it.severity_db),
            "change (dB)": decibels(it.change_db),
            "mark": it.mark,
            "expected": it.expected,
        }
        for rank, it in enumerate(comparison.sites[:SHOWN], 1)
    ]
    total = len(comparison.sites)
    return cell(_title(comparison), facts, rows, total=total, notices=comparison.notices)


def _title(comparison: Comparison) -> str:
    return f"{counted(len(comparison.sites), 'site')} in {counted(len(comparison.passes), 'pass')}"


def _name(run: Pass) -> str:
    return f"{run.start:%Y-%m-%d %H:%M}" if run.start else run.name


def _passes(axes: Axes, comparison: Comparison, rail: str) -> None:
    """Paint what each pass assessed white, and draw its level there."""
    for row, run in enumerate(comparison.passes):
        spans = [
            (start, end - start) for start, end in run.assessed.get(rail, np.empty((0, 2))) / 1000
        ]
        axes.broken_barh(spans, (row - 0.47, 0.94), color="white", linewidth=0)
    if (levels := comparison.levels) and rail in levels.level_db:
        level_db = levels.level_db[rail].clip(-LEVEL_DB / 3, 2 * LEVEL_DB / 3)
        edges = np.linspace(levels.start, levels.end, level_db.shape[1] + 1) / 1000
        heights = np.arange(len(level_db))[:, None] + 1 / 6 - level_db / LEVEL_DB
        axes.plot((edges[1:] + edges[:-1]) / 2, heights.T, color=GREY, linewidth=0.7)


def _sites(axes: Axes, comparison: Comparison, rail: str, shown: Mapping[str, str]) -> None:
    own = {rank: site for rank, site in enumerate(comparison.sites, 1) if site.rail == rail}
    for site in own.values():
        colour = shown[called(site.label, site.kind)]
        seen = [
            (row, it.span or site.span) for row, it in enumerate(site.history) if it.state == "seen"
        ]
        for row, (start, end) in seen:
            span = start / 1000, (end - start) / 1000
            axes.broken_barh([span], (row - 0.4, 0.8), color=colour, alpha=0.6, linewidth=2)
    number(axes, {rank: sum(it.span) / 2000 for rank, it in own.items() if rank <= SHOWN})
