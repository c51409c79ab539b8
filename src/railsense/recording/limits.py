"""The most that a file may ask for. Each lies far above real use."""

MAX_CHANNELS = 256
MAX_COLUMNS = 1024
MAX_LINE_BYTES = 2**16
MAX_RATE_HZ = 1_000_000
MAX_GAP_S = 7 * 86_400
"""A clock that leaps further than this was set anew."""
MAX_UNPACKED_BYTES = 32 * 2**30
"""Of the files in a zip or a gzip, which are read as streams."""
MAX_PACKING_RATIO = 200
"""Of a file that unpacks to more than 256 MiB. Recorded numbers pack to a third or a tenth."""
MAX_LOADED_BYTES = 2 * 2**30
"""Of what is held in memory whole: a workbook, a MATLAB file, `Recording.samples`."""
MAX_LIST_BYTES = 2**28
"""Of a manifest, a label track, a route or a list of places."""

MAX_SQUARED = 1e12
"""The squares of values up to here can be summed in float32."""

BLOCK_VALUES = 2**20
"""Samples times channels in one block, roughly."""


def unpacking_limit(packed_bytes: int) -> int:
    """Return the most bytes that a packed file of this size may hold."""
    return min(MAX_UNPACKED_BYTES, 2**28 + MAX_PACKING_RATIO * packed_bytes)
