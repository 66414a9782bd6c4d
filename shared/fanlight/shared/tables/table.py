"""A table that has been read, or a portion of one."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from fanlight.shared import limits
from fanlight.shared.errors import TooLargeError
from fanlight.shared.tables.columns import Columns
from fanlight.shared.tables.numbers import Numbers


@dataclass(frozen=True)
class Table:
    cells: pl.DataFrame
    """One column for each header, as text unless the format gives it a type. Blank and malformed rows are left out."""
    rows: pl.Series
    """Each row's number as a spreadsheet shows it, or its line in JSON Lines, or its place in Parquet, from 1."""
    whole: Columns
    malformed: dict[int, str]
    """Why each malformed row was left out, by its number."""
    malformed_cells: dict[int, tuple[str | None, ...]]
    """Those of each malformed row, and last whatever fits no column."""
    notes: list[str]
    """What the user should know about how the file was read."""

    def numbers(self, column: str, **hints: Any) -> Numbers:
        """Parse a column, with the options and the evidence of the whole table."""
        return self.whole.numbers(self.cells[column], **hints)

    def find_columns(self, names: Mapping[str, Sequence[str]]) -> dict[str, str]:
        """The header of each field that the table has. `names` are a field's squeezed names, the best first.

        Of two headers that squeeze to one name, the left one counts.
        """
        headers = {squeeze(header): header for header in reversed(self.cells.columns)}
        return {key: headers[own] for key, known in names.items() for own in reversed(known) if own in headers}

    def dates(self, column: str) -> pl.Series:
        return self.whole.dates(self.cells[column])


def squeeze(text: str) -> str:
    """Without case, spaces and punctuation, so that Living Room, LivingRoom and living_room are one."""
    return re.sub(r"[\W_]", "", text).lower()


def describe_headers(table: Table) -> str:
    """For the end of an error about a column that is missing."""
    names = ", ".join(table.cells.columns[:50])
    return f"This one has: {names}. If those are not its column names, set the option `header_row`."


def check_size(rows: int, columns: int, most_cells: int = limits.TABLE_CELLS) -> None:
    """Empty cells take memory too, so a small file can describe a table that is too large."""
    if rows > limits.TABLE_ROWS:
        raise TooLargeError(f"The table has more than {limits.TABLE_ROWS:,} rows. Split it into several files.")
    if columns > limits.TABLE_COLUMNS:
        raise TooLargeError(f"The table has {columns:,} columns, and the limit is {limits.TABLE_COLUMNS:,}.")
    if rows * columns > most_cells:
        raise TooLargeError(
            f"The table spans {rows:,} rows by {columns:,} columns, and the limit is {most_cells:,} cells."
        )
