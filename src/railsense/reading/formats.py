"""The table of formats, and the way to a recording's reader.

A new format is one module in `sound/` or `tables/` and one row of `FORMATS`.
"""

import codecs
import importlib
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from railsense.errors import RailsenseError
from railsense.reading.folders import Holds, is_document, walk
from railsense.reading.options import ReadOptions
from railsense.reading.sound.pcm import WAV_MAGIC
from railsense.reading.text import GZIP_MAGIC, Text
from railsense.recording.recording import Block, Recording, Report


@dataclass(frozen=True)
class Format:
    """A kind of file. Its first bytes outrank its name."""

    name: str
    reader: str
    """A module of this package, imported only when it is needed, and its function."""
    suffixes: str
    magic: bytes | None = None


TEXT = Format(
    "CSV or other text, also gzipped", "tables.export.read_alone", "csv tsv txt dat log lvm"
)
JSON = Format("Sensor Logger's JSON", "tables.archive.read", "", rb'\s*\[\s*\{[^}]*"sensor"')
WORKBOOK = Format("xlsx", "tables.workbook.read", "xlsx xlsm xls ods")
FORMATS = (
    Format("WAV", "sound.wav.read", "", WAV_MAGIC),
    Format("FLAC", "sound.sndfile.read", "flac", rb"fLaC"),
    Format("Ogg", "sound.sndfile.read", "ogg oga opus", rb"OggS"),
    Format("AIFF", "sound.sndfile.read", "aiff aif", rb"FORM....AIF"),
    Format("WAV", "sound.sndfile.read", "wav wave bwf rf64 w64"),
    Format("MP3", "sound.ffmpeg.read", "mp3", rb"ID3[\x02-\x04]"),
    Format("M4A", "sound.ffmpeg.read", "m4a aac mp4 mov", rb"....ftyp"),
    TEXT,
    WORKBOOK,
    Format("Parquet", "tables.parquet.read", "parquet pq", rb"PAR1"),
    Format("MATLAB", "tables.matlab.read", "mat", rb"MATLAB \d\.\d MAT"),
    Format("TDMS", "tables.tdms.read", "tdms", rb"TDSm"),
    Format("phyphox or Sensor Logger exports (zip or folder)", "tables.archive.read", "zip"),
    JSON,
)
_FOLDER = Format("a phone's export", "tables.export.read", "")
_BY_SUFFIX = {f".{suffix}": form for form in FORMATS for suffix in form.suffixes.split()}
_BY_MAGIC = [(re.compile(form.magic, re.DOTALL), form) for form in FORMATS if form.magic]
_NO_TABLE = re.compile(rb"\s*(?:[<{]|\[\s*[\[{])|[^\0]*\0\0")
_CODED = (GZIP_MAGIC, codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
"""How text begins that must be unpacked or recoded before its first bytes tell anything."""
_EXTRAS = {"h5py": '".[lab]"', "nptdms": '".[lab]"'}
_ADVICE = {
    Holds.NMEA: "is a GPS log, not a recording. Pass it with --gps.",
    Holds.LABELS: "is a label track. Pass the recording that it labels.",
}


def open_recording(path: Path, options: ReadOptions) -> Recording:
    """Open a file or an export's folder, reading no more than it takes to know its channels."""
    form = _format_of(path)
    module, _, function = form.reader.rpartition(".")
    try:
        read = getattr(importlib.import_module(f"railsense.reading.{module}"), function)
        return _without_empty_blocks(read(path, options))
    except ModuleNotFoundError as error:
        raise RailsenseError(
            f"{path}: reading {form.name} needs {error.name}, which is not installed. In a "
            f"checkout of railsense, run: pip install {_EXTRAS.get(error.name or '', '.')}"
        ) from None
    except RailsenseError:
        from railsense.reading.first_lines import text_holds

        if form is TEXT and not options.columns and (advice := _ADVICE.get(text_holds(path))):
            raise RailsenseError(f"{path}: {advice}") from None
        raise


def find_recordings(paths: Iterable[Path], *, report: Report = str) -> list[Path]:
    """Return files as given, and the recordings in and under folders, sorted; each only once.

    An export's folder is one recording. Hidden files, manifests, label tracks, GPS files and the
    output of an earlier scan are passed over. Files of unknown formats are passed over too, and
    `report` hears of them.
    """
    found: dict[Path, Path] = {}
    for path in paths:
        files = sort_out(path, report) if path.is_dir() else {path: Holds.SIGNAL}
        for file in (file for file, holds in files.items() if Holds.SIGNAL in holds):
            found.setdefault(file.resolve(), file)
    return list(found.values())


def sort_out(folder: Path, report: Report) -> dict[Path, Holds]:
    """Tell what each file in and under a folder holds."""
    files = {path: holds_of(path) for path in walk(folder, set())}
    unknown = [it.name for it in files if not (files[it] or _named(it) or is_document(it))]
    if unknown:
        report(
            f"{folder}: {len(unknown)} file(s) in an unsupported format are passed over, "
            f"such as {unknown[0]}"
        )
    return files


def holds_of(path: Path) -> Holds:
    """Tell what a file holds: by its name, and for text by its first lines."""
    named = _named(path)
    if path.is_dir() or (named and named is not TEXT):
        return Holds.SIGNAL
    if path.name.lower().endswith((".json", ".json.gz")):
        return Holds.SIGNAL if may_be_recording(path) else Holds(0)
    if not named:
        return Holds(0)
    from railsense.reading.first_lines import text_holds

    return text_holds(path)


def may_be_recording(path: Path) -> bool:
    """Whether a path is a folder, or has the name or the first bytes of one of the formats."""
    try:
        return bool(_named(path) or _format_of(path))
    except RailsenseError:
        return False


def _named(path: Path) -> Format | None:
    return _BY_SUFFIX.get(os.path.splitext(path.name.lower().removesuffix(".gz"))[1])


def _format_of(path: Path) -> Format:
    try:
        mode = os.stat(path).st_mode
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise RailsenseError(f"{path}: no such file. Check the path.") from None
    if stat.S_ISDIR(mode):
        return _FOLDER
    if not stat.S_ISREG(mode):
        raise RailsenseError(f"{path}: is not a regular file. Check the path.")
    with open(path, "rb", buffering=0) as file:
        head = file.read(2048)
    if not head:
        raise RailsenseError(f"{path}: is empty (0 bytes). Copy or record it again.")
    named = _named(path)
    if named in (None, TEXT) and head.startswith(_CODED):
        head = Text.of(path).head(2048).encode()
    for magic, form in _BY_MAGIC:
        if magic.match(head):
            return form
    start = head[:512]
    is_text = not _NO_TABLE.match(start.rstrip(b"\0"))
    is_misnamed = named is WORKBOOK and is_text and b"\t" in start  # Some loggers' .xls is text.
    if named and named is not TEXT and not is_misnamed:
        return named
    if is_text and (named or (not is_document(path) and start.count(b"\n") > 2)):
        return TEXT
    raise RailsenseError(
        f"{path}: its format is unsupported. railsense reads "
        f"{', '.join(dict.fromkeys(form.name for form in FORMATS))}."
    )


def _without_empty_blocks(recording: Recording) -> Recording:
    """A reader may end with problems but no samples. They go with the block before."""

    def blocks(read: Callable[[], Iterator[Block]] = recording.blocks) -> Iterator[Block]:
        last = None
        for block in read():
            if last and not block.samples.size:
                last = replace(last, problems=last.problems + block.problems)
            elif block.samples.size:
                yield from [last] if last else []
                last = block
        yield from [last] if last else []

    other = recording.without_gravity
    return replace(
        recording,
        blocks=blocks,
        without_gravity=other and (lambda: _without_empty_blocks(other())),
    )
