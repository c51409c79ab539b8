"""Uncompressed samples, and the WAV header in front of them, from a file or a live stream."""

import struct
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from railsense.arrays import Floats, Ints
from railsense.errors import RailsenseError
from railsense.recording.recording import Block

PCM_FORMATS = {
    "u8": "u1",
    "s8": "i1",
    **{
        f"{kind}{bits}{order}": f"{sign}{code}{bits // 8}"
        for order, sign in (("le", "<"), ("be", ">"))
        for kind, code, sizes in (("s", "i", (16, 24, 32)), ("f", "f", (32, 64)))
        for bits in sizes
    },
    "s24in32le": "<i4",
}
"""By FFmpeg's name, NumPy's (which has no integer of three bytes)."""
ALSA_NAMES = {"s24_le": "s24in32le", "s24_3le": "s24le", "s24_3be": "s24be", "float_le": "f32le"}
"""arecord's names, where they are not FFmpeg's with an underscore. Its S24_LE takes four bytes."""

WAV_MAGIC = rb"(?:RIFF|RF64|BW64)....WAVE"
TRAILER = (
    rb"\0?(?:LIST|id3 |ID3|TAG|bext|iXML|axml|cue |smpl|JUNK|junk|PAD |FLLR|_PMX|PEAK|fact|guan)"
)
"""How the metadata that may follow a WAV's samples usually starts."""
UNKNOWN_SIZE = 0xFFFFFFFF

_INTEGER, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_MAX_CHUNKS, _MOST_NOTES = 256, 2**14


@dataclass(frozen=True)
class WavHeader:
    """What stands before a WAV's samples."""

    rate: int
    channels: int
    frame_bytes: int
    encoding: str | None
    """A key of `PCM_FORMATS`; None if the samples are compressed."""
    size: int
    """Of the samples in bytes, as far as the header knows."""
    chunks: Mapping[bytes, bytes]


def read_chunks(read: Callable[[int], bytes]) -> dict[bytes, bytes]:
    """Read chunks, or how the long ones begin, up to the samples. Of these, only their size."""
    chunks: dict[bytes, bytes] = {}
    for _ in range(_MAX_CHUNKS):
        if len(head := read(8)) < 8 or head[:4] == b"data":
            return chunks | {head[:4]: head[4:]}
        rest = int.from_bytes(head[4:], "little") + head[4] % 2
        body = read(min(rest, _MOST_NOTES))
        chunks[head[:4]], rest = chunks.get(head[:4], b"") + body, rest - len(body)
        while rest and (skipped := len(read(min(rest, 2**20)))):
            rest -= skipped
    return chunks


def read_wav_header(path: Path, read: Callable[[int], bytes]) -> WavHeader:
    """Read up to the first sample, never seeking, so that a pipe serves as well as a file."""
    read(12)
    chunks = read_chunks(read)
    try:
        (size,) = struct.unpack("<I", chunks[b"data"])
        code, channels, rate, _, frame_bytes, used = struct.unpack_from("<HHIIHH", chunks[b"fmt "])
        is_plain = code == _INTEGER
        if code == _EXTENSIBLE:
            (code,) = struct.unpack_from("<H", chunks[b"fmt "], 24)
        if size == UNKNOWN_SIZE and b"ds64" in chunks:
            (size,) = struct.unpack_from("<Q", chunks[b"ds64"], 8)
    except (struct.error, KeyError):
        raise RailsenseError(
            f"{path}: its WAV header is damaged or cut off. Copy the file again."
        ) from None
    bits = 8 * frame_bytes / max(1, channels)
    encoding = {_INTEGER: "u8" if bits == 8 else f"s{bits:g}le", _FLOAT: f"f{bits:g}le"}.get(code)
    if is_plain and (used, bits) == (24, 32):  # As arecord writes S24_LE.
        encoding = "s24in32le"
    known = encoding if encoding in PCM_FORMATS else None
    return WavHeader(rate, channels, frame_bytes, known, size, chunks)


def pcm_blocks(pieces: Iterable[bytes], encoding: str, channels: int) -> Iterator[Block]:
    """Decode interleaved samples from bytes that may be cut anywhere."""
    frame_bytes = int(PCM_FORMATS[encoding][-1]) * channels
    start, rest = 0, b""
    for piece in pieces:
        data = rest + piece
        frames = len(data) // frame_bytes
        rest = data[frames * frame_bytes :]
        if frames:
            yield Block(start, _decode(data, encoding, frames, channels))
        start += frames


def as_floats(values: NDArray[Any], bits: int) -> Floats:
    """Return float32 in units of full scale, for samples of which `bits` are in use."""
    if values.dtype.kind == "u":
        values = values.astype(np.int16) - 128
    scale = 1.0 if values.dtype.kind == "f" else 2.0 ** (1 - bits)
    with np.errstate(over="ignore", invalid="ignore"):
        samples: Floats = np.multiply(values, scale, dtype=np.float32, order="C")
    return samples


def _decode(data: bytes, encoding: str, frames: int, channels: int) -> Floats:
    if (encoding, channels) == ("s16le", 2):
        return _decode_stereo(np.frombuffer(data, "<i4", frames))
    code = PCM_FORMATS[encoding]
    bits = 8 * int(code[-1])
    if bits == 24:  # Read four bytes at a stride of three, and shift the stranger out.
        padded = b"\0" + data if code[0] == "<" else data + b"\0"
        values = np.ndarray(frames * channels, code[0] + "i4", padded, strides=(3,)) >> 8
    else:
        values = np.frombuffer(data, code, frames * channels)
    values = values << 8 if encoding == "s24in32le" else values
    return as_floats(values.reshape(frames, channels).T, bits)


def _decode_stereo(frames: Ints) -> Floats:
    """Split frames of two 16-bit samples by their bits: twice as fast as taking every other one."""
    samples = np.empty((2, len(frames)), np.float32)
    np.left_shift(frames, 16, out=samples[0], casting="unsafe")
    np.bitwise_and(frames, -(2**16), out=samples[1], casting="unsafe")
    samples *= 2.0**-31
    return samples
