from collections.abc import Collection

import sqlalchemy as sa

from fanlight.shared.catalogue.tables import listings, photos
from fanlight.shared.database import chunks
from fanlight.shared.errors import NotFoundError


def listing_pks(connection: sa.Connection, market: str, ids: Collection[str]) -> dict[str, int]:
    query = sa.select(listings.c.id, listings.c.pk).where(listings.c.market == market)
    found = (connection.execute(query.where(listings.c.id.in_(some))) for some in chunks(list(ids)))
    return {listing.id: listing.pk for rows in found for listing in rows}


def get_listing_pk(connection: sa.Connection, market: str, listing_id: str) -> int:
    pks = listing_pks(connection, market, [listing_id])
    if not pks:
        raise NotFoundError(f"The market {market!r} has no listing {listing_id!r}.")
    return pks[listing_id]


def get_photo_digest(connection: sa.Connection, market: str, photo_id: str) -> str:
    query = sa.select(photos.c.digest).join(listings).where(photos.c.id == photo_id, listings.c.market == market)
    digest: str | None = connection.scalar(query)
    if digest is None:
        raise NotFoundError(f"The market {market!r} has no photo {photo_id!r}.")
    return digest
