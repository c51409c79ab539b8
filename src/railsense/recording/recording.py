"""A recording: named channels on an even grid of samples, read in blocks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from railsense.arrays import Floats
from railsense.drawable import Drawable
from railsense.errors import RailsenseError
from railsense.recording.limits import BLOCK_VALUES, MAX_CHANNELS, MAX_LOADED_BYTES, MAX_RATE_HZ
from railsense.track.fixes import Fixes
from railsense.track.rails import RAILS as RAILS

UNSTATED = "unstated"
FULL_SCALE = "FS"
"""The unit of audio: 1 is the loudest value that the file's format holds."""

AXES = ("ax", "ay", "az", "gx", "gy", "gz")

Report = Callable[[str], object]
"""Takes a problem, as a sentence that begins with its file."""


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
    problems: tuple[str, ...] = ()
    """What was found wrong with the file since the last block, such as a garbled line."""

    @property
    def end(self) -> int:
        """Index of the sample after the last."""
        return self.start + int(self.samples.shape[1])


@dataclass(frozen=True)
class Recording(Drawable, view="recording"):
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
    picked: bool = False
    """Whether the user picked these channels, rather than getting all that the file has."""
    stamped: bool = False
    """Whether the samples carry times of their own, so that lost ones show as gaps."""
    traced: bool = False
    """Whether its blocks carry positions, but no speed to go with them."""
    without_gravity: Callable[[], "Recording"] | None = field(default=None, repr=False)
    """Opens the same ride's linear acceleration, where a phone's export holds both kinds."""

    def __post_init__(self) -> None:
        check_rate(self.path or self.name, self.rate)
        if len(self.channels) > MAX_CHANNELS:
            raise RailsenseError(
                f"{self.path or self.name}: has {len(self.channels)} channels, and the limit is "
                f"{MAX_CHANNELS}. Choose some with --channels."
            )

    @classmethod
    def from_array(
        cls,
        samples: ArrayLike,
        rate: float,
        *,
        channels: Sequence[str | Channel] | None = None,
        name: str = "array",
    ) -> "Recording":
        """Wrap samples of shape (channels, samples) or (samples,).

        Without `channels` they are audio, in units of full scale. A channel given by its name
        alone has no stated unit; `Channel("az", "m/s^2")` states one.
        """
        values = np.atleast_2d(np.asarray(samples, dtype=np.float32))
        if values.ndim > 2 or not 0 < len(values) <= MAX_CHANNELS:
            raise RailsenseError(f"{name}: has shape {values.shape}; pass (channels, samples).")
        if channels is None:
            channels = audio_channels(len(values))
        named = tuple(Channel(item) if isinstance(item, str) else item for item in channels)
        if len(named) != len(values):
            raise RailsenseError(
                f"{name}: {len(named)} channels are named, but the shape is {values.shape}; "
                "pass (channels, samples)."
            )

        def blocks() -> Iterator[Block]:
            step = BLOCK_VALUES // len(values)
            for start in range(0, values.shape[1], step):
                yield Block(start, values[:, start : start + step])

        return cls(name, float(rate), named, blocks, picked=True)

    def reporting(self, report: Report) -> "Recording":
        """Hand `report` the file's problems: those known now, then each as reading meets it."""

        def tell(problems: tuple[str, ...]) -> None:
            for problem in problems:
                report(f"{self.path or self.name}: {problem}")

        def blocks() -> Iterator[Block]:
            for block in self.blocks():
                tell(block.problems)
                yield block

        tell(self.problems)
        return replace(self, blocks=blocks)

    @property
    def samples(self) -> Floats:
        """Read the whole signal: float32, shape (channels, samples), with NaN in gaps."""
        blocks: list[Block] = []
        for block in self.blocks():
            if block.end * len(self.channels) * 4 > MAX_LOADED_BYTES:
                raise RailsenseError(
                    f"{self.path or self.name}: is over the limit of {MAX_LOADED_BYTES >> 30} GiB "
                    "for samples held at once. Read it through blocks()."
                )
            blocks.append(block)
        whole = np.empty((len(self.channels), blocks[-1].end if blocks else 0), np.float32)
        end = 0
        for block in blocks:
            whole[:, end : block.start] = np.nan
            whole[:, block.start : block.end] = block.samples
            end = block.end
        return whole

    @property
    def duration_s(self) -> float:
        """Read to the end, and return the length with its gaps."""
        return max((block.end for block in self.blocks()), default=0) / self.rate


def check_rate(name: Path | str, rate: float) -> None:
    """Refuse a rate that no recorder has."""
    if not 0 < rate <= MAX_RATE_HZ:
        raise RailsenseError(
            f"{name}: its rate comes to {rate:g} Hz, and the limit is {MAX_RATE_HZ} Hz. "
            "If it has a time column, check that column's unit."
        )


def audio_channels(count: int) -> tuple[Channel, ...]:
    """Name the channels of a sound: mono; left and right; or ch1, ch2 and so on."""
    names = {1: ("mono",), 2: RAILS}.get(count) or [f"ch{n + 1}" for n in range(count)]
    return tuple(Channel(name, FULL_SCALE) for name in names)
