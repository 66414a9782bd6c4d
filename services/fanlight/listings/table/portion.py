"""Some of a table's rows, as listings."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import polars as pl

_PREFIX = "attributes."


class Portion(NamedTuple):
    rows: pl.DataFrame
    """`row`, `id`, `price`, `date`, and the fact fields that the table supplies."""
    attributes: pl.DataFrame
    """The same rows' other columns, as floats, booleans or text. Without any, it has no rows either."""

    @classmethod
    def of(cls, frame: pl.DataFrame) -> Self:
        """The reverse of `in_one`."""
        own = [column.alias(column.name.removeprefix(_PREFIX)) for column in frame if column.name.startswith(_PREFIX)]
        return cls(pl.DataFrame([column for column in frame if not column.name.startswith(_PREFIX)]), pl.DataFrame(own))

    def in_one(self) -> pl.DataFrame:
        return self.rows.hstack([column.alias(_PREFIX + column.name) for column in self.attributes])

    def split(self, listings: int) -> Iterator[Self]:
        """Into parts of so many listings, each with all its rows."""
        frame, ids = self.in_one(), self.rows["id"]
        if ids.n_unique() == len(ids):
            return map(self.of, frame.iter_slices(listings))
        part = (pl.col("row").min().over("id").rank("dense") - 1) // listings
        return map(self.of, frame.with_columns(part=part).partition_by("part", include_key=False))
