"""Several tables in one file: a zip, or Sensor Logger's JSON."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from railsense.errors import RailsenseError
from railsense.reading.options import ReadOptions
from railsense.reading.tables.assemble import to_recording
from railsense.reading.tables.delimited import open_table
from railsense.reading.tables.export import Members, is_export, member_name, read_export
from railsense.reading.text import Text, check_line, decoding, pieces_of, utf8
from railsense.recording.limits import MAX_PACKING_RATIO, MAX_UNPACKED_BYTES, unpacking_limit
from railsense.recording.recording import Recording

_TEXT = re.compile(r"[^.].*\.(?:csv|tsv|txt|lvm|json)", re.IGNORECASE)
_SENSOR = rb'"sensor"\s*:\s*"(\w+)"'


def read(path: Path, options: ReadOptions) -> Recording:
    """Open a phone's export or a single table. Nothing is unpacked to disk."""
    members = members_of(path)
    if is_export(members):
        return read_export(path, members, options)
    if len(members) == 1:
        return to_recording(replace(open_table(*members.values()), path=path), options)
    raise RailsenseError(
        f"{path}: is neither one phyphox or Sensor Logger export, nor one table. "
        "Unpack it, and pass the folder or its files."
    )


def members_of(path: Path) -> Members:
    """List the tables in a file; none if it holds several exports."""
    if not zipfile.is_zipfile(path) and path.suffix.lower() != ".zip":
        return _sensors(Text.of(path))
    texts = [
        (name, Text(path / base, partial(_unzipped, path, name)))
        for name in checked_names(path, MAX_UNPACKED_BYTES)
        if _TEXT.fullmatch(base := re.split(r"[/\\]", name)[-1])
    ]
    tables = [(name, text) for name, text in texts if not name.lower().endswith(".json")]
    members = {member_name(name): text for name, text in tables}
    if len(texts) == 1 and not tables:
        return _sensors(texts[0][1])
    return members if len(members) == len(tables) else {}


def checked_names(path: Path, limit: int) -> list[str]:
    """List a zip's files, refusing one that unpacks to more than `limit` bytes."""
    with decoding(path), zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size > min(limit, unpacking_limit(path.stat().st_size)):
            raise RailsenseError(
                f"{path}: unpacks to {size / 2**30:.1f} GiB; the limit is {limit >> 30} GiB, and "
                f"{MAX_PACKING_RATIO} times the packed size. Pass its tables as plain CSV."
            )
        return archive.namelist()


def _unzipped(path: Path, name: str) -> Iterator[bytes]:
    with decoding(path), zipfile.ZipFile(path) as archive:
        yield from pieces_of(archive.open(name), path)


def _sensors(text: Text) -> Members:
    """The JSON is one list of flat objects, each a row of the table that its `sensor` names."""
    found = {name.decode() for piece in _objects(text) for name in set(re.findall(_SENSOR, piece))}
    return {name.lower(): Text(text.path / name, partial(_as_csv, text, name)) for name in found}


def _objects(text: Text) -> Iterator[bytes]:
    rest = b""
    for piece in utf8(text.read()):
        whole, end, rest = (rest + piece).rpartition(b"}")
        check_line(text.path, len(rest))
        yield whole + end


def _as_csv(text: Text, sensor: str) -> Iterator[bytes]:
    own, header, out = f'"{sensor}"'.encode(), None, io.StringIO()
    for piece in _objects(text):
        objects = [it[it.rfind(b"{") :] for it in piece.split(b"}") if own in it]
        with decoding(text.path):
            rows = json.loads(b"[%b}]" % b"},".join(objects)) if objects else []
        for row in (row for row in rows if row.get("sensor") == sensor):
            if header is None:
                header = [name for name in row if name != "sensor"]
                (writer := csv.writer(out)).writerow(header)
            writer.writerow(map(row.get, header))
        if out.tell() > 2**18:
            yield out.getvalue().encode(errors="replace")
            out.truncate(out.seek(0))
    yield out.getvalue().encode(errors="replace")
