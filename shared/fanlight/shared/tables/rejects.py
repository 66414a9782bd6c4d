"""The file of a table's rejected rows, which a user mends and sends again."""

from collections.abc import Mapping
from dataclasses import replace
from typing import IO

import polars as pl

from fanlight.shared.tables.cells import as_written
from fanlight.shared.tables.export import write_csv
from fanlight.shared.tables.layout import Grid
from fanlight.shared.tables.table import Table

_ADDED = ["Rejected row", "Rejected because"]


def write_rejected(file: IO[bytes], table: Table, reasons: Mapping[int, str]) -> None:
    """Add those of a portion to the file."""
    if reasons or not file.tell():
        rows = _rejected_rows(table, reasons)
        header = len(write_csv(rows.clear(), to_be_edited=True)) if file.tell() else 0
        file.write(write_csv(rows, to_be_edited=True)[header:])


def _rejected_rows(table: Table, reasons: Mapping[int, str]) -> pl.DataFrame:
    """Each row's number, reason and cells, as text. Surplus cells stay past the header, until someone mends them."""
    schema = dict.fromkeys([*table.cells.columns, ""], pl.String)
    wanted = table.rows.is_in(list(reasons))
    whole = pl.DataFrame([as_written(column) for column in table.cells.filter(wanted)])
    malformed = pl.DataFrame([table.malformed_cells[row] for row in table.malformed], schema, orient="row")
    rows = pl.Series([*table.rows.filter(wanted), *table.malformed], dtype=pl.Int64)
    cells = pl.concat([whole, malformed], how="diagonal")
    why = pl.Series([reasons[row] for row in rows], dtype=pl.String)
    added = pl.DataFrame(dict(zip(_ADDED, (rows, why), strict=True)))
    return added.hstack(cells.drop(_ADDED, strict=False)).sort(_ADDED[0])


def without_added_columns(grid: Grid) -> Grid:
    """The rows of such a file as they first came."""
    kept = [place for place, name in enumerate(grid.names) if name not in _ADDED]
    if len(kept) == len(grid.names):
        return grid
    # The commas are Fanlight's, so they say nothing of the table's decimal mark.
    return replace(grid, cells=grid.cells[:, kept], names=[grid.names[place] for place in kept], separator=None)
