"""Finished scans, kept in the output folder so that a batch resumes.

An entry is a zip of JSON, an Arrow table and NumPy arrays; nothing in it is a pickle. Its name is
a digest of all that decides the result, so a stale entry is never found, only pruned.
"""

import hashlib
import io
import json
import os
import zipfile
from collections.abc import Iterable
from dataclasses import fields
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl
from pydantic import TypeAdapter

import railsense
from railsense.arrays import Floats
from railsense.batch.worker import Job, Scanned, Teacher
from railsense.model.card import Card
from railsense.model.scorer import Scorer
from railsense.reading.gps.files import log_beside
from railsense.reading.options import ReadOptions
from railsense.scanning.folder import FORMAT_VERSION
from railsense.scanning.options import ScanOptions
from railsense.scanning.results import Finding, Scan

FOLDER = ".scan-cache"
FACTS = "scan.json"
TABLES = ("windows", "profile", "ticks")
FEW_ROWS = 200
"""So small a table takes longer to pack than to write."""
Packing = Literal["lz4", "uncompressed"]
_READING: TypeAdapter[ReadOptions | None] = TypeAdapter(ReadOptions | None)


class Cache:
    """The entries of some jobs. Nothing is written until the first `save`."""

    def __init__(
        self, output: Path, jobs: Iterable[Job], scorer: Scorer | Teacher, options: ScanOptions
    ) -> None:
        self._folder = output / FOLDER
        common = _digest(railsense.__version__, FORMAT_VERSION, _model(scorer), _options(options))
        # Files are stamped before they are read, so one that grows meanwhile is scanned again.
        self._entries = {
            job.name: self._folder / f"{_digest(common, job.name, _sources(job.path))}.zip"
            for job in jobs
        }

    def load(self, job: Job) -> Scanned | None:
        """Return an earlier scan of this job, if there is a whole one."""
        try:
            with zipfile.ZipFile(self._entries[job.name]) as entry:
                return _unpack(entry)
        except Exception:  # zip, JSON, Arrow and NumPy share no narrower class
            return None

    def save(self, scanned: Scanned) -> None:
        """Store a scan. An entry that a power cut tears fails the zip's checksums at `load`."""
        self._folder.mkdir(parents=True, exist_ok=True)
        path = self._entries[scanned.scan.recording]
        unfinished = path.with_suffix(".part")
        with zipfile.ZipFile(unfinished, "w") as entry:
            _pack(scanned, entry)
        os.replace(unfinished, path)

    def prune(self) -> None:
        """Remove the entries of other recordings, models and options, and unfinished ones."""
        held = {*self._folder.glob("*.zip"), *self._folder.glob("*.part")}
        for path in held - set(self._entries.values()):
            path.unlink(missing_ok=True)


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def _model(scorer: Scorer | Teacher) -> list[str]:
    if not isinstance(scorer, Scorer):
        return []
    members = scorer.card.model_dump_json().encode(), *scorer.graphs.values()
    return sorted(hashlib.sha256(member).hexdigest() for member in members)


def _options(options: ScanOptions) -> list[object]:
    placing = [getattr(options.placement, field.name) for field in fields(options.placement)]
    return [options, *(_stamp(value) for value in placing if isinstance(value, Path))]


def _sources(recording: Path) -> list[object]:
    """Stamp a recording, which may be an export's folder, and the GPS log beside it."""
    try:
        inside = sorted(recording.rglob("*")) if recording.is_dir() else [recording]
        return [_stamp(path) for path in (*inside, log_beside(recording)) if path]
    except OSError:
        return [os.urandom(16)]  # matches no entry; the scan will say what is wrong


def _stamp(path: Path) -> tuple[str, int, int, int]:
    """The change time shows a rewrite even where the size and the modified time were kept."""
    status = path.stat()
    return os.path.realpath(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _pack(scanned: Scanned, entry: zipfile.ZipFile) -> None:
    scan = scanned.scan
    facts: dict[str, Any] = vars(scan) | {
        "findings": [finding.row() for finding in scan.findings],
        "start": scan.start and scan.start.isoformat(),
        "normal_excerpts": list(scan.normal_excerpts),
    }
    facts["own_card"] = scan.own_card and scan.own_card.model_dump(mode="json")
    facts["reading"] = _READING.dump_python(scan.reading)
    for name in TABLES:
        if (table := facts.pop(name)) is not None:
            packing: Packing = "lz4" if len(table) > FEW_ROWS else "uncompressed"
            stream = table.write_ipc_stream(None, compression=packing)
            entry.writestr(f"{name}.arrow", stream.getvalue())
    notes = scanned.with_excerpt, scanned.has_normal
    entry.writestr(FACTS, json.dumps([facts, *notes]))
    excerpts = {f"finding-{at}.npy": it.excerpt for at, it in enumerate(scan.findings)}
    excerpts |= {f"normal-{at}.npy": it for at, it in enumerate(scan.normal_excerpts.values())}
    for name, samples in excerpts.items():
        if samples is not None:
            with entry.open(name, "w") as member:
                np.save(member, samples, allow_pickle=False)


def _unpack(entry: zipfile.ZipFile) -> Scanned:
    members = set(entry.namelist())

    def excerpt(name: str) -> Floats | None:
        return np.load(io.BytesIO(entry.read(name))) if name in members else None

    facts, with_excerpt, has_normal = json.loads(entry.read(FACTS))
    facts |= {
        "findings": tuple(
            Finding(**row, excerpt=excerpt(f"finding-{at}.npy"))
            for at, row in enumerate(facts["findings"])
        ),
        **{
            name: pl.read_ipc_stream(entry.read(f"{name}.arrow"))
            for name in TABLES
            if f"{name}.arrow" in members
        },
        "own_card": facts["own_card"] and Card.model_validate(facts["own_card"]),
        "reading": _READING.validate_python(facts["reading"]),
        "start": facts["start"] and datetime.fromisoformat(facts["start"]),
        "problems": tuple(facts["problems"]),
        "normal_excerpts": {
            channel: excerpt(f"normal-{at}.npy")
            for at, channel in enumerate(facts["normal_excerpts"])
        },
    }
    return Scanned(Scan(**facts), tuple(with_excerpt), has_normal)
