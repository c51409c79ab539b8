"""The worst findings' windows as spectrograms and sound, each beside normal track."""

import base64
import io
import math
import wave
from collections.abc import Sequence
from typing import Any

import numpy as np

from railsense.arrays import Floats
from railsense.features.stft import spectrogram
from railsense.model.card import Card
from railsense.recording.recording import FULL_SCALE
from railsense.reporting.pages import data_url
from railsense.scanning.results import Finding, Scan

MAX_FINDINGS = 100
MAX_BYTES = 8_000_000
FRAMES, BANDS = 64, 96
RANGE_DB, STEP_DB = 90, 0.5
"""A spectrogram is stored as bytes that count steps down from its top level."""
LOWEST_PLAYABLE_HZ = 8000
"""Browsers refuse sound with a lower sample rate."""
SHIFT_HZ = 300


def gather_excerpts(
    findings: Sequence[Finding], scans: Sequence[Scan], card: Card
) -> dict[str, Any]:
    """Return the `clips` of as many findings as fit, and their `pairs` by finding's index.

    A pair has the `axis` shown, and the keys of its `finding` and `normal` clips.
    """
    painter, references = _Painter(card), _References(scans)
    clips: dict[str, dict[str, Any]] = {}
    pairs: dict[int, dict[str, Any]] = {}
    size = 0
    for index, finding in enumerate(findings):
        if finding.excerpt is None:
            continue
        source, normal = references.nearest(finding)
        axis = painter.telling_axis(finding.excerpt, normal)
        fresh = {
            (own := f"finding {index}"): painter.clip(finding.excerpt[axis], finding.recording)
        }
        key = None if normal is None else repr((source, axis))
        if key and normal is not None and key not in clips:
            fresh[key] = painter.clip(normal[axis], source[0])
        size += sum(len(clip["sound"]) + len(clip["levels"]) for clip in fresh.values())
        if size > MAX_BYTES or len(pairs) == MAX_FINDINGS:
            break
        clips |= fresh
        name = None if card.input.stacked == 1 else card.channels[axis].name
        pairs[index] = {"finding": own, "normal": key, "axis": name}
    return {"clips": clips, "pairs": pairs, **painter.layout()}


class _References:
    """The normal windows of a batch, by recording and channel."""

    def __init__(self, scans: Sequence[Scan]) -> None:
        self._windows = {
            (scan.recording, channel): samples
            for scan in scans
            for channel, samples in scan.normal_excerpts.items()
        }

    def nearest(self, finding: Finding) -> tuple[tuple[str, str], Floats | None]:
        """Prefer the finding's own recording, and then its own channel."""
        own = finding.recording, finding.channel
        source = max(self._windows, key=lambda it: (it[0] == own[0], it[1] == own[1]), default=own)
        return source, self._windows.get(source)


class _Painter:
    """Turns a model's windows into clips that all share their axes."""

    def __init__(self, card: Card) -> None:
        self._rate, length = card.rate_hz, card.input.length
        self._segment = max(16, 2 ** int(math.log2(length / 12)))
        self._hop = max(1, (length - self._segment) // (FRAMES - 1))
        self._frames = 1 + (length - self._segment) // self._hop
        bins = np.geomspace(1, self._segment // 2 + 1, BANDS + 1)
        self._edges = np.unique(bins.round().astype(int))
        is_sound = card.channels[0].unit == FULL_SCALE and self._rate >= LOWEST_PLAYABLE_HZ
        self._shift_hz = 0 if is_sound else SHIFT_HZ

    def layout(self) -> dict[str, Any]:
        """Return what the page needs in order to draw and explain any clip."""
        centres = self._segment / 2 + self._hop * np.arange(self._frames)
        return {
            "times_s": (centres / self._rate).round(5).tolist(),
            "edges_hz": ((self._edges - 0.5) * self._rate / self._segment).round(4).tolist(),
            "step_db": STEP_DB,
            "shift_hz": self._shift_hz,
        }

    def telling_axis(self, window: Floats, normal: Floats | None) -> int:
        """Return the channel of a stack whose spectrum departs most from normal track."""
        if len(window) == 1 or normal is None:
            return int(window.std(axis=-1).argmax())
        found, usual = (_decibels(self._power(it).mean(axis=-1)) for it in (window, normal))
        return int(np.square(found - usual).mean(axis=-1).argmax())

    def clip(self, samples: Floats, recording: str) -> dict[str, Any]:
        """Return one channel's spectrogram, and its sound with the `peak` that it was scaled by."""
        levels = _decibels(self._power(samples))
        top = math.ceil(levels.max())
        steps = ((top - levels).clip(max=RANGE_DB) / STEP_DB).round().astype(np.uint8)
        sound, rate = samples - samples.mean(), self._rate
        if self._shift_hz:
            sound, rate = _shifted(sound, rate, self._shift_hz)
        peak = float(np.abs(sound).max()) or 1.0
        return {
            "recording": recording,
            "top_db": top,
            "levels": base64.b64encode(steps.tobytes()).decode(),
            "sound": data_url(_wav(sound / peak, rate), "audio/wav"),
            "peak": peak,
        }

    def _power(self, samples: Floats) -> Floats:
        """Return shape (..., bands, frames). Above the lowest bins, bands widen with frequency."""
        power = spectrogram(samples, self._rate, segment=self._segment, hop=self._hop, taper=1)
        sums = np.add.reduceat(power, self._edges[:-1], axis=-2)
        return np.asarray(sums / np.diff(self._edges)[:, np.newaxis])


def _decibels(power: Floats) -> Floats:
    return np.asarray(10 * np.log10(power + 1e-30))


def _shifted(samples: Floats, rate: float, shift_hz: float) -> tuple[Floats, float]:
    """Add `shift_hz` to every frequency. The timing of impacts stays as it was."""
    seconds, new_rate = len(samples) / rate, max(LOWEST_PLAYABLE_HZ, rate + 2 * shift_hz)
    spectrum = np.pad(np.fft.rfft(samples), (round(shift_hz * seconds), 0))
    return np.fft.irfft(spectrum, round(new_rate * seconds)), new_rate


def _wav(sound: Floats, rate: float) -> bytes:
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, round(rate), len(sound), "NONE", ""))
        file.writeframes((sound * 30000).astype(np.int16).tobytes())
    return buffer.getvalue()
