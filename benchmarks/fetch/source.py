"""Files of a public GitHub repository, at one commit."""

import shutil
import tempfile
import urllib.request
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

TIMEOUT_S = 60


@dataclass(frozen=True)
class Source:
    repository: str
    commit: str
    credit: str

    def read(self, path):
        """Return one file."""
        address = f"https://raw.githubusercontent.com/{self.repository}/{self.commit}/{quote(path)}"
        with _downloaded(address) as file:
            return file.read_bytes()

    @contextmanager
    def tree(self):
        """Yield the whole repository, as a `zipfile.Path`."""
        address = f"https://github.com/{self.repository}/archive/{self.commit}.zip"
        with _downloaded(address) as file, zipfile.ZipFile(file) as archive:
            (top,) = zipfile.Path(archive).iterdir()
            yield top

    def __str__(self):
        return f"{self.credit}; github.com/{self.repository} at {self.commit[:7]}"


def download(address, path):
    with urllib.request.urlopen(address, timeout=TIMEOUT_S) as answer, path.open("wb") as file:
        shutil.copyfileobj(answer, file)


@contextmanager
def _downloaded(address):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "download"
        try:
            download(address, path)
        except OSError as error:
            raise OSError(f"{address}: {error}") from error
        yield path


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
