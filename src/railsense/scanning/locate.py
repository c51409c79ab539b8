"""Give findings and windows their places."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from railsense.arrays import Floats
from railsense.scanning.results import Finding
from railsense.track.assets import Assets
from railsense.track.journey import Journey

if TYPE_CHECKING:
    import polars as pl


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
    start_s, end_s = np.array([(finding.start_s, finding.end_s) for finding in findings]).T
    rows = np.column_stack(list(place_columns(journey, start_s, end_s).values())).tolist()
    return [
        replace(
            finding,
            start_m=_known(start_m),
            end_m=_known(end_m),
            latitude=_known(latitude),
            longitude=_known(longitude),
            direction=None if math.isnan(direction) else int(direction),
            expected=assets.at(start_m, end_m, latitude, longitude) or None,
        )
        for finding, (start_m, end_m, latitude, longitude, direction) in zip(
            findings, rows, strict=True
        )
    ]


def _known(value: float) -> float | None:
    return None if math.isnan(value) else value
