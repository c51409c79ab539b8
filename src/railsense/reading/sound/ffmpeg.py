"""MP3, M4A and AAC, through FFmpeg. libsndfile corrupts some MP3s when it reads them in blocks."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import av
import numpy as np
from av.container import InputContainer

from railsense.arrays import Floats, to_samples
from railsense.errors import RailsenseError, warn
from railsense.reading.options import ReadOptions
from railsense.reading.sound.channels import sound_recording
from railsense.recording.limits import BLOCK_VALUES
from railsense.recording.recording import Block, Recording

# Naming them keeps FFmpeg from taking a file for a playlist and opening what that lists.
_CONTAINERS = "mp3,aac,mov,flac,ogg,matroska"
_LEAST_GAP_S = 0.01
# Before version 19, PyAV refuses a file whose tags are not UTF-8; that version dropped the option.
_ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
)


def read(path: Path, options: ReadOptions, *, problems: tuple[str, ...] = ()) -> Recording:
    """Open the first sound track of a compressed file."""
    with _opened(path) as stream:
        frame = next((frame for frame in _frames(stream) if frame), None)
        codec = stream.codec_context.name.removesuffix("float")
    if frame is None:
        raise RailsenseError(f"{path}: holds no samples. Was the recording stopped at once?")
    rate, count = frame.sample_rate, frame.layout.nb_channels
    return sound_recording(
        path,
        options,
        rate=rate,
        count=count,
        blocks=lambda: _blocks(path, rate, count),
        encoding=f"compressed sound, {codec}",
        problems=problems,
    )


@contextmanager
def _opened(path: Path) -> Iterator[av.AudioStream]:
    try:
        with av.open(
            f"file:{path}",
            container_options={"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"},
            **_ANY_TAGS,
        ) as container:
            if not container.streams.audio or container.streams.audio[0].codec_context is None:
                raise RailsenseError(f"{path}: has no sound track that can be decoded.")
            yield container.streams.audio[0]
    except av.FFmpegError as error:
        raise RailsenseError(
            f"{path}: is damaged, or is not the sound that its name says ({error.strerror}). "
            "Copy the file again."
        ) from None


def _frames(stream: av.AudioStream) -> Iterator[av.AudioFrame | None]:
    """Yield the decoded frames, and None for each packet that is damaged."""
    for packet in cast(InputContainer, stream.container).demux(stream):
        try:
            yield from stream.decode(packet)
        except av.FFmpegError:
            yield None


def _blocks(path: Path, rate: int, count: int) -> Iterator[Block]:
    """Join frames into blocks. Where frames were lost, their time stamps keep the gap."""
    held: list[Floats] = []
    start = end = damaged = 0
    origin = None
    with _opened(path) as stream:
        for frame in _frames(stream):
            if frame is None:
                damaged += 1
                continue
            if (frame.sample_rate, frame.layout.nb_channels) != (rate, count):
                raise RailsenseError(f"{path}: its format changes partway. Convert it to WAV.")
            time = end / rate if frame.time is None else frame.time
            origin = time if origin is None else origin
            follows_gap = time - origin - end / rate > _LEAST_GAP_S
            if follows_gap or (end - start) * count >= BLOCK_VALUES:
                yield Block(start, np.hstack(held))
                start = end = to_samples(time - origin, rate) if follows_gap else end
                held = []
            held.append(_samples(frame, count))
            end += frame.samples
    if held:
        yield Block(start, np.hstack(held))
    if damaged:
        warn(f"{path}: {damaged} damaged packet(s) are left out")


def _samples(frame: av.AudioFrame, count: int) -> Floats:
    values = frame.to_ndarray()
    samples = (values if frame.format.is_planar else values.reshape(-1, count).T).astype(np.float32)
    if values.dtype.kind == "i":
        samples *= 2.0 ** (1 - 8 * values.itemsize)
    return samples
