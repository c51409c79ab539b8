"""Write a folder of results: all of them or none, and over no file that a person made."""

import itertools
import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from railsense.errors import RailsenseError, warn
from railsense.output.ledger import Ledger, digest
from railsense.output.stage import PREFIX, remove_if_empty, stage_for
from railsense.output.unlisted import holds_results, untouched_tracks

REPLACED = "replaced"
"""The subfolder for earlier results of which it is unknown whether they were edited."""
RANDOM_STAGES = PREFIX + "[a-z0-9_]" * 8
"""What killed runs of version 0.1 left."""
NAMED = 5
REVISION_WAIT_S = 2

Move = tuple[Path, Path]


@contextmanager
def staged_folder(
    folder: Path,
    command: str,
    *,
    expected: Collection[str] = (),
    editable: Collection[str] = (),
) -> Iterator[Path]:
    """Yield an empty folder whose files then take the place of `command`'s earlier ones.

    Do all the work in the block: a second run into the folder is then refused at its start, and
    so is a folder that cannot be written. Earlier files that this run does not write are removed.
    A file that `command` did not write, or that was edited since, is never replaced or removed.
    If one is in the way the run is refused, at once if its name is `expected`. Only if it matches
    a pattern in `editable`, such as `labels/*`, does it stay in the new file's stead.
    """
    with stage_for(folder, folder, "folder") as stage:
        for litter in folder.glob(RANDOM_STAGES):
            shutil.rmtree(litter, ignore_errors=True)
        if expected:
            _Earlier(folder, command).refuse_to_lose(expected)
        (stage / "new").mkdir()
        yield stage / "new"
        _commit(_Earlier(folder, command), stage, editable)


@contextmanager
def staged_revision(folder: Path, command: str, name: str) -> Iterator[Path]:
    """Yield a path for a new version of one of `command`'s files, which then still counts as its.

    It is refused if the file was edited, or if the folder has no ledger.
    """
    with stage_for(folder, folder, "folder", wait_s=REVISION_WAIT_S) as stage:
        ledger, content = Ledger.read(folder, command), digest(folder / name)
        if not (ledger and content and ledger.files.get(name) == content):
            raise RailsenseError(f"{folder / name}: may have been edited, so it is left as it is.")
        yield stage / "new"
        revised = replace(ledger, files=ledger.files | {name: digest(stage / "new") or ""})
        revised.write(stage / "after")
        _move(stage / "new", folder / name, stage)
        (stage / "after").replace(Ledger.path(folder, command))


class _Earlier:
    """What a folder holds before a run's files go in."""

    def __init__(self, folder: Path, command: str) -> None:
        self.folder, self.command = folder, command
        self.ledger = Ledger.read(folder, command)
        self.ours = self.ledger.untouched(folder) if self.ledger else {}
        self.is_unlisted = self.ledger is None and holds_results(folder, command)
        if self.is_unlisted and command == "scan":
            self.ours = untouched_tracks(folder)

    def in_the_way(self, names: Iterable[str]) -> list[str]:
        """Return the names under which something lies that is not ours."""
        taken = (name for name in names if name not in self.ours)
        return [name for name in taken if os.path.lexists(self.folder / name)]

    def refuse_to_lose(self, names: Iterable[str]) -> None:
        """Among unlisted results, a file can be moved aside; any other has to stay where it is."""
        lost = [
            name
            for name in self.in_the_way(names)
            if not (self.is_unlisted and (self.folder / name).is_file())
        ]
        if lost:
            listed = self.ledger and lost[0] in self.ledger.files
            why = "was edited after railsense wrote it" if listed else "is not railsense's own"
            others = f", and so would {_some(lost[1:])}" if lost[1:] else ""
            raise RailsenseError(
                f"{self.folder / lost[0]}: {why}. It would be lost{others}. "
                f"Move {'them' if others else 'it'} away, or choose another output folder."
            )


def _commit(earlier: _Earlier, stage: Path, editable: Collection[str]) -> None:
    folder, source = earlier.folder, stage / "new"
    written = {
        path.relative_to(source).as_posix(): content
        for path in sorted(source.rglob("*"))
        if (content := digest(path))
    }
    theirs = [it for it in earlier.in_the_way(written) if digest(folder / it) != written[it]]
    kept = [name for name in theirs if any(fnmatchcase(name, it) for it in editable)]
    doubtful = sorted(set(theirs) - set(kept))
    earlier.refuse_to_lose(doubtful)
    for name in kept:
        del written[name]
    aside = _free_name(folder / REPLACED)
    moves = [
        *((folder / name, aside / name) for name in doubtful),
        *((folder / name, stage / "old" / name) for name in earlier.ours),
        *((source / name, folder / name) for name in written),
    ]
    _replace(earlier, stage, moves, written)
    emptied = {parent for name in earlier.ours for parent in Path(name).parents[:-1]}
    for name in sorted(map(str, emptied), reverse=True):
        if not (source / name).is_dir():
            remove_if_empty(folder / name)
    for name in kept:
        warn(
            f"{folder / name}: was edited, or is not railsense's own, so it is kept. "
            f"Move it away to get this {earlier.command}'s."
        )
    if doubtful:
        warn(
            f"{folder}: has no record of whether its earlier results were edited, so they are "
            f"kept in {aside}. Delete that folder if you do not need them."
        )


def _replace(earlier: _Earlier, stage: Path, moves: list[Move], written: dict[str, str]) -> None:
    """Make every move or none. If even undoing fails, the ledger says that the folder is mixed."""
    ledger = Ledger.path(earlier.folder, earlier.command)
    # All three are written first, so that a full disk cannot stop the work half way.
    before = earlier.ledger and earlier.ledger.write(stage / "before")
    after = Ledger(written).write(stage / "after")
    Ledger(earlier.ours, written).write(stage / "during").replace(ledger)
    done: list[Move] = []
    try:
        for source, target in moves:
            _move(source, target, stage)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            _move(target, source, stage)
        if before:
            before.replace(ledger)
        else:
            ledger.unlink()
        raise
    after.replace(ledger)


def _move(source: Path, target: Path, stage: Path) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        os.replace(source, target)
    except OSError as error:
        raise RailsenseError(
            f"{target if source.is_relative_to(stage) else source}: cannot be put in place: "
            f"{error.strerror}. If another program has it open, close that, and repeat."
        ) from error


def _free_name(path: Path) -> Path:
    numbered = (path.with_name(f"{path.name}-{number}") for number in itertools.count(2))
    return next(it for it in itertools.chain([path], numbered) if not os.path.lexists(it))


def _some(names: list[str]) -> str:
    rest = f" and {len(names) - NAMED:,} more" if len(names) > NAMED else ""
    return ", ".join(names[:NAMED]) + rest
