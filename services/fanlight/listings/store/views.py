"""Reading listings and photos as the API shows them."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterator

import sqlalchemy as sa

from fanlight.listings.schemas import Listing, ListingQuery, Photo, Sale
from fanlight.shared import heads
from fanlight.shared.catalogue.signals import signal_label, signal_score
from fanlight.shared.catalogue.tables import RECORD_FIELDS, asked_or_paid, listings, past_sales, photo_files, photos
from fanlight.shared.schemas import Page


def read_listing(connection: sa.Connection, listing_pk: int) -> Listing:
    return _read(connection, [listing_pk])[0]


def page_listings(connection: sa.Connection, market: str, query: ListingQuery) -> Page[Listing]:
    """In order of arrival. The cursor is a position in that order, so writes between pages skip or repeat nothing."""
    matching = [listings.c.market == market, *_conditions(query)]
    total = connection.execute(sa.select(sa.func.count()).select_from(listings).where(*matching)).scalar_one()
    following = sa.select(listings.c.pk).where(*matching, listings.c.pk > int(query.cursor or 0))
    pks = list(connection.scalars(following.order_by(listings.c.pk).limit(query.limit + 1)))
    return Page.keyed(_read(connection, pks[: query.limit]), total, pks)


def read_photos(connection: sa.Connection, which: sa.ColumnElement[bool]) -> list[Photo]:
    query = sa.select(
        photos.c.id,
        listings.c.id.label("listing_id"),
        photos.c.name,
        photo_files.c.width,
        photo_files.c.height,
        signal_label(heads.SCENE).label("scene"),
        signal_label(heads.ROOM).label("room"),
        signal_score(heads.QUALITIES, "overall").label("quality"),
        photos.c.past_sale_pk.is_(None).label("current"),
    ).select_from(photos.join(listings).join(photo_files))
    return [
        Photo.model_validate(row) for row in connection.execute(query.where(which).order_by(photos.c.pk)).mappings()
    ]


def _read(connection: sa.Connection, pks: list[int]) -> list[Listing]:
    galleries = defaultdict(list)
    for photo in read_photos(connection, photos.c.listing_pk.in_(pks)):
        galleries[photo.listing_id].append(photo)
    earlier = defaultdict(list)
    past = sa.select(past_sales.c.listing_pk, past_sales.c.price, past_sales.c.date)
    for pk, price, date in connection.execute(past.where(past_sales.c.listing_pk.in_(pks))):
        earlier[pk].append(Sale(price=price, date=date))

    shown = []
    for row in connection.execute(sa.select(listings).where(listings.c.pk.in_(pks)).order_by(listings.c.pk)).mappings():
        sales = sorted(earlier[row["pk"]], key=lambda sale: sale.date or dt.date.min)
        if row["price"] is not None:
            sales.append(Sale(price=row["price"], date=row["date"]))
        record = {field: row[field] for field in RECORD_FIELDS}
        shown.append(Listing.model_construct(id=row["id"], sales=sales, photos=galleries[row["id"]], **record))
    return shown


def _conditions(query: ListingQuery) -> Iterator[sa.ColumnElement[bool]]:
    for name, value in query.model_dump(exclude={"limit", "cursor"}, exclude_defaults=True).items():
        bound, _, field = name.partition("_")
        if bound in ("min", "max"):
            column = asked_or_paid if field == "price" else listings.c[field]
            yield column >= value if bound == "min" else column <= value
        elif name == "text":
            yield sa.or_(*(listings.c[field].icontains(value, autoescape=True) for field in ("id", "address")))
        elif name == "has_location":
            yield listings.c.latitude.is_not(None) == value
        elif name == "has_photos":
            yield sa.exists().where(photos.c.listing_pk == listings.c.pk) == value
        else:
            yield sa.func.lower(listings.c[name]).in_([text.lower() for text in value])
