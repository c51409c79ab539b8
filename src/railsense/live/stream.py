"""Live scoring of plain arrays."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from railsense.arrays import to_samples
from railsense.errors import RailsenseError
from railsense.live.scanner import LiveScanner
from railsense.model.card import Card
from railsense.model.scorer import Scorer
from railsense.reading.units import parse_unit
from railsense.recording.limits import BLOCK_VALUES
from railsense.recording.recording import (
    FULL_SCALE,
    RAILS,
    UNSTATED,
    Block,
    Channel,
    Recording,
)
from railsense.scanning.options import ScanOptions
from railsense.scanning.results import Event, WindowScore
from railsense.scanning.scanner import Step
from railsense.track.fixes import Fixes
from railsense.track.units import KMH

PCM_FULL_SCALE = {"i2": 2.0**15, "i4": 2.0**31}
"""By kind and size of integer."""


class Stream:
    """Scores samples as they come; see `Model.stream`. Use it from one thread at a time."""

    def __init__(
        self, scorer: Scorer, channels: Sequence[str | Channel], options: ScanOptions, name: str
    ) -> None:
        self.channels, factors = _in_si(scorer.card, channels, dict(options.reading.units))
        self._name, self._factors = name, np.array(factors, np.float32)[:, None]
        self._is_sound = all(channel.unit == FULL_SCALE for channel in self.channels)
        self.rate = options.reading.rate or scorer.card.rate_hz
        described = Recording(name, self.rate, self.channels, lambda: iter(()), picked=True)
        self._scanner = LiveScanner(scorer, described, options.placement.journey(), options)
        self.windows: list[WindowScore] = []
        """What the last `push`, `skip` or `close` scored, or found unusable and why."""

    @property
    def time_s(self) -> float:
        """How much has been pushed or skipped."""
        return self._scanner.time_s

    def push(self, block: ArrayLike) -> list[Event]:
        """Take any number of samples, and return the findings that opened or closed.

        The shape is (channels, samples); or (samples,) for one channel, (channels,) for one sample.
        Sound may be int16 or int32. The block is copied, so its buffer may be used again.
        """
        samples = self._shaped(block)
        factors = self._factors / self._full_scale(samples.dtype)
        step, start = BLOCK_VALUES // len(samples), self._scanner.end
        pieces = (
            Block(start + at, np.multiply(samples[:, at : at + step], factors, dtype=np.float32))
            for at in range(0, samples.shape[1], step)
        )
        return self._events(map(self._scanner.push, pieces))

    def skip(self, seconds: float) -> list[Event]:
        """Say that this much signal was lost. No window spans the gap, and findings close at it."""
        if not 0 <= seconds < math.inf:
            raise RailsenseError(f"{self._name}: a gap must be 0 seconds or more, not {seconds}.")
        start = self._scanner.end + to_samples(seconds, self.rate)
        nothing = Block(start, np.empty((len(self.channels), 0), np.float32))
        return self._events([self._scanner.push(nothing)])

    def fix(
        self, *, latitude: float = math.nan, longitude: float = math.nan, speed: float = math.nan
    ) -> None:
        """Say where the vehicle is, or how fast in km/h, as of the last sample pushed."""
        self._scanner.journey.extend(
            Fixes.of([self.time_s], latitude=latitude, longitude=longitude, speed=speed / KMH)
        )

    def close(self) -> list[Event]:
        """Score what remains, and close every finding."""
        return self._events([self._scanner.close()])

    def _events(self, steps: Iterable[Step]) -> list[Event]:
        self.windows, events = [], []
        for step in steps:
            self.windows += step.windows
            events += step.events
        return events

    def _shaped(self, block: ArrayLike) -> np.ndarray:
        samples, count = np.asarray(block), len(self.channels)
        if samples.dtype.kind not in "iuf":
            raise RailsenseError(f"{self._name}: a block holds real numbers, not {samples.dtype}.")
        if not samples.size or (samples.ndim < 2 and count in (1, samples.size)):
            return samples.reshape(count, samples.size // count)
        if samples.ndim != 2 or len(samples) != count:
            names = ", ".join(channel.name for channel in self.channels)
            raise RailsenseError(
                f"{self._name}: a block has shape {samples.shape}, but must be ({count}, samples) "
                f"for {names}. Transpose it, or name its channels with channels=."
            )
        return samples

    def _full_scale(self, dtype: np.dtype) -> float:
        if not self._is_sound or dtype.kind == "f":
            return 1.0
        if dtype.str[1:] not in PCM_FULL_SCALE:
            raise RailsenseError(
                f"{self._name}: the full scale of {dtype} sound is unknown. Push int16, int32, or "
                "floats from -1 to 1."
            )
        return PCM_FULL_SCALE[dtype.str[1:]]


def _in_si(
    card: Card, channels: Sequence[str | Channel], units: dict[str, str]
) -> tuple[tuple[Channel, ...], list[float]]:
    """Return the channels, and what converts each. Without a unit, one is in the model's."""
    trained = {channel.name: channel.unit for channel in card.channels}
    if card.input.per_rail:
        trained = dict.fromkeys((*RAILS, "mono"), card.channels[0].unit)
    converted, factors = [], []
    for given in channels:
        named = Channel(given, trained.get(given, UNSTATED)) if isinstance(given, str) else given
        stated = units.pop(named.name, None)
        unit = parse_unit(stated or named.unit)
        if stated and unit is None:
            raise RailsenseError(f"{stated!r} is not a known unit. Try one like g, mg or deg/s.")
        converted.append(Channel(named.name, unit.name, named.gravity) if unit else named)
        factors.append(unit.factor if unit else 1.0)
    if units:
        names = ", ".join(channel.name for channel in converted)
        raise RailsenseError(f"units names {', '.join(units)}, but the channels are {names}.")
    return tuple(converted), factors
