"""A table of features, for analysis in other tools."""

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TypeAlias

import numpy as np
import polars as pl

from railsense.api.checking import checked
from railsense.api.inputs import Inputs, PathLike, found_in, listed, opened
from railsense.cores import cores, map_on_threads
from railsense.errors import RailsenseError, lookup, warn
from railsense.features.kinds import KINDS
from railsense.output import check_target, staged_file
from railsense.reading.options import Names, ReadOptions, Units
from railsense.recording.feature_rows import FeatureRows, feature_rows
from railsense.recording.recording import Recording
from railsense.spreadsheet import write_csv

Writer: TypeAlias = Callable[[pl.DataFrame, Path], None]
WRITERS: dict[str, Writer] = {".csv": write_csv, ".parquet": pl.DataFrame.write_parquet}
CONTEXT = ["recording", "channel", "start_s", "end_s", "rate_hz", "reason"]
SAME_RATE = 1.01
"""Loggers set to one rate differ by this much; their rows share their columns."""


@dataclass(frozen=True)
class FeatureTable:
    table: pl.DataFrame
    """`recording`, `channel`, `start_s`, `end_s`, `rate_hz`, `reason`, then the features."""
    failures: tuple[str, ...]
    """A message for each file that could not be read."""


@checked
def feature_table(
    files: Inputs,
    *,
    kind: str | Sequence[str] = "mfcc,cqt",
    output: PathLike | None = None,
    window: float | None = None,
    whole: bool = False,
    jobs: int | None = None,
    rate: float | None = None,
    channels: Names = None,
    units: Units = None,
    columns: Names = None,
) -> FeatureTable:
    """Compute a row of features for each window and rail.

    Windows lie end to end, and a shorter remainder is left out. The column `reason` says why a
    scan would not trust a window.

    Parameters
    ----------
    files
        Files, folders or `Recording`s.
    kind
        Any of mfcc, cqt, stft, spectrum, texture, impulses, covariance, lags and waveform.
    output
        A CSV or Parquet file to write the table to.
    window
        In seconds; 1 by default.
    whole
        Take each recording as one window.
    jobs
        How many cores to use; all by default.
    rate, channels, units, columns
        How files are read; see `railsense.read`.

    Examples
    --------
    >>> import numpy as np, railsense
    >>> tone = railsense.Recording.from_array(np.sin(np.arange(16000)), 8000)
    >>> railsense.feature_table(tone, kind="cqt").table.columns[6:8]
    ['cqt_32.7hz', 'cqt_34.65hz']
    """
    options = ReadOptions.parse(rate=rate, channels=channels, units=units, columns=columns)
    kinds = _kinds(kind)
    if whole and window is not None:
        raise RailsenseError("--whole and --window exclude each other. Give one of them.")
    target = None if output is None else Path(output)
    write = None if target is None else lookup(WRITERS, target.suffix.lower(), "type of output")
    given = listed(files)
    if target:
        check_target(target, (it for it in given if isinstance(it, Path)), ours=_is_feature_table)
    items = found_in(given, besides=target)
    window_s = None if whole else 1.0 if window is None else window

    def rows_of(item: Path | Recording) -> list[FeatureRows] | str:
        try:
            recording = opened(item, options).reporting(warn)
            return feature_rows(recording, kinds, window_s=window_s)
        except (RailsenseError, OSError) as error:
            return str(error)

    results = map_on_threads(rows_of, items, "Computing features", cores(jobs))
    failures = tuple(result for result in results if isinstance(result, str))
    if len(failures) == len(items):
        raise RailsenseError("\n".join(dict.fromkeys(failures)))
    named = zip(_names(items), results, strict=True)
    table = _table([(name, r) for name, rows in named if not isinstance(rows, str) for r in rows])
    if target and write:
        with staged_file(target, ours=_is_feature_table) as staged:
            write(table, staged)
    return FeatureTable(table, failures)


def _kinds(kind: str | Sequence[str]) -> list[str]:
    names = [name.strip() for name in (kind.split(",") if isinstance(kind, str) else kind or [""])]
    for name in names:
        lookup(KINDS, name, "feature")
    return list(dict.fromkeys(names))


def _is_feature_table(path: Path) -> bool:
    """A table to which somebody has added a column, such as labels, is theirs."""
    try:
        with path.open("rb") as file:
            is_parquet = path.suffix.lower() == ".parquet"
            header = file.readline(2**24).decode().rstrip().split(",") if not is_parquet else []
            names = header or list(pl.read_parquet_schema(file))
    except (pl.exceptions.PolarsError, UnicodeError):
        return False
    feature = re.compile(rf"(?:^|_)(?:{'|'.join(KINDS)})_")
    return names[: len(CONTEXT)] == CONTEXT and all(map(feature.search, names[len(CONTEXT) :]))


def _names(items: Sequence[Path | Recording]) -> list[str]:
    """Name each file by its path from the deepest folder that holds them all.

    Recordings in memory come last. Those of one name are numbered.
    """
    full = [os.path.abspath(item) for item in items if isinstance(item, Path)]
    root = os.path.commonpath(list(map(os.path.dirname, full))) if full else ""
    files = [path[len(root) :].lstrip(os.sep).replace(os.sep, "/") for path in full]
    held = [item.name for item in items if isinstance(item, Recording)]
    uses = Counter(files + held)
    return files + [it if uses[it] == 1 else f"{it} {at + 1}" for at, it in enumerate(held)]


def _table(parts: Sequence[tuple[str, FeatureRows]]) -> pl.DataFrame:
    tables, usual, rate = [], {}, 0.0
    for own in sorted({rows.rate for _, rows in parts}):
        usual[own] = rate = own if own > SAME_RATE * rate else rate
    named: dict[tuple[object, ...], list[str]] = {}

    def columns(rows: FeatureRows) -> list[str]:
        sort = usual[rows.rate], rows.channels, rows.values.shape[1], rows.segments
        return named.get(sort) or named.setdefault(sort, rows.names())

    for names, alike in groupby(parts, lambda part: columns(part[1])):
        recordings, batches = zip(*alike, strict=True)
        context = {"recording": np.repeat(recordings, [len(rows.values) for rows in batches])}
        for key in batches[0].context:
            context[key] = np.concatenate([rows.context[key] for rows in batches])
        values = np.concatenate([rows.values for rows in batches])
        tables.append(pl.DataFrame(context).hstack(pl.DataFrame(values, names, orient="row")))
    table = pl.concat(tables, how="diagonal").with_columns(pl.col("reason").replace("", None))
    lowest, highest = min(usual), max(usual)
    if highest > SAME_RATE * lowest:
        warn(
            f"the rates range from {lowest:g} to {highest:g} Hz. Each file's features are for its "
            "own rate, so compare only rows with the same rate_hz."
        )
    return table.fill_nan(None)
