"""What a batch of scans assessed, and what it did not."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from railsense.model.labels import NOT_ASSESSED
from railsense.recording import quality
from railsense.recording.faults import RECORDER_FAULT
from railsense.scanning import verdicts
from railsense.scanning.results import Scan
from railsense.track.rails import rail_column

MEANINGS = {
    verdicts.STANDSTILL: "the vehicle was not moving",
    verdicts.UNTRAINED_SPEED: "outside the speeds that the model was trained on",
    quality.GAP: "the file has no samples here",
    quality.TOO_SHORT: "a piece shorter than one window",
    quality.SILENCE: "no signal on any channel",
    quality.DEAD: "a channel gave no signal",
    quality.CLIPPING: "the signal hit the recorder's limit",
    quality.DROPOUT: "the signal dropped out for part of a window",
    verdicts.HANDLING: "the sensor was picked up or moved",
    RECORDER_FAULT: "the recorder repeated itself, only hissed, or copied one channel to another",
    verdicts.DOUBTFUL: "not clearly normal track, and not clearly a fault",
}
LANE = ("recording", "channel")


def all_windows(scans: Sequence[Scan]) -> pl.DataFrame:
    """Return the scans' windows by recording, channel and time, with `recording` as an index.

    Windows overlap, so each is given the time nearest to it, from `own_start_s` to `own_end_s`.
    A vehicle that stands keeps its `direction`, so that its `rail` keeps its name.
    """
    index = {scan.recording: number for number, scan in enumerate(scans)}
    start, end = pl.col("start_s"), pl.col("end_s")
    own_start = ((start + end.shift(1)) / 2).over(LANE).fill_null(start)
    own_end = ((end + start.shift(-1)) / 2).over(LANE).fill_null(end)
    heading = pl.col("direction").forward_fill().backward_fill().over(LANE)
    return with_rails(
        pl.concat((scan.windows for scan in scans), rechunk=True)
        .with_columns(pl.col("recording").replace_strict(index, return_dtype=pl.Int64))
        .sort(*LANE, "start_s")
        .with_columns(
            heading,
            own_start_s=own_start,
            own_end_s=own_end,
            assessed=pl.col("label") != NOT_ASSESSED,
        )
        .with_columns(seconds=pl.col("own_end_s") - pl.col("own_start_s"))
    )


def with_rails(rows: pl.DataFrame) -> pl.DataFrame:
    """Add `rail`: a row's rail where that is known, and else its channel."""
    return rows.with_columns(rail=pl.coalesce(rail_column(), "channel"))


def stretches(windows: pl.DataFrame) -> pl.DataFrame:
    """Join the consecutive windows of a rail that share a `reason`, which is null if assessed."""
    alike = pl.struct(*LANE, "rail", "reason", placed=pl.col("start_m").is_null())
    return (
        windows.group_by(stretch=alike.rle_id(), maintain_order=True)
        .agg(
            pl.first("recording", "rail", "reason"),
            pl.min("start_m"),
            pl.max("end_m"),
            pl.sum("seconds"),
            start_s=pl.min("own_start_s"),
            end_s=pl.max("own_end_s"),
        )
        .drop("stretch")
    )


def unassessed(joined: pl.DataFrame) -> pl.DataFrame:
    """Return one row for each break in the assessment, such as a stop, from `stretches`.

    Slowing, standing and starting may each have a reason of their own, on each rail. To a reader
    they are one break.
    """
    alike = pl.struct("recording", "rail", heard=pl.col("reason").is_null())
    places = pl.min("start_m"), pl.max("end_m")
    breaks = (
        joined.with_columns(stretch=alike.rle_id())
        .drop_nulls("reason")
        .group_by("stretch", maintain_order=True)
        .agg(pl.first("recording", "rail"), pl.min("start_s"), pl.max("end_s"), *places, "reason")
    )
    return (
        breaks.group_by("recording", "start_s", "end_s", maintain_order=True)
        .agg(pl.col("rail").sort(), *places, pl.col("reason").list.explode())
        .with_columns(
            pl.col("rail", "reason").list.unique(maintain_order=True).list.join(", "),
            seconds=pl.col("end_s") - pl.col("start_s"),
        )
    )


@dataclass(frozen=True)
class Coverage:
    """Totals for the top of the page. Shares are of time, counted for each rail."""

    assessed: float
    by_recording: list[float]
    """The share assessed in each."""
    reasons: list[dict[str, Any]]
    """Each `reason` with its `meaning`, `seconds`, `share` and `count`, the largest first."""
    speed_unknown: float
    """Of the assessed time."""
    travelled_km: float | None

    @classmethod
    def measure(cls, windows: pl.DataFrame, joined: pl.DataFrame) -> "Coverage":
        """Sum up the results of `all_windows` and `stretches`."""
        seconds, speed = pl.col("seconds"), pl.col("speed_kmh")
        heard, total = seconds.filter("assessed").sum(), seconds.sum()
        assessed, speed_unknown = windows.select(
            assessed=heard / total,
            unknown=(seconds.filter(speed.is_null(), "assessed").sum() / heard).fill_nan(0),
        ).row(0)
        recordings = windows.group_by("recording", maintain_order=True).agg(
            share=heard / total, km=(seconds * speed).sum() / 3600 / pl.n_unique("channel")
        )
        reasons = (
            joined.group_by("reason")
            .agg(total, count=pl.len())
            .with_columns(
                share=seconds / total,
                meaning=pl.col("reason").replace_strict(MEANINGS, default=""),
            )
            .drop_nulls("reason")
            .sort("seconds", "reason", descending=[True, False])
        )
        return cls(
            assessed,
            recordings["share"].to_list(),
            reasons.to_dicts(),
            speed_unknown,
            float(recordings["km"].sum()) or None,
        )
