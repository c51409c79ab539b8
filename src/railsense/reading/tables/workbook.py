"""Spreadsheets. A sheet is read as the text table that it would be saved as."""

import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import fastexcel
import polars as pl

from railsense.reading.options import ReadOptions
from railsense.reading.tables import names
from railsense.reading.tables.archive import checked_names
from railsense.reading.tables.assemble import to_recording
from railsense.reading.tables.delimited import open_table
from railsense.reading.tables.export import is_export, read_export
from railsense.reading.tables.table import NOTES_ROWS, check_width
from railsense.reading.text import Text, decoding
from railsense.recording.limits import MAX_LOADED_BYTES
from railsense.recording.recording import Recording


def read(path: Path, options: ReadOptions) -> Recording:
    """Open the longest sheet; or all sensors' sheets, if the workbook is phyphox's export."""
    if zipfile.is_zipfile(path):
        checked_names(path, MAX_LOADED_BYTES)
    with decoding(path):
        book = fastexcel.read_excel(path)
        heights = {
            name: len(book.sheet_names) == 1
            or book.load_sheet(name, header_row=None, n_rows=1).total_height
            for name in book.sheet_names
        }
        longest = max(heights, key=heights.__getitem__)
    saved = cache(partial(_as_text, path, book))

    def pieces(name: str) -> Iterator[bytes]:
        yield saved(name)

    members = {names.key(name): Text(path / name, partial(pieces, name)) for name in heights}
    if is_export(members) and "metadatadevice" in members:
        return read_export(path, members, options)
    others = [name for name in heights if name != longest and heights[name] > NOTES_ROWS]
    left_out = f"only sheet {longest} is read; save {', '.join(others)} apart to read those too"
    table = open_table(Text(path, partial(pieces, longest)))
    return to_recording(
        replace(table, assumptions=(), problems=(left_out,) * bool(others)), options
    )


def _as_text(path: Path, book: fastexcel.ExcelReader, sheet: str) -> bytes:
    with decoding(path):
        texts = book.load_sheet(sheet, header_row=None, dtypes="string")
        check_width(path, texts.width)
        numbers = book.load_sheet(sheet, header_row=None, dtypes="float").to_polars()
        cells = pl.DataFrame(list(map(_cells, texts.to_polars(), numbers)))
    return cells.write_csv(include_header=False, separator="\t", quote_style="never").encode()


def _cells(text: pl.Series, number: pl.Series) -> pl.Series:
    """As text, fastexcel rounds numbers to nine decimals; as numbers, it loses dates."""
    is_number = text.cast(pl.Float64, strict=False).is_not_null() & number.is_not_null()
    return number.cast(pl.String).zip_with(is_number, text.str.replace_all(r"[\t\r\n]+", " "))
