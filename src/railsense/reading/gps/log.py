"""A GPS log as its file gives it, before it is put on a recording's clock."""

from dataclasses import dataclass
from typing import Literal

from railsense.track.fixes import Fixes

WORST_ERROR_M = 60.0
"""Phones state 65 m and more for a position that came from Wi-Fi or masts, not from satellites."""


@dataclass(frozen=True)
class GpsLog:
    """Fixes in any order, and what their `time_s` counts."""

    fixes: Fixes
    clock: Literal["utc", "local", "elapsed"]
    """Seconds since 1970 in UTC, the same in an unstated zone, or since the recording began."""
    dated: bool = True
    """If not, seconds count from the midnight of an unstated day."""
    began_s: float | None = None
    """The `time_s` at which the app that wrote the log began to record, if it says so."""
    problems: tuple[str, ...] = ()
