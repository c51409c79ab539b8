"""Findings as Audacity label tracks, one for each recording."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from railsense.scanning.results import Scan

MAX_STEM_BYTES = 160


def write_label_tracks(scans: Sequence[Scan], folder: Path) -> None:
    """Write each scan's findings in time order.

    The text is the bare label, so that `train` can read a track that was corrected in Audacity.
    """
    folder.mkdir(exist_ok=True)
    for scan, name in zip(scans, _file_names([scan.recording for scan in scans]), strict=True):
        regions = sorted(
            {(it.start_s, it.end_s, " ".join(it.label.split())) for it in scan.findings}
        )
        lines = (f"{start_s:.6f}\t{end_s:.6f}\t{label}\n" for start_s, end_s, label in regions)
        (folder / name).write_text("".join(lines), encoding="utf-8")


def _file_names(recordings: Sequence[str]) -> list[str]:
    """Name each track after its recording. Names that would clash on any system get a digest."""
    stems = [_safe_stem(name) for name in recordings]
    uses = Counter(stem.casefold() for stem in stems)
    return [
        f"{stem}.txt"
        if uses[stem.casefold()] == 1
        else f"{stem}-{hashlib.sha256(name.encode()).hexdigest()[:12]}.txt"
        for name, stem in zip(recordings, stems, strict=True)
    ]


def _safe_stem(recording: str) -> str:
    stem = re.sub(r"\.\w+$", "", recording)
    stem = re.sub(r'^\.|[\x00-\x1f<>:"/\\|?*]', "_", stem)
    return stem.encode()[-MAX_STEM_BYTES:].decode(errors="ignore") or "_"
