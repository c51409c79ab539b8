"""Windows as they would be at another speed and gain, so that a model learns to tolerate both."""

from itertools import count as onwards

import numpy as np

from railsense.arrays import Floats
from railsense.features.resample import add_cosines, cosine_terms
from railsense.recording.inputs import Input
from railsense.recording.recording import FULL_SCALE

SPEED_FACTOR = 4 / 3
GAIN_FACTOR = 2.0
"""Replays are up to these factors slower or faster, and quieter or louder."""
SOUND_GAIN_FACTOR = 5.0
"""A microphone's gain is whatever somebody set, where an accelerometer's is calibrated."""
TOLERATED_SPEED = 1.25
"""The factor on which a model can be relied: a little less, since few replays reach the edge."""


def has_any_gain(wanted: Input, classes: int) -> bool:
    """Return whether level is to mean little. With one class, it is much of what tells a fault."""
    return classes > 1 and wanted.channels[0].unit == FULL_SCALE


def with_replays(
    windows: Floats, count: int, rng: np.random.Generator, gain_factor: float
) -> Floats:
    """Return (windows, 1 + count, channels, samples): each window, and then its replays.

    Those go from the slowest range of speed to the fastest. Their gains, too, are spread over
    the whole range.
    """
    _, channels, length = windows.shape
    spectra = cosine_terms(windows.reshape(-1, length), length).reshape(windows.shape)
    versions = np.empty((len(windows), 1 + count, channels, length), np.float32)
    versions[:, 0] = windows
    for terms, replays in zip(spectra, versions[:, 1:], strict=True):
        strata = np.stack([np.arange(count), rng.permutation(count)])
        speeds, gains = (2 * (strata + rng.random(strata.shape)) / count - 1).tolist()
        for replay, speed, gain in zip(replays, speeds, gains, strict=True):
            np.multiply(_at_speed(terms, SPEED_FACTOR**speed, rng), gain_factor**gain, out=replay)
    return versions


def _at_speed(terms: Floats, speed: float, rng: np.random.Generator) -> Floats:
    """Play a window's cosine terms. A slower replay is cropped; a faster one is mirrored to fit."""
    length = terms.shape[-1]
    spare = _fast_length(round(length / speed)) - length
    before = rng.integers(abs(spare) + 1)
    played = add_cosines(terms, length + spare)
    if spare < 0:
        return np.pad(played, [(0, 0), (before, -spare - before)], mode="reflect")
    slower = played[:, before : before + length]
    if rng.random() < 0.5:
        return slower
    # Slowing down empties the top of the band, where a run that is really slower still has signal.
    # Half of the replays keep the original's, so that a model cannot take emptiness for slowness.
    emptied = np.arange(length) >= _fast_length(round(length * speed))
    return np.asarray(slower + add_cosines(terms * emptied, length))


def _fast_length(least: int) -> int:
    """Return what `scipy.fft.next_fast_len` does, whose import every scan would wait for."""
    # A length divides a high power of 2 * 3 * 5 * 7 * 11 only if it has no other prime factor.
    return next(it for it in onwards(max(least, 1)) if pow(2310, it.bit_length(), it) == 0)
