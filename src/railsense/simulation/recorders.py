"""Recorders that misbehave. Each function takes any recording, and returns what one would store.

>>> from railsense.simulation.cart import Line, simulate_pass
>>> broken = repeating(simulate_pass(Line(200)).recording, start_s=10)
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from railsense.arrays import to_samples
from railsense.errors import lookup
from railsense.recording.recording import Block, Recording
from railsense.simulation.limits import check_range

LONGEST_BUFFER = 2**20


def repeating(recording: Recording, start_s: float, *, buffer: int = 1024) -> Recording:
    """Store the `buffer` samples that begin at `start_s` over and over, to the end."""
    check_range("buffer", buffer, 1, LONGEST_BUFFER)
    first = to_samples(start_s, recording.rate)

    def blocks() -> Iterator[Block]:
        last = np.zeros((len(recording.channels), buffer), np.float32)
        for block in recording.blocks():
            age = np.arange(block.start, block.end) - first
            fresh = (age >= 0) & (age < buffer)
            last[:, age[fresh]] = block.samples[:, fresh]
            yield replace(block, samples=np.where(age < 0, block.samples, last[:, age % buffer]))

    return replace(recording, blocks=blocks)


def hissing(
    recording: Recording, channel: str, start_s: float = 0.0, *, rms: float = 0.003, seed: int = 0
) -> Recording:
    """Store only white noise on one channel from `start_s` on, as with a loose plug."""
    row, first = _row(recording, channel), to_samples(start_s, recording.rate)

    def blocks() -> Iterator[Block]:
        rng = np.random.default_rng(seed)
        for block in recording.blocks():
            samples = block.samples.copy()
            lost = samples[row, max(first - block.start, 0) :]
            lost[:] = rng.normal(0, rms, len(lost))
            yield replace(block, samples=samples)

    return replace(recording, blocks=blocks)


def copying(recording: Recording, source: str = "left", target: str = "right") -> Recording:
    """Store one channel in the place of another too, as with a mono plug in a stereo socket."""
    rows = np.arange(len(recording.channels))
    rows[_row(recording, target)] = _row(recording, source)

    def blocks() -> Iterator[Block]:
        return (replace(block, samples=block.samples[rows]) for block in recording.blocks())

    return replace(recording, blocks=blocks)


def _row(recording: Recording, channel: str) -> int:
    return lookup({it.name: row for row, it in enumerate(recording.channels)}, channel, "channel")
