"""DATA: which recordings, or which stretches of them, carry which label."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from railsense.recording.formats import find_recordings
from railsense.recording.rows import read_rows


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


def read_examples(sources: Iterable[Path]) -> list[Example]:
    """Read manifests, class folders and recordings."""
    found = []
    for source in sources:
        manifest = source / "manifest.csv" if source.is_dir() else source
        if (
            manifest.is_file()
            and manifest.suffix == ".csv"
            and "label" in (rows := read_rows(manifest))[0]
        ):
            for row in rows:
                path = manifest.parent / row["file"]
                found.append(
                    Example(
                        path,
                        row["label"],
                        row["run"] or str(path),
                        row["fold"] or None,
                        row.number("start_s"),
                        row.number("end_s"),
                        row["channel"] or None,
                    )
                )
            continue
        for path in find_recordings([source]):
            parts = path.relative_to(source).parts
            found.append(Example(path, parts[0] if len(parts) > 1 else None, str(path)))
    return found
