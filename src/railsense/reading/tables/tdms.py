"""National Instruments' TDMS, through npTDMS."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from railsense.arrays import Floats
from railsense.errors import RailsenseError
from railsense.reading.options import ReadOptions
from railsense.reading.tables.arrays import Columns, array_table, numbers
from railsense.reading.tables.assemble import to_recording
from railsense.reading.tables.names import parse_name
from railsense.reading.tables.table import HEAD_ROWS
from railsense.reading.text import decoding
from railsense.reading.units import TIME, Unit, parse_unit
from railsense.recording.recording import Recording

_ALIKE = 0.9
"""Channels that fall short of the longest by less than this were only stopped a little sooner."""


def read(path: Path, options: ReadOptions) -> Recording:
    """Open the longest channel, and all at its rate that were recorded for much of that time."""
    with _channels(path) as channels:
        if not channels:
            raise RailsenseError(f"{path}: holds no channel of numbers.")
        longest = max(channels, key=len)
        step, began = _step_s(longest), _start_s(longest)
        firsts = {
            it.path: round(_later_s(it, longest) / step) if step else 0
            for it in channels
            if _step_s(it) == step
        }
        kept = [
            it
            for it in channels
            if it.path in firsts
            and -len(it) < firsts[it.path] < len(longest)
            and (firsts[it.path] or len(it) > _ALIKE * len(longest))
        ]
        earliest = min(firsts[it.path] for it in kept)
        firsts = {it.path: firsts[it.path] - earliest for it in kept}
        ends = [firsts[it.path] + len(it) for it in kept]
        names = [it.name for it in kept]
        headers = [
            it.name if names.count(it.name) == 1 else f"{it.group_name}.{it.name}" for it in kept
        ]
        units = tuple(str(it.properties.get("unit_string", "")) for it in kept)
        others = [it.name for it in channels if it.path not in firsts]
        head = [numbers(it[: min(HEAD_ROWS, *map(len, kept))]) for it in kept]
        start = began and datetime.fromtimestamp(began + earliest * step, UTC)

    @contextmanager
    def columns() -> Iterator[Columns]:
        with _channels(path) as channels:
            readers = (partial(_read, it, firsts[it.path]) for it in channels if it.path in firsts)
            yield dict(zip(headers, readers, strict=True))

    table = replace(
        array_table(path, max(ends) if any(firsts.values()) else min(ends), columns),
        head=head,
        units=units,
        rate=float(f"{1 / step:.12g}") if step else None,
        start=start or None,
        assumptions=(f"not used, for their rate or time: {', '.join(others)}",) * bool(others),
    )
    return to_recording(table, options)


@contextmanager
def _channels(path: Path) -> Iterator[list[Any]]:
    from nptdms import TdmsFile

    with decoding(path), path.open("rb") as stream, TdmsFile.open(stream) as file:
        every = [channel for group in file.groups() for channel in group.channels()]
        yield [channel for channel in every if len(channel) and channel.dtype.kind in "fiuM"]


def _read(channel: Any, first: int, rows: slice) -> Any:
    """Read rows of the table from a channel that begins at its row `first`."""
    if not first and rows.stop <= len(channel):
        return channel[rows]
    values: Floats = np.full(rows.stop - rows.start, np.nan)
    own = numbers(channel[max(0, rows.start - first) : max(0, rows.stop - first)])
    values[max(0, first - rows.start) :][: len(own)] = own
    return values


def _seconds(channel: Any, name: str) -> float:
    """Return a property that is in the waveform's unit of time; 0 if that is no unit of time."""
    spelled = channel.properties.get("wf_xunit_string", "")
    unit = parse_unit(spelled) or parse_unit(parse_name(spelled).unit) or Unit(TIME)
    return float(channel.properties.get(name, 0)) * unit.factor * (unit.name == TIME)


def _step_s(channel: Any) -> float:
    """A step of 1 s is what LabVIEW writes when it was told none."""
    step = _seconds(channel, "wf_increment")
    return step if 0 < step != 1 else 0.0


def _later_s(channel: Any, other: Any) -> float:
    """Return how long after another a channel began: by their dates, else by their offsets."""
    if _start_s(channel) and _start_s(other):
        return _start_s(channel) - _start_s(other)
    return _seconds(channel, "wf_start_offset") - _seconds(other, "wf_start_offset")


def _start_s(channel: Any) -> float:
    """Return Unix time, or 0. LabVIEW's epoch, 1904, stands for a time that was never set."""
    stamp = channel.properties.get("wf_start_time")
    start = float(numbers(stamp)) if isinstance(stamp, np.datetime64) else 0
    return start + _seconds(channel, "wf_start_offset") if start > 0 else 0.0
