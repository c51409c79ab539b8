"""The page for repeat passes: every pass along the line, and every site's history."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from railsense.arrays import Floats
from railsense.history.compare import Comparison
from railsense.reporting.pages import write_page

MAX_SITES, MAX_PASSES = 1000, 12
"""The page shows the most urgent sites and the latest passes; `sites.csv` counts them all."""
FINEST = 0.01
"""In percent of the line. Marks of one lane that begin and end alike to this are drawn once."""
MAX_TICKS = 6


@dataclass(frozen=True)
class Axis:
    """Chainage to percent of the chart's width."""

    start_m: float
    end_m: float

    def at(self, chainage_m: float) -> float:
        return round(100 * (chainage_m - self.start_m) / (self.end_m - self.start_m), 3)

    def bars(self, stretches: Floats | list[tuple[float, float]]) -> list[tuple[float, float]]:
        """Return the left edge and the width of each stretch."""
        percent = (
            100 * (np.reshape(stretches, (-1, 2)) - self.start_m) / (self.end_m - self.start_m)
        )
        edges = np.unique((percent / FINEST).round(), axis=0) * FINEST
        return [(round(left, 2), round(right - left, 2)) for left, right in edges.tolist()]

    def ticks(self) -> list[float]:
        """Return round chainages."""
        least = (self.end_m - self.start_m) / MAX_TICKS
        steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(least))
        step = steps[steps >= least][0]
        return [
            float(at) for at in np.arange(np.ceil(self.start_m / step) * step, self.end_m, step)
        ]


def write_compare_page(comparison: Comparison, path: Path, *, simulated: bool = False) -> None:
    """Write one file that needs no network and no script."""
    passes, sites = comparison.passes, comparison.sites
    places = np.concatenate(
        [stretches for run in passes for stretches in run.assessed.values()]
        + [np.reshape([(site.start_m, site.end_m) for site in sites], (-1, 2))]
    )
    write_page(
        "sites.html",
        path,
        styles=["sites.css"],
        simulated=simulated,
        comparison=comparison,
        sites=sites[:MAX_SITES],
        shown=list(enumerate(passes))[-MAX_PASSES:],
        rails=sorted(
            {rail for run in passes for rail in run.assessed} | {site.rail for site in sites}
        ),
        trends=Counter(site.trend for site in sites if not site.expected),
        axis=Axis(float(places.min()), float(places.max())),
    )
