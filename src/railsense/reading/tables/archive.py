"""A zip: a phone's export, or a single table."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from railsense.errors import RailsenseError
from railsense.reading.options import ReadOptions
from railsense.reading.tables import names
from railsense.reading.tables.assemble import to_recording
from railsense.reading.tables.delimited import open_table
from railsense.reading.tables.export import is_export, read_export
from railsense.recording.limits import MAX_PACKING_RATIO, MAX_UNPACKED_BYTES
from railsense.recording.recording import Recording


def read(path: Path, options: ReadOptions) -> Recording:
    """Open a zip. Its tables are read as streams, and nothing is unpacked to disk."""
    files = {
        PurePosixPath(name.replace("\\", "/")): name
        for name in checked_members(path, MAX_UNPACKED_BYTES)
        if name.lower().endswith((".csv", ".tsv", ".txt"))
    }
    files = {file: name for file, name in files.items() if not file.name.startswith(".")}
    members = {
        names.key(("meta" if file.parent.name == "meta" else "") + file.stem): partial(
            open_table, path / file.name, partial(_member, path, name)
        )
        for file, name in files.items()
    }
    if is_export(members) and len(members) == len(files):
        return read_export(path, members, options)
    if len(files) == 1:
        opener = partial(_member, path, *files.values())
        return to_recording(open_table(path, opener, options.columns), options)
    raise RailsenseError(
        f"{path}: is neither one phyphox or Sensor Logger export in CSV, nor one table. "
        "Unpack it, and pass the folder or its files."
    )


def checked_members(path: Path, limit: int) -> list[str]:
    """List a zip's files, refusing one that unpacks to more than `limit` bytes."""
    with _opened(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size > min(limit, 2**28 + MAX_PACKING_RATIO * path.stat().st_size):
            raise RailsenseError(
                f"{path}: unpacks to {size / 2**30:.1f} GiB; the limit is {limit >> 30} GiB, and "
                f"{MAX_PACKING_RATIO} times the packed size. Pass its tables as plain CSV."
            )
        return archive.namelist()


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise RailsenseError(
            f"{path}: is damaged, cut off or locked ({error}). Export or copy it again."
        ) from None


@contextmanager
def _member(path: Path, name: str) -> Iterator[IO[bytes]]:
    with _opened(path) as archive, archive.open(name) as file:
        yield file
