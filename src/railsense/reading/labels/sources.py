"""Find the labels that a folder or a file gives, and the recordings that they belong to."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from railsense.errors import RailsenseError
from railsense.reading.folders import Holds
from railsense.reading.formats import holds_of, sort_out
from railsense.reading.labels.example import Example
from railsense.reading.labels.fields import tidy
from railsense.reading.labels.manifests import read_manifest
from railsense.reading.labels.tracks import read_label_track
from railsense.reading.rows import leading_numbers
from railsense.reading.tables.cells import content_of
from railsense.reading.tables.names import key
from railsense.reading.tables.table import Content
from railsense.reading.text import Text
from railsense.recording.recording import Report

MANIFEST = "manifest.csv"

_TRACK = re.compile(r"(.*?)(?:[-_. ]labels?)?\.(?:txt|csv|tsv)")
_LONG_TRACK = 100
"""Lines. A longer text that is mostly numbers is a signal."""


def read_examples(
    sources: Iterable[Path], *, amount: str | None = None, report: Report = str
) -> list[Example]:
    """Read DATA, and return each example once.

    A source is a manifest, a folder that holds `manifest.csv`, a folder of class folders, or
    recordings, which are labelled by the label track of the same name beside them, or not at
    all. An example's run is its file unless a manifest says otherwise. `amount` names a column of
    numbers that every row of every manifest must fill. `report` hears of what is doubtful.
    """
    reader = _Sources(amount, report)
    examples = [example for source in sources for example in reader.read(source)]
    runs: dict[Path, str] = {}
    for example in examples:
        if amount is not None and example.amount is None:
            raise RailsenseError(
                f"{example.path}: has no amount. --amount {amount} needs a manifest with the "
                f"columns file,label,{amount}."
            )
        if example.run:  # A file that a manifest puts in a run is in that run everywhere.
            runs.setdefault(example.path.resolve(), example.run)
    unique: dict[Example, Example] = {}
    for example in examples:
        file = example.path.resolve()
        placed = replace(example, run=example.run or runs.get(file, str(file)))
        unique.setdefault(replace(placed, path=file, fold=None), placed)
    labels = sorted({example.label for example in examples if example.label})
    for plain, count in Counter(map(key, labels)).items():
        if count > 1:
            alike = " and ".join(repr(label) for label in labels if key(label) == plain)
            report(f"the labels {alike} are separate classes; if they are one, spell them alike")
    return list(unique.values())


class _Sources:
    """Reads DATA, and lists each folder only once."""

    def __init__(self, amount: str | None, report: Report) -> None:
        self._amount, self._report = amount, report
        self._texts = cache(_texts_by_stem)

    def read(self, source: Path) -> list[Example]:
        if not source.exists():
            raise RailsenseError(f"{source}: no such file or folder. Check the path.")
        holds = holds_of(source)
        if source.is_dir():
            examples = self._folder(source)
        elif holds is Holds.FILES or source.name.lower() == MANIFEST:
            examples = read_manifest(source, self._amount)
        elif holds is Holds.LABELS:
            examples = read_label_track(source, self._recording_of(source), self._report)
        else:
            examples = self._recording(source, None)
        if not examples:
            raise RailsenseError(
                f"{source}: holds no recordings or labels. DATA is a folder with a subfolder per "
                "class, a manifest with the columns file,label, or recordings with label tracks."
            )
        return examples

    def _folder(self, folder: Path) -> list[Example]:
        for manifest in (file for file in folder.iterdir() if file.name.lower() == MANIFEST):
            return read_manifest(manifest, self._amount)
        files = sort_out(folder, self._report)
        recordings = [path for path, holds in files.items() if Holds.SIGNAL in holds]
        tracks = {track for path in recordings for track in self._tracks_of(path)}
        examples = []
        for path in (path for path in recordings if path not in tracks):
            parts = path.relative_to(folder).parts
            examples += self._recording(path, tidy(parts[0]) if len(parts) > 1 else None)
        for path, holds in files.items():
            if holds is Holds.LABELS and path not in tracks:
                self._recording_of(path)
            elif holds is Holds.FILES:
                self._check_unused(path, examples)
        return examples

    def _recording(self, path: Path, label: str | None) -> list[Example]:
        tracks = self._tracks_of(path)
        stretches = [it for track in tracks for it in read_label_track(track, path, self._report)]
        return stretches if tracks else [Example(path, label, "")]

    def _tracks_of(self, recording: Path) -> list[Path]:
        texts, name = self._texts(recording.parent), _caseless(recording.name)
        stems = dict.fromkeys([name, Path(name.removesuffix(".gz")).stem])
        found = [it for stem in stems for it in texts.get(stem, []) if it != recording]
        return list(filter(_may_be_track, found))

    def _recording_of(self, track: Path) -> Path:
        for path in sorted(track.parent.iterdir()):
            if track in self._tracks_of(path) and Holds.SIGNAL in holds_of(path):
                return path
        raise RailsenseError(
            f"{track}: is a label track, but no recording of the same name lies beside it. "
            f"Name the recording {track.stem}.wav or as its format demands, or move the track away."
        )

    def _check_unused(self, manifest: Path, examples: list[Example]) -> None:
        """Refuse a manifest under another name, unless it only repeats what the folders say."""
        try:
            listed = read_manifest(manifest, None)
        except RailsenseError as error:
            self._report(f"{error} For now, {manifest.name} is not used.")
            return
        said = {(it.path.resolve(), it.label, it.start_s, it.end_s) for it in examples}
        if {(it.path.resolve(), it.label, it.start_s, it.end_s) for it in listed} - said:
            raise RailsenseError(
                f"{manifest}: holds labels that its folder does not give. Pass this file as DATA "
                "to use them, or move it away."
            )


def _texts_by_stem(folder: Path) -> Mapping[str, list[Path]]:
    texts = defaultdict(list)
    for path in sorted(folder.iterdir()):
        if found := _TRACK.fullmatch(_caseless(path.name)):
            texts[found[1]].append(path)
    return texts


def _may_be_track(path: Path) -> bool:
    """A text beside a recording is its labels unless it is plainly a log, a signal or a note.

    So a track that is badly written is refused by its reader, and not overlooked here.
    """
    holds = holds_of(path)
    if holds not in (Holds(0), Holds.SIGNAL) or not path.is_file():
        return holds is Holds.LABELS
    lines = Text.of(path).head().split("\n")
    if holds and (len(lines) > _LONG_TRACK or path.suffix.lower() != ".txt"):
        return False
    rows = filter(None, map(leading_numbers, lines))
    return any(Content.TEXT in map(content_of, cells[2:3]) for _, cells in rows)


def _caseless(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
