"""One pass over a recording, to tell a crew whether to record again."""

import math
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from railsense.arrays import Floats
from railsense.recording import quality
from railsense.recording.limits import MAX_SQUARED
from railsense.recording.recording import AXES, FULL_SCALE, RAILS, Block, Recording
from railsense.recording.windows import MAX_SECONDS, MIN_SAMPLES, Hole, Windower, Windows

WINDOW_S = 1.0
_FULL, _LEAST_FULL = 0.999, 8
"""A window with this many samples at full scale shows that the gain is too high."""


@dataclass(frozen=True)
class ChannelSurvey:
    """One channel's level."""

    name: str
    unit: str
    rms: float | None
    """With the mean removed; None if the channel holds no value."""
    peak: float | None
    gravity: bool | None


@dataclass(frozen=True)
class Survey:
    """How a file was read, and what is wrong with it."""

    file: str
    rate_hz: float
    duration_s: float
    start: datetime | None
    channels: tuple[ChannelSurvey, ...]
    usable_s: float
    """How much of it a scan with windows of a second could assess."""
    gps_fixes: int
    assumptions: tuple[str, ...]
    problems: tuple[str, ...]


def survey(recording: Recording) -> Survey:
    """Read a recording to its end, in memory that does not grow with it."""
    levels, flaws = _Levels(len(recording.channels)), _Flaws(recording)
    fixes = np.isfinite(recording.fixes.latitude).sum() if recording.fixes else 0
    found: list[str] = []
    last = np.full((2, 1), np.nan)
    for block in recording.blocks():
        levels.add(block.samples)
        flaws.add(block, float(levels.peak.max()))
        found += block.problems
        if block.fixes:  # A signal's rows repeat a position until the next fix comes.
            places = np.array([block.fixes.latitude, block.fixes.longitude])
            places = np.hstack([last, places[:, np.isfinite(places[0])]])
            fixes, last = fixes + np.diff(places).any(axis=0).sum(), places[:, -1:]
    flaws.close()
    channels = tuple(
        ChannelSurvey(channel.name, channel.unit, *levels.of(at), channel.gravity)
        for at, channel in enumerate(recording.channels)
    )
    return Survey(
        file=str(recording.path or recording.name),
        rate_hz=recording.rate,
        duration_s=flaws.end / recording.rate,
        start=recording.start,
        channels=channels,
        usable_s=flaws.usable / recording.rate,
        gps_fixes=int(fixes),
        assumptions=recording.assumptions,
        problems=(*recording.problems, *found, *flaws.describe()),
    )


class _Levels:
    """Sums about a channel's first mean if that is large, so that gravity costs no precision."""

    def __init__(self, channels: int) -> None:
        self._count, self._sum, self._squares, self.peak, self._offset = np.zeros((5, channels))

    def add(self, samples: Floats) -> None:
        for at, row in enumerate(samples):
            values, peak = row, _peak(row)
            if not peak < MAX_SQUARED:
                values = row[np.isfinite(row)].astype(np.float64)
                peak = _peak(values)
            if len(values):
                if not self._count[at] and abs(mean := values.mean()) > values.std():
                    self._offset[at] = mean
                self.peak[at] = max(self.peak[at], peak)
                values = values - float(self._offset[at]) if self._offset[at] else values
                self._count[at] += len(values)
                self._sum[at] += np.einsum("i->", values)
                self._squares[at] += np.vecdot(values, values)

    def of(self, at: int) -> tuple[float | None, float | None]:
        if not (count := self._count[at]):
            return None, None
        variance = self._squares[at] / count - (self._sum[at] / count) ** 2
        return math.sqrt(max(0, variance)), float(self.peak[at])


def _peak(values: Floats) -> float:
    return float(max(values.max(initial=0), -values.min(initial=0)))


@dataclass
class _Extent:
    """Samples that share a flaw."""

    first: int
    length: int = 0
    pieces: int = 0
    end: int = -1

    def add(self, start: int, end: int) -> None:
        self.pieces += start > self.end
        self.length += end - max(start, self.end)
        self.end = end


class _Flaws:
    """Judges the channels that a model would take, as a scan judges them."""

    def __init__(self, recording: Recording) -> None:
        channels = recording.channels
        known = [at for at, channel in enumerate(channels) if channel.name in (*AXES, *RAILS)]
        self._rows = known or list(range(len(channels)))
        self._channels = [channels[at] for at in self._rows]
        self._rate = recording.rate
        window_s = min(MAX_SECONDS, max(WINDOW_S, MIN_SAMPLES / self._rate))
        self._windower = Windower(self._rate, window_s)
        self._extents: dict[tuple[str, str], _Extent] = {}
        self._usable = _Extent(0)
        self._short: list[Floats] = []
        self._has_peaked = False
        self.end = 0

    @property
    def usable(self) -> int:
        return self._usable.length

    def add(self, block: Block, peak: float) -> None:
        """Take a block, and the highest value so far."""
        self._has_peaked = peak >= _FULL
        is_all = len(self._rows) == len(block.samples)
        samples = block.samples if is_all else block.samples[self._rows]
        self._take(self._windower.push(Block(block.start, samples)))
        self.end = block.end
        self._short = [*self._short, samples] if self.end < self._windower.length else []

    def close(self) -> None:
        self._take(self._windower.close())
        if self._short and self.end >= MIN_SAMPLES:  # Say what else is wrong with a short clip.
            self._judge(Windows(np.zeros(1, int), np.hstack(self._short)[None]))
            self._usable = _Extent(0)

    def describe(self) -> list[str]:
        """Return a sentence for each flaw, naming together the channels that share it."""
        shared: dict[tuple[str, int, int, int], list[str]] = {}
        for (reason, name), extent in self._extents.items():
            shared.setdefault((reason, extent.first, extent.length, extent.pieces), []).append(name)
        return [self._sentence(*flaw, names) for flaw, names in shared.items()]

    def _sentence(self, reason: str, first: int, length: int, pieces: int, names: list[str]) -> str:
        what = f"{reason} in {', '.join(names)}" if names[0] else reason
        if reason == quality.TOO_SHORT:
            what += f" for a window of {self._windower.length / self._rate:.3g} s"
        if length >= self.end:
            return (
                f"{what}: in every window"
                if reason == quality.DROPOUT
                else f"{what}: the whole recording"
            )
        where = "at" if pieces == 1 else f"in {pieces} places, first at"
        return f"{what}: {length / self._rate:.2f} s {where} {first / self._rate:.2f} s"

    def _take(self, parts: list[Windows | Hole]) -> None:
        for part in parts:
            if isinstance(part, Hole):
                self._note(part.reason, "", part.start, part.end)
            else:
                self._judge(part)

    def _judge(self, windows: Windows) -> None:
        units = [channel.unit for channel in self._channels]
        reasons, length = quality.assess(windows.samples, units), windows.samples.shape[-1]
        # A few samples at full scale harm no scan, but the gain is too high.
        light = (np.array(units) == FULL_SCALE) & (reasons == "") & self._has_peaked
        light[light] = (np.abs(windows.samples[light]) >= _FULL).sum(axis=-1) >= _LEAST_FULL
        for start in windows.starts[(reasons == "").all(axis=1)].tolist():
            self._usable.add(start, start + length)
        for window, channel in np.argwhere((reasons != "") | light):
            start, reason = int(windows.starts[window]), reasons[window, channel]
            end = start + length
            if reason == quality.GAP:
                missing = np.flatnonzero(~np.isfinite(windows.samples[window, channel])).tolist()
                start, end = (
                    (start + missing[0], start + missing[-1] + 1) if missing else (start, end)
                )
            self._note(reason or "light clipping", self._channels[channel].name, start, end)

    def _note(self, reason: str, name: str, start: int, end: int) -> None:
        self._extents.setdefault((reason, name), _Extent(start)).add(start, end)
