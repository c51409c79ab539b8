"""The table of formats, and which files of a folder are recordings.

A new format is one module in `sound/` or `tables/` and one row of `FORMATS`.
"""

import importlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from railsense.errors import RailsenseError, warn
from railsense.reading import companions
from railsense.reading.options import ReadOptions
from railsense.reading.sound.pcm import WAV_MAGIC
from railsense.recording.recording import Recording, Report


@dataclass(frozen=True)
class Format:
    """A kind of file. Its first bytes outrank its name."""

    name: str
    reader: str
    """A module of this package, imported only when it is needed."""
    suffixes: tuple[str, ...]
    magic: bytes | None = None


TEXT = Format(
    "CSV or other delimited text", "tables.text", (".csv", ".tsv", ".txt", ".dat", ".log", ".lvm")
)
FORMATS = (
    Format("WAV", "sound.wav", (), WAV_MAGIC),
    Format("FLAC", "sound.sndfile", (".flac",), rb"fLaC"),
    Format("Ogg", "sound.sndfile", (".ogg", ".oga", ".opus"), rb"OggS"),
    Format("AIFF", "sound.sndfile", (".aiff", ".aif"), rb"FORM....AIF"),
    Format("WAV", "sound.sndfile", (".wav", ".wave", ".bwf", ".rf64", ".w64")),
    Format("MP3", "sound.ffmpeg", (".mp3",), rb"ID3[\x02-\x04]"),
    Format("M4A", "sound.ffmpeg", (".m4a", ".aac", ".mp4", ".mov"), rb"....ftyp"),
    TEXT,
    Format("xlsx", "tables.workbook", (".xlsx", ".xlsm", ".xls", ".ods")),
    Format("Parquet", "tables.parquet", (".parquet", ".pq"), rb"PAR1"),
    Format("MATLAB", "tables.matlab", (".mat",), rb"MATLAB \d\.\d MAT"),
    Format("TDMS", "tables.tdms", (".tdms",), rb"TDSm"),
    Format("phyphox or Sensor Logger exports (zip or folder)", "tables.archive", (".zip",)),
)
_BY_SUFFIX = {suffix: form for form in FORMATS for suffix in form.suffixes}


def open_recording(path: Path, options: ReadOptions) -> Recording:
    """Open a file or an export's folder, reading no more than it takes to know its channels.

    Each of the file's `problems` is also issued as a warning.
    """
    reader = importlib.import_module(f"railsense.reading.{_reader(path)}")
    recording: Recording = reader.read(path, options)
    for problem in recording.problems:
        warn(f"{path}: {problem}")
    return replace(recording, picked=options.channels is not None)


def find_recordings(paths: Iterable[Path], *, report: Report = warn) -> list[Path]:
    """Return files as given, and the recordings in and under folders, sorted; each only once.

    An export's folder is one recording. Hidden files, manifests, label tracks, GPS files and the
    output of an earlier scan are passed over.
    """
    found: dict[Path, Path] = {}
    for path in paths:
        unsupported: list[str] = []
        for file in _search(path, unsupported, set()) if path.is_dir() else [path]:
            found.setdefault(file.resolve(), file)
        if unsupported:
            report(
                f"{path}: {len(unsupported)} file(s) in an unsupported format are passed over, "
                f"such as {unsupported[0]}"
            )
    return list(found.values())


def has_recording_suffix(path: Path) -> bool:
    """Whether a file is named like one of the formats."""
    return path.suffix.lower() in _BY_SUFFIX


def may_be_recording(path: Path) -> bool:
    """Whether a path is a folder, or has the name or the first bytes of one of the formats."""
    try:
        return has_recording_suffix(path) or bool(_reader(path))
    except RailsenseError:
        return False


def _search(folder: Path, unsupported: list[str], seen: set[Path]) -> Iterator[Path]:
    seen.add(folder.resolve())
    if companions.is_export_folder(folder):
        yield folder
        return
    for path in sorted(folder.iterdir()):
        if companions.is_litter(path):
            continue
        if path.is_dir():
            if path.resolve() not in seen and not (path / "scan.json").exists():
                yield from _search(path, unsupported, seen)
        elif not has_recording_suffix(path):
            unsupported += [] if companions.is_document(path) else [path.name]
        elif _BY_SUFFIX[path.suffix.lower()] is not TEXT or not companions.is_companion(path):
            yield path


def _reader(path: Path) -> str:
    if path.is_dir():
        return "tables.export"
    if not path.is_file():
        cause = "is not a regular file" if path.exists() else "no such file"
        raise RailsenseError(f"{path}: {cause}. Check the path.")
    with path.open("rb") as file:
        head = file.read(512)
    if not head:
        raise RailsenseError(f"{path}: is empty (0 bytes). Copy or record it again.")
    for form in FORMATS:
        if form.magic and re.match(form.magic, head, re.DOTALL):
            return form.reader
    is_text = not re.match(rb"\s*(?:[<{]|\[\s*[\[{])|[^\0]*\0\0", head.rstrip(b"\0"))
    named = _BY_SUFFIX.get(path.suffix.lower())
    if (
        named
        and named is not TEXT
        and not (is_text and named.reader == "tables.workbook" and b"\t" in head)
    ):
        return named.reader
    if is_text and (named or (not companions.is_document(path) and head.count(b"\n") > 2)):
        return TEXT.reader
    raise RailsenseError(
        f"{path}: its format is unsupported. railsense reads "
        f"{', '.join(dict.fromkeys(form.name for form in FORMATS))}."
    )
