"""A finding that is still growing, summed up in memory that does not grow with it."""

import math
import statistics
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from railsense.arrays import Floats
from railsense.features.peak import peak_frequency
from railsense.model.card import Card
from railsense.model.labels import UNKNOWN
from railsense.model.severity import severity_db
from railsense.recording.ticks import TICK_S
from railsense.scanning.blows import Blow
from railsense.scanning.gauge import Reading
from railsense.scanning.results import AMOUNTS, IMPACT, QUIET, ROUGH, Finding, WindowScore
from railsense.scanning.verdicts import chance_unknown
from railsense.track.units import KMH

WAVELENGTHS_M = (0.02, 1.0)
"""Where a peak is sought: corrugation, from short pitch to long wave."""
RECENT_WINDOWS = 256
"""A wavelength is the median over this many windows at most."""
BRIEF_S = 1.0
"""All axles of a bogie have met a blow within this time."""
RINGING_TICKS, DIES_DOWN_DB = 4, 4.5
"""And its fourth hardest tick is so much weaker than its hardest."""
CLEAR_DB = 3.0
"""A finding is rough or quiet if its severity is at least this."""
_NOTHING = np.zeros(0, np.float32)


class ScoredWindow(NamedTuple):
    """One channel's window with its ticks. One that was not judged has no more than those."""

    score: WindowScore
    readings: Sequence[Reading]
    chances: Sequence[float] = ()
    """Of each class, and last of being unknown."""
    unknown: float = 0.0
    """How sure it is to be unknown, were there no limit on what its level counts for."""
    slow: bool = False
    levels: Floats = _NOTHING
    """Of its bands, in dB."""
    samples: Callable[[], Floats] = _NOTHING.copy
    """Gives a copy of them: (channels, samples)."""


def blow_finding(recording: str, blow: Blow, window: ScoredWindow) -> Finding:
    """Return a blow that no other finding stands for. `window` is the one that holds it best."""
    peak, score = blow.reading, window.score
    return Finding(
        recording,
        score.channel,
        UNKNOWN,
        round(max(peak.peak_s - TICK_S, score.start_s), 6),
        round(min(peak.peak_s + TICK_S, score.end_s), 6),
        round(chance_unknown(blow.strangeness), 6),
        severity_db=round(peak.peak_db, 2),
        speed_kmh=score.speed_kmh,
        kind=IMPACT,
        peak_s=round(peak.peak_s, 4),
        peak=_four_digits(peak.peak),
        excerpt=window.samples(),
    )


class Stretch:
    """`reference` is the band levels of normal track, or None where there is no normal class."""

    def __init__(self, recording: str, card: Card, label: str, reference: Floats | None) -> None:
        self._recording, self._card, self._label = recording, card, label
        self._reference = reference
        self._channel, self._start_s, self.end_s = "", np.inf, -np.inf
        self._count = self._timed = 0
        self._confidence = self._speed_sum = 0.0
        self._flagged = False
        """Whether the model flagged a window by itself, and not only its level with the others'."""
        self._amounts = np.zeros(len(AMOUNTS))
        self._power: Floats = np.zeros(1)
        self._loudest: tuple[float, Floats | None] = (-np.inf, None)
        self._hardest: list[Reading] = []
        self._wavelengths: deque[float] = deque(maxlen=RECENT_WINDOWS)

    def add(self, window: ScoredWindow, chance: float, earlier_s: float = 0.0) -> None:
        """`chance` is how likely the window is to have this label. It may begin `earlier_s`."""
        score = window.score
        self._confidence = max(
            self._confidence,
            score.confidence or 0 if score.label == self._label else round(chance, 6),
        )
        fresh = [it for it in window.readings if it.time_s > self.end_s and it.peak > 0]
        self._hardest = sorted(self._hardest + fresh, key=lambda it: -it.peak)[:RINGING_TICKS]
        self._channel, self.end_s = score.channel, score.end_s
        self._start_s = min(self._start_s, round(score.start_s - earlier_s, 6))
        self._count += 1
        self._flagged |= score.label != self._card.normal
        self._power = self._power + 10 ** (window.levels.astype(np.float64) / 10)
        if (level := float(window.levels.mean())) > self._loudest[0]:
            self._loudest = level, window.samples()
        if score.amount is not None:
            self._amounts += [getattr(score, name) for name in AMOUNTS]
        if score.speed_kmh:
            self._timed += 1
            self._speed_sum += score.speed_kmh
            self._wavelengths.append(self._wavelength_mm(window, score.speed_kmh / KMH))

    def finding(self) -> Finding:
        clear = [wavelength for wavelength in self._wavelengths if np.isfinite(wavelength)]
        severity, hardest = self._severity_db(), self._hardest[0] if self._hardest else None
        kind = self._kind(severity)
        if kind == IMPACT and hardest and hardest.peak_db > 0 and self._label in (UNKNOWN, IMPACT):
            severity = round(hardest.peak_db, 2)
        means = (self._amounts / self._count).round(6).tolist()
        amount, amount_low, amount_high = means if self._amounts.any() else (None,) * 3
        mostly_clear = 2 * len(clear) > len(self._wavelengths)
        return Finding(
            self._recording,
            self._channel,
            self._label,
            self._start_s,
            self.end_s,
            self._confidence,
            severity_db=severity,
            speed_kmh=round(self._speed_sum / self._timed, 2) if self._timed else None,
            wavelength_mm=round(statistics.median(clear), 1) if mostly_clear else None,
            kind=kind,
            peak_s=hardest and round(hardest.peak_s, 4),
            peak=hardest and _four_digits(hardest.peak),
            amount=amount,
            amount_low=amount_low,
            amount_high=amount_high,
            excerpt=self._loudest[1],
        )

    def _kind(self, severity: float | None) -> str | None:
        if severity is None:
            return None
        is_brief = self.end_s - self._start_s <= BRIEF_S + 1.5 * self._card.window_s
        peaks_db = [20 * math.log10(it.peak) for it in self._hardest] or [0]
        dies_down = is_brief and self._flagged and peaks_db[0] - peaks_db[-1] > DIES_DOWN_DB
        if dies_down or self._label == IMPACT:  # A review teaches a class of that name.
            return IMPACT
        return None if abs(severity) < CLEAR_DB else ROUGH if severity > 0 else QUIET

    def _severity_db(self) -> float | None:
        if self._reference is None or self._card.normal_levels is None:
            return None
        excess = 10 * np.log10(self._power / self._count) - self._reference
        return round(severity_db(excess, self._card.normal_levels), 2)

    def _wavelength_mm(self, window: ScoredWindow, speed: float) -> float:
        """Return the wavelength of the clear peak in the channel that stands out most, or NaN."""
        excess = window.levels if self._reference is None else window.levels - self._reference
        stack = window.samples()
        samples = stack[excess.reshape(len(stack), -1).max(axis=1).argmax()]
        low_hz, high_hz = (speed / metres for metres in reversed(WAVELENGTHS_M))
        return 1000 * speed / peak_frequency(samples, self._card.rate_hz, low_hz, high_hz)


def _four_digits(value: float) -> float:
    return float(f"{value:.4g}")
