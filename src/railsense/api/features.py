"""A table of features, for analysis in other tools."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TypeAlias, Unpack

import numpy as np
import polars as pl

from railsense.api.arguments import PathLike, Paths, Reading, as_paths, recordings_in
from railsense.cores import cores, map_on_threads
from railsense.errors import RailsenseError, lookup, warn
from railsense.features.kinds import KINDS
from railsense.output import check_target, staged_file
from railsense.reading.formats import open_recording
from railsense.reading.options import ReadOptions
from railsense.recording.feature_rows import FeatureRows, feature_rows
from railsense.spreadsheet import write_csv

Writer: TypeAlias = Callable[[pl.DataFrame, Path], None]
WRITERS: dict[str, Writer] = {".csv": write_csv, ".parquet": pl.DataFrame.write_parquet}


@dataclass(frozen=True)
class FeatureTable:
    table: pl.DataFrame
    """`recording`, `channel`, `start_s`, `end_s`, `rate_hz`, `reason`, then the features."""
    failures: tuple[str, ...]
    """A message for each file that could not be read."""


def feature_table(
    files: Paths,
    *,
    kind: str | Sequence[str] = "mfcc,cqt",
    output: PathLike | None = None,
    window: float | None = None,
    whole: bool = False,
    jobs: int | None = None,
    **reading: Unpack[Reading],
) -> FeatureTable:
    """Compute one row for each window (1 s by default) and rail of some files or folders.

    Windows lie end to end, and a shorter remainder is left out; with `whole`, each file is one
    window. `reason` says why a scan would not trust a window. `output` is a CSV or Parquet file.
    """
    options = ReadOptions.parse(**reading)
    kinds = _kinds(kind)
    if whole and window is not None:
        raise RailsenseError("--whole and --window exclude each other. Give one of them.")
    target = None if output is None else Path(output)
    write = None if target is None else lookup(WRITERS, target.suffix.lower(), "type of output")
    paths = _recordings(as_paths(files), target)
    window_s = None if whole else 1.0 if window is None else window

    def rows_of(path: Path) -> list[FeatureRows] | str:
        try:
            recording = open_recording(path, options)
            return feature_rows(recording, kinds, window_s=window_s)
        except (RailsenseError, OSError) as error:
            return str(error)

    results = map_on_threads(rows_of, paths, "Computing features", cores(jobs))
    failures = tuple(result for result in results if isinstance(result, str))
    if len(failures) == len(paths):
        raise RailsenseError("\n".join(dict.fromkeys(failures)))
    named = zip(_names(paths), results, strict=True)
    table = _table([(name, r) for name, rows in named if not isinstance(rows, str) for r in rows])
    if target and write:
        with staged_file(target) as staged:
            write(table, staged)
    return FeatureTable(table, failures)


def _kinds(kind: str | Sequence[str]) -> list[str]:
    names = [name.strip() for name in (kind.split(",") if isinstance(kind, str) else kind or [""])]
    for name in names:
        lookup(KINDS, name, "feature")
    return list(dict.fromkeys(names))


def _recordings(given: list[Path], output: Path | None) -> list[Path]:
    """Find the recordings. An earlier table among a folder's files is not one of them."""
    if output and output.exists():
        check_target(output, given)
    return recordings_in(given, besides=output)


def _names(paths: Sequence[Path]) -> list[str]:
    """Name each recording by its path from the deepest folder that holds them all."""
    full = [os.path.abspath(path) for path in paths]
    root = os.path.commonpath(list(map(os.path.dirname, full)))
    return [path[len(root) :].lstrip(os.sep).replace(os.sep, "/") for path in full]


def _table(parts: Sequence[tuple[str, FeatureRows]]) -> pl.DataFrame:
    tables = []
    for names, alike in groupby(parts, lambda part: part[1].names):
        recordings, batches = zip(*alike, strict=True)
        context = {"recording": np.repeat(recordings, [len(rows.values) for rows in batches])}
        for key in batches[0].context:
            context[key] = np.concatenate([rows.context[key] for rows in batches])
        values = np.concatenate([rows.values for rows in batches])
        tables.append(pl.DataFrame(context).hstack(pl.DataFrame(values, names, orient="row")))
    table = pl.concat(tables, how="diagonal").with_columns(pl.col("reason").replace("", None))
    lowest, highest = table["rate_hz"].sort()[[0, -1]]
    if highest > 1.01 * lowest:
        warn(
            f"the rates range from {lowest:g} to {highest:g} Hz. Each file's features are for its "
            "own rate, so compare only rows with the same rate_hz."
        )
    return table.fill_nan(None)
