"""From a file in any supported format to a table."""

from collections.abc import Iterator
from pathlib import Path, PurePath

from fanlight.shared import limits
from fanlight.shared.errors import InvalidInputError, TooLargeError
from fanlight.shared.tables.delimited import read_delimited
from fanlight.shared.tables.layout import Grid
from fanlight.shared.tables.options import TableOptions
from fanlight.shared.tables.portions import PortionedTable
from fanlight.shared.tables.records import read_json_lines, read_parquet
from fanlight.shared.tables.rejects import without_added_columns
from fanlight.shared.tables.table import Table
from fanlight.shared.tables.text import check_text
from fanlight.shared.tables.workbook import read_workbook


def read_table(path: Path, filename: str, options: TableOptions) -> Table:
    """Read CSV, TSV, XLSX, Parquet or JSON Lines. `filename` is the user's name for the file at `path`."""
    return open_table(path, filename, options, None).in_one()


def open_table(path: Path, filename: str, options: TableOptions, scratch: Path | None) -> PortionedTable:
    """`read_table` for a table that may not fit in memory. It can be used for as long as the folder `scratch` stays."""
    notes: list[str] = []
    grids = _read_grids(path, PurePath(filename).suffix.lower(), options, notes)
    return PortionedTable(map(without_added_columns, grids), options, notes, scratch)


def read_text(path: Path) -> bytes:
    """A text file that is no table, in UTF-8 with Unix line ends."""
    _check_bytes(path)
    return check_text(path, None, []).start(-1).encode()


def _check_bytes(path: Path) -> None:
    size = path.stat().st_size
    if size > limits.TABLE_BYTES:
        raise TooLargeError(
            f"The table is larger than {limits.TABLE_BYTES // limits.MEGABYTE:,} MB. Split it into several files."
        )
    if size == 0:
        raise InvalidInputError("The file is empty.")


def _read_grids(path: Path, suffix: str, options: TableOptions, notes: list[str]) -> Iterator[Grid]:
    _check_bytes(path)
    with path.open("rb") as file:
        signature = file.read(4)
    if signature == b"PAR1" or suffix == ".parquet":
        return read_parquet(path)
    if signature == b"PK\x03\x04" or suffix == ".xlsx":
        return read_workbook(path, options, notes)
    text = check_text(path, options.encoding, notes)
    if suffix in (".jsonl", ".ndjson", ".json") or text.start(3).startswith('{"'):
        return read_json_lines(text)
    return read_delimited(text, options, notes)
