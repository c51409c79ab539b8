"""What a model listens to, and how a recording is made to agree with it or refused."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from railsense.arrays import Floats
from railsense.errors import RailsenseError
from railsense.features.parts import Parted
from railsense.recording import axes, quality
from railsense.recording.recording import AXES, FULL_SCALE, RAILS, UNSTATED, Channel, Recording
from railsense.recording.windows import Windows, window_length

MAX_STACKED = 24
RATE_TOLERANCE = 0.97
"""Two loggers set to one rate differ by a percent or two; that is no reason to refuse either."""


@dataclass(frozen=True)
class Input:
    """The windows that a model takes."""

    rate: float
    window_s: float
    channels: tuple[Channel, ...]
    upright: bool = False
    """Whether each window is first turned by its own gravity; see `axes.upright`."""

    @classmethod
    def choose(cls, recording: Recording, window_s: float) -> "Input":
        """Take the channels that were picked; else the rails, else the IMU's axes, else all."""
        by_name = {channel.name: channel for channel in recording.channels}
        rails = tuple(by_name[name] for name in RAILS if name in by_name)
        axes = tuple(by_name[name] for name in AXES if name in by_name)
        channels = recording.channels if recording.picked else rails or axes or recording.channels
        if len(channels) > MAX_STACKED:
            raise RailsenseError(
                f"{recording.name}: has {len(channels)} channels, and a model takes at most "
                f"{MAX_STACKED}. Pick some with --channels."
            )
        return cls(recording.rate, window_s, channels)

    @property
    def length(self) -> int:
        """Samples in a window."""
        return window_length(self.window_s, self.rate)

    @property
    def per_rail(self) -> bool:
        """Whether each channel is scored by itself, rather than stacked with the others."""
        return all(channel.name in (*RAILS, "mono") for channel in self.channels)

    @property
    def stacked(self) -> int:
        """Channels in one window."""
        return 1 if self.per_rail else len(self.channels)


@dataclass(frozen=True)
class Prepared:
    """A batch of windows as the model takes them."""

    reasons: NDArray[np.object_]
    """Shape (windows, views): what is wrong with each, or ""."""
    usable: NDArray[np.bool_]
    """Shape (windows, views)."""
    windows: Parted
    """Shape (usable, stacked channels, samples), in the row order of `usable`."""


class Adapter:
    """Picks, checks and resamples a recording's windows for an input.

    A *view* is what is scored as one: a rail, or a stack of channels. `band_hz` is the highest
    frequency that the model uses.
    """

    def __init__(
        self, wanted: Input, recording: Recording, *, band_hz: float | None = None
    ) -> None:
        needed_hz = 2 * band_hz if band_hz else wanted.rate
        if recording.rate < RATE_TOLERANCE * needed_hz:
            raise RailsenseError(
                f"{recording.name}: its rate of {recording.rate:g} Hz is too low for a model that "
                f"listens up to {needed_hz / 2:g} Hz. Record at {wanted.rate:g} Hz or more, or "
                "train a model at this rate."
            )
        pairs = _pair_channels(wanted, recording)
        for expected, found in pairs:
            _check_agreement(recording.name, expected, found)
        self.channels = tuple(found for _, found in pairs)
        """Those of the recording that are used."""
        self._picked = [recording.channels.index(found) for found in self.channels]
        self._units = [found.unit for found in self.channels]
        self._length, self._upright = wanted.length, wanted.upright
        names = [found.name for found in self.channels]
        self.views = tuple(names) if wanted.per_rail else ("+".join(names),)

    def pick(self, windows: Windows) -> Floats:
        """Return the samples of `channels`."""
        whole = self._picked == list(range(windows.samples.shape[1]))
        return windows.samples if whole else windows.samples[:, self._picked]

    def prepare(self, windows: Windows) -> Prepared:
        """Assess a batch at its own rate, then bring what is usable to the model's."""
        parted = Parted.of(windows.samples)[:, self._picked]
        count, views = len(parted), len(self.views)
        by_channel = quality.assess(parted, self._units).reshape(count, views, -1)
        flawed = by_channel != ""
        fatal = flawed & (by_channel != quality.DROPOUT)
        worst = (flawed.astype(int) + fatal).argmax(axis=-1, keepdims=True)
        reasons = np.take_along_axis(by_channel, worst, axis=-1)[..., 0]
        usable = ~fatal.any(axis=-1)
        kept = parted.split(views)[usable.ravel()]
        if self._upright and len(kept):
            kept = Parted.of(axes.upright(kept.whole(), self.channels))
        return Prepared(reasons, usable, kept.resampled(self._length))


def without_gravity(recording: Recording) -> Recording:
    """Return the linear acceleration of an export that holds both kinds; else the recording."""
    linear = recording.without_gravity
    return replace(linear(), name=recording.name) if linear else recording


def _pair_channels(wanted: Input, recording: Recording) -> Sequence[tuple[Channel, Channel]]:
    """Return pairs of the input's channel and the recording's channel that serves for it."""
    by_name = {channel.name: channel for channel in recording.channels}
    first = wanted.channels[0]
    if wanted.per_rail:
        # One rail's model serves for the other, and a microphone's for any number of microphones.
        sound = [found for found in recording.channels if found.unit == first.unit == FULL_SCALE]
        rails = [by_name[name] for name in RAILS if name in by_name]
        if sound or (rails and (recording.picked or len(rails) == len(RAILS))):
            return [(first, found) for found in sound or rails]
    if missing := [channel.name for channel in wanted.channels if channel.name not in by_name]:
        raise RailsenseError(
            f"{recording.name}: channel {', '.join(missing)} is missing. It has "
            f"{', '.join(by_name)}; the model takes "
            f"{', '.join(channel.name for channel in wanted.channels)}. "
            "Record those, or train with --channels on the ones that all files have."
        )
    return [(channel, by_name[channel.name]) for channel in wanted.channels]


def _check_agreement(name: str, expected: Channel, found: Channel) -> None:
    if found.unit != expected.unit:
        remedy = (
            f"State it with --units {found.name}=UNIT."
            if found.unit == UNSTATED
            else "Train with the unit stated by --units, on the same kind of signal."
        )
        raise RailsenseError(
            f"{name}: the unit of {found.name} is {found.unit}, but in the training data it is "
            f"{expected.unit}. {remedy}"
        )
    if {expected.gravity, found.gravity} == {True, False}:
        has, trained = ("with", "without") if found.gravity else ("without", "with")
        raise RailsenseError(
            f"{name}: {found.name} was recorded {has} gravity, but the training data {trained} "
            "it. Use the same kind of acceleration for both."
        )
