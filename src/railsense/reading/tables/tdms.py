"""National Instruments' TDMS, through npTDMS."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from railsense.errors import RailsenseError, require
from railsense.reading.options import ReadOptions
from railsense.reading.tables.arrays import Columns, array_table
from railsense.reading.tables.assemble import to_recording
from railsense.recording.recording import Recording


def read(path: Path, options: ReadOptions) -> Recording:
    """Open the longest channel, and all that have its rate and about its length."""
    require("nptdms", extra="lab", purpose=f"{path}: a TDMS file")
    with _channels(path) as channels:
        if not channels:
            raise RailsenseError(f"{path}: holds no channel of numbers.")
        longest = max(channels, key=len)
        step, properties = longest.properties.get("wf_increment"), longest.properties
        kept = [
            channel
            for channel in channels
            if channel.properties.get("wf_increment") == step and len(channel) > 0.9 * len(longest)
        ]
        headers = {channel.path: _header(channel, kept) for channel in kept}
        others = [channel.name for channel in channels if channel.path not in headers]

    @contextmanager
    def columns() -> Iterator[Columns]:
        with _channels(path) as channels:
            yield {
                headers[each.path]: each.__getitem__ for each in channels if each.path in headers
            }

    table = replace(
        array_table(path, min(map(len, kept)), columns),
        rate=float(f"{1 / step:.12g}") if isinstance(step, float) and 0 < step != 1 else None,
        start=_start(properties),
        assumptions=(f"not used, for their rate or length: {', '.join(others)}",) * bool(others),
    )
    return to_recording(table, options)


@contextmanager
def _channels(path: Path) -> Iterator[list[Any]]:
    from nptdms import TdmsFile

    try:
        with path.open("rb") as stream, TdmsFile.open(stream) as file:
            every = [channel for group in file.groups() for channel in group.channels()]
            yield [channel for channel in every if len(channel) and channel.dtype.kind in "fiuM"]
    except RailsenseError:
        raise
    except (ValueError, KeyError, EOFError, struct.error, NotImplementedError) as error:
        raise RailsenseError(f"{path}: is damaged or cut off ({error}). Copy it again.") from None


def _header(channel: Any, kept: list[Any]) -> str:
    is_unique = sum(other.name == channel.name for other in kept) == 1
    name = channel.name if is_unique else f"{channel.group_name}.{channel.name}"
    unit = channel.properties.get("unit_string")
    return f"{name} [{unit}]" if unit else str(name)


def _start(properties: dict[str, Any]) -> datetime | None:
    """LabVIEW's epoch, 1904, stands for a time that was never set."""
    stamp = properties.get("wf_start_time")
    start = stamp.item() if isinstance(stamp, np.datetime64) else None
    if not isinstance(start, datetime) or start.year < 1980:
        return None
    return start.replace(tzinfo=UTC) + timedelta(seconds=properties.get("wf_start_offset", 0))
