"""A recording: named channels on an even grid of samples, read in blocks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from railsense.arrays import Floats
from railsense.track.fixes import Fixes

UNSTATED = "unstated"
FULL_SCALE = "FS"
"""The unit of audio: 1 is the loudest value that the file's format holds."""

RAILS = ("left", "right")
AXES = ("ax", "ay", "az", "gx", "gy", "gz")


@dataclass(frozen=True)
class Channel:
    """One measured signal. Time, position and speed are never channels."""

    name: str
    unit: str = UNSTATED
    gravity: bool | None = None
    """Whether an acceleration includes gravity; None where that is unknown or has no meaning."""


@dataclass(frozen=True)
class Block:
    """Consecutive samples. A block that starts later than the last one ended follows a gap."""

    start: int
    """Index of the first sample on the recording's grid; its time is `start / rate`."""
    samples: Floats
    """Float32, shape (channels, samples); NaN where a channel has no value."""
    fixes: Fixes | None = None
    """What the speed, distance and position columns said meanwhile, on the recording's clock."""


@dataclass(frozen=True)
class Recording:
    """A signal that can be read any number of times, in memory that does not grow with it."""

    name: str
    rate: float
    channels: tuple[Channel, ...]
    blocks: Callable[[], Iterator[Block]] = field(repr=False)
    """Call it to read the samples, in time order."""
    path: Path | None = None
    start: datetime | None = None
    """The time of sample 0; without a zone where the file states none."""
    fixes: Fixes | None = field(default=None, repr=False)
    """A GPS track stored beside the signal, on the recording's clock."""
    assumptions: tuple[str, ...] = ()
    """How the file was interpreted, for `inspect`."""
    problems: tuple[str, ...] = ()
    """What is wrong with the file itself, such as an unfinished header."""
