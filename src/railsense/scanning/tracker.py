"""Join one channel's flagged windows into findings, looking one window ahead."""

import statistics
from collections import deque

import numpy as np

from railsense.arrays import Floats
from railsense.features.peak import peak_frequency
from railsense.model.card import Card
from railsense.model.severity import severity_db
from railsense.scanning.results import Event, Finding, WindowScore
from railsense.scanning.verdicts import KMH

WAVELENGTHS_M = (0.02, 1.0)
"""Where a peak is sought: corrugation, from short pitch to long wave."""
RECENT_WINDOWS = 256
"""A wavelength is the median over this many windows at most, which keeps memory flat."""


class _Stretch:
    """A finding that is still growing."""

    def __init__(self, recording: str, card: Card, first: WindowScore) -> None:
        self._recording, self._card, self._first = recording, card, first
        self.end_s = first.end_s
        self._count = self._timed = 0
        self._confidence = self._speed_sum = 0.0
        self._power: Floats = np.zeros(1)
        self._loudest: tuple[float, Floats | None] = (-np.inf, None)
        self._wavelengths: deque[float] = deque(maxlen=RECENT_WINDOWS)

    def add(self, window: WindowScore, levels: Floats, samples: Floats) -> None:
        self.end_s = window.end_s
        self._count += 1
        self._confidence = max(self._confidence, window.confidence or 0)
        self._power = self._power + 10 ** (levels.astype(np.float64) / 10)
        if (level := float(levels.mean())) > self._loudest[0]:
            self._loudest = level, samples.copy()
        if window.speed_kmh:
            self._timed += 1
            self._speed_sum += window.speed_kmh
            self._wavelengths.append(self._wavelength_mm(samples, levels, window.speed_kmh / KMH))

    def finding(self) -> Finding:
        normal = self._card.normal_levels
        levels = 10 * np.log10(self._power / self._count)
        clear = [wavelength for wavelength in self._wavelengths if np.isfinite(wavelength)]
        mostly_clear = 2 * len(clear) > len(self._wavelengths)
        return Finding(
            self._recording,
            self._first.channel,
            self._first.label,
            self._first.start_s,
            self.end_s,
            self._confidence,
            severity_db=round(severity_db(levels, normal), 2) if normal else None,
            speed_kmh=round(self._speed_sum / self._timed, 2) if self._timed else None,
            wavelength_mm=round(statistics.median(clear), 1) if mostly_clear else None,
            excerpt=self._loudest[1],
        )

    def _wavelength_mm(self, samples: Floats, levels: Floats, speed: float) -> float:
        """Return the wavelength of the clear peak in the channel that stands out most, or NaN."""
        normal = self._card.normal_levels
        excess = levels - normal.median if normal else levels
        channel = excess.reshape(len(samples), -1).max(axis=1).argmax()
        shortest, longest = WAVELENGTHS_M
        hertz = peak_frequency(
            samples[channel], self._card.rate_hz, low_hz=speed / longest, high_hz=speed / shortest
        )
        return 1000 * speed / hertz


class Tracker:
    """Windows of one label that overlap or touch are one finding. No flagged window is dropped."""

    def __init__(self, recording: str, card: Card) -> None:
        self._recording, self._card = recording, card
        self._slack_s = card.window_s / 8  # covers the rounding of times to samples
        self._open: dict[str, _Stretch] = {}

    def flag(self, window: WindowScore, levels: Floats, samples: Floats) -> list[Event]:
        """Take a window that belongs in a finding."""
        stretch = self._open.get(window.label)
        if stretch is not None:
            stretch.add(window, levels, samples)
            return self.advance(window.start_s)
        stretch = self._open[window.label] = _Stretch(self._recording, self._card, window)
        stretch.add(window, levels, samples)
        return [*self.advance(window.start_s), Event("open", stretch.finding())]

    def advance(self, start_s: float) -> list[Event]:
        """Close the findings that no window starting after `start_s` can touch."""
        ended = [name for name, held in self._open.items() if held.end_s < start_s + self._slack_s]
        return [Event("close", self._open.pop(name).finding()) for name in ended]
