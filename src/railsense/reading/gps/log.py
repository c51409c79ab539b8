"""A GPS log as its file gives it, before it is put on a recording's clock."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from railsense.track.fixes import Fixes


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


def joined(parts: Iterable[Fixes]) -> Fixes:
    """Put the fixes of a file's pieces together."""
    columns = zip(*(vars(part).values() for part in [Fixes.of([]), *parts]), strict=True)
    return Fixes(*map(np.concatenate, columns))
