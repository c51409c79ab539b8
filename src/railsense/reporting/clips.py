"""A few seconds of one channel as a picture and a sound, small enough to go into a page."""

import base64
import io
import math
import wave
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from railsense.arrays import Floats
from railsense.features.stft import spectrogram
from railsense.history.marks import Span
from railsense.history.sources import Source
from railsense.reading.units import GRAVITY
from railsense.recording.axes import ACCELEROMETER, HARDEST_PUSH, triple, unit
from railsense.recording.recording import FULL_SCALE, Channel
from railsense.reporting.pages import data_url

FRAMES, BANDS, OUTLINE_POINTS = 64, 96, 256
RANGE_DB, STEP_DB = 90, 0.5
"""A spectrogram is stored as bytes that count steps down from its top level."""
LEAST_SEGMENT = 16
LOWEST_PLAYABLE_HZ = 8000
"""Browsers refuse sound with a lower sample rate."""
HIGHEST_PLAYED_HZ = 24000
SHIFT_HZ = 300

Clip: TypeAlias = dict[str, Any]
"""See `Clip` in static/types.d.ts. Each has its own axes, as recordings differ in rate."""


def paint(samples: Floats, rate: float, channel: Channel, span: Span) -> Clip:
    """Return the clip of one channel's samples, which lie somewhere within `span`."""
    signal = np.nan_to_num(samples - np.nanmean(samples)) if np.isfinite(samples).any() else [0.0]
    signal = np.pad(signal, (0, max(0, LEAST_SEGMENT - len(signal))))
    levels, edges_hz = band_levels(signal, rate)
    top = math.ceil(levels.max())
    steps = ((top - levels).clip(max=RANGE_DB) / STEP_DB).round().astype(np.uint8)
    peak = float(np.abs(signal).max()) or 1.0
    is_sound = channel.unit == FULL_SCALE and rate >= LOWEST_PLAYABLE_HZ
    return {
        "source": source_key(span.source),
        "channel": span.channel,
        "start_s": round(span.start_s, 3),
        "end_s": round(span.end_s, 3),
        "axis": channel.name,
        "unit": channel.unit,
        "seconds": float(f"{len(signal) / rate:.2g}"),
        "edges_hz": [float(f"{edge:.4g}") for edge in edges_hz],
        "top_db": top,
        "step_db": STEP_DB,
        "levels": encoded(steps),
        "peak": float(f"{peak:.4g}"),
        "outline": encoded(_outline(signal / peak)),
        "shift_hz": 0 if is_sound else SHIFT_HZ,
        "sound": data_url(_wav(signal, rate, is_sound), "audio/wav"),
    }


def main_channel(stack: Floats, channels: Sequence[Channel]) -> tuple[Floats, Channel]:
    """Of stacked channels, return the vertical if gravity shows it, or else what shakes most."""
    if axes := triple(channels, ACCELEROMETER):
        mean = np.nan_to_num(stack[axes]).sum(axis=1) / max(1, np.isfinite(stack[axes[0]]).sum())
        if abs(np.linalg.norm(mean) - GRAVITY) < HARDEST_PUSH:
            return unit(mean) @ stack[axes], Channel("vertical", channels[axes[0]].unit)
    alike = [at for at, channel in enumerate(channels) if channel.unit == channels[0].unit]
    # Steps from sample to sample leave out the slow push of braking and of curves.
    strongest = alike[int(np.nansum(np.diff(stack[alike]) ** 2, axis=1).argmax())]
    return stack[strongest], channels[strongest]


def source_key(source: Source) -> str:
    """Return what the clips of one recording have in common."""
    return source.fingerprint or source.path or source.name


def weight(clip: Clip) -> int:
    """Return about how many bytes a clip adds to a page."""
    return len(clip["sound"]) + len(clip["levels"]) + len(clip["outline"])


def least_weight(seconds: float, rate: float) -> int:
    """Return about how many bytes the sound of such a clip will take, before it is made."""
    played = min(max(rate, LOWEST_PLAYABLE_HZ / 2), HIGHEST_PLAYED_HZ)
    return round(seconds * played * 2 * 4 / 3)  # two bytes a sample, and four letters for three


def encoded(values: np.ndarray[Any, Any]) -> str:
    """Return an array of bytes as text."""
    return base64.b64encode(values.tobytes()).decode()


def band_levels(samples: Floats, rate: float) -> tuple[Floats, Floats]:
    """Return power density in dB, shape (..., bands, frames), and the bands' edges in Hz.

    Above the lowest bins, bands widen with frequency.
    """
    length = samples.shape[-1]
    segment = min(length, max(LEAST_SEGMENT, 2 ** int(math.log2(length / 12))))
    hop = max(1, (length - segment) // (FRAMES - 1))
    edges = np.unique(np.geomspace(1, segment // 2 + 1, BANDS + 1).round().astype(int))
    power = spectrogram(samples, rate, segment=segment, hop=hop, taper=1)
    bands = np.add.reduceat(power, edges[:-1], axis=-2) / np.diff(edges)[:, np.newaxis]
    return 10 * np.log10(bands + 1e-30), (edges - 0.5) * rate / segment


def _outline(signal: Floats) -> np.ndarray[Any, Any]:
    """Return the lowest and the highest value of each slice of a signal, from 0 to 254."""
    starts = np.unique(np.linspace(0, len(signal), OUTLINE_POINTS, endpoint=False).astype(int))
    pairs = np.column_stack([it.reduceat(signal, starts) for it in (np.minimum, np.maximum)])
    return np.asarray((127 * (1 + pairs)).round().astype(np.uint8))


def _wav(signal: Floats, rate: float, is_sound: bool) -> bytes:
    """Vibration gets SHIFT_HZ added to every frequency, which leaves its timing as it was."""
    seconds, shift_hz = len(signal) / rate, 0 if is_sound else SHIFT_HZ
    played = min(max(LOWEST_PLAYABLE_HZ, rate + 2 * shift_hz), HIGHEST_PLAYED_HZ)
    if played != rate:
        spectrum = np.pad(np.fft.rfft(signal), (round(shift_hz * seconds), 0))
        signal = np.fft.irfft(spectrum, round(played * seconds))
    scaled = 0.9 * signal / (np.abs(signal).max() or 1)
    # Eight bits are enough for a sound that was made up from vibration, and twice as many fit.
    frames = (scaled * 32767).astype("<i2") if is_sound else (scaled * 127 + 128.5).astype("u1")
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, frames.itemsize, round(played), len(frames), "NONE", ""))
        file.writeframes(frames.tobytes())
    return buffer.getvalue()
