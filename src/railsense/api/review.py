"""`railsense.review`: look, listen and mark, with the marks kept in the folder."""

import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Thread

from railsense.api.checking import checked
from railsense.api.inputs import PathLike, Paths, as_paths
from railsense.errors import RailsenseError, warn
from railsense.history.marks import Mark
from railsense.history.marks_file import add_marks, read_marks, read_marks_file
from railsense.history.subject import Subject, check_reviewable
from railsense.reporting.revision import update_pages


@checked
def review(
    folder: PathLike,
    *,
    port: int | None = None,
    browser: bool = True,
    on_ready: Callable[[str], object] = print,
) -> None:
    """Serve the pages of a scan or a comparison to this computer, until Ctrl+C.

    Each mark is in the folder's `marks.csv` before the page shows it as saved.

    Parameters
    ----------
    folder
        One that `scan` or `compare` wrote.
    port
        By default 8470, or any free one if that is taken.
    browser
        Whether to open the page in the default browser.
    on_ready
        Is given the page's address, once that answers.
    """
    from railsense.reporting.server import HOST, listen  # `import_marks` does without Flask

    path = check_reviewable(Path(folder))
    read_marks([path])  # A damaged file is reported now, and not at the first mark.
    server = listen(path, port)
    try:
        with suppress(KeyboardInterrupt):
            address = f"http://{HOST}:{server.port}/"
            on_ready(address)
            if browser:
                _open(address)
            server.serve_forever()
    finally:
        server.server_close()
        update_pages(path)


@checked
def import_marks(folder: PathLike, files: Paths) -> int:
    """Merge marks that were downloaded from a page into the folder's `marks.csv`.

    Return how many were new, or newly undone. Importing a file twice changes nothing.
    """
    path = Path(folder)
    subject = Subject.read(path)
    before = subject.marks(path)
    ids = {mark.id for mark in before}
    marks: list[Mark] = []
    for file in as_paths(files):
        if not file.is_file():
            raise RailsenseError(f"{file}: no such file. Name the marks that were downloaded.")
        found = read_marks_file(file)
        strangers = sum(mark.id not in ids and not subject.knows(mark) for mark in found)
        if found and strangers == len(found):
            raise RailsenseError(
                f"{file}: its marks are on recordings that {path} does not have, such as "
                f"{found[0].recording}. Name the folder of the page that it came from."
            )
        if strangers:
            warn(f"{file}: {strangers} of its marks are on other recordings; they are kept too")
        marks += found
    known = set(before)
    if fresh := [mark for mark in marks if mark not in known]:
        add_marks(path, fresh)
    update_pages(path)
    return len(set(subject.marks(path)) - known)


def _open(address: str) -> None:
    """A browser in the terminal returns only when it ends, and needs the server meanwhile."""
    Thread(target=webbrowser.open, args=[address], daemon=True).start()
