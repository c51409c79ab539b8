"""Delimited text: CSV, TSV and loggers' text files."""

from pathlib import Path

from railsense.errors import RailsenseError
from railsense.reading import companions
from railsense.reading.options import ReadOptions
from railsense.reading.tables.delimited import open_file
from railsense.reading.tables.export import read_one_table
from railsense.recording.recording import Recording


def read(path: Path, options: ReadOptions) -> Recording:
    """Open a table of text."""
    lines = companions.first_lines(path)
    if companions.is_nmea(lines):
        raise RailsenseError(f"{path}: is a GPS log, not a recording. Pass it with --gps.")
    if companions.is_label_track(lines) and options.columns is None:
        raise RailsenseError(f"{path}: is a label track. Pass the recording that it labels.")
    return read_one_table(open_file(path, options.columns), options)
