"""Give findings and windows their places."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from railsense.arrays import Floats
from railsense.model.labels import UNKNOWN
from railsense.scanning.results import Finding
from railsense.track.assets import Assets
from railsense.track.journey import Journey
from railsense.track.rails import rail_of

if TYPE_CHECKING:
    import polars as pl

SURE = 0.9
"""A label of this confidence stands, whatever asset is there."""


def place_columns(journey: Journey, start_s: Floats, end_s: Floats) -> dict[str, Floats]:
    """Return each stretch's chainage, lower first, and its centre's position and direction.

    NaN stands for unknown.
    """
    places = journey.places(np.concatenate([start_s, (start_s + end_s) / 2, end_s]))
    chainage, centre = places.chainage_m.reshape(3, -1), slice(len(start_s), 2 * len(start_s))
    return {
        "start_m": chainage.min(axis=0).round(1),
        "end_m": chainage.max(axis=0).round(1),
        "latitude": places.latitude[centre].round(6),
        "longitude": places.longitude[centre].round(6),
        "direction": np.where(places.direction[centre], places.direction[centre], np.nan),
        "error_m": places.error_m.reshape(3, -1).max(axis=0).round(1),
    }


def place_rows(rows: "pl.DataFrame", journey: Journey) -> "pl.DataFrame":
    """Return a table of stretches from `start_s` to `end_s`, with their `place_columns` added."""
    import polars as pl  # `watch` has no tables, and does without it

    places = place_columns(journey, rows["start_s"].to_numpy(), rows["end_s"].to_numpy())
    return rows.hstack(pl.DataFrame(places, nan_to_null=True))


def locate(findings: Sequence[Finding], journey: Journey, assets: Assets) -> list[Finding]:
    """Return the findings with their places, and marked where a known asset explains them."""
    if not findings:
        return []
    start_s, end_s, peak_s = np.array(
        [(finding.start_s, finding.end_s, finding.peak_s) for finding in findings], np.float64
    ).T
    columns = place_columns(journey, start_s, end_s)
    columns["peak_m"] = journey.places(peak_s).chainage_m.round(1)
    rows = np.column_stack(list(columns.values())).tolist()
    stops = journey.between(np.where(np.isnan(peak_s), (start_s + end_s) / 2, peak_s))
    return [
        _placed(finding, dict(zip(columns, row, strict=True)), between, assets)
        for finding, row, between in zip(findings, rows, stops, strict=True)
    ]


def _placed(
    finding: Finding, place: dict[str, float], between: str | None, assets: Assets
) -> Finding:
    named = finding.label != UNKNOWN and finding.confidence >= SURE
    expected = assets.at(
        *(place[name] for name in ("start_m", "end_m", "latitude", "longitude")),
        kind=finding.kind,
        label=finding.label if named else None,
    )
    known: dict[str, Any] = {name: None if math.isnan(it) else it for name, it in place.items()}
    known["direction"] = known["direction"] and int(known["direction"])
    rail = rail_of(finding.channel, known["direction"])
    return replace(finding, **known, rail=rail, between=between, expected=expected or None)
