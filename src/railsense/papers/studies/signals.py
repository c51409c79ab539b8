"""Figures of one example of each class. `specimens` maps a class to (channels, samples)."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from railsense.arrays import Floats
from railsense.features import cqt, cqt_frequencies, mel_frequencies, mel_spectrogram, spectrogram
from railsense.features.kinds import plan
from railsense.papers.studies.charts import grid

RANGE_DB = 60
MEL_BANDS = 64


def spectrograms(specimens: Mapping[str, Floats], channels: Sequence[str], rate: float) -> Figure:
    """What the CNN sees: a row for each class, and a column, with one scale, for each channel."""
    windows = np.stack(list(specimens.values()))
    settings = plan("stft", rate, windows.shape[-1]).settings
    power = spectrogram(windows, rate, segment=int(settings["segment"]), hop=int(settings["hop"]))
    levels, extent = _decibels(power), (0, windows.shape[-1] / rate, 0, rate / 2)
    figure, rows = grid(len(specimens), len(channels), 1.5, sharex="all", sharey="all")
    for label, row, own in zip(specimens, rows, levels, strict=True):
        row[0].set_ylabel(f"{label}\nHz")
        for axes, level, top in zip(row, own, levels.max(axis=(0, 2, 3)), strict=True):
            image = _show(axes, level - top, extent)
    for axes, channel in zip(rows[0], channels, strict=True):
        axes.set_title(channel)
    figure.supxlabel("seconds")
    figure.colorbar(image, ax=figure.axes, label="dB under the channel's highest", aspect=40)
    return figure


def sounds(specimens: Mapping[str, Floats], rate: float) -> Figure:
    """A row for each class: its first channel's waveform, mel spectrogram and CQT."""
    signals = [samples[0] - samples[0].mean() for samples in specimens.values()]
    hop = int(plan("mfcc", rate, min(*map(len, signals), round(rate))).settings["hop"])
    bands = min(MEL_BANDS, hop // 2)
    mels = [mel_spectrogram(it, rate, n_fft=2 * hop, hop=hop, n_mels=bands) for it in signals]
    views = {
        "mel spectrogram, Hz": (mels, mel_frequencies(rate, n_mels=bands)),
        "CQT, Hz": ([cqt(it, rate, hop=hop) ** 2 for it in signals], cqt_frequencies(rate)),
    }
    figure, rows = grid(len(signals), 1 + len(views), 1.5, sharey="col")
    for label, signal, (axes, *_) in zip(specimens, signals, rows, strict=True):
        axes.plot(np.arange(len(signal)) / rate, signal, linewidth=0.4)
        axes.set(ylabel=label, xlim=(0, len(signal) / rate))
    rows[0][0].set_title("waveform")
    for column, (title, (powers, hertz)) in enumerate(views.items(), 1):
        top = max(_decibels(power.max()) for power in powers)
        ticks = np.linspace(0, len(hertz) - 1, 4).astype(int)
        for row, signal, power in zip(rows, signals, powers, strict=True):
            extent = (0, len(signal) / rate, -0.5, len(hertz) - 0.5)
            image = _show(row[column], _decibels(power) - top, extent)
            row[column].set_yticks(ticks, [f"{it:.0f}" for it in hertz[ticks]])
        rows[0][column].set_title(title)
    figure.supxlabel("seconds")
    figure.colorbar(image, ax=figure.axes, label="dB under the column's highest", aspect=40)
    return figure


def _decibels(power: Floats) -> Floats:
    level: Floats = 10 * np.log10(power + 1e-20)
    return level


def _show(axes: Axes, level: Floats, extent: tuple[float, float, float, float]) -> AxesImage:
    return axes.imshow(
        level, "magma", vmin=-RANGE_DB, vmax=0, origin="lower", aspect="auto", extent=extent
    )
