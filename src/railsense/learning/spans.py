"""The windows of a recording's labelled stretches, from one pass over its blocks."""

import math
from collections.abc import Iterator, Sequence

from railsense.arrays import to_samples
from railsense.reading.labels import Example
from railsense.recording.recording import Block, Recording
from railsense.recording.windows import Windower, Windows, window_length
from railsense.track.journey import Journey


def labelled_windows(
    recording: Recording, examples: Sequence[Example], window_s: float, journey: Journey
) -> Iterator[tuple[int, Windows]]:
    """Yield an example's position in `examples`, and a batch of its windows, which never overlap.

    The journey is extended with the recording's own fixes on the way.
    """
    length = window_length(window_s, recording.rate)
    bounds = [_bounds(example, recording.rate, length) for example in examples]
    waiting = sorted(range(len(bounds)), key=bounds.__getitem__, reverse=True)
    active: dict[int, Windower] = {}
    for block in recording.blocks():
        if block.fixes is not None:
            journey.extend(block.fixes)
        end = block.start + block.samples.shape[-1]
        while waiting and bounds[waiting[-1]][0] < end:
            active[waiting.pop()] = Windower(recording.rate, window_s, overlap=False)
        for index, windower in list(active.items()):
            first, last = max(bounds[index][0], block.start), int(min(bounds[index][1], end))
            if first < last:
                part = Block(first, block.samples[:, first - block.start : last - block.start])
                yield from ((index, it) for it in windower.push(part) if isinstance(it, Windows))
            if bounds[index][1] <= end:
                del active[index]
        if not waiting and not active:
            return


def _bounds(example: Example, rate: float, length: int) -> tuple[int, float]:
    """Return the samples of a whole number of windows, at least one, centred on a stretch."""
    first = to_samples(example.start_s or 0, rate)
    if example.end_s is None:
        return first, math.inf
    last = to_samples(example.end_s, rate)
    covered = max(1, (last - first + 1) // length) * length
    first = max(0, (first + last - covered) // 2)
    return first, first + covered
