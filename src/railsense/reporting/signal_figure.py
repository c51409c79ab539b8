"""The waveform and the spectrogram of a whole recording, in memory that does not grow with it."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from railsense.arrays import Floats, Ints
from railsense.features import bands
from railsense.features.frames import fourier, offsets
from railsense.recording.recording import Block, Channel, Recording
from railsense.recording.windows import MIN_SAMPLES, Windower, Windows

COLUMNS = 1000
MAX_CHANNELS = 12
RANGE_DB = 70
_MANY = 16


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
    is_long = length >= _MANY * frame * frame_columns
    windower, taper = Windower(1000, frame / 1000), bands.taper(frame)
    edges = -(-np.arange(columns + 1) * length // columns)
    for block in recording.blocks():
        samples = block.samples[:count]
        at: Ints = np.flatnonzero((edges[1:] > block.start) & (edges[:-1] < block.end))
        firsts = np.maximum(edges[at] - block.start, 0)
        low[:, at] = np.fmin(low[:, at], np.fmin.reduceat(samples, firsts, axis=1))
        high[:, at] = np.fmax(high[:, at], np.fmax.reduceat(samples, firsts, axis=1))
        shown = replace(block, samples=samples)
        for part in _end_to_end(shown, frame) if is_long else windower.push(shown):
            if isinstance(part, Windows):
                at, firsts = _groups((part.starts + frame // 2) * frame_columns // length)
                for column, group in zip(at, np.split(part.samples, firsts[1:]), strict=True):
                    for row in range(count):  # One channel's frames stay in the cache.
                        power, known = _summed_power(group[:, row], taper)
                        sums[column, row] += power
                        frames[column, row] += known
    sums *= 2 * frame**2 / recording.rate / np.square(taper).sum()
    return Overview(low, high, (sums / np.where(frames, frames, np.nan)).transpose(1, 2, 0))


def draw_signal(recording: Recording, duration_s: float, path: Path) -> None:
    """Save the figure. The suffix of `path` chooses its format."""
    figure = Figure(layout="constrained")
    plot_signal(recording, duration_s, figure)
    # A JPEG is not signed as the others are, and only a signed picture may be replaced later.
    signed = {"pil_kwargs": {"comment": "Matplotlib"}} if path.suffix.lower() == ".jpg" else {}
    figure.savefig(path, dpi=110, **signed)  # type: ignore[arg-type]


def plot_signal(recording: Recording, duration_s: float, figure: Figure) -> None:
    """Draw a row for each channel."""
    view = overview(recording, max(1, round(duration_s * recording.rate)))
    count = len(view.low)
    figure.set_size_inches(13, 0.9 + 1.9 * count)
    rows = figure.subplots(count, 2, sharex=True, squeeze=False)
    for at, (left, right) in enumerate(rows):
        channel = recording.channels[at]
        _waveform(left, channel, duration_s, view.low[at], view.high[at])
        _spectrogram(right, duration_s, recording.rate, view.power[at])
    for axes in rows[-1]:
        axes.set_xlabel("time (s)")
    shown = f", first {count} channels" if count < len(recording.channels) else ""
    figure.suptitle(f"{recording.name}: {recording.rate:.6g} Hz{shown}", parse_math=False)


def _end_to_end(block: Block, frame: int) -> list[Windows]:
    """Where many frames make one column, no overlap shows, and neither does a block's last bit."""
    starts = np.arange(block.start, block.end - frame + 1, frame)
    frames = block.samples[:, : len(starts) * frame].reshape(len(block.samples), -1, frame)
    return [Windows(starts, frames.swapaxes(0, 1))] if len(starts) else []


def _groups(columns: Ints) -> tuple[Ints, Ints]:
    """Return the distinct values of a sorted array, and where each begins."""
    firsts = np.flatnonzero(np.diff(columns, prepend=-1))
    return columns[firsts], firsts


def _summed_power(frames: Floats, taper: Floats) -> tuple[Floats, int]:
    """Add up the spectra of the frames that lack no value, and count them."""
    with np.errstate(invalid="ignore", over="ignore"):
        means = offsets(frames)
        known = np.isfinite(means[:, 0])
        tapered = frames - means
        tapered *= taper
        tapered[~known] = 0
        parts = fourier(tapered).view(np.float32)
        squares = np.einsum("fp,fp->p", parts, parts)
        return squares[::2] + squares[1::2], int(known.sum())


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
        interpolation_stage="data",  # Only the pixels that are shown need a colour.
    )
    axes.set_ylabel("frequency (Hz)")
    axes.figure.colorbar(image, ax=axes, label="dB re 1 unit²/Hz", pad=0.01)
