"""The waveform and the spectrogram of a whole recording, in memory that does not grow with it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from railsense.arrays import Floats, Ints
from railsense.features import bands
from railsense.recording.recording import Channel, Recording
from railsense.recording.windows import MIN_SAMPLES, Windower, Windows

COLUMNS = 1000
MAX_CHANNELS = 12
RANGE_DB = 70


@dataclass(frozen=True)
class Overview:
    """A recording, reduced to the columns of a picture. NaN marks a gap."""

    low: Floats
    """Shape (channels, columns), like `high`."""
    high: Floats
    power: Floats
    """Spectral density, shape (channels, frequencies, frame columns)."""


def overview(recording: Recording, length: int) -> Overview:
    """Reduce a recording of `length` samples to its envelope and its mean spectra."""
    count, columns = min(len(recording.channels), MAX_CHANNELS), min(length, COLUMNS)
    frame = 2 ** int(np.clip(np.log2(max(length, 1)) / 2 + 1, np.log2(MIN_SAMPLES), 10))
    frame = min(frame, max(MIN_SAMPLES, 2 * round(recording.rate)))
    frame_columns = int(np.clip(length // frame, 1, COLUMNS))
    low, high = np.full((2, count, columns), np.nan)
    sums = np.zeros((frame_columns, count, frame // 2 + 1))
    frames = np.zeros((frame_columns, count, 1))
    windower = Windower(1000, frame / 1000)
    for block in recording.blocks():
        samples = block.samples[:count]
        at, firsts = _groups(np.arange(block.start, block.end) * columns // length)
        low[:, at] = np.fmin(low[:, at], np.fmin.reduceat(samples, firsts, axis=1))
        high[:, at] = np.fmax(high[:, at], np.fmax.reduceat(samples, firsts, axis=1))
        for part in windower.push(block):
            if isinstance(part, Windows):
                power = _density(part.samples[:, :count], recording.rate)
                known = np.isfinite(power[..., :1])
                at, firsts = _groups((part.starts + frame // 2) * frame_columns // length)
                sums[at] += np.add.reduceat(np.where(known, power, 0), firsts)
                frames[at] += np.add.reduceat(known.astype(int), firsts)
    return Overview(low, high, (sums / np.where(frames, frames, np.nan)).transpose(1, 2, 0))


def draw_signal(recording: Recording, duration_s: float, path: Path) -> None:
    """Save a figure with a row per channel. The suffix of `path` chooses its format."""
    view = overview(recording, max(1, round(duration_s * recording.rate)))
    count = len(view.low)
    figure = Figure(figsize=(13, 0.9 + 1.9 * count), layout="constrained")
    rows = figure.subplots(count, 2, sharex=True, squeeze=False)
    for at, (left, right) in enumerate(rows):
        channel = recording.channels[at]
        _waveform(left, channel, duration_s, view.low[at], view.high[at])
        _spectrogram(right, duration_s, recording.rate, view.power[at])
    for axes in rows[-1]:
        axes.set_xlabel("time (s)")
    shown = f", first {count} channels" if count < len(recording.channels) else ""
    figure.suptitle(f"{recording.name}: {recording.rate:.6g} Hz{shown}", parse_math=False)
    figure.savefig(path, dpi=110)


def _groups(columns: Ints) -> tuple[Ints, Ints]:
    """Return the distinct values of a sorted array, and where each begins."""
    firsts = np.flatnonzero(np.diff(columns, prepend=-1))
    return columns[firsts], firsts


def _density(frames: Floats, rate: float) -> Floats:
    taper = bands.taper(frames.shape[-1])
    with np.errstate(invalid="ignore", over="ignore"):
        spectra = np.fft.rfft((frames - frames.mean(axis=-1, keepdims=True)) * taper)
        return np.asarray(np.abs(spectra) ** 2 * (2 / rate / np.square(taper).sum()))


def _waveform(axes: Axes, channel: Channel, duration_s: float, low: Floats, high: Floats) -> None:
    time = (np.arange(len(low)) + 0.5) * duration_s / len(low)
    axes.fill_between(time, low, high, color="C0", linewidth=0.7)
    axes.set_ylabel(f"{channel.name}\n({channel.unit})", parse_math=False)
    axes.set_xlim(0, duration_s or 1)


def _spectrogram(axes: Axes, duration_s: float, rate: float, power: Floats) -> None:
    level = 10 * np.log10(np.maximum(power, 1e-20))
    known = level[np.isfinite(level)]
    top = max(-130.0, float(known.max())) if known.size else 0.0
    image = axes.imshow(
        level,
        origin="lower",
        aspect="auto",
        extent=(0, duration_s or 1, 0, rate / 2),
        vmin=top - RANGE_DB,
        vmax=top,
        cmap="magma",
        interpolation="nearest",
    )
    axes.set_ylabel("frequency (Hz)")
    axes.figure.colorbar(image, ax=axes, label="dB re 1 unit²/Hz", pad=0.01)
