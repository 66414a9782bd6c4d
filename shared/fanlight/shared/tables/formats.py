"""From a file in any supported format to a table."""

from pathlib import Path, PurePath

import chardet
import polars as pl

from fanlight.shared import limits
from fanlight.shared.errors import InvalidInputError, TooLargeError
from fanlight.shared.tables.cells import as_written
from fanlight.shared.tables.delimited import read_delimited
from fanlight.shared.tables.export import unguarded
from fanlight.shared.tables.layout import UNNAMED, Grid, any_filled, name_columns, non_records
from fanlight.shared.tables.records import read_json_lines, read_parquet
from fanlight.shared.tables.rejects import without_added_columns
from fanlight.shared.tables.table import Table, TableOptions, check_size
from fanlight.shared.tables.workbook import read_workbook

# A few accented letters cannot tell one code page from another, so all but the commonest need the option.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def read_table(path: Path, filename: str, options: TableOptions) -> Table:
    """Read CSV, TSV, XLSX, Parquet or JSON Lines. `filename` is the user's name for the file at `path`."""
    notes: list[str] = []
    grid = without_added_columns(_read_grid(path, PurePath(filename).suffix.lower(), options, notes))
    check_size(len(grid.cells), grid.cells.width)
    names = name_columns(unguarded(pl.Series(grid.names, dtype=pl.String)).to_list(), notes)
    cells = grid.cells.rename(dict(zip(grid.cells.columns, names, strict=True)))
    cells = pl.DataFrame(
        [
            _unguarded(column)
            for column in cells
            if not column.name.startswith(UNNAMED) or any_filled(column.to_frame()).any()
        ]
    )
    malformed = grid.malformed
    if grid.header_row is not None:
        malformed = malformed | non_records(cells, grid.rows)
        if grid.header_row > 1 and options.header_row is None:
            notes.append(f"Row {grid.header_row} was taken as the header. If it is not, set the option `header_row`.")
    keep = any_filled(cells) & ~grid.rows.is_in(list(malformed))
    if not keep.any() and not malformed:
        raise InvalidInputError("The table has column names, but no rows.")
    aside = grid.rows.is_in(list(malformed))
    written = dict(zip(grid.rows.filter(aside), zip(*map(as_written, cells.filter(aside)), strict=True), strict=False))
    return Table(
        cells.filter(keep),
        grid.rows.filter(keep),
        options,
        dict(sorted(malformed.items())),
        notes,
        grid.separator,
        {row: (*written.get(row, [None] * cells.width), grid.surplus.get(row)) for row in malformed},
    )


def _unguarded(column: pl.Series) -> pl.Series:
    return unguarded(column) if column.dtype == pl.String and column.str.starts_with("'").any() else column


def read_text(path: Path) -> bytes:
    """A text file that is no table, in UTF-8 with Unix line ends."""
    _check_bytes(path)
    return _as_utf8(path, TableOptions(), [])


def _check_bytes(path: Path) -> None:
    size = path.stat().st_size
    if size > limits.TABLE_BYTES:
        raise TooLargeError(
            f"The table is larger than {limits.TABLE_BYTES // limits.MEGABYTE:,} MB. Split it into several files."
        )
    if size == 0:
        raise InvalidInputError("The file is empty.")


def _read_grid(path: Path, suffix: str, options: TableOptions, notes: list[str]) -> Grid:
    _check_bytes(path)
    with path.open("rb") as file:
        signature = file.read(4)
    if signature == b"PAR1" or suffix == ".parquet":
        return read_parquet(path)
    if signature == b"PK\x03\x04" or suffix == ".xlsx":
        return read_workbook(path, options, notes)
    data = _as_utf8(path, options, notes)
    if suffix in (".jsonl", ".ndjson", ".json") or data.startswith(b'{"'):
        return read_json_lines(data)
    return read_delimited(data, options, notes)


def _as_utf8(path: Path, options: TableOptions, notes: list[str]) -> bytes:
    """The file's text in UTF-8, with Unix line ends."""
    data = path.read_bytes()
    encoding = options.encoding or chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"]
    try:
        data = data.decode(encoding or "utf-8").removeprefix("\ufeff").encode()
    except UnicodeError as error:
        raise InvalidInputError(
            f"The file is not XLSX, Parquet or text in {encoding or 'UTF-8'}. "
            "Save it as CSV in UTF-8, or set the option `encoding`."
        ) from error
    if not options.encoding and str(encoding).startswith("Windows"):
        notes.append(f"The text was read as {encoding}. If letters look wrong, set the option `encoding`.")
    if not data or data.isspace():
        raise InvalidInputError("The file is empty.")
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
