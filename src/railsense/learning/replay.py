"""Windows as they would be at another speed and gain, so that a model learns to tolerate both."""

import numpy as np
from scipy.fft import next_fast_len

from railsense.arrays import Floats
from railsense.features.resample import resample

SPEED_FACTOR = 1.25
GAIN_FACTOR = 2.0
"""Replays are up to these factors slower or faster, and quieter or louder."""


def replay(window: Floats, speed: float, gain: float, position: float = 0.5) -> Floats:
    """Return a window (channels, samples) of the same length, played at another speed and gain.

    A slower one is cropped, a faster one is filled up with its mirror image; `position`, from 0
    to 1, says how the difference is shared between its two ends.
    """
    length = window.shape[-1]
    stretched = resample(window, next_fast_len(round(length / speed))) * np.float32(gain)
    spare = stretched.shape[-1] - length
    before = round(abs(spare) * position)
    if spare >= 0:
        return stretched[:, before : before + length]
    return np.pad(stretched, [(0, 0), (before, -spare - before)], mode="reflect")


def random_replays(window: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Return (count, channels, samples), with speeds and gains spread over their whole ranges."""
    strata = np.stack([np.arange(count), rng.permutation(count)])
    speeds, gains = 2 * (strata + rng.random(strata.shape)) / count - 1
    settings = zip(SPEED_FACTOR**speeds, GAIN_FACTOR**gains, rng.random(count), strict=True)
    return np.stack([replay(window, *setting) for setting in settings])
