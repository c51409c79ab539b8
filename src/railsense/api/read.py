"""Open a recording from Python."""

from pathlib import Path

from railsense.errors import warn
from railsense.reading.formats import open_recording
from railsense.reading.options import Names, ReadOptions, Units
from railsense.recording.recording import Recording


def read(
    path: str | Path,
    *,
    rate: float | None = None,
    channels: Names = None,
    units: Units = None,
    columns: Names = None,
) -> Recording:
    """Open a sound, a table or a phone's export.

    `rate` is for a file that carries no time, and `columns` for a table without a header.
    `channels` selects and orders. `units` states what the file does not: `{"ax": "g"}`.
    """
    options = ReadOptions.parse(rate=rate, channels=channels, units=units, columns=columns)
    return open_recording(Path(path), options).reporting(warn)
