"""What only a whole recording shows: that the model does not fit it, or that it never ran."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from railsense.model.labels import NOT_ASSESSED, UNKNOWN
from railsense.scanning.results import IMPACT, Finding
from railsense.scanning.verdicts import DOUBTFUL, HANDLING, STANDSTILL

MOST_STRANGE = 0.75
"""With more of its windows unknown than this, a ride is not like the model's at all."""
LEAST_RIDE_S = 30.0
"""A shorter recording may well be one fault from end to end."""


def misfit(name: str, strange_share: float, windows: pl.DataFrame) -> str | None:
    """Return a sentence if nearly all of a ride is unknown to the model."""
    if strange_share <= MOST_STRANGE:
        return None
    judged = windows.filter(pl.col("label") != NOT_ASSESSED).unique("start_s")
    judged_s = (judged["end_s"] - judged["start_s"]).sum() / 2
    if judged_s < LEAST_RIDE_S:
        return None
    return (
        f"The model does not fit {name}: {strange_share:.0%} of it is unlike the training data, so "
        "only its blows are listed. Is it another vehicle, sensor or seat? Scan it without a model."
    )


def unjudged(windows: pl.DataFrame) -> pl.DataFrame:
    """Return the windows of a ride that the model does not fit."""
    return windows.with_columns(
        label=pl.lit(NOT_ASSESSED),
        confidence=pl.lit(None, pl.Float64),
        reason=pl.col("reason").fill_null(DOUBTFUL),
    )


def problems(windows: pl.DataFrame, copied_s: float) -> list[str]:
    """Return what a crew should know before they record again."""
    found = []
    reasons = Counter(windows["reason"].to_list())
    if not reasons[None] and 2 * (reasons[STANDSTILL] + reasons[HANDLING]) > len(windows):
        found.append(
            "has no running in it: the vehicle stood, so no track was assessed. If it did run, it "
            "is far quieter than the model's training data; scan it without a model"
        )
    if copied_s:
        found.append(
            f"for {copied_s:.0f} s its two channels are one signal, which is scanned as mono, on "
            "no known rail. Check that the recorder is set to stereo"
        )
    return found


def with_blows(
    windows: pl.DataFrame, findings: Sequence[Finding], normal: str | None
) -> pl.DataFrame:
    """Mark the windows that hold a blow, which is known only some seconds after they are judged."""
    blows = [it for it in findings if it.kind == IMPACT and it.label == UNKNOWN]
    if not blows:
        return windows
    struck = pl.DataFrame(
        [(it.channel, it.peak_s, it.confidence) for it in blows],
        ["channel", "peak_s", "sure"],
        orient="row",
    )
    holds = (pl.col("peak_s") < pl.col("end_s")) & (pl.col("label") == normal)
    return (
        windows.join_asof(
            struck.sort("peak_s"),
            left_on="start_s",
            right_on="peak_s",
            by="channel",
            strategy="forward",
            allow_exact_matches=False,
            check_sortedness=False,
        )
        .with_columns(
            label=pl.when(holds).then(pl.lit(UNKNOWN)).otherwise("label"),
            confidence=pl.when(holds).then("sure").otherwise("confidence"),
        )
        .select(windows.columns)
    )
