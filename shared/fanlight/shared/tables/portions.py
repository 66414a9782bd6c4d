"""A table that is handed out a portion at a time."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import polars as pl

from fanlight.shared.errors import InvalidInputError
from fanlight.shared.tables.ahead import one_ahead
from fanlight.shared.tables.cells import as_written
from fanlight.shared.tables.columns import Columns
from fanlight.shared.tables.export import unguarded
from fanlight.shared.tables.layout import UNNAMED, Grid, any_filled, name_columns
from fanlight.shared.tables.non_records import NonRecords
from fanlight.shared.tables.options import TableOptions
from fanlight.shared.tables.spool import Spool
from fanlight.shared.tables.table import Table, check_size


class PortionedTable:
    """In the spool, a column is named by its place, beside each row's `row`, `fault` and `surplus`."""

    def __init__(self, grids: Iterable[Grid], options: TableOptions, notes: list[str], scratch: Path | None) -> None:
        self._spool = Spool(scratch)
        self._non_records = NonRecords()
        self._used: set[str] = set()
        self._has_faults = False
        self.height = 0
        """Malformed rows included."""
        self.notes = notes
        last = None
        for last in one_ahead(iter(grids)):
            self._add(last)
        if last is None or not self.height:
            raise InvalidInputError("The table has column names, but no rows.")

        self._has_faults |= bool(self._non_records.at_the_end())
        names = _names(last, notes)
        self._places = {name: str(place) for place, name in enumerate(names) if str(place) in self._used}
        if (last.header_row or 1) > 1 and options.header_row is None:
            notes.append(f"Row {last.header_row} was taken as the header. If it is not, set the option `header_row`.")
        self.columns = Columns(list(self._places), self.height, self._column, options, last.separator)

    def __iter__(self) -> Iterator[Table]:
        return one_ahead(map(self._table, self._read([*self._places.values(), "surplus"])))

    def in_one(self) -> Table:
        return self._table(pl.concat(self._read([*self._places.values(), "surplus"])))

    def _add(self, grid: Grid) -> None:
        cells = pl.DataFrame([_unguarded(column).alias(str(place)) for place, column in enumerate(grid.cells)])
        self._used |= {
            column.name
            for column, name in zip(cells, _names(grid, []), strict=True)
            if column.name not in self._used and (not name.startswith(UNNAMED) or any_filled(column.to_frame()).any())
        }
        used = cells.select(name for name in cells.columns if name in self._used)
        faults = grid.malformed
        if grid.header_row is not None:
            faults = faults | self._non_records.among(
                used, [grid.names[int(place)] for place in used.columns], grid.rows
            )
        frame = pl.DataFrame([*cells, grid.rows.cast(pl.Int64).alias("row")])
        frame = frame.with_columns(fault=_by_row(faults), surplus=_by_row(grid.surplus))
        kept = frame["fault"].is_not_null()
        frame = frame.filter(kept | any_filled(used) if used.width else kept)
        self._spool.add(frame)
        self._has_faults |= bool(faults)
        self.height += len(frame)
        check_size(self.height, cells.width)

    def _read(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        late = self._non_records.at_the_end()
        for frame in self._spool.read([*columns, "row", "fault"]):
            yield frame.with_columns(pl.col("fault").fill_null(_by_row(late))) if late else frame

    def _column(self, header: str) -> Iterator[pl.Series]:
        place = self._places[header]
        if not self._has_faults:
            return (frame[place].alias(header) for frame in self._spool.read([place]))
        return (frame[place].filter(frame["fault"].is_null()).alias(header) for frame in self._read([place]))

    def _table(self, frame: pl.DataFrame) -> Table:
        sound = frame["fault"].is_null()
        good, bad = frame.filter(sound), frame.filter(~sound)
        written = zip(*(as_written(bad[place]) for place in (*self._places.values(), "surplus")), strict=True)
        return Table(
            pl.DataFrame([good[place].alias(header) for header, place in self._places.items()]),
            good["row"],
            self.columns,
            dict(bad.select("row", "fault").rows()),
            dict(zip(bad["row"], written, strict=True)),
            self.notes,
        )


def _names(grid: Grid, notes: list[str]) -> list[str]:
    return name_columns(unguarded(pl.Series(grid.names, dtype=pl.String)).to_list(), notes)


def _unguarded(column: pl.Series) -> pl.Series:
    return unguarded(column) if column.dtype == pl.String and column.str.starts_with("'").any() else column


def _by_row(texts: dict[int, str]) -> pl.Expr:
    if not texts:
        return pl.lit(None, pl.String)
    return pl.col("row").replace_strict(texts, default=None, return_dtype=pl.String)
