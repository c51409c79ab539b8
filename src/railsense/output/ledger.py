"""A folder's record of which files railsense wrote there, and with what content."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from railsense.errors import RailsenseError


@dataclass(frozen=True)
class Ledger:
    """What one command wrote. Several commands may share a folder, each with its own ledger."""

    files: dict[str, str] = field(default_factory=dict)
    """Digests, by path from the folder."""
    arriving: dict[str, str] = field(default_factory=dict)
    """While files are moved into place, the new ones. If that is cut short, they stay listed."""

    @staticmethod
    def path(folder: Path, command: str) -> Path:
        return folder / f".railsense-{command}.json"

    @classmethod
    def read(cls, folder: Path, command: str) -> "Ledger | None":
        """A ledger that is damaged vouches for nothing, like one that is missing."""
        try:
            stored = json.loads(cls.path(folder, command).read_bytes())
            return cls(dict(stored["files"]), dict(stored["arriving"]))
        except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
            return None

    def write(self, path: Path) -> Path:
        path.write_text(json.dumps(asdict(self), indent=1, sort_keys=True), encoding="ascii")
        return path

    def untouched(self, folder: Path) -> dict[str, str]:
        """Return the listed files that are still as they were written."""
        listed = self.files.keys() | self.arriving.keys()
        found = {name: digest(folder / name) for name in listed if _stays_inside(name)}
        return {
            name: content
            for name, content in found.items()
            if content and content in (self.files.get(name), self.arriving.get(name))
        }


def digest(path: Path) -> str | None:
    """Return the SHA-256 of a file's content, or None if it is no file."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _stays_inside(name: str) -> bool:
    return not (os.path.isabs(name) or Path(name).drive or ".." in Path(name).parts)


@contextmanager
def whole_folder(folder: Path, command: str, *names: str) -> Iterator[None]:
    """Read the files `names` in this block, and be sure that one run of `command` wrote them all.

    A folder without a ledger is taken on trust, and so is a name that the ledger does not list.
    """
    ledger = Ledger.read(folder, command)
    if ledger and ledger.arriving:
        raise RailsenseError(
            f"{folder}: `{command}` did not finish writing it, so its files may be from two runs. "
            f"Run `railsense {command}` into it again."
        )
    yield
    if Ledger.read(folder, command) != ledger:
        raise RailsenseError(f"{folder}: was written again while it was read. Repeat the command.")
    for name in names:
        if ledger and name in ledger.files and digest(folder / name) != ledger.files[name]:
            raise RailsenseError(
                f"{folder / name}: was changed after the {command}, so it may not fit the other "
                f"files. Move it away, run `railsense {command}` again, and edit only copies."
            )
