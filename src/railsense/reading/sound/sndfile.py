"""FLAC, Ogg, AIFF and rarer kinds of WAV, through libsndfile."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from railsense.errors import RailsenseError, warn
from railsense.reading.options import ReadOptions
from railsense.reading.sound.channels import sound_recording
from railsense.recording.limits import BLOCK_VALUES
from railsense.recording.recording import Block, Recording

_UNKNOWN_LENGTH = 2**62


def read(path: Path, options: ReadOptions) -> Recording:
    """Open a sound. FFmpeg takes over where libsndfile cannot tell its length."""
    import soundfile

    try:
        with path.open("rb") as file, soundfile.SoundFile(file.fileno(), closefd=False) as info:
            rate, count, frames = info.samplerate, info.channels, info.frames
            container, encoding = info.format, f"{info.format}, {info.subtype}"
            is_whole = 0 < frames < _UNKNOWN_LENGTH and (container != "FLAC" or _has_end(info))
    except soundfile.LibsndfileError as error:
        raise RailsenseError(
            f"{path}: is damaged, or is not the sound that its name says ({error.error_string}) "
            "Copy the file again."
        ) from None
    if not is_whole and container in ("FLAC", "OGG"):
        from railsense.reading.sound import ffmpeg

        problem = "the file is cut off or was never finished; the sound that remains is recovered"
        return ffmpeg.read(path, options, problems=(problem,))
    if not frames:
        raise RailsenseError(f"{path}: holds no samples. Was the recording stopped at once?")

    def blocks() -> Iterator[Block]:
        start = 0
        with path.open("rb") as file, soundfile.SoundFile(file.fileno(), closefd=False) as sound:
            while start < frames:
                try:
                    samples = sound.read(BLOCK_VALUES // count, dtype="float32", always_2d=True)
                except soundfile.LibsndfileError as error:
                    raise RailsenseError(
                        f"{path}: is damaged after {start / rate:.0f} s ({error.error_string}) "
                        "Copy the file again."
                    ) from None
                if not len(samples):
                    warn(f"{path}: the sound ends early, at {start / rate:.1f} s")
                    return
                yield Block(start, np.ascontiguousarray(samples.T))
                start += len(samples)

    return sound_recording(path, options, rate=rate, count=count, blocks=blocks, encoding=encoding)


def _has_end(sound: Any) -> bool:
    try:
        sound.seek(sound.frames - 1)
        return len(sound.read(1)) == 1
    except RuntimeError:
        return False
