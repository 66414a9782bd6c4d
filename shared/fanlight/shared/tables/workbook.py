"""Excel workbooks."""

import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from xml.parsers.expat import ExpatError

import fastexcel
import numpy as np
import polars as pl
from numpy.typing import NDArray

from fanlight.shared import limits
from fanlight.shared.errors import InvalidInputError, TooLargeError
from fanlight.shared.tables.cells import THREE_AFTER_POINT, as_written
from fanlight.shared.tables.layout import Grid, find_header, head_rows
from fanlight.shared.tables.number_formats import NumberFormat
from fanlight.shared.tables.options import TableOptions
from fanlight.shared.tables.spool import portion_rows
from fanlight.shared.tables.table import check_size
from fanlight.shared.tables.xlsx import Package

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, RuntimeError, ExpatError, fastexcel.FastExcelError)


def read_workbook(path: Path, options: TableOptions, notes: list[str]) -> Iterator[Grid]:
    """The library reads a sheet whole."""
    try:
        with zipfile.ZipFile(path) as archive:
            package = Package(archive)
            candidates = _candidates(package, options)
            book = fastexcel.read_excel(path.read_bytes())
            name, head = _choose_sheet(book, candidates, options, notes)
            names, header_row, above = find_header(head, options)
            cells, places = pl.DataFrame(schema=head.schema), dict[str, int]()
            if above < len(head):
                cells, places = _load(book, name, above)
            formats, by_place = package.cell_formats(name, above + len(cells))
    except _DAMAGE as error:
        raise InvalidInputError(
            "The file is not a whole XLSX workbook. It may be cut off, or have a password."
        ) from error
    formatted = {
        column: by_place[place]
        for column, place in places.items()
        if place in by_place and by_place[place][above:].any() and not cells[column].dtype.is_temporal()
    }
    for portion in cells.iter_slices(portion_rows(cells.width)):
        end = above + len(portion)
        shown = [_as_shown(portion[column], formats, chosen[above:end]) for column, chosen in formatted.items()]
        yield Grid(portion.with_columns(shown), names, pl.int_range(above + 1, end + 1, eager=True), header_row)
        above = end


def _load(book: fastexcel.ExcelReader, name: str, above: int) -> tuple[pl.DataFrame, dict[str, int]]:
    """The cells below the header, and each column's place in the sheet."""
    # This second pass gives each column of numbers or dates its own type and full precision.
    sheet = book.load_sheet(name, header_row=None, skip_rows=above, schema_sample_rows=None)
    cells, places = sheet.to_polars(), {column.name: column.absolute_index for column in sheet.selected_columns}
    del sheet
    return _numbers_beyond_doubt(book, name, above, cells), places


def _as_shown(cells: pl.Series, formats: list[NumberFormat], chosen: NDArray[np.uint16]) -> pl.Series:
    """A column as text, with what the format of each number adds to it."""
    text, values = as_written(cells).clone(), cells.cast(pl.Float64, strict=False)
    chosen = chosen * values.is_not_null().to_numpy()
    for number in np.unique(chosen[chosen > 0]):
        rows = np.flatnonzero(chosen == number)
        text.scatter(rows, formats[number - 1].write(values.gather(rows)))
    return text


def _numbers_beyond_doubt(book: fastexcel.ExcelReader, name: str, above: int, cells: pl.DataFrame) -> pl.DataFrame:
    """Among text, the number 1.234 comes as text too, where it could pass for a thousand and more. 1.2340 cannot."""
    texts = cells.select(pl.col(pl.String))
    doubtful = {column.name: column.str.contains(THREE_AFTER_POINT) for column in texts}
    if not any(mask.any() for mask in doubtful.values()):
        return cells
    # Read as booleans, a number has a value and a text has none.
    numeric = book.load_sheet(name, header_row=None, skip_rows=above, dtypes="boolean").to_polars()
    return cells.with_columns(
        pl.when(mask & numeric[column].is_not_null()).then(pl.col(column) + "0").otherwise(column).alias(column)
        for column, mask in doubtful.items()
    )


def _candidates(package: Package, options: TableOptions) -> list[str]:
    """The named sheet, or else the visible ones."""
    if options.sheet is not None and options.sheet not in package.sheets:
        raise InvalidInputError(
            f"The workbook has no sheet {options.sheet!r}. Set the option `sheet` to one of {list(package.sheets)}."
        )
    visible = [name for name, sheet in package.sheets.items() if sheet.visible]
    names = visible if options.sheet is None else [options.sheet]
    # The reader fills the whole rectangle around a sheet's cells, so one stray cell far away could use up memory.
    for name in names:
        try:
            check_size(*package.extent(name), limits.WORKSHEET_CELLS)
        except TooLargeError as error:
            if len(names) == 1:
                raise
            raise TooLargeError(f"Sheet {name!r}: {error} To read another, set the option `sheet`.") from None
    return names


def _choose_sheet(
    book: fastexcel.ExcelReader, candidates: list[str], options: TableOptions, notes: list[str]
) -> tuple[str, pl.DataFrame]:
    """The one table among the sheets, and its top rows as text."""
    heads = {}
    for name in candidates:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, n_rows=head_rows(options), dtypes="string")
        if sheet.width:
            heads[name] = (sheet.width, sheet.to_polars())
    # A cover sheet or a page of notes has one column. Between two tables, only the user can choose.
    tables = [name for name, (width, _) in heads.items() if width > 1] or list(heads)
    if not tables:
        raise InvalidInputError("The table is empty.")
    if len(tables) > 1:
        raise InvalidInputError(f"The workbook has several tables. Set the option `sheet` to one of {tables}.")
    if len(heads) > 1:
        notes.append(f"Only the sheet {tables[0]!r} was read.")
    return tables[0], heads[tables[0]][1]
