"""A recording as rows of features: one for each window and rail."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from railsense.arrays import Floats, Ints
from railsense.errors import RailsenseError
from railsense.features import kinds
from railsense.features.columns import column_names
from railsense.recording import quality
from railsense.recording.inputs import Input
from railsense.recording.recording import Recording
from railsense.recording.windows import MAX_SECONDS, MIN_SAMPLES, Windows, cut

_plan = lru_cache(kinds.plan)


@dataclass(frozen=True)
class FeatureRows:
    context: dict[str, NDArray[np.generic]]
    """What each row is: `channel`, `start_s`, `end_s`, `rate_hz` and `reason`."""
    values: Floats
    """Shape (rows, features); NaN for a window with missing samples."""
    specs: Sequence[kinds.FeatureSpec]
    rate: float
    length: int
    channels: tuple[str, ...]
    """Those stacked in one row; "" for a rail."""

    @property
    def segments(self) -> tuple[float | None, ...]:
        """The frames' lengths, which with the rate settle the frequencies."""
        return tuple(spec.settings.get("segment") for spec in self.specs)

    def names(self) -> list[str]:
        """Name the features."""
        shape = self.rate, self.length, self.channels
        return [name for spec in self.specs for name in column_names(spec, *shape)]


def _whole(recording: Recording) -> Windows:
    """Return all of a recording as one window, with NaN in its gaps."""
    blocks, end = [], 0
    for block in recording.blocks():
        blocks.append(block)
        end = block.end
        if end > MAX_SECONDS * recording.rate:
            raise RailsenseError(
                f"{recording.name}: is over {MAX_SECONDS:g} s long, too long to take whole. "
                "Use --window."
            )
    if end < MIN_SAMPLES:
        raise RailsenseError(f"{recording.name}: has {end} samples; {MIN_SAMPLES} are needed.")
    in_one_piece = blocks[0].samples.shape[1] == end
    held = blocks[0] if in_one_piece else replace(recording, blocks=lambda: iter(blocks))
    return Windows(np.zeros(1, int), held.samples[np.newaxis])


def feature_rows(
    recording: Recording, kind_names: Sequence[str], *, window_s: float | None
) -> list[FeatureRows]:
    """Return the rows in time order, for windows laid end to end; None takes the recording whole.

    The channels are those that a model would take.
    """
    batches: Iterable[Windows] = (
        [_whole(recording)] if window_s is None else _end_to_end(recording, window_s)
    )
    rows = [_rows(recording, batch, kind_names) for batch in batches]
    if not rows:
        raise RailsenseError(
            f"{recording.name}: holds no unbroken window of {window_s:g} s. "
            "Use a shorter --window, or --whole."
        )
    return rows


def _end_to_end(recording: Recording, window_s: float) -> Iterator[Windows]:
    return (cuts for cuts in cut(recording, window_s, overlap=False) if isinstance(cuts, Windows))


def _rows(recording: Recording, windows: Windows, kind_names: Sequence[str]) -> FeatureRows:
    rate, length = recording.rate, windows.samples.shape[-1]
    taken = Input.choose(recording, length / rate)
    samples = windows.samples
    if taken.channels != recording.channels:
        samples = samples[:, [recording.channels.index(channel) for channel in taken.channels]]
    channels = [channel.name for channel in taken.channels]
    views = channels if taken.per_rail else ["+".join(channels)]
    reasons = quality.assess(samples, [channel.unit for channel in taken.channels])
    reasons = reasons.reshape(-1, taken.stacked)
    samples = samples.reshape(-1, taken.stacked, length)

    missing = (reasons == quality.GAP).any(axis=1)
    if missing.any():
        samples = np.where(missing[:, np.newaxis, np.newaxis], 0, samples)
    specs = [_plan(name, rate, length, taken.stacked) for name in kind_names]
    features = kinds.extract(specs, samples, rate)
    values = np.hstack(list(features.values()))
    values[missing] = np.nan

    starts: Ints = windows.starts.repeat(len(views))
    context = {
        "channel": np.tile(views, len(windows.starts)),
        "start_s": starts / rate,
        "end_s": (starts + length) / rate,
        "rate_hz": np.full(len(starts), rate, float),
        "reason": np.array(["; ".join(sorted(set(row) - {""})) for row in reasons]),
    }
    stacked = tuple(channels) if taken.stacked > 1 else ("",)
    return FeatureRows(context, values, specs, rate, length, stacked)
