"""MATLAB files: v5 to v7 through SciPy, and v7.3 through h5py."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from railsense.errors import RailsenseError
from railsense.reading.options import ReadOptions
from railsense.reading.tables import names
from railsense.reading.tables.arrays import Columns, array_table
from railsense.reading.tables.assemble import to_recording
from railsense.reading.tables.table import NOTES_ROWS, check_width
from railsense.reading.text import decoding
from railsense.recording.limits import MAX_LOADED_BYTES
from railsense.recording.recording import AXES, Recording

Variables = Mapping[str, Any]
"""NumPy arrays or HDF5 data sets, by name; a struct's fields count as variables."""

_RATE = re.compile(r"(?:fs|sr|rate|sampl(?:e|ing)(?:rate|freq|frequency))(?:hz)?")


def read(path: Path, options: ReadOptions) -> Recording:
    """Open the longest arrays as columns. A number named like `fs` is their rate."""
    with path.open("rb") as file:
        is_hdf5 = file.read(128)[124:] in (b"\0\2IM", b"\2\0MI")
    loaded = None if is_hdf5 else _load(path)

    @contextmanager
    def variables() -> Iterator[Variables]:
        if loaded is None:
            with _hdf5(path) as found:
                yield found
        else:
            yield loaded

    with variables() as found:
        rows = max((max(array.shape) for array in found.values() if array.size > 1), default=0)
        rates = [
            float(np.ravel(array)[0])
            for name, array in found.items()
            if array.size == 1 and _RATE.fullmatch(names.key(name.split(".")[-1]))
        ]
        others = [name for name, array in found.items() if NOTES_ROWS < max(array.shape) < rows]

    @contextmanager
    def columns() -> Iterator[Columns]:
        with variables() as found:
            yield _columns(path, found, rows)

    notes = (f"not used, as they are shorter: {', '.join(others)}",) * bool(others)
    table = array_table(path, rows, columns)
    return to_recording(replace(table, rate=next(iter(rates), None), assumptions=notes), options)


def _columns(path: Path, variables: Variables, rows: int) -> Columns:
    columns = {}
    fields = [name.split(".")[-1] for name in variables]
    for (whole_name, array), field in zip(variables.items(), fields, strict=True):
        if max(array.shape) != rows:
            continue
        name, count = field if fields.count(field) == 1 else whole_name, array.size // rows
        check_width(path, count)
        is_sensor = count == 3 and names.parse_name(f"{name}_x").role in AXES
        for at in range(count):
            suffix = "" if count == 1 else f"_{'xyz'[at] if is_sensor else at + 1}"
            columns[name + suffix] = partial(_read, array, at)
    return columns


def _read(array: Any, column: int, rows: slice) -> Any:
    return array[rows, column] if array.shape[0] >= array.shape[1] else array[column, rows]


def _load(path: Path) -> Variables:
    from scipy.io import matlab

    found: dict[str, Any] = {}
    size = path.stat().st_size
    with decoding(path), path.open("rb") as file:
        # One at a time, as SciPy cannot measure an object, such as a datetime, or load two.
        can_split = size <= MAX_LOADED_BYTES and matlab.matfile_version(file)[0] == 1
        room = MAX_LOADED_BYTES
        for _, variable in matlab.varmats_from_mat(file) if can_split else [("", file)]:
            with suppress(TypeError):
                room -= sum(8 * math.prod(shape) for _, shape, _ in matlab.whosmat(variable))
                if room < 0 or size > MAX_LOADED_BYTES:
                    raise RailsenseError(
                        f"{path}: holds more than the limit of {MAX_LOADED_BYTES >> 30} GiB. "
                        "Save it with -v7.3, which is read in pieces."
                    )
                found |= _flatten(matlab.loadmat(variable, simplify_cells=True))
    return found


def _flatten(struct: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in struct.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        elif isinstance(value, np.ndarray | int | float) and not name.startswith("__"):
            array = np.atleast_2d(value)
            if array.ndim == 2 and array.dtype.kind in "fiu":
                yield prefix + name, array


@contextmanager
def _hdf5(path: Path) -> Iterator[Variables]:
    import h5py

    found = {}

    def visit(name: str, item: Any) -> None:
        is_matrix = isinstance(item, h5py.Dataset) and item.ndim == 2 and item.dtype.kind in "fiu"
        is_here = is_matrix and not item.external and not item.is_virtual
        if is_here and name[0] != "#" and item.attrs.get("MATLAB_class") != b"char":
            found[name.replace("/", ".")] = item

    with decoding(path), h5py.File(path, "r") as file:
        file.visititems(visit)
        yield found
