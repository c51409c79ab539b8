"""DATA: which recordings, or which stretches of them, carry which label."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from railsense.errors import RailsenseError, warn
from railsense.reading import companions
from railsense.reading.audacity import read_label_track
from railsense.reading.formats import find_recordings, has_recording_suffix
from railsense.reading.rows import Row, read_rows
from railsense.reading.tables.names import key, parse_name
from railsense.recording.recording import AXES, RAILS, Report

MANIFEST = "manifest.csv"
TRACK_ENDINGS = (".txt", ".labels.txt", "_labels.txt", "-labels.txt")

# Each column of a manifest, then its other names, as `key` leaves them.
_COLUMNS = {
    "file": ("file", "filename", "path", "filepath", "recording"),
    "label": ("label", "class"),
    "run": ("run",),
    "fold": ("fold",),
    "start_s": ("starts", "start"),
    "end_s": ("ends", "end"),
    "channel": ("channel", "rail"),
    "speed_kmh": ("speedkmh",),
}
_HEADER = {*_COLUMNS, "filename", "file name", "path", "class"}


@dataclass(frozen=True)
class Example:
    """A recording, or the stretch of it from `start_s` to `end_s`, with its label."""

    path: Path
    label: str | None
    run: str
    """Examples of one run stay on one side of every split."""
    fold: str | None = None
    start_s: float | None = None
    end_s: float | None = None
    channel: str | None = None
    """The one rail that the label holds for; None for all."""
    speed_kmh: float | None = None
    """For a recording that states no speed of its own."""
    amount: float | None = None
    """How much of it there is, from the manifest's column that `--amount` names."""


def read_examples(
    sources: Iterable[Path], *, amount: str | None = None, report: Report = warn
) -> list[Example]:
    """Read DATA, and return each example once.

    A source is a manifest, a folder that holds `manifest.csv`, a folder of class folders, or
    recordings, which are labelled by the Audacity track of the same name beside them, or not at
    all. An example's run is its file unless a manifest says otherwise. `amount` names a
    column of numbers that every row of every manifest must fill.
    """
    examples = [example for source in sources for example in _read_source(source, amount)]
    for example in examples:
        if amount is not None and example.amount is None:
            raise RailsenseError(
                f"{example.path}: has no amount. --amount {amount} needs a manifest with the "
                f"columns file,label,{amount}."
            )
    runs: dict[Path, str] = {}
    for example in examples:  # A file that a manifest puts in a run is in that run everywhere.
        if example.run:
            runs.setdefault(example.path.resolve(), example.run)
    unique: dict[Example, Example] = {}
    for example in examples:
        file = example.path.resolve()
        placed = replace(example, run=example.run or runs.get(file, str(file)))
        unique.setdefault(replace(placed, path=file, fold=None), placed)
    _warn_of_near_labels(unique.values(), report)
    return list(unique.values())


def _read_source(source: Path, amount: str | None) -> list[Example]:
    if not source.exists():
        raise RailsenseError(f"{source}: no such file or folder. Check the path.")
    if source.is_dir():
        manifests = [file for file in source.iterdir() if file.name.lower() == MANIFEST]
        examples = _read_manifest(manifests[0], amount) if manifests else _read_folder(source)
    elif _is_manifest(source):
        examples = _read_manifest(source, amount)
    elif source.suffix.lower() == ".txt" and companions.is_label_track(
        companions.first_lines(source)
    ):
        examples = _stretches(_recording_of(source), source)
    else:
        track = _track_of(source)
        examples = _stretches(source, track) if track else [Example(source, None, "")]
    if not examples:
        raise RailsenseError(
            f"{source}: holds no recordings or labels. DATA is a folder with a subfolder per "
            "class, a manifest with the columns file,label, or recordings with label tracks."
        )
    return examples


def _read_folder(folder: Path) -> list[Example]:
    examples = []
    for path in find_recordings([folder]):
        parts = path.relative_to(folder).parts
        if track := _track_of(path):
            examples += _stretches(path, track)
        else:
            examples.append(Example(path, _tidy(parts[0]) if len(parts) > 1 else None, ""))
    return examples


def _track_of(recording: Path) -> Path | None:
    tracks = [recording.parent / (recording.stem + ending) for ending in TRACK_ENDINGS]
    for track in [*tracks, recording.parent / f"{recording.name}.txt"]:
        if track != recording and track.is_file():
            lines = companions.first_lines(track)
            if lines and lines[0].count("\t") == 2 and lines[0].lstrip('"')[:1].isdigit():
                return track
    return None


def _recording_of(track: Path) -> Path:
    for path in sorted(track.parent.iterdir()):
        if (path.is_dir() or has_recording_suffix(path)) and _track_of(path) == track:
            return path
    raise RailsenseError(
        f"{track}: is a label track, but no recording of the same name lies beside it. "
        f"Name the recording {track.stem}.wav, or as its format demands."
    )


def _stretches(recording: Path, track: Path) -> list[Example]:
    return [
        Example(recording, _tidy(label.text), "", None, label.start_s, label.end_s)
        for label in read_label_track(track)
    ]


def _is_manifest(path: Path) -> bool:
    if path.name.lower() == MANIFEST:
        return True
    if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
        return False
    for line in companions.first_lines(path)[:20]:
        names = companions.header_names(line)
        if any(parse_name(name).role in (*AXES, *RAILS) for name in names):
            return False
        if any(key(name) in _COLUMNS["file"] for name in names) and _HEADER & set(
            map(key, names[1:])
        ):
            return True
    return False


def _read_manifest(path: Path, amount: str | None) -> list[Example]:
    rows = read_rows(path, expect=_HEADER)
    if not rows:
        return []
    present = {key(name): name for name in rows[0].cells}
    columns = {
        column: next((present[name] for name in spellings if name in present), "")
        for column, spellings in _COLUMNS.items()
    }
    if amount is not None:
        columns["amount"] = present.get(key(amount), "")
    for needed, name in (("file", "file"), ("label", "label"), ("amount", amount)):
        if name and not columns[needed]:
            raise RailsenseError(
                f"{path}: has no column named {name}; its columns are "
                f"{', '.join(rows[0].cells)}. A manifest starts with the line file,label."
            )
    rows = [replace(row, cells={ours: row[own] for ours, own in columns.items()}) for row in rows]
    if any(row["fold"] for row in rows):
        for row in rows:
            if not row["fold"]:
                raise row.error("has no fold. Give every row one, or remove the column.")
    return list(map(_example, rows))


def _example(row: Row) -> Example:
    for needed in ("file", "label", "amount"):
        if needed in row and not row[needed]:
            raise row.error(f"has no {needed}. Fill it in, or remove the row.")
    start, end = row.number("start_s"), row.number("end_s")
    if (start or 0) < 0 or (end is not None and end <= (start or 0)):
        raise row.error("start_s must be 0 or more, and end_s must be later than start_s.")
    fold = row["fold"].removesuffix(".0").removesuffix(",0") or None
    channel = row["channel"].lower()
    rail = None if channel in ("", "both", "all") else channel
    speed = row.number("speed_kmh")
    if (speed or 0) < 0:
        raise row.error("speed_kmh must be 0 or more.")
    label, amount = _tidy(row["label"]), row.number("amount")
    return Example(_file(row), label, row["run"], fold, start, end, rail, speed, amount)


def _file(row: Row) -> Path:
    for path in _spellings(row.path.parent, row["file"]):
        if path.exists():
            return path
    raise row.error(
        f"there is no file {row['file']}. Paths are relative to the manifest's folder, "
        f"{row.path.parent.resolve()}."
    )


def _spellings(folder: Path, name: str) -> Iterator[Path]:
    """A manifest made on Windows or a Mac may spell a path otherwise than this system does."""
    yield folder / name
    for form in ("NFC", "NFD"):
        yield folder / unicodedata.normalize(form, name.replace("\\", "/"))


def _tidy(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", label).replace("\0", "").split())


def _warn_of_near_labels(examples: Iterable[Example], report: Report) -> None:
    labels = sorted({example.label for example in examples if example.label})
    for plain, count in Counter(map(key, labels)).items():
        if count > 1:
            alike = " and ".join(repr(label) for label in labels if key(label) == plain)
            report(f"the labels {alike} are separate classes; if they are one, spell them alike")
