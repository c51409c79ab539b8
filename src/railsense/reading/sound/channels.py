"""What all readers of sound share: naming, choosing and scaling the channels."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from railsense.errors import RailsenseError
from railsense.reading.options import ReadOptions, unused_rate
from railsense.recording.limits import MAX_CHANNELS
from railsense.recording.recording import FULL_SCALE, Block, Channel, Recording, audio_channels


def sound_recording(
    path: Path,
    options: ReadOptions,
    *,
    rate: float,
    count: int,
    blocks: Callable[[], Iterator[Block]],
    encoding: str,
    problems: tuple[str, ...] = (),
    channels: tuple[Channel, ...] = (),
) -> Recording:
    """Describe a sound of `count` channels, all of which `blocks` yields.

    A recorder may also hold an accelerometer's output: `--columns` names such channels, and
    `--units` states what full scale stands for.
    """
    if not 0 < count <= MAX_CHANNELS:
        raise RailsenseError(f"{path}: has {count} channels; railsense reads 1 to {MAX_CHANNELS}.")
    channels = channels or audio_channels(count)
    problems += unused_rate(options, rate)
    whole = Recording(
        path.name, float(rate), channels, blocks, path, assumptions=(encoding,), problems=problems
    )
    if not (options.channels or options.columns or options.units):
        return whole
    return _as_asked(whole, path, options)


def _as_asked(whole: Recording, path: Path, options: ReadOptions) -> Recording:
    """Name, choose and scale a sound's channels by the rules for a table's columns."""
    from railsense.reading.tables.layout import plan_layout, rename, select_channels
    from railsense.reading.tables.table import Content, Table

    names, count = tuple(channel.name for channel in whole.channels), len(whole.channels)
    table = Table(path, names, (Content.NUMBER,) * count, [np.zeros(1)] * count, lambda _: iter(()))
    table = rename(table, options.columns)
    layout = plan_layout(table, options)
    chosen = select_channels(table, layout.signals, options.channels)
    rows = [column.index for column in chosen]
    factors = np.array([[column.factor] for column in chosen], np.float32)
    return replace(
        whole,
        channels=tuple(
            column.channel if column.unit else replace(column.channel, unit=FULL_SCALE)
            for column in chosen
        ),
        blocks=lambda: (replace(it, samples=it.samples[rows] * factors) for it in whole.blocks()),
        picked=options.channels is not None,
        problems=whole.problems + layout.problems,
    )


def no_samples(path: Path) -> RailsenseError:
    """Return the error for a sound of no length."""
    return RailsenseError(f"{path}: holds no samples. Was the recording stopped at once?")
