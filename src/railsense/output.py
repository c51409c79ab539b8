"""Write results so that a failed or interrupted command leaves earlier output whole."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from railsense.errors import RailsenseError


def check_target(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse to write a file in the place of a folder, or of one of the job's own inputs."""
    if path.is_dir():
        raise RailsenseError(f"{path}: is a folder, but a file name is needed.")
    if path.exists() and any(it.exists() and it.samefile(path) for it in inputs):
        raise RailsenseError(f"{path}: is an input, and would be lost. Choose another output.")


def check_folder(folder: Path) -> None:
    """Refuse to make a folder in the place of a file."""
    if folder.exists() and not folder.is_dir():
        raise RailsenseError(f"{folder}: is a file, but a folder is needed. Choose another name.")


@contextmanager
def staged_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty folder whose files move into `folder` once all of them are written."""
    check_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".writing-", dir=folder) as name:
        stage = Path(name)
        yield stage
        for file in sorted(path for path in stage.rglob("*") if path.is_file()):
            target = folder / file.relative_to(stage)
            target.parent.mkdir(parents=True, exist_ok=True)
            os.replace(file, target)


@contextmanager
def staged_file(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` once the writing has succeeded."""
    check_target(path)
    with staged_folder(path.parent) as stage:
        yield stage / path.name


def as_text(name: str | Path) -> str:
    """Return a file name that can be written out, with bytes that are no text as escapes."""
    return os.fsencode(name).decode(errors="backslashreplace")
