"""FLAC, Ogg, AIFF and rarer kinds of WAV, through libsndfile."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from railsense.reading.options import ReadOptions
from railsense.reading.sound.channels import no_samples, sound_recording
from railsense.reading.text import decoding
from railsense.recording.limits import BLOCK_VALUES
from railsense.recording.recording import Block, Recording

_UNKNOWN_LENGTH = 2**62


def read(path: Path, options: ReadOptions) -> Recording:
    """Open a sound. FFmpeg takes over where libsndfile cannot tell its length."""
    with _opened(path) as info:
        rate, count, frames = info.samplerate, info.channels, info.frames
        container, encoding = info.format, f"{info.format}, {info.subtype}"
        is_whole = 0 < frames < _UNKNOWN_LENGTH and (container != "FLAC" or _has_end(info))
    if not is_whole and container in ("FLAC", "OGG"):
        from railsense.reading.sound import ffmpeg

        problem = "the file is cut off or was never finished; the sound that remains is recovered"
        return ffmpeg.read(path, options, problems=(problem,))
    if not frames:
        raise no_samples(path)

    def blocks() -> Iterator[Block]:
        start, length = 0, None
        with _opened(path) as sound:
            while start < frames and length != 0:
                samples = sound.read(BLOCK_VALUES // count, dtype="float32", always_2d=True)
                early = f"the sound ends early, at {start / rate:.1f} s"
                length = len(samples)
                yield Block(start, np.ascontiguousarray(samples.T), None, (early,) * (not length))
                start += length

    return sound_recording(path, options, rate=rate, count=count, blocks=blocks, encoding=encoding)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import soundfile

    with (
        decoding(path),
        path.open("rb") as file,
        soundfile.SoundFile(file.fileno(), closefd=False) as sound,
    ):
        yield sound


def _has_end(sound: Any) -> bool:
    try:
        sound.seek(sound.frames - 1)
        return len(sound.read(1)) == 1
    except RuntimeError:
        return False
