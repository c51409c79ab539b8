"""The most that a file may ask for. Each lies far above real use."""

MAX_CHANNELS = 256
MAX_COLUMNS = 1024
MAX_LINE_BYTES = 2**16
MAX_RATE_HZ = 1_000_000
MAX_SPAN_S = 366 * 86_400
MAX_UNPACKED_BYTES = 32 * 2**30
"""Of the files in a zip, which are read as streams."""
MAX_LOADED_BYTES = 2 * 2**30
"""Of what is held in memory whole: a workbook, a MATLAB file, `Recording.samples`."""

BLOCK_VALUES = 2**19
"""Samples times channels in one block, roughly."""
