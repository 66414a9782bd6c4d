"""CSV and its kin."""

import csv
import io
import re

import clevercsv
import numpy as np
import polars as pl

from fanlight.shared.errors import InvalidInputError
from fanlight.shared.tables.layout import Grid, any_filled, find_header, head_rows
from fanlight.shared.tables.table import TableOptions, check_size

_SAMPLE_BYTES = 16 * 1024
_SPARE_COLUMNS = 4


def read_delimited(data: bytes, options: TableOptions, notes: list[str]) -> Grid:
    separator = options.separator or _find_separator(data)
    data = _with_standard_quotes(data, separator)
    widths = _count_cells(data, separator)
    widest = int(widths[: head_rows(options)].to_numpy().max())
    check_size(len(widths) - head_rows(options), widest)
    width = min(int(widths.to_numpy().max()), widest + _SPARE_COLUMNS)
    grid = pl.read_csv(
        data,
        has_header=False,
        separator=separator,
        schema={str(place): pl.String for place in range(width)},
        missing_columns="insert",
        truncate_ragged_lines=True,
    )
    names, header_row, above = find_header(grid.head(head_rows(options)), options)
    named = max(place for place, name in enumerate(names, 1) if name)
    if (
        not data.endswith(b"\n")
        and len(widths) > above + 1
        and 1 < widths[-1] < named <= widths[above:-1].to_numpy().min()
    ):
        raise InvalidInputError(f"The file is cut off: it ends in the middle of row {len(widths):,}.")

    cells, extra, widths = grid[above:, :named], grid[above:, named:], widths[above:]
    rows = pl.int_range(above + 1, len(grid) + 1, eager=True)
    short = (
        rows.filter(widths < named).filter(any_filled(cells.filter(widths < named)[:, 1:]))
        if named > 1
        else rows.clear()
    )
    if len(short):
        notes.append(
            f"Rows with fewer cells than the header ({len(short):,}, from row {short[0]:,}) lack their last values."
        )
    reason = f"The row has more cells than the {named} of the header. Put quotes around values that hold {separator!r}."
    spilled = _overflows(cells, extra, widths)
    surplus = {
        row: separator.join(filter(None, rest)) or separator
        for row, *rest in extra.select(pl.lit(rows).alias("row"), pl.all()).filter(spilled).rows()
    }
    return Grid(cells, names[:named], rows, header_row, dict.fromkeys(surplus, reason), separator, surplus)


def _find_separator(data: bytes) -> str:
    sample = data[:_SAMPLE_BYTES].decode(errors="ignore").replace("\0", "")
    dialect = clevercsv.Detector().detect(sample, delimiters=[",", ";", "\t", "|"])
    if dialect is None:
        raise InvalidInputError("It is not clear what parts the cells of this file. Set the option `separator`.")
    return dialect.delimiter or ","


def _with_standard_quotes(data: bytes, separator: str) -> bytes:
    """Polars takes RFC 4180 only, so a file with an inch mark (5" pipe) or a space before a quote is written anew."""
    if b'"' not in data:
        return data
    between = re.escape(separator).replace("\\\t", r"\t") + r"\n"
    cell = f'(?:"(?:[^"]|"")*"|[^"{between}]*)'
    if pl.Series([data]).cast(pl.String).str.contains(rf"\A(?:{cell}[{between}])*{cell}\z").item():
        return data
    standard = io.StringIO()
    writer = csv.writer(standard, delimiter=separator, lineterminator="\n")
    row = 1
    try:
        for cells in csv.reader(io.StringIO(data.decode()), delimiter=separator, skipinitialspace=True, strict=True):
            writer.writerow(cells)
            row += 1
    except csv.Error as error:
        raise InvalidInputError(
            f"A quote in row {row:,} does not close at the end of its cell. "
            'The file may be cut off, or a quote inside a quoted cell is not doubled ("").'
        ) from error
    return standard.getvalue().removesuffix("" if data.endswith(b"\n") else "\n").encode()


def _count_cells(data: bytes, separator: str) -> pl.Series:
    """The number of cells in each row. Polars cannot tell a missing cell from an empty one."""
    others = bytes(set(range(256)) - set(f'{separator}"\n'.encode()))
    marks = np.frombuffer(data.translate(None, others) + (b"" if data.endswith(b"\n") else b"\n"), np.uint8)
    if b'"' in data:
        quotes = marks == ord('"')
        marks = marks[~(np.logical_xor.accumulate(quotes) | quotes)]
    return pl.Series(np.diff(np.flatnonzero(marks == ord("\n")), prepend=-1))


def _overflows(cells: pl.DataFrame, extra: pl.DataFrame, widths: pl.Series) -> pl.Series:
    """The rows whose values an unquoted separator may have pushed into the wrong columns."""
    spilled = widths > cells.width + extra.width
    if extra.width == 0 or widths.is_empty():
        return spilled
    spilled |= any_filled(extra)
    # Spare separators at the end of a row are harmless, unless the cell pushed out could have been an empty one.
    usual = max(cells.width, widths.mode().to_numpy().max())
    if cells[:, -1].filter(widths == usual).has_nulls():
        spilled |= widths > usual
    return spilled
