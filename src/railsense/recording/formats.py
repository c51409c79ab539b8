"""The table of formats, and which files of a folder are recordings."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from railsense.errors import RailsenseError
from railsense.recording.options import ReadOptions
from railsense.recording.recording import Channel, Recording, audio_channels

AUDIO = (".wav", ".flac", ".ogg", ".mp3")


def open_recording(path: Path, options: ReadOptions) -> Recording:
    """Open a file, reading no more of it than is needed to know its rate and channels."""
    if path.suffix.lower() in AUDIO:
        import soundfile

        sound, rate = soundfile.read(path, dtype="float32", always_2d=True)
        values, channels = sound.T, list(audio_channels(sound.shape[1]))
    else:
        import polars as pl

        table = pl.read_csv(path, infer_schema_length=None).rename(str.lower)
        rate = round(1 / np.median(np.diff(table["time"])), 3) if "time" in table else options.rate
        if rate is None:
            raise RailsenseError(f"{path}: has no time column. State its rate with --rate.")
        table = table.drop("time", "meter", "speed", strict=False)
        values = table.to_numpy().T
        channels = [Channel(name.replace("w", "g")) for name in table.columns]
    names = [channel.name for channel in channels]
    keep = [names.index(name) for name in options.channels or names]
    kept = [channels[at] for at in keep]
    return replace(
        Recording.from_array(values[keep], rate, channels=kept, name=path.name), path=path
    )


def find_recordings(paths: Iterable[Path]) -> list[Path]:
    """Return the files as given, and the recordings in and under the folders, sorted."""
    return [
        file
        for path in paths
        for file in (sorted(path.rglob("*")) if path.is_dir() else [path])
        if file == path or (file.suffix.lower() in (*AUDIO, ".csv") and file.stem != "manifest")
    ]
