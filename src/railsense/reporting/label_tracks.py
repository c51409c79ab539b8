"""Findings as Audacity label tracks, one for each recording."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from railsense.model.labels import UNKNOWN
from railsense.recording.recording import RAILS
from railsense.scanning.results import Finding, Scan

MAX_STEM_BYTES = 160


def write_label_tracks(scans: Sequence[Scan], folder: Path) -> None:
    """Write each scan's findings in time order.

    `train` reads a track that was corrected in Audacity, and takes the channel from the brackets.
    """
    folder.mkdir(exist_ok=True)
    for scan, name in zip(scans, _file_names([scan.recording for scan in scans]), strict=True):
        regions = sorted({(it.start_s, it.end_s, _text(it)) for it in scan.findings})
        lines = (f"{start_s:.6f}\t{end_s:.6f}\t{label}\n" for start_s, end_s, label in regions)
        (folder / name).write_text("".join(lines), encoding="utf-8")


def _text(finding: Finding) -> str:
    """Return "wheel_burn [left rail]", or "unknown [impact, left rail, right channel]"."""
    tags = (
        finding.label == UNKNOWN and finding.kind,
        finding.rail in RAILS and f"{finding.rail} rail",
        finding.channel in RAILS
        and finding.channel != finding.rail
        and f"{finding.channel} channel",
    )
    label, said = " ".join(finding.label.split()), ", ".join(tag for tag in tags if tag)
    return f"{label} [{said}]" if said else label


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
