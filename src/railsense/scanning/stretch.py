"""A finding that is still growing, summed up in memory that does not grow with it."""

import statistics
from collections import deque
from typing import NamedTuple

import numpy as np

from railsense.arrays import Floats
from railsense.features.peak import peak_frequency
from railsense.model.card import Card
from railsense.model.labels import UNKNOWN
from railsense.model.severity import severity_db
from railsense.scanning.results import Finding, WindowScore
from railsense.scanning.verdicts import KMH

WAVELENGTHS_M = (0.02, 1.0)
"""Where a peak is sought: corrugation, from short pitch to long wave."""
TOSS_UP = 0.6
BRIEF = 2
"""Windows: as many as hold any one instant."""
RECENT_WINDOWS = 256
"""A wavelength is the median over this many windows at most."""


class Heard(NamedTuple):
    """A scored window with its band levels in dB, and its samples (channels, samples)."""

    score: WindowScore
    levels: Floats
    samples: Floats


class Stretch:
    """`reference` is the band levels of normal track, or None where there is no normal class."""

    def __init__(self, recording: str, card: Card, label: str, reference: Floats | None) -> None:
        self._recording, self._card, self._label = recording, card, label
        self._reference = reference
        self._channel, self._start_s, self.end_s = "", np.inf, -np.inf
        self._count = self._timed = 0
        self._confidence = self._speed_sum = 0.0
        self._power: Floats = np.zeros(1)
        self._loudest: tuple[float, Floats | None] = (-np.inf, None)
        self._wavelengths: deque[float] = deque(maxlen=RECENT_WINDOWS)

    @property
    def worth_a_visit(self) -> bool:
        """False while it is empty, or a brief toss-up between a known fault and normal track."""
        tossed = self._label != UNKNOWN and self._card.normal is not None
        if tossed and self._confidence < TOSS_UP:
            return self._count > BRIEF
        return self._count > 0

    def add(self, window: Heard) -> None:
        score = window.score
        self._channel, self.end_s = score.channel, score.end_s
        self._start_s = min(self._start_s, score.start_s)
        self._count += 1
        if score.label == self._label:
            self._confidence = max(self._confidence, score.confidence or 0)
        self._power = self._power + 10 ** (window.levels.astype(np.float64) / 10)
        if (level := float(window.levels.mean())) > self._loudest[0]:
            self._loudest = level, window.samples.copy()
        if score.speed_kmh:
            self._timed += 1
            self._speed_sum += score.speed_kmh
            self._wavelengths.append(self._wavelength_mm(window, score.speed_kmh / KMH))

    def finding(self) -> Finding:
        clear = [wavelength for wavelength in self._wavelengths if np.isfinite(wavelength)]
        mostly_clear = 2 * len(clear) > len(self._wavelengths)
        return Finding(
            self._recording,
            self._channel,
            self._label,
            self._start_s,
            self.end_s,
            self._confidence,
            severity_db=self._severity_db(),
            speed_kmh=round(self._speed_sum / self._timed, 2) if self._timed else None,
            wavelength_mm=round(statistics.median(clear), 1) if mostly_clear else None,
            excerpt=self._loudest[1],
        )

    def _severity_db(self) -> float | None:
        if self._reference is None or self._card.normal_levels is None:
            return None
        excess = 10 * np.log10(self._power / self._count) - self._reference
        return round(severity_db(excess, self._card.normal_levels), 2)

    def _wavelength_mm(self, window: Heard, speed: float) -> float:
        """Return the wavelength of the clear peak in the channel that stands out most, or NaN."""
        excess = window.levels if self._reference is None else window.levels - self._reference
        samples = window.samples[excess.reshape(len(window.samples), -1).max(axis=1).argmax()]
        low_hz, high_hz = (speed / metres for metres in reversed(WAVELENGTHS_M))
        return 1000 * speed / peak_frequency(samples, self._card.rate_hz, low_hz, high_hz)
