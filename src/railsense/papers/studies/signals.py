"""Figures of one example of each class. `specimens` maps a class to (channels, samples)."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from railsense.arrays import Floats
from railsense.features import cqt, cqt_frequencies, mel_frequencies, mel_spectrogram, spectrogram
from railsense.features.kinds import plan
from railsense.papers.studies.charts import grid, name_axes, title
from railsense.reporting.figures import INK, plain

RANGE_DB = 60
MEL_BANDS = 64
ROW = 1.1
"""The height of a class's row, in inches."""


def spectrograms(specimens: Mapping[str, Floats], channels: Sequence[str], rate: float) -> Figure:
    """What the CNN sees: a row for each class, with its channels side by side.

    Each channel has one scale for all the classes.
    """
    windows = np.stack(list(specimens.values()))
    settings = plan("stft", rate, windows.shape[-1]).settings
    power = spectrogram(windows, rate, segment=int(settings["segment"]), hop=int(settings["hop"]))
    levels = _decibels(power)
    levels -= levels.max(axis=(0, 2, 3), keepdims=True)
    figure, rows = grid(len(specimens), 1, ROW, extra=1.3, sharex=True)
    for axes, name, own in zip(rows, specimens, levels, strict=True):
        image = _show(axes, np.hstack(list(own)), (0, len(channels), 0, rate / 2))
        axes.vlines(range(1, len(channels)), 0, rate / 2, "white")
        title(axes, name)
    names = [plain(it, max(4, 36 // len(channels))) for it in channels]
    rows[-1].set_xticks(np.arange(len(channels)) + 0.5, names)
    name_axes(figure, f"{windows.shape[-1] / rate:.3g} s of each channel", "Hz")
    _scale(figure, image, "dB under the channel's highest")
    return figure


def waveforms(specimens: Mapping[str, Floats], rate: float) -> Figure:
    """A row for each class: its first channel."""
    figure, rows = grid(len(specimens), 1, ROW, sharex=True, sharey=True)
    for axes, (name, signal) in zip(rows, _first_channels(specimens).items(), strict=True):
        axes.plot(np.arange(len(signal)) / rate, signal, color=INK, linewidth=0.4)
        axes.margins(x=0)
        title(axes, name)
    name_axes(figure, "seconds", "amplitude")
    return figure


def spectra(specimens: Mapping[str, Floats], rate: float, kind: str) -> Figure:
    """A row for each class: its first channel's "mel" spectrogram, or its "cqt"."""
    signals = _first_channels(specimens)
    hop = int(plan("mfcc", rate, min(*map(len, signals.values()), round(rate))).settings["hop"])
    if kind == "cqt":
        hertz = cqt_frequencies(rate)
        powers = [cqt(it, rate, hop=hop) ** 2 for it in signals.values()]
    else:
        hertz = mel_frequencies(rate, n_mels=min(MEL_BANDS, hop // 2))
        powers = [
            mel_spectrogram(it, rate, n_fft=2 * hop, hop=hop, n_mels=len(hertz))
            for it in signals.values()
        ]
    top = max(_decibels(power.max()) for power in powers)
    ticks = np.linspace(0, len(hertz) - 1, 3).astype(int)
    figure, rows = grid(len(signals), 1, ROW, extra=1.3, sharex=True)
    for axes, (name, signal), power in zip(rows, signals.items(), powers, strict=True):
        image = _show(axes, _decibels(power) - top, (0, len(signal) / rate, -0.5, len(hertz) - 0.5))
        axes.set_yticks(ticks, [f"{it:.0f}" for it in hertz[ticks]])
        title(axes, name)
    rows[0].set_xlim(0, max(map(len, signals.values())) / rate)
    name_axes(figure, "seconds", "Hz")
    _scale(figure, image, "dB under the highest")
    return figure


def _first_channels(specimens: Mapping[str, Floats]) -> dict[str, Floats]:
    return {name: samples[0] - samples[0].mean() for name, samples in specimens.items()}


def _decibels(power: Floats) -> Floats:
    level: Floats = 10 * np.log10(power + 1e-20)
    return level


def _show(axes: Axes, level: Floats, extent: tuple[float, float, float, float]) -> AxesImage:
    return axes.imshow(
        level, "magma", vmin=-RANGE_DB, vmax=0, origin="lower", aspect="auto", extent=extent
    )


def _scale(figure: Figure, image: AxesImage, meaning: str) -> None:
    gap = 0.1 / figure.get_figheight()
    figure.colorbar(image, ax=figure.axes, label=meaning, location="top", aspect=30, pad=gap)
