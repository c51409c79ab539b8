"""MP3, AAC and videos, through FFmpeg. libsndfile corrupts some MP3s that it reads in blocks."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import av
import numpy as np
from av.container import InputContainer

from railsense.arrays import Floats, to_samples
from railsense.errors import RailsenseError
from railsense.reading.options import ReadOptions
from railsense.reading.sound.channels import no_samples, sound_recording
from railsense.reading.sound.pcm import as_floats
from railsense.reading.tables.grid import join_sensors
from railsense.reading.text import decoding
from railsense.recording.limits import BLOCK_VALUES
from railsense.recording.recording import Block, Recording, audio_channels

# Naming them keeps FFmpeg from taking a file for a playlist and opening what that lists.
_CONTAINERS = "mp3,aac,mov,flac,ogg,matroska"
_LEAST_GAP_S = 0.01
_MOST_TRACKS = 16
# Before version 19, PyAV refuses a file whose tags are not UTF-8; that version dropped the option.
_ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
)


def read(path: Path, options: ReadOptions, *, problems: tuple[str, ...] = ()) -> Recording:
    """Open a compressed file's sound tracks, as far as they have the first one's rate."""
    with _opened(path) as container:
        tracks = [it.index for it in container.streams.audio if it.codec_context is not None]
        total = len(container.streams.audio)
    if not tracks:
        raise RailsenseError(f"{path}: has no sound track that can be decoded.")
    firsts = {}
    for track in tracks[:_MOST_TRACKS]:
        with _opened(path) as container:
            if frame := next(filter(None, _frames(container, track)), None):
                firsts[track] = frame
            codec = container.streams[tracks[0]].codec_context.name.removesuffix("float")
    if not firsts:
        raise no_samples(path)
    first = next(iter(firsts.values()))
    rate, origin = first.sample_rate, first.time or 0.0
    counts = {it: own.layout.nb_channels for it, own in firsts.items() if own.sample_rate == rate}
    if unused := total - len(counts):
        problems += (f"{unused} sound track(s) of another rate or codec are left out",)

    def blocks() -> Iterator[Block]:
        joined, *others = (_blocks(path, it, rate, count, origin) for it, count in counts.items())
        for other, count in zip(others, list(counts.values())[1:], strict=True):
            joined = join_sensors(joined, other, count)
        return joined

    count = sum(counts.values())
    rails = audio_channels(2) if first.layout.nb_channels == 2 else ()
    return sound_recording(
        path,
        options,
        rate=rate,
        count=count,
        blocks=blocks,
        encoding=f"{len(counts)} sound track(s), {codec}",
        problems=problems,
        channels=rails + audio_channels(count)[len(rails) :],
    )


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    allowed = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
    with (
        decoding(path),
        av.open(f"file:{path}", container_options=allowed, **_ANY_TAGS) as container,
    ):
        yield container


def _frames(container: InputContainer, track: int) -> Iterator[av.AudioFrame | None]:
    """Yield the decoded frames, and None for each packet that is damaged."""
    stream = cast(av.AudioStream, container.streams[track])
    for packet in container.demux(stream):
        try:
            yield from stream.decode(packet)
        except av.FFmpegError:
            yield None


def _blocks(path: Path, track: int, rate: int, count: int, origin: float) -> Iterator[Block]:
    """Join frames into blocks. Where frames were lost, their time stamps keep the gap."""
    held: list[Floats] = []
    start = end = damaged = 0
    with _opened(path) as container:
        for frame in _frames(container, track):
            if frame is None:
                damaged += 1
                continue
            if (frame.sample_rate, frame.layout.nb_channels) != (rate, count):
                raise RailsenseError(f"{path}: its format changes partway. Convert it to WAV.")
            time = end / rate if frame.time is None else frame.time - origin
            is_apart = time - end / rate > _LEAST_GAP_S or (not held and time < 0)
            if is_apart or (end - start) * count >= BLOCK_VALUES:
                yield from [Block(start, np.hstack(held))] if held else []
                start = end = to_samples(time, rate) if is_apart else end
                held = []
            held.append(_samples(frame, count))
            end += frame.samples
    problems = (f"{damaged} damaged packet(s) are left out",) * bool(damaged)
    yield from [Block(start, np.hstack(held), None, problems)] if held else []


def _samples(frame: av.AudioFrame, count: int) -> Floats:
    values = frame.to_ndarray()
    planes = values if frame.format.is_planar else values.reshape(-1, count).T
    return as_floats(planes, 8 * values.itemsize)
