"""A pretrained encoder of sound, which a model of recipe `auto-deep` carries as a graph."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from railsense.arrays import Floats
from railsense.features.kinds import FeatureSpec, extract
from railsense.features.mel import DYNAMIC_RANGE, SILENCE, mel_spectrogram
from railsense.features.parts import Parted, as_array
from railsense.features.resample import resample
from railsense.model.card import ENCODED, Encoding
from railsense.model.session import run_graph, start_graph

RATE, FRAME, HOP = 16_000, 400, 160
"""What every Whisper model listens to."""
FRAMES_AT_A_TIME = 800


def frames_in(window_s: float) -> int:
    """Return how many frames the encoder takes from a window."""
    return max(2, round(window_s * RATE / HOP))


@dataclass(frozen=True)
class Encoder:
    encoding: Encoding
    graph: bytes = field(repr=False)

    def encode(self, windows: Floats) -> dict[str, Floats]:
        """Return, by kind, the features of windows (n, 1, samples) at any rate."""
        frames = self.encoding.frames
        sound = resample(windows[:, 0].astype(np.float32, copy=False), frames * HOP)
        power = mel_spectrogram(sound, RATE, n_fft=FRAME, hop=HOP, n_mels=self.encoding.bands)
        power = power[..., :frames].reshape(len(windows), -1)
        floor = np.maximum(power.max(axis=1, keepdims=True) * DYNAMIC_RANGE, SILENCE)
        levels = np.log10(np.maximum(power, floor)) / 4 + 1
        rows = run_graph(self._session, levels, max(1, FRAMES_AT_A_TIME // frames))
        return dict(zip(ENCODED, np.hsplit(rows, len(ENCODED)), strict=True))

    @cached_property
    def _session(self) -> Any:
        return start_graph(self.graph)


def describe(
    specs: Sequence[FeatureSpec], encoder: Encoder | None, windows: Floats | Parted, rate: float
) -> dict[str, Floats]:
    """Return all of a model's features of windows (n, channels, samples), by kind."""
    return extract(specs, windows, rate) | (encoder.encode(as_array(windows)) if encoder else {})
