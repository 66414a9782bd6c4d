"""From a file in any supported format to a table."""

import re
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

_UNREAD = {
    rb"\x1f\x8b": "The file is compressed with gzip. Unpack it first.",
    rb"(?s)PK.{28}mimetypeapplication/vnd\.oasis": "The file is an OpenDocument. Save it as XLSX or CSV.",
    # Many systems export a web page under the name .xls.
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|\?xml|html|table)": "The file is HTML or XML. Save it as XLSX or CSV.",
    rb"(\xef\xbb\xbf)?\s*\[\s*\{": "The file is a JSON array. Write it as JSON Lines: one object to a line.",
}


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
        start = file.read(256)
    for signature, reason in _UNREAD.items():
        if re.match(signature, start):
            raise InvalidInputError(reason)
    if start.startswith(b"PAR1") or suffix == ".parquet":
        return read_parquet(path)
    if start.startswith(b"PK\x03\x04") or suffix == ".xlsx":
        return read_workbook(path, options, notes)
    text = check_text(path, options.encoding, notes)
    if suffix in (".jsonl", ".ndjson", ".json") or text.start(3).startswith('{"'):
        return read_json_lines(text)
    return read_delimited(text, options, notes)
