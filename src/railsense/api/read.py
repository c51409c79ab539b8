"""Open a recording from Python."""

import os
from pathlib import Path

from railsense.api.checking import checked
from railsense.errors import warn
from railsense.reading.formats import open_recording
from railsense.reading.options import Names, ReadOptions, Units
from railsense.recording.recording import Recording


@checked
def read(
    path: str | os.PathLike[str],
    *,
    rate: float | None = None,
    channels: Names = None,
    units: Units = None,
    columns: Names = None,
) -> Recording:
    """Open a sound, a table or a phone's export.

    What is wrong with the file comes as a `RailsenseWarning`, and stays in `problems`.

    Parameters
    ----------
    path
        A file, or an export's folder.
    rate
        In Hz, for a file that states none.
    channels
        The channels to keep, in this order.
    units
        What the file does not state, as in `{"ax": "g"}`.
    columns
        A name for every column, for a table without a header.

    Examples
    --------
    >>> import pathlib, railsense
    >>> _ = pathlib.Path("run.csv").write_text("az\\n1.0\\n1.5\\n0.5\\n")
    >>> recording = railsense.read("run.csv", rate=100, units={"az": "g"})
    >>> recording.channels[0].unit, recording.samples.shape
    ('m/s^2', (1, 3))
    """
    options = ReadOptions.parse(rate=rate, channels=channels, units=units, columns=columns)
    return open_recording(Path(path), options).reporting(warn)
