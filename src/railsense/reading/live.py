"""A recording that is still being made: raw samples, a WAV stream or lines of text."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from railsense.errors import RailsenseError, lookup
from railsense.reading.options import ReadOptions
from railsense.reading.sound.channels import sound_recording
from railsense.reading.sound.pcm import (
    ALSA_NAMES,
    PCM_FORMATS,
    TRAILER,
    WAV_MAGIC,
    pcm_blocks,
    read_wav_header,
)
from railsense.reading.tables.clock import exact_rate, opening
from railsense.reading.tables.layout import plan_layout, rename
from railsense.reading.tables.table import HEAD_ROWS, Table, known
from railsense.recording.limits import BLOCK_VALUES
from railsense.recording.recording import RAILS, Recording, audio_channels

_FEWEST_ROWS, _UNEVEN_ROWS = 32, 256
"""What a stream of text is judged by: at the least, and if its stamps stray."""


def open_stream(
    stream: BinaryIO, options: ReadOptions, *, pcm: str | None = None, name: str = "stdin"
) -> Recording:
    """Wait for a stream's first bytes, and return it as a recording.

    Its `blocks` may be called once, and yields samples as soon as they arrive. A stream is a WAV
    if it starts like one; otherwise raw samples if `pcm` names their format; otherwise text, whose
    first 64 to 256 rows must arrive before this returns. The last block may hold only problems.
    """
    path = Path(name)
    if pcm is not None:
        pcm = ALSA_NAMES.get(pcm.lower(), pcm.lower().replace("_", ""))
        lookup(PCM_FORMATS, pcm, "sample format")
        if options.rate is None:
            raise RailsenseError(f"{name}: raw samples carry no rate. State it with --rate HZ.")
    source = _Source(stream)
    first = source.read(12)
    if not first:
        raise RailsenseError(f"{name}: ended before any data came. Is the sensor running?")
    source.unread(first)
    if re.match(WAV_MAGIC, first, re.DOTALL):
        recording = _wav(path, source, options)
    elif pcm is not None:
        recording = _raw(path, source, options, pcm)
    else:
        recording = _text(path, source, options)
    return replace(recording, name=name, path=None, picked=options.channels is not None)


class _Source:
    """Reads whatever has arrived, without waiting for a buffer to fill."""

    def __init__(self, stream: BinaryIO) -> None:
        self._read_some = getattr(stream, "read1", stream.read)
        self._ahead = b""

    def read(self, count: int) -> bytes:
        while len(self._ahead) < count and (piece := self._read_some(BLOCK_VALUES)):
            self._ahead += piece
        data, self._ahead = self._ahead[:count], self._ahead[count:]
        return data

    def read_some(self, most: int = BLOCK_VALUES) -> bytes:
        self._ahead = self._ahead or self._read_some(BLOCK_VALUES)
        return self.read(min(most, len(self._ahead)))

    def unread(self, data: bytes) -> None:
        self._ahead = data + self._ahead

    def pieces(self) -> Iterator[bytes]:
        return iter(self.read_some, b"")


def _wav(path: Path, source: _Source, options: ReadOptions) -> Recording:
    header = read_wav_header(path, source.read)
    if header.encoding is None:
        raise RailsenseError(f"{path}: is a compressed WAV. Send PCM or floating-point samples.")
    pieces = _wav_samples(path, source, header.size, header.frame_bytes)
    blocks = pcm_blocks(pieces, header.encoding, header.channels)
    return sound_recording(
        path,
        options,
        rate=header.rate,
        count=header.channels,
        blocks=lambda: blocks,
        encoding=f"WAV stream, {header.encoding}",
    )


def _wav_samples(path: Path, source: _Source, size: int, frame_bytes: int) -> Iterator[bytes]:
    """A stream's header cannot know its size, so samples go on unless a chunk starts there."""
    while True:
        while size and (piece := source.read_some(size)):
            size -= len(piece)
            yield piece
        after = source.read(13)
        if re.match(WAV_MAGIC, after, re.DOTALL):  # As from `cat one.wav two.wav`.
            source.unread(after)
            header = read_wav_header(path, source.read)
            if header.frame_bytes != frame_bytes:
                raise RailsenseError(f"{path}: the format changes partway. Start again.")
            size = header.size
        elif re.match(TRAILER, after, re.DOTALL):
            return
        else:
            source.unread(after)
            yield from source.pieces()
            return


def _raw(path: Path, source: _Source, options: ReadOptions, pcm: str) -> Recording:
    """`--columns` names all channels. Without it, `--channels` does, or picks one of two rails."""
    names = options.columns or options.channels or ("mono",)
    if options.columns is None and {name.lower() for name in names} <= set(RAILS):
        names = RAILS
    usual = tuple(channel.name for channel in audio_channels(len(names)))
    blocks = pcm_blocks(source.pieces(), pcm, len(names))
    return sound_recording(
        path,
        replace(options, columns=None if names == usual else names),
        rate=options.rate or 0.0,
        count=len(names),
        blocks=lambda: blocks,
        encoding=f"raw samples, {pcm}",
    )


def _text(path: Path, source: _Source, options: ReadOptions) -> Recording:
    from railsense.reading.tables.assemble import to_recording
    from railsense.reading.tables.delimited import open_live_table
    from railsense.reading.tables.export import nameless

    def suffices(table: Table) -> bool:
        rows = len(table.head[0])
        if rows < _FEWEST_ROWS:
            return False
        clocks = plan_layout(rename(table, options.columns), options).times
        stamps = [it for clock in clocks if opening(it := known(table.head[clock.index]))]
        # Stamps that stray may have been given on arrival, which shows only at the first stall.
        is_settled = any(rows >= _UNEVEN_ROWS or exact_rate(it[1:]) for it in stamps)
        return is_settled or not clocks or rows >= HEAD_ROWS

    table = open_live_table(path, source.pieces(), suffices)
    return to_recording(table if options.units or options.columns else nameless(table), options)
