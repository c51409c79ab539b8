"""Known signals, and the files that hold them."""

import io
import warnings

import av
import numpy as np

import railsense

G = 9.80665


def shaking(count, seed=0):
    """Three axes of noise in m/s^2, with gravity on the last."""
    return np.random.default_rng(seed).normal([[0], [0], [G]], 1, (3, count))


def table_text(columns, layout="{:.6f}"):
    """A plain CSV of columns by name; NaN is an empty cell."""

    def cell(value):
        return value if isinstance(value, str) else "" if np.isnan(value) else layout.format(value)

    rows = (",".join(map(cell, row)) for row in zip(*columns.values(), strict=True))
    return "\n".join([",".join(columns), *rows]) + "\n"


def imu_text(times, values, time="time (s)"):
    return table_text({time: times, **dict(zip(["ax", "ay", "az"], values, strict=True))})


def read_text(folder, text, name="run.csv", **options):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return railsense.read(folder / name, **options)


def samples_and_warnings(recording):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return recording.samples, " | ".join(str(each.message) for each in caught)


def names(recording):
    return [channel.name for channel in recording.channels]


def encode(path, samples, rate, codec):
    """Compress a sound of shape (channels, samples) with FFmpeg."""
    layout = ["mono", "stereo"][len(samples) - 1]
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, rate=rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(samples.astype(np.float32), "fltp", layout)
        frame.rate, frame.pts = rate, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])


class Trickle(io.RawIOBase):
    """A pipe that hands out its bytes in pieces of random size."""

    def __init__(self, data, most, seed=0):
        self.data, self.most, self.at = data, most, 0
        self.rng = np.random.default_rng(seed)

    def read1(self, size):
        piece = self.data[self.at : self.at + min(size, self.rng.integers(1, self.most + 1))]
        self.at += len(piece)
        return piece
