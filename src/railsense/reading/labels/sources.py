"""DATA: which recordings, or which stretches of them, carry which label.

Labels are used or refused, never passed over: a fault that lost its label would be learnt as
ordinary track.
"""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from railsense.errors import RailsenseError
from railsense.reading.folders import Holds
from railsense.reading.formats import holds_of, sort_out
from railsense.reading.rows import Row, find_column, leading_numbers, list_names, read_rows
from railsense.reading.tables.cells import content_of
from railsense.reading.tables.names import key
from railsense.reading.tables.table import Content
from railsense.reading.text import Text
from railsense.reading.times import parse_stamp
from railsense.reading.units import SPEED, TIME
from railsense.recording.recording import Report
from railsense.track.units import KMH

MANIFEST = "manifest.csv"

_TRACK = re.compile(r"(.*?)(?:[-_. ]labels?)?\.(?:txt|csv|tsv)")
_TAGS = re.compile(r"\s*\[((?:(?:impact|rough|quiet|(?:left|right) (?:rail|channel))(?:, )?)+)\]$")
"""What a scan's own label tracks add to a label. The last side named is the channel."""
_LIMIT = re.compile(r"(?:(?P<of>.*?)start|begin|onset|end|from).*?(?P<place>k?m|lat\w*|lon\w*)?")
_LONG_TRACK = 100
"""Lines. A longer text that is mostly numbers is a signal."""
_NAMES_A_RAIL = re.compile(r".*(rail|side|channel).*=(l|r|(left|right)(rail)?)")
"""A header and its cell, as in `Which rail` and `left`."""
_SIDES = {"": None, "both": None, "all": None, "l": "left", "r": "right"}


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
            examples += self._recording(path, _tidy(parts[0]) if len(parts) > 1 else None)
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
        texts, name = self._texts(recording.parent), _fold(recording.name)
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
        if found := _TRACK.fullmatch(_fold(path.name)):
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


def read_label_track(track: Path, recording: Path, report: Report = str) -> list[Example]:
    """Read Audacity's rows of start, end and text, or a table with such columns under a header.

    Points have no length, so they are left out, and `report` hears of it.
    """
    expect = list_names("start", "end", "duration", "text", "rail")
    rows = read_rows(track, expect=expect, headless=("start", "end", "label"))
    examples, column = [], _text_column(rows)
    for row in rows:
        text = row[column]
        start, end = _limits(row)
        if start is None or (end is not None and end < start):
            raise row.error("is not a label. Each needs a start, a later end and a text.")
        tags = _TAGS.search(text)
        sides = re.findall("left|right", tags[1] if tags else "") or [_rail(row)]
        label = _tidy(text[: tags.start()] if tags else text)
        if end is not None and end > max(start, 0) and label:
            examples.append(Example(recording, label, "", None, max(start, 0.0), end, sides[-1]))
    if unused := len(rows) - len(examples):
        report(f"{track}: {unused} label(s) without a length or a text are left out")
    return examples


def _text_column(rows: list[Row]) -> str:
    """The labels stand under a usual name, or else in the only column of text."""
    headers = tuple(rows[0].cells) if rows else ()
    if (named := find_column(headers, "text")[0]) or not rows:
        return named
    texts = {it for it in headers for row in rows[:100] if content_of(row[it]) is Content.TEXT}
    texts.discard(find_column(headers, "rail")[0])
    if len(texts) != 1:
        raise RailsenseError(f"{rows[0].path}: has no column named label. Rename one.")
    return texts.pop()


def read_manifest(path: Path, amount: str | None) -> list[Example]:
    """Read a table with a row for each example."""
    rows = read_rows(path, expect=list_names("file", "label", "run", "fold", "start", "end"))
    headers = tuple(rows[0].cells) if rows else ()
    columns = {word: find_column(headers, word)[0] for word in ("file", "label", "run", "fold")}
    needed = ["file", "label"] if amount is None or columns["label"] else ["file"]
    if amount is not None:
        columns["amount"] = next((it for it in headers if key(it) == key(amount)), "")
        needed.append("amount")
    for word in (word for word in needed if rows and not columns[word]):
        raise RailsenseError(
            f"{path}: has no column named {amount if word == 'amount' else word}; its columns are "
            f"{', '.join(headers)}. A manifest starts with the line file,label."
        )
    needed += ["fold"] * any(row[columns["fold"]] for row in rows)
    examples = [_example(row, columns, needed) for row in rows]
    if not any(it.start_s is not None or it.end_s is not None for it in examples):
        _check_untimed(rows, is_repeated=len({it.path for it in examples}) < len(examples))
    return examples


def _check_untimed(rows: list[Row], *, is_repeated: bool) -> None:
    """Refuse stretches that are not given in seconds. A place may only say where a clip is from."""
    for header, cell in rows[0].cells.items() if rows else ():
        found = _LIMIT.fullmatch(key(header))
        is_limit = found and (is_repeated or not found["place"])
        if found and found["of"]:  # As in clip_start, which needs a clip_end to be a limit.
            is_limit = is_limit and key(header).replace("start", "end") in map(key, rows[0].cells)
        if is_limit and content_of(cell) in (Content.NUMBER, Content.TIME):
            raise RailsenseError(
                f"{rows[0].path}: the column {header} is not in seconds, so its stretches cannot "
                "be used. Add start_s and end_s; or rename it, if labels hold for whole files."
            )


def _example(row: Row, columns: Mapping[str, str], needed: Iterable[str]) -> Example:
    for word in (word for word in needed if not row[columns[word]]):
        raise row.error(f"has no {word}. Fill it in, or remove the row.")
    start, end = _limits(row)
    if (start or 0) < 0 or (end is not None and end <= (start or 0)):
        raise row.error("start_s must be 0 or more, and end_s must be later than start_s.")
    header, unit = find_column(tuple(row.cells), "speed", SPEED)
    speed = row.number(header) if unit else None
    if (speed or 0) < 0:
        raise row.error(f"{header} must be 0 or more.")
    return Example(
        _file(row, row[columns["file"]]),
        _tidy(row[columns["label"]]) or None,
        row[columns["run"]],
        row[columns["fold"]].removesuffix(".0").removesuffix(",0") or None,
        start,
        end,
        _rail(row),
        speed * round(unit.factor * KMH, 9) if speed and unit else speed,
        row.number(columns.get("amount", "")),
    )


def _limits(row: Row) -> tuple[float | None, float | None]:
    start, end = _seconds(row, "start"), _seconds(row, "end")
    is_offset = find_column(tuple(row.cells), "end", TIME)[0].startswith("offset")
    if start is None and is_offset and find_column(tuple(row.cells), "duration", TIME)[0]:
        start, end = end, None  # With an onset it is the end, but with a duration the start.
    if start is not None and end is None and (duration := _seconds(row, "duration")) is not None:
        return start, start + duration
    return start, end


def _seconds(row: Row, word: str) -> float | None:
    """Read a number in its column's unit, or minutes and seconds as in 2:05.5."""
    header, unit = find_column(tuple(row.cells), word, TIME)
    if header in ("from", "to") and re.search(r"[^\W\d_]{2}", row[header]):
        return None  # The stops of the run.
    stamp = parse_stamp(row[header]) if re.fullmatch(r"[\d.,]*:[\d:.,]*", row[header]) else None
    value = stamp.seconds if stamp else row.number(header)
    return value and value * (unit.factor if unit and not stamp else 1)


def _rail(row: Row) -> str | None:
    header = find_column(tuple(row.cells), "rail")[0] or next(
        (it for it, cell in row.cells.items() if _NAMES_A_RAIL.fullmatch(f"{key(it)}={key(cell)}")),
        "",
    )
    side = row[header].lower().removesuffix(" rail")
    return _SIDES.get(side, side)


def _file(row: Row, name: str) -> Path:
    """A manifest made on Windows or a Mac may spell a path otherwise than this system does."""
    others = (unicodedata.normalize(form, name.replace("\\", "/")) for form in ("NFC", "NFD"))
    for spelling in (name, *others):
        if os.path.exists(path := row.path.parent / spelling):
            return path
    raise row.error(
        f"there is no file {name}. Paths are relative to the manifest's folder, "
        f"{row.path.parent.resolve()}."
    )


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _tidy(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", label).split())
