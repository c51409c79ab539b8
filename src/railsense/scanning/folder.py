"""The data in a scan folder: `findings.csv`, `windows.csv` and `scan.json`."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import polars as pl
from pydantic import BaseModel, ConfigDict, ValidationError

from railsense.errors import RailsenseError
from railsense.reading.options import ReadOptions
from railsense.scanning.results import FINDING_COLUMNS, Finding, Scan, worst_first
from railsense.scanning.tables import WINDOW_COLUMNS, findings_table, schema
from railsense.spreadsheet import FORMULA, write_csv

FORMAT_VERSION = 2
INDEX, FINDINGS, WINDOWS = "scan.json", "findings.csv", "windows.csv"
_FINDING_COLUMNS_1 = FINDING_COLUMNS[: FINDING_COLUMNS.index("rail")]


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


class _Index(BaseModel):
    format_version: int
    recordings: list[_Entry]


def write_scans(scans: Sequence[Scan], folder: Path) -> None:
    """Write scans, whose recordings have different names, into a folder that exists."""
    findings = worst_first(finding for scan in scans for finding in scan.findings)
    write_csv(findings_table(findings), folder / FINDINGS)
    write_csv(pl.concat(scan.windows for scan in scans), folder / WINDOWS)
    entries = [_Entry.model_validate(scan) for scan in scans]
    index = _Index(format_version=FORMAT_VERSION, recordings=entries)
    (folder / INDEX).write_text(index.model_dump_json(indent=1), encoding="utf-8")


def read_scans(folder: Path) -> list[Scan]:
    """Read what `write_scans` wrote, in its order. Excerpts are not stored."""
    if not (folder / INDEX).is_file():
        raise RailsenseError(f"{folder}: holds no {INDEX}. Name a folder that `scan` wrote.")
    try:
        index = _Index.model_validate_json((folder / INDEX).read_bytes())
        if index.format_version > FORMAT_VERSION:
            raise RailsenseError(f"{folder}: was written by a newer railsense. Upgrade railsense.")
        stored = FINDING_COLUMNS if index.format_version > 1 else _FINDING_COLUMNS_1
        findings = _read_table(folder / FINDINGS, stored)
        windows = _read_table(folder / WINDOWS, WINDOW_COLUMNS)
        return [
            Scan(
                findings=tuple(
                    Finding(**row)
                    for row in findings.get(entry.recording, pl.DataFrame()).iter_rows(named=True)
                ),
                windows=windows[entry.recording],
                **dict(entry),
            )
            for entry in index.recordings
        ]
    except (ValidationError, pl.exceptions.PolarsError, KeyError, FileNotFoundError) as error:
        raise RailsenseError(
            f"{folder}: its {INDEX}, {FINDINGS} or {WINDOWS} is missing or was changed after the "
            "scan. Run the scan again, and edit only copies of these files."
        ) from error


def _read_table(path: Path, columns: Sequence[str]) -> dict[str, pl.DataFrame]:
    """Return a table's rows by recording."""
    table = pl.read_csv(path, infer_schema=False).select(columns).cast(schema(columns))
    table = table.with_columns(pl.col(pl.String).str.replace(f"^'({FORMULA})", "$1"))
    return {name: rows for (name,), rows in table.partition_by("recording", as_dict=True).items()}
