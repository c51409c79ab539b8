"""Audacity's label tracks, by their earlier name."""

from pathlib import Path
from types import SimpleNamespace

from railsense.reading import labels


def read_label_track(path: Path) -> list[SimpleNamespace]:
    return [
        SimpleNamespace(**vars(it), text=it.label) for it in labels.read_label_track(path, path)
    ]
