"""Excel workbooks."""

import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from string import ascii_uppercase

import fastexcel
import polars as pl

from fanlight.shared import limits
from fanlight.shared.errors import InvalidInputError, TooLargeError
from fanlight.shared.tables.cells import THREE_AFTER_POINT
from fanlight.shared.tables.layout import Grid, find_header, head_rows
from fanlight.shared.tables.options import TableOptions
from fanlight.shared.tables.spool import portion_rows
from fanlight.shared.tables.table import check_size

_CHUNK_BYTES = 8 * limits.MEGABYTE


def read_workbook(path: Path, options: TableOptions, notes: list[str]) -> Iterator[Grid]:
    """The library reads a sheet whole."""
    try:
        _check_extent(path)
        book = fastexcel.read_excel(path.read_bytes())
        name, head = _choose_sheet(book, options, notes)
        names, header_row, above = find_header(head, options)
        cells = pl.DataFrame(schema=head.schema)
        if above < len(head):
            # A second pass, below the header, gives each column of numbers or dates its own type and full precision.
            cells = book.load_sheet(name, header_row=None, skip_rows=above, schema_sample_rows=None).to_polars()
            cells = _numbers_beyond_doubt(book, name, above, cells)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, fastexcel.FastExcelError) as error:
        raise InvalidInputError(
            "The file is not a whole XLSX workbook. It may be cut off, or have a password."
        ) from error
    for portion in cells.iter_slices(portion_rows(cells.width)):
        yield Grid(portion, names, pl.int_range(above + 1, above + len(portion) + 1, eager=True), header_row)
        above += len(portion)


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


def _choose_sheet(book: fastexcel.ExcelReader, options: TableOptions, notes: list[str]) -> tuple[str, pl.DataFrame]:
    """The named sheet, or else the one visible table, and its top rows as text."""
    if options.sheet is not None and options.sheet not in book.sheet_names:
        raise InvalidInputError(
            f"The workbook has no sheet {options.sheet!r}. Set the option `sheet` to one of {book.sheet_names}."
        )
    heads = {}
    for name in book.sheet_names if options.sheet is None else [options.sheet]:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        if sheet.width and (options.sheet or sheet.visible == "visible"):
            heads[name] = (sheet.width, sheet.to_polars().head(head_rows(options)))
    # A cover sheet or a page of notes has one column. Between two tables, only the user can choose.
    tables = [name for name, (width, _) in heads.items() if width > 1] or list(heads)
    if not tables:
        raise InvalidInputError("The table is empty.")
    if len(tables) > 1:
        raise InvalidInputError(f"The workbook has several tables. Set the option `sheet` to one of {tables}.")
    if len(heads) > 1:
        notes.append(f"Only the sheet {tables[0]!r} was read.")
    return tables[0], heads[tables[0]][1]


def _check_extent(path: Path) -> None:
    """The reader fills the whole rectangle around a sheet's cells, so one stray cell far away could use up memory."""
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > limits.TABLE_BYTES:
            raise TooLargeError(
                f"The workbook expands to more than {limits.TABLE_BYTES // limits.MEGABYTE:,} MB. Save it as CSV."
            )
        archive.getinfo("xl/workbook.xml")  # other kinds of workbook would pass unchecked
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                check_size(*_extent(archive, name), limits.WORKSHEET_CELLS)


def _extent(archive: zipfile.ZipFile, name: str) -> tuple[int, int]:
    """The last row and column that hold a value. A sheet's own `dimension` also counts cells that are only styled."""
    rows = columns = 0
    with archive.open(name) as sheet:
        rest = b""
        while chunk := sheet.read(_CHUNK_BYTES):
            xml = pl.Series([(rest + chunk).decode("latin-1")])
            rest = chunk[-200:]
            tags = xml.str.extract_all(r'r="[A-Z]{1,3}[0-9]{1,9}"[^<>/]*>').explode().drop_nulls()
            places = tags.str.slice(3).str.split_exact('"', 1).struct[0]
            rows = max(rows, places.str.strip_chars_start(ascii_uppercase).cast(pl.Int64).to_numpy().max(initial=0))
            for letters in places.str.strip_chars_end("0123456789").unique():
                columns = max(
                    columns,
                    sum(
                        (ascii_uppercase.index(letter) + 1) * 26**place
                        for place, letter in enumerate(reversed(letters))
                    ),
                )
    return rows, columns
