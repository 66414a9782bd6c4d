"""Writing a table's rows. Most are a new home's only row, or say just what is stored. Neither needs its history."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, Self

import polars as pl
import sqlalchemy as sa

from fanlight.listings.history import Update
from fanlight.listings.store.homes import Saved, save_homes
from fanlight.shared import audit
from fanlight.shared.catalogue.tables import listings
from fanlight.shared.database import insert_rows

_Row = tuple[Any, ...]


@dataclass(frozen=True)
class Batch:
    """Rows that are written together, made ready beforehand."""

    rows: pl.DataFrame
    """`id`, `price`, `date` and some facts, with all the rows of each of its listings."""
    attributes: pl.DataFrame
    columns: list[str]
    values: list[_Row]
    """Each row as it would be inserted, in the order of `columns`."""

    @classmethod
    def of(cls, market: str, rows: pl.DataFrame, attributes: pl.DataFrame) -> Self:
        frame = rows.with_columns(
            pl.col("date").cast(pl.String), market=pl.lit(market), attributes=_as_json(attributes)
        )
        columns = [column.name for column in listings.c if column.name in frame.columns]
        return cls(rows, attributes, columns, list(zip(*(frame[name].to_list() for name in columns), strict=True)))


def newest_listing(connection: sa.Connection, market: str) -> int | None:
    """Its key. Keys are never reused, so while this stays the same, nobody has added a listing."""
    pk: int | None = connection.scalar(sa.select(sa.func.max(listings.c.pk)).where(listings.c.market == market))
    return pk


def save_rows(
    connection: sa.Connection, market: str, batch: Batch, headers: Collection[str], *, all_new: bool
) -> Saved:
    """With `all_new`, the caller knows that none of these listings is stored."""
    rows, attributes, columns, values = batch.rows, batch.attributes, batch.columns, list(batch.values)
    ids = rows["id"]
    stored = {} if all_new else _stored_rows(connection, market, ids.sort().to_list(), columns)
    new, alone = ~ids.is_in(list(stored)), ids.is_unique()
    same = alone & (pl.Series(map(set(stored.values()).__contains__, values)) if stored else False)

    # A new home with several rows starts blank, in its place in the file's order, and gets its history below.
    first = new & ids.is_first_distinct()
    for at in (first & ~alone).arg_true():
        blank = {"market": market, "id": ids[at], "attributes": "{}"}
        values[at] = tuple(map(blank.get, columns))
    if created := ids.filter(first).to_list():
        insert_rows(connection, listings, columns, list(compress(values, first.to_list())))
        # One entry for all the new homes. Each one's first change records what it held.
        audit.record(connection, market, "listing.imported", market, count=len(created), ids=[created[0], created[-1]])

    rest = ~(same | (new & alone))
    own = attributes.filter(rest).to_dicts() if attributes.width else [{}] * int(rest.sum())
    # A column that is now a field, or dropped, must not live on as the attribute that an earlier import made of it.
    cleared = dict.fromkeys(headers)
    updates: dict[str, list[Update]] = defaultdict(list)
    for row, others in zip(rows.filter(rest).to_dicts(), own, strict=True):
        updates[row.pop("id")].append(row | {"attributes": cleared | others})
    saved = save_homes(connection, market, updates, just_created=set(created))
    saved.unchanged += int(same.sum())
    return saved


def _stored_rows(connection: sa.Connection, market: str, ids: list[str], columns: Sequence[str]) -> dict[str, _Row]:
    """By id, in the form in which they are inserted."""
    plain = (
        sa.cast(listings.c[name], sa.String) if name in ("date", "attributes") else listings.c[name] for name in columns
    )
    # As one JSON array, since SQLAlchemy takes longer over thousands of parameters than the database over the query.
    elements = sa.func.json_each if connection.dialect.name == "sqlite" else sa.func.json_array_elements_text
    wanted = elements(sa.literal(ids, sa.JSON)).table_valued("value")
    query = sa.select(*plain).where(listings.c.market == market, listings.c.id.in_(sa.select(wanted.c.value)))
    at = columns.index("id")
    return {row[at]: tuple(row) for row in connection.execute(query).all()}


def _as_json(attributes: pl.DataFrame) -> pl.Series | pl.Expr:
    """Each row as an object, without its unknown values."""
    if not attributes.width:
        return pl.lit("{}")
    if not any(column.has_nulls() for column in attributes):
        return attributes.to_struct().struct.json_encode()
    members = (
        pl.when(pl.nth(at).is_not_null()).then(pl.struct(pl.nth(at)).struct.json_encode().str.slice(1).str.head(-1))
        for at in range(attributes.width)
    )
    joined = pl.concat_str(members, separator=",", ignore_nulls=True)
    return attributes.select(pl.concat_str(pl.lit("{"), joined, pl.lit("}"))).to_series()
