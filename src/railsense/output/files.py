"""Write one file, which the user has named."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from railsense.errors import RailsenseError
from railsense.output.stage import stage_for

WAIT_S = 30
"""For another run that writes the same file."""

Recogniser = Callable[[Path], bool]
"""Says whether a file is of the kind that a command writes, such as a model."""


def check_target(
    path: Path, inputs: Iterable[Path] = (), *, ours: Recogniser | None = None
) -> None:
    """Refuse, before the work begins, a file that could not be written or should not be replaced.

    That is one of the job's `inputs`, or any other file that `ours` does not recognise.
    """
    if path.is_file() and any(it.exists() and it.samefile(path) for it in inputs):
        raise RailsenseError(f"{path}: is an input, and would be lost. Choose another output.")
    with _stage(path, ours):
        pass


@contextmanager
def staged_file(path: Path, *, ours: Recogniser | None = None) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` once the writing has succeeded.

    Writers of one file take turns, so `path` may be read and changed inside the block.
    """
    with _stage(path, ours) as stage:
        staged = stage / path.name
        yield staged
        with staged.open("r+b") as file:
            os.fsync(file.fileno())
        os.replace(staged, path)


def _stage(path: Path, ours: Recogniser | None) -> AbstractContextManager[Path]:
    if path.is_dir():
        raise RailsenseError(f"{path}: is a folder, but a file name is needed.")
    if path.exists() and not path.is_file():
        raise RailsenseError(f"{path}: is a device or a pipe, but a file name is needed.")
    if ours and path.exists() and path.stat().st_size and not ours(path):
        raise RailsenseError(
            f"{path}: is not a file as this command writes it, and would be lost. "
            "Move it away, or choose another output."
        )
    name = hashlib.sha256(os.fsencode(path.name)).hexdigest()[:16]
    return stage_for(path, path.parent, name, wait_s=WAIT_S)


def as_text(name: str | Path) -> str:
    """Return a file name that can be written out, with bytes that are no text as escapes."""
    return os.fsencode(name).decode(errors="backslashreplace")
