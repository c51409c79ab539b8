"""The data in a scan folder: its tables, `scan.json`, and the ticks that `compare` reads."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import Self

import polars as pl
from pydantic import BaseModel, ConfigDict, ValidationError

from railsense.errors import RailsenseError
from railsense.output import whole_folder
from railsense.reading.options import ReadOptions
from railsense.scanning.results import FINDING_COLUMNS, Finding, Scan, worst_first
from railsense.scanning.tables import WINDOW_COLUMNS, findings_table, schema
from railsense.spreadsheet import FORMULA, write_csv

FORMAT_VERSION = 2
INDEX, FINDINGS, WINDOWS = "scan.json", "findings.csv", "windows.csv"
PROFILE, TICKS = "profile.csv", "ticks"
BATCH_ROWS = 50_000


class _Entry(BaseModel):
    """The fields of a `Scan` that its tables do not hold."""

    model_config = ConfigDict(from_attributes=True)

    recording: str
    duration_s: float
    normal: str | None
    path: str | None
    start: datetime | None
    basis: str | None
    route: str | None
    start_km: float | None
    problems: tuple[str, ...]
    misfit: str | None = None
    fingerprint: str | None = None
    reading: ReadOptions | None = None


class Failure(BaseModel):
    """A recording that could not be scanned."""

    recording: str
    message: str
    modified: datetime | None = None
    """When its file was last written."""

    @classmethod
    def of(cls, recording: str, path: Path, message: str) -> Self:
        modified = datetime.fromtimestamp(path.stat().st_mtime, UTC) if path.exists() else None
        return cls(recording=recording, message=message, modified=modified)


class _Index(BaseModel):
    format_version: int
    recordings: list[_Entry]
    failures: list[Failure] = []
    ticks: list[list[int | None]] = []
    """For each file in `ticks/`, how many rows each of its recordings has."""


def write_scans(scans: Sequence[Scan], folder: Path, failures: Sequence[Failure] = ()) -> None:
    """Write scans, whose recordings have different names, into a folder that exists."""
    findings = worst_first(finding for scan in scans for finding in scan.findings)
    write_csv(findings_table(findings), folder / FINDINGS)
    write_csv(pl.concat(scan.windows for scan in scans), folder / WINDOWS)
    if profiles := [scan.profile for scan in scans if scan.profile is not None]:
        write_csv(pl.concat(profiles, how="diagonal_relaxed"), folder / PROFILE)
    index = _Index(
        format_version=FORMAT_VERSION,
        recordings=[_Entry.model_validate(scan) for scan in scans],
        failures=list(failures),
        ticks=_write_ticks(scans, folder),
    )
    (folder / INDEX).write_text(index.model_dump_json(indent=1), encoding="utf-8")


def read_scans(folder: Path) -> list[Scan]:
    """Read what `write_scans` wrote, in its order, but for excerpts and profiles."""
    return list(stream_scans(folder))


def stream_scans(folder: Path) -> Iterator[Scan]:
    """Yield what `read_scans` returns, and hold the tables of only one scan at a time."""
    with _explained(folder), whole_folder(folder, "scan", INDEX, FINDINGS, WINDOWS):
        index = _read_index(folder)
        findings: dict[str, list[Finding]] = {it.recording: [] for it in index.recordings}
        for row in _table(folder / FINDINGS, FINDING_COLUMNS).collect().iter_rows(named=True):
            findings[row["recording"]].append(Finding(**row))
        tables = _by_recording(_table(folder / WINDOWS, WINDOW_COLUMNS))
        ticks = _read_ticks(folder, index.ticks)
        for entry in index.recordings:
            windows = next(tables, None)
            if windows is None or windows["recording"][0] != entry.recording:
                raise KeyError(entry.recording)
            found = tuple(findings[entry.recording])
            yield Scan(findings=found, windows=windows, ticks=next(ticks, None), **dict(entry))


def read_failures(folder: Path) -> list[Failure]:
    """Return the recordings that the scan left out. Format 1 does not list them."""
    with _explained(folder):
        return _read_index(folder).failures


def _write_ticks(scans: Sequence[Scan], folder: Path) -> list[list[int | None]]:
    """Write short recordings together, since each file costs a millisecond."""
    files: list[list[pl.DataFrame | None]] = []
    rows = BATCH_ROWS
    for scan in scans:
        if rows >= BATCH_ROWS:
            files.append([])
            rows = 0
        files[-1].append(scan.ticks)
        rows += 0 if scan.ticks is None else len(scan.ticks)
    for number, tables in enumerate(files, 1):
        if known := [table for table in tables if table is not None]:
            (folder / TICKS).mkdir(exist_ok=True)
            pl.concat(known, how="diagonal_relaxed").write_parquet(folder / _ticks_file(number))
    return [[None if table is None else len(table) for table in tables] for tables in files]


def _read_ticks(folder: Path, files: list[list[int | None]]) -> Iterator[pl.DataFrame | None]:
    for number, counts in enumerate(files, 1):
        path = folder / _ticks_file(number)
        table = pl.read_parquet(path.read_bytes()) if any(counts) else pl.DataFrame()
        for count in counts:
            yield table.head(count) if count else None
            table = table.slice(count or 0)


def _ticks_file(number: int) -> str:
    return f"{TICKS}/{number}.parquet"


def _read_index(folder: Path) -> _Index:
    if not (folder / INDEX).is_file():
        raise RailsenseError(f"{folder}: holds no {INDEX}. Name a folder that `scan` wrote.")
    index = _Index.model_validate_json((folder / INDEX).read_bytes())
    if index.format_version > FORMAT_VERSION:
        raise RailsenseError(f"{folder}: was written by a newer railsense. Upgrade railsense.")
    return index


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except (ValidationError, pl.exceptions.PolarsError, KeyError, FileNotFoundError) as error:
        raise RailsenseError(
            f"{folder}: its {INDEX}, {FINDINGS}, {WINDOWS} or {TICKS}/ is missing or was changed "
            "after the scan. Run the scan again, and edit only copies of these files."
        ) from error


def _table(path: Path, columns: tuple[str, ...]) -> pl.LazyFrame:
    """Open a table. The columns that came after format 1 are empty if it lacks them."""
    types = schema(columns)
    table = pl.scan_csv(path, infer_schema=False, schema_overrides=types, glob=False)
    stored = table.collect_schema().names()
    later = columns[columns.index("direction") + 1 :]
    table = table.with_columns(
        pl.lit(None, types[name]).alias(name) for name in later if name not in stored
    )
    unguarded = pl.col(pl.String).str.replace(f"^'({FORMULA})", "$1")
    return table.select(columns).with_columns(unguarded)


def _by_recording(table: pl.LazyFrame) -> Iterator[pl.DataFrame]:
    """Yield the rows of each recording, which follow one another."""
    batches = table.collect_batches(chunk_size=BATCH_ROWS)
    parts = (part for batch in batches for part in batch.partition_by("recording"))
    for _, own in groupby(parts, key=lambda part: part["recording"][0]):
        yield pl.concat(own, rechunk=True)
