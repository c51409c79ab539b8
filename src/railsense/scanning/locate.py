"""Give findings and windows their places."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from railsense.arrays import Floats
from railsense.model.labels import UNKNOWN
from railsense.scanning.results import Finding
from railsense.track.assets import Assets
from railsense.track.journey import Journey, Whereabouts
from railsense.track.rails import rail_of

SPEED_SLACK, SLACK_M = 1.5, 3.0
"""A row spans at most so many times the distance that its speed gives, and so much more."""
SURE = 0.9
"""A label of this confidence stands, whatever asset is there."""


def place_columns(journey: Journey, start_s: Floats, end_s: Floats) -> dict[str, Floats]:
    """Return each stretch's chainage, lower first, and its centre's position and direction.

    NaN stands for unknown.
    """
    places = journey.places((start_s + end_s) / 2)
    low_m, high_m, error_m = journey.spans(start_s, end_s)
    return {
        "start_m": low_m.round(1),
        "end_m": high_m.round(1),
        "latitude": places.latitude.round(6),
        "longitude": places.longitude.round(6),
        "direction": np.where(places.direction, places.direction, np.nan),
        "error_m": np.fmax(error_m, places.error_m).round(1),
    }


def window_places(journey: Journey, start_s: Floats, end_s: Floats) -> dict[str, Floats]:
    """Return the `place_columns` of windows, none of which spans more than it can have covered."""
    places = place_columns(journey, start_s, end_s)
    # Noise in a position must not make a row vouch for track that it cannot have covered.
    allowed_m = SPEED_SLACK * journey.measured_speeds(start_s, end_s) * (end_s - start_s) + SLACK_M
    excess_m = np.fmax(places["end_m"] - places["start_m"] - allowed_m, 0)
    places["start_m"] = (places["start_m"] + excess_m / 2).round(1)
    places["end_m"] = (places["end_m"] - excess_m / 2).round(1)
    return places


def locate(findings: Sequence[Finding], journey: Journey, assets: Assets) -> list[Finding]:
    """Return the findings with their places, and marked where a known asset explains them."""
    if not findings:
        return []
    start_s, end_s, peak_s = np.array(
        [(finding.start_s, finding.end_s, finding.peak_s) for finding in findings], np.float64
    ).T
    columns = place_columns(journey, start_s, end_s)
    peak_m = journey.places(peak_s).chainage_m.round(1)
    columns["peak_m"] = np.clip(peak_m, columns["start_m"], columns["end_m"])
    rows = np.column_stack(list(columns.values())).tolist()
    stops = journey.whereabouts(np.where(np.isnan(peak_s), (start_s + end_s) / 2, peak_s))
    return [
        _placed(finding, dict(zip(columns, row, strict=True)), told, assets)
        for finding, row, told in zip(findings, rows, stops, strict=True)
    ]


def _placed(
    finding: Finding, place: dict[str, float], told: Whereabouts, assets: Assets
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
    return replace(finding, **known, rail=rail, **told._asdict(), expected=expected or None)
