"""Reading homes and sales from the catalogue, in the forms that models take."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import sqlalchemy as sa

from fanlight.shared.catalogue.records import FACT_SCHEMA, Records, attribute_frame, read_photos
from fanlight.shared.catalogue.signals import stored_room
from fanlight.shared.catalogue.tables import listings, past_sales, photos, vectors
from fanlight.shared.catalogue.vectors import unpack
from fanlight.shared.database import chunks
from fanlight.shared.fields import FACT_FIELDS, POSSIBLE
from fanlight.valuation.answers.comparables import SaleKey, StoredSale
from fanlight.valuation.preparation.encoder import CENTRE, POLYGON
from fanlight.valuation.preparation.outlines import OUTLINE_PREFIX
from fanlight.valuation.preparation.photos import OTHER_ROOM
from fanlight.valuation.preparation.properties import NO_PHOTOS, Photos, Properties, numbers_in
from fanlight.valuation.schemas import Property

_FACTS = (*FACT_FIELDS, "attributes")

# These are built once: for a single valuation, building a statement costs more than running it.
_NAMED = (listings.c.market == sa.bindparam("market")) & listings.c.id.in_(sa.bindparam("ids", expanding=True))
_HOMES = sa.select(listings.c.id, listings.c.pk, *listings.c[_FACTS]).where(_NAMED)
_SALES = [
    sa.select(listings.c.id, sale.c.price, sale.c.date, listings.c.pk, past_sale_pk, *sale.c[_FACTS])
    .select_from(source)
    .where(_NAMED)
    for sale, past_sale_pk, source in (
        (listings, sa.null(), listings),
        (past_sales, past_sales.c.pk, past_sales.join(listings)),
    )
]
_PHOTOS = (
    sa.select(photos.c.listing_pk, photos.c.past_sale_pk, photos.c.id, stored_room(), stored_room(given=True))
    .add_columns(vectors.c.vector)
    .outerjoin(vectors, (vectors.c.digest == photos.c.digest) & (vectors.c.space == sa.bindparam("space")))
    .where(photos.c.listing_pk.in_(sa.bindparam("pks", expanding=True)))
    .order_by(photos.c.pk)
)


class _Photo(NamedTuple):
    id: str
    room: str | None
    given_room: str | None
    vector: bytes | None


def training_sales(connection: sa.Connection, records: Records, space: str | None) -> Properties:
    """With their photos, if a space is given."""
    table = _with_attributes(records.facts.drop("listing_pk", "past_sale_pk"), records.attributes)
    if space is None or (found := read_photos(connection, records.facts, space)).table.is_empty():
        return Properties(table)
    rows, rooms = found.table["row"].to_numpy().astype(np.int64), found.table["given_room"].to_numpy()
    return Properties(table, Photos(rows, found.vectors, rooms))


def stored_homes(
    connection: sa.Connection, market: str, space: str | None, ids: Sequence[str]
) -> tuple[Properties, list[int]]:
    """The listings that exist, as they stand now, and where each is among `ids`."""
    found = {row[0]: row for row in _named(connection, _HOMES, market, ids)}
    positions = [at for at, listing_id in enumerate(ids) if listing_id in found]
    if not positions:
        return Properties(pl.DataFrame()), []
    listing_ids, pks, *columns, attributes = zip(*(found[ids[at]] for at in positions), strict=True)
    table = _with_attributes(
        _frame(listing_ids, dict(zip(FACT_FIELDS, columns, strict=True))), attribute_frame(attributes)
    )
    pictures = _pictures(connection, pks, space) if space else {}
    return Properties(
        table, _photos([pictures.get((pk, None), []) for pk in pks]) if pictures else NO_PHOTOS
    ), positions


def described_homes(homes: Sequence[Property]) -> tuple[Properties, dict[int, list[str]]]:
    """Also returns, by row, a warning for each impossible value. Those are unknown, as in a stored listing."""

    def facts(homes: Sequence[Property]) -> pl.DataFrame:
        ids, *columns = zip(*map(attrgetter("id", *FACT_FIELDS), homes), strict=True)
        return _frame(ids, dict(zip(FACT_FIELDS, columns, strict=True)))

    table, notes = facts(homes), {}
    if rows := _suspect_rows(table):
        homes = list(homes)
        for row in rows:
            homes[row], notes[row] = homes[row].without_impossible()
        table = facts(homes)
    return Properties(_with_attributes(table, attribute_frame([home.attributes for home in homes]))), notes


def stored_sales(
    connection: sa.Connection, market: str, space: str | None, keys: Collection[SaleKey], *, with_vectors: bool
) -> dict[SaleKey, StoredSale]:
    """The sales that are still on record. One that was deleted, or whose price or date was corrected, is not."""
    found: dict[SaleKey, tuple[Any, ...]] = {}
    for query in _SALES:
        rows = _named(connection, query, market, [key[0] for key in keys if key not in found])
        found |= {row[:3]: row[3:] for row in rows if row[:3] in keys}
    pictures = _pictures(connection, [row[0] for row in found.values()], space if with_vectors else None)
    sales = {}
    for key, (pk, past_sale_pk, *values, attributes) in found.items():
        own = pictures.get((pk, past_sale_pk), [])
        sales[key] = StoredSale(
            facts=known_facts(values, attributes),
            photos=[{"id": photo.id, "room": photo.room or OTHER_ROOM} for photo in own],
            vectors=_photos([own]),
        )
    return sales


def known_facts(fields: Sequence[Any], attributes: Mapping[str, Any]) -> dict[str, Any]:
    """One home's, by the names of a model's columns. `fields` are in the order of `FACT_FIELDS`."""
    facts = [*zip(FACT_FIELDS, fields, strict=True), *((_column_name(name), own) for name, own in attributes.items())]
    return {name: value for name, value in facts if value is not None}


def _named(connection: sa.Connection, query: sa.Select[Any], market: str, ids: Iterable[str]) -> Iterator[Any]:
    for some in chunks(sorted(set(ids))):
        yield from connection.execute(query, {"market": market, "ids": some}).all()


def _pictures(
    connection: sa.Connection, pks: Iterable[int], space: str | None
) -> dict[tuple[int, int | None], list[_Photo]]:
    """By listing and past sale."""
    pictures = defaultdict(list)
    for some in chunks(sorted(set(pks))):
        for pk, past_sale_pk, *photo in connection.execute(_PHOTOS, {"pks": some, "space": space}):
            pictures[pk, past_sale_pk].append(_Photo(*photo))
    return pictures


def _photos(by_home: Sequence[Sequence[_Photo]]) -> Photos:
    embedded = [
        (row, photo.vector, photo.given_room) for row, own in enumerate(by_home) for photo in own if photo.vector
    ]
    if not embedded:
        return NO_PHOTOS
    rows, packed, rooms = zip(*embedded, strict=True)
    return Photos(np.array(rows), unpack(packed), np.array(rooms, dtype=object))


def _frame(ids: Sequence[str | None], fields: Mapping[str, tuple[Any, ...]]) -> pl.DataFrame:
    """Without the fields that no home has."""
    known = (
        pl.Series(name, values, FACT_SCHEMA[name])
        for name, values in fields.items()
        if values.count(None) < len(values)
    )
    return pl.DataFrame([pl.Series("listing_id", ids, pl.String), *known])


def _suspect_rows(facts: pl.DataFrame) -> list[int]:
    latitude, longitude = numbers_in(facts, "latitude"), numbers_in(facts, "longitude")
    suspect = (np.isnan(latitude) != np.isnan(longitude)) | (latitude == 0)
    for field in POSSIBLE.keys() & facts.columns:
        values = numbers_in(facts, field)
        suspect |= (values < POSSIBLE[field][0]) | (values > POSSIBLE[field][1])
    rows: list[int] = np.flatnonzero(suspect).tolist()
    return rows


def _with_attributes(facts: pl.DataFrame, attributes: pl.DataFrame) -> pl.DataFrame:
    return facts.hstack([column.alias(_column_name(column.name)) for column in attributes.iter_columns()])


def _column_name(attribute: str) -> str:
    """An attribute may have the name of a field, or one that polars reads as a pattern."""
    clashes = (
        attribute in FACT_SCHEMA
        or attribute.startswith(("attributes.", "photos.", OUTLINE_PREFIX, "^"))
        or attribute in ("*", "", CENTRE, POLYGON)
    )
    return f"attributes.{attribute}" if clashes else attribute
