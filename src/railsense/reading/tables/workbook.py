"""Spreadsheets. A sheet is read as the text table that it would be saved as."""

import io
import zipfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import fastexcel
import polars as pl

from railsense.errors import RailsenseError
from railsense.reading.options import ReadOptions
from railsense.reading.tables import names
from railsense.reading.tables.archive import checked_members
from railsense.reading.tables.assemble import to_recording
from railsense.reading.tables.delimited import NoTable, open_table
from railsense.reading.tables.export import is_export, read_export
from railsense.reading.tables.table import Table, check_width
from railsense.recording.limits import MAX_LOADED_BYTES
from railsense.recording.recording import Recording


def read(path: Path, options: ReadOptions) -> Recording:
    """Open the longest sheet; or all sensors' sheets, if the workbook is phyphox's export."""
    if zipfile.is_zipfile(path):
        checked_members(path, MAX_LOADED_BYTES)
    try:
        book = fastexcel.read_excel(path)
        members = {
            names.key(name): partial(_table, book, name, path / name, None)
            for name in book.sheet_names
        }
        if is_export(members) and "metadatadevice" in members:
            return read_export(path, members, options)
        name, *others = _longest_first(book)
        recording = to_recording(_table(book, name, path, options.columns), options)
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise RailsenseError(f"{path}: is damaged or locked ({cause}). Save it again.") from None
    left_out = f"only sheet {name} is read; save {', '.join(others)} apart to read those too"
    return replace(recording, problems=recording.problems + (left_out,) * bool(others))


def _longest_first(book: fastexcel.ExcelReader) -> list[str]:
    """List the sheets, but for those of a few lines of notes."""
    if len(book.sheet_names) == 1:
        return book.sheet_names
    sheets = (book.load_sheet(name, header_row=None, n_rows=1) for name in book.sheet_names)
    heights = {sheet.name: sheet.total_height for sheet in sheets}
    longest, *others = sorted(heights, key=heights.__getitem__, reverse=True)
    return [longest, *(name for name in others if heights[name] > 100)]


def _table(
    book: fastexcel.ExcelReader, sheet: str, path: Path, columns: tuple[str, ...] | None
) -> Table:
    texts = book.load_sheet(sheet, header_row=None, dtypes="string")
    check_width(path, texts.width)
    if not texts.width:
        raise NoTable(f"{path}: sheet {sheet} is empty.")
    numbers = book.load_sheet(sheet, header_row=None, dtypes="float").to_polars()
    cells = [_cells(text, number) for text, number in zip(texts.to_polars(), numbers, strict=True)]
    saved = io.BytesIO()
    pl.DataFrame(cells).write_csv(saved, include_header=False, separator="\t", quote_style="never")
    data = saved.getvalue()
    return replace(open_table(path, lambda: io.BytesIO(data), columns), assumptions=())


def _cells(text: pl.Series, number: pl.Series) -> pl.Series:
    """As text, fastexcel rounds numbers to nine decimals; as numbers, it loses dates."""
    is_number = text.cast(pl.Float64, strict=False).is_not_null() & number.is_not_null()
    return number.cast(pl.String).zip_with(is_number, text.str.replace_all(r"[\t\r\n]+", " "))
