"""A `Scan` in a notebook."""

from collections.abc import Mapping

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from railsense.model.labels import NOT_ASSESSED, called
from railsense.reporting import figures
from railsense.reporting.coverage import all_windows, stretches
from railsense.reporting.figures import GREY, INK, PALE_GREY, plain
from railsense.reporting.notebook.cell import SHOWN, cell, decibels
from railsense.reporting.notebook.labels import colours, legend, number
from railsense.reporting.wording import clock, counted, duration, km, percent
from railsense.scanning.results import Scan


def plot(scan: Scan, figure: Figure | None) -> Figure:
    """Each channel's level over time with its findings, the worst ten numbered, and any speed."""
    channels = sorted(scan.windows["channel"].unique())
    speeds = scan.windows.group_by(time_s=_middle()).agg(pl.mean("speed_kmh")).sort("time_s")
    has_speed = speeds["speed_kmh"].is_not_null().any()
    heights = ([2.0] * len(channels) + [1.0] * has_speed) or [2.0]
    figure = figures.sized(10, 1.2 + sum(heights), figure)
    rows = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    rows[-1].set(xlabel="time (s)", xlim=(0, scan.duration_s or 1))
    shown = colours(called(it.label, it.kind) for it in scan.findings)
    for axes, channel in zip(rows, channels, strict=False):
        _level(axes, scan, channel)
        _findings(axes, scan, channel, shown)
    for axes in rows[len(channels) :]:
        axes.plot(speeds["time_s"], speeds["speed_kmh"], color=GREY)
        axes.set(ylabel="km/h", ylim=(0, None))
    for axes in rows:
        figures.tidy(axes)
    figure.suptitle(f"{plain(scan.recording, 70)}: {counted(len(scan.findings), 'finding')}")
    legend(figure, shown)
    return figure


def html(scan: Scan) -> str:
    facts = {
        "Length": duration(scan.duration_s),
        "Start": scan.start and scan.start.isoformat(" ", "seconds"),
        **_coverage(scan),
    }
    rows = [
        {
            "rank": rank,
            "what": called(it.label, it.kind),
            "channel": it.channel,
            "rail": it.rail,
            "from": clock(it.start_s),
            "to": clock(it.end_s),
            "km": None if it.start_m is None else km(it.start_m),
            "between": it.between,
            "severity (dB)": decibels(it.severity_db),
            "amount": None if it.amount is None else f"{it.amount:.3g}",
            "confidence": percent(it.confidence),
            "expected": it.expected,
        }
        for rank, it in enumerate(scan.findings[:SHOWN], 1)
    ]
    title = f"Scan of {scan.recording}: {counted(len(scan.findings), 'finding')}"
    notices = [it for it in (scan.misfit, *scan.problems) if it]
    return cell(title, facts, rows, total=len(scan.findings), notices=notices)


def _coverage(scan: Scan) -> dict[str, str]:
    spent = stretches(all_windows([scan])).group_by("reason").agg(pl.sum("seconds"))
    shares = dict(spent.select("reason", pl.col("seconds") / pl.sum("seconds")).iter_rows())
    assessed = shares.pop(None, 0.0)
    reasons = sorted(shares, key=shares.__getitem__, reverse=True)
    return {
        "Assessed": percent(assessed),
        "Not assessed": ", ".join(f"{it} {percent(shares[it])}" for it in reasons),
    }


def _middle() -> pl.Expr:
    return (pl.col("start_s") + pl.col("end_s")) / 2


def _level(axes: Axes, scan: Scan, channel: str) -> None:
    """A scan of format 1 has no levels, so it shows how unlike its training each window is."""
    windows = scan.windows.filter(channel=channel)
    if scan.ticks is not None and len(ticks := scan.ticks.filter(channel=channel)):
        curve, meaning = ticks.select("time_s", "level_db"), "level (dB)"
    else:
        curve, meaning = windows.select(_middle(), "novelty"), "novelty"
    axes.plot(*curve.to_numpy().T, color=INK, linewidth=0.7)
    axes.set_ylabel(f"{plain(channel)}\n{meaning}")
    axes.margins(y=0.15)
    lost = windows.filter(label=NOT_ASSESSED).select("start_s", pl.col("end_s") - pl.col("start_s"))
    axes.broken_barh(
        lost.rows(), (0, 1), transform=axes.get_xaxis_transform(), color=PALE_GREY, lw=0
    )


def _findings(axes: Axes, scan: Scan, channel: str, shown: Mapping[str, str]) -> None:
    own = [(rank, it) for rank, it in enumerate(scan.findings, 1) if it.channel == channel]
    spans = [(it.start_s, it.end_s - it.start_s) for _, it in own]
    shades = [shown[called(it.label, it.kind)] for _, it in own]
    full_height = axes.get_xaxis_transform()
    axes.broken_barh(spans, (0, 1), transform=full_height, color=shades, alpha=0.5, linewidth=1)
    number(axes, {rank: (it.start_s + it.end_s) / 2 for rank, it in own if rank <= SHOWN})
