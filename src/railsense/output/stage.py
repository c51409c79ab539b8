"""A place beside the results in which one run at a time writes, and messages if it cannot."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from railsense.errors import RailsenseError

PREFIX = ".writing-"
FULL_BYTES = 2**18
"""A disk with less room than this is full."""


def check_folder(folder: Path) -> None:
    """Refuse to make a folder in the place of a file."""
    for path in folder, *folder.parents:
        if path.exists() and not path.is_dir():
            raise RailsenseError(f"{path}: is a file, but a folder is needed. Choose another name.")


@contextmanager
def explained(output: Path) -> Iterator[None]:
    """Turn a failure to write `output`, a file or a folder, into a message that names it."""
    try:
        yield
    except RailsenseError:
        raise
    except Exception as error:  # On a full disk, each library fails in a way of its own.
        existing = next(it for it in (output, *output.absolute().parents) if os.path.exists(it))
        if shutil.disk_usage(existing).free < FULL_BYTES:
            raise RailsenseError(
                f"{output}: cannot be written, because the disk is full. Make room, and repeat."
            ) from error
        if isinstance(error, OSError) and _concerns(error, output):
            raise RailsenseError(
                f"{output}: cannot be written: {error.strerror or error}. "
                "Check the disk and your permissions, or choose another output."
            ) from error
        raise


def _concerns(error: OSError, output: Path) -> bool:
    """A write to a file that is already open names no path."""
    if not isinstance(error.filename, str | Path):
        return True
    named, output = Path(error.filename).absolute(), output.absolute()
    return named.is_relative_to(output) or named in output.parents or PREFIX in str(named)


@contextmanager
def stage_for(output: Path, folder: Path, name: str, *, wait_s: float = 0) -> Iterator[Path]:
    """Yield an empty, hidden folder inside `folder`. Only one run can hold a `name` there.

    The system frees the lock of a killed run, so what is found under a free name is litter.
    """
    check_folder(folder)
    stage = folder / f"{PREFIX}{name}"
    with ExitStack() as cleanup, explained(output):
        for missing in reversed([it for it in (folder, *folder.parents) if not it.exists()]):
            missing.mkdir(exist_ok=True)
            cleanup.callback(remove_if_empty, missing)
        cleanup.enter_context(_locked(folder / f"{stage.name}.lock", output, wait_s))
        shutil.rmtree(stage, ignore_errors=True)
        stage.mkdir()
        cleanup.callback(shutil.rmtree, stage, ignore_errors=True)
        yield stage


def remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def _locked(path: Path, output: Path, wait_s: float) -> Iterator[None]:
    from filelock import FileLock, Timeout  # A command that only reads does without it.

    lock = FileLock(path, timeout=wait_s)
    try:
        while not lock.is_locked:
            # Each holder removes the file as it leaves, and a lock on a removed file is void.
            with path.open("ab") as opened:
                lock.acquire()
                if not _is_at(opened, path):
                    lock.release()
    except Timeout:
        raise RailsenseError(
            f"{output}: another railsense command is writing there. Wait until it has ended, or "
            "choose another output."
        ) from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows refuses; there, the release removes it.
            path.unlink()
        lock.release()


def _is_at(file: BinaryIO, path: Path) -> bool:
    with suppress(FileNotFoundError):
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    return False
