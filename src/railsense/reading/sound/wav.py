"""WAV, BWF and RF64, also where the recorder lost power before it finished the header."""

import re
import struct
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from railsense.errors import RailsenseError
from railsense.reading.options import ReadOptions
from railsense.reading.sound import sndfile
from railsense.reading.sound.channels import sound_recording
from railsense.reading.sound.pcm import (
    TRAILER,
    UNKNOWN_SIZE,
    WavHeader,
    pcm_blocks,
    read_wav_header,
)
from railsense.recording.limits import BLOCK_VALUES
from railsense.recording.recording import Recording

_CLOCK_AGREEMENT = timedelta(minutes=2)


def read(path: Path, options: ReadOptions) -> Recording:
    """Open a WAV. The file's length, not its header, says how many samples there are."""
    with path.open("rb") as file:
        header = read_wav_header(path, file.read)
        offset = file.tell()
        present = path.stat().st_size - offset
        file.seek(offset + min(header.size, present))
        after = file.read(9)
    if (encoding := header.encoding) is None:
        return sndfile.read(path, options)
    size, problems = _size(header, present, after)
    if size < header.frame_bytes:
        raise RailsenseError(f"{path}: holds no samples. Was the recording stopped at once?")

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
    start, notes = _start(header)
    return replace(recording, start=start, assumptions=recording.assumptions + notes)


def _size(header: WavHeader, present: int, after: bytes) -> tuple[int, tuple[str, ...]]:
    """Return the bytes of samples, given what follows the end that the header claims."""
    frames, claimed = present // header.frame_bytes, header.size // header.frame_bytes
    beyond = present - header.size
    chunk = re.match(rb"\0?[\w ]{4}(....)", after, re.DOTALL)
    ends_there = re.match(TRAILER, after) or (
        chunk and 0 < int.from_bytes(chunk[1], "little") <= beyond
    )
    if ends_there or 0 <= beyond < max(8, header.frame_bytes):
        return header.size, ()
    if beyond < 0 and header.size < UNKNOWN_SIZE // 2 - 2**16:
        return present, (f"the file is cut off: {frames} of the header's {claimed} frames remain",)
    return present, (
        f"the header was never finished, as after a power loss; {frames} frames are recovered",
    )


def _start(header: WavHeader) -> tuple[datetime | None, tuple[str, ...]]:
    """Read a BWF's start. Its count of samples since midnight is finer, but may be a timecode."""
    if len(header.bext) < 346:
        return None, ()
    stamp, since_midnight = struct.unpack_from("<18sQ", header.bext, 320)
    try:
        made = datetime.strptime(re.sub(rb"\D", b"", stamp).decode(), "%Y%m%d%H%M%S")
    except ValueError:
        return None, ()
    seconds = min(since_midnight / header.rate, 2 * 86_400)
    counted = made.replace(hour=0, minute=0, second=0) + timedelta(seconds=seconds)
    if since_midnight and abs(counted - made) < _CLOCK_AGREEMENT:
        return counted, (f"the start is the BWF time reference; the origination time is {made}",)
    return made, ("the start is the BWF origination time",)
