"""WAV, BWF and RF64, also where the recorder lost power before it finished the header."""

import re
import struct
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from railsense.reading.options import ReadOptions
from railsense.reading.sound import sndfile
from railsense.reading.sound.channels import no_samples, sound_recording
from railsense.reading.sound.pcm import (
    TRAILER,
    UNKNOWN_SIZE,
    WavHeader,
    pcm_blocks,
    read_chunks,
    read_wav_header,
)
from railsense.reading.times import DAY_S
from railsense.recording.limits import BLOCK_VALUES
from railsense.recording.recording import Recording

_NOTES = (b"LIST", b"bext", b"iXML", b"guan")
"""The chunks that may state a start. Most files have none, and are spared the search."""
_ENDLESS = UNKNOWN_SIZE // 2 - 2**16
"""A recorder that does not know the size yet claims about 2 or 4 GiB."""
_BEXT_TIMES = struct.Struct("<320x18sQ")
_CLOCK_AGREEMENT = timedelta(minutes=2)


def read(path: Path, options: ReadOptions) -> Recording:
    """Open a WAV. The file's length, not its header, says how many samples there are."""
    with path.open("rb") as file:
        header = read_wav_header(path, file.read)
        offset = file.tell()
        present = path.stat().st_size - offset
        file.seek(offset + min(header.size, present))
        after = file.read(9)
        size, problems = _size(header, present, after)
        file.seek(offset + size + size % 2)
        chunks = {**read_chunks(file.read), **header.chunks}
    if (encoding := header.encoding) is None:
        return sndfile.read(path, options)
    if size < header.frame_bytes:
        raise no_samples(path)

    def pieces() -> Iterator[bytes]:
        step = BLOCK_VALUES // header.channels * header.frame_bytes
        with path.open("rb") as file:
            file.seek(offset)
            for at in range(0, size, step):
                yield file.read(min(step, size - at))

    recording = sound_recording(
        path,
        options,
        rate=header.rate,
        count=header.channels,
        blocks=lambda: pcm_blocks(pieces(), encoding, header.channels),
        encoding=f"WAV, {encoding}",
        problems=problems,
    )
    start, note = _start(chunks, header.rate) if chunks.keys() & _NOTES else (None, "")
    if start is None:
        return recording
    return replace(recording, start=start, assumptions=(*recording.assumptions, note))


def _size(header: WavHeader, present: int, after: bytes) -> tuple[int, tuple[str, ...]]:
    """Return the bytes of samples, given what follows the end that the header claims."""
    frames, claimed = (size // max(1, header.frame_bytes) for size in (present, header.size))
    beyond = present - header.size
    chunk = re.match(rb"\0?[\w ]{4}(....)", after, re.DOTALL)
    ends_there = re.match(TRAILER, after) or (
        chunk and 0 < int.from_bytes(chunk[1], "little") <= beyond
    )
    if ends_there or 0 <= beyond < max(8, header.frame_bytes):
        return header.size, ()
    if beyond < 0 and header.size < _ENDLESS:
        return present, (f"the file is cut off: {frames} of the header's {claimed} frames remain",)
    return present, (
        f"the header was never finished, as after a power loss; {frames} frames are recovered",
    )


def _start(chunks: Mapping[bytes, bytes], rate: int) -> tuple[datetime | None, str]:
    """Return the start that a recorder's notes state, else a BWF's, and which it is.

    A BWF's count of samples since midnight is finer than its time, but may be any timecode.
    """
    from railsense.reading.stated import read_stated

    notes = b"\n".join(chunks.get(name, b"") for name in _NOTES)
    stated = read_stated(notes.replace(b"\0", b"\n").decode(errors="replace"))
    noted = stated.start, "the start is the one in the recorder's notes"
    if stated.start and stated.start.tzinfo:
        return noted
    try:
        stamp, since_midnight = _BEXT_TIMES.unpack_from(chunks.get(b"bext", b""))
        made = datetime.strptime(re.sub(rb"\D", b"", stamp).decode(), "%Y%m%d%H%M%S")
        seconds = min(since_midnight / rate, 2 * DAY_S) / (1.001 if stated.slow_timecode else 1)
        counted = made.replace(hour=0, minute=0, second=0) + timedelta(seconds=seconds)
    except (struct.error, ValueError, OverflowError):
        return noted
    if since_midnight and abs(counted - made) < _CLOCK_AGREEMENT:
        slow = ", as non-drop timecode shows it" * stated.slow_timecode
        return counted, f"the start is the BWF time reference{slow}; the origination time is {made}"
    return made, "the start is the BWF origination time"
