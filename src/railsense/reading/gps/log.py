"""A GPS log as its file gives it, before it is put on a recording's clock."""

from dataclasses import dataclass
from typing import Literal

from railsense.track.fixes import Fixes

DAY_S = 86_400
WORST_ACCURACY_M = 30.0
"""A fix that is stated to be less accurate than this is left out."""
WORST_HDOP = 10.0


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
