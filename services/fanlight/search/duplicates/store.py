"""What duplicate detection reads from the catalogue. A file goes by its digest, and many photos may share it."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import sqlalchemy as sa

from fanlight.search.duplicates.schemas import PhotoOfListing
from fanlight.shared.catalogue.listings import get_listing_pk
from fanlight.shared.catalogue.tables import listings, photos, vectors
from fanlight.shared.catalogue.vectors import unpack
from fanlight.shared.database import chunks
from fanlight.shared.embedder import Vector


def files_of_listing(connection: sa.Connection, market: str, listing_id: str) -> list[tuple[str, str]]:
    """The id and the file of each of its photos."""
    query = sa.select(photos.c.id, photos.c.digest).order_by(photos.c.pk)
    rows = connection.execute(query.where(photos.c.listing_pk == get_listing_pk(connection, market, listing_id)))
    return [(row.id, row.digest) for row in rows]


def files_of_market(connection: sa.Connection, market: str) -> Counter[str]:
    """How many photos share each."""
    query = sa.select(photos.c.digest).join(listings).where(listings.c.market == market).order_by(photos.c.pk)
    return Counter(connection.scalars(query))


def files_of_photos(connection: sa.Connection, photo_pks: Sequence[int]) -> list[str]:
    """In the photos' order, each file once."""
    query = sa.select(photos.c.pk, photos.c.digest)
    found = {
        row.pk: row.digest
        for some in chunks(photo_pks)
        for row in connection.execute(query.where(photos.c.pk.in_(some)))
    }
    return list(dict.fromkeys(found[pk] for pk in photo_pks if pk in found))


def vectors_of_files(connection: sa.Connection, space: str, digests: Sequence[str]) -> dict[str, Vector]:
    query = sa.select(vectors.c.digest, vectors.c.vector).where(vectors.c.space == space, vectors.c.digest.in_(digests))
    rows = connection.execute(query).all()
    return dict(zip((row.digest for row in rows), unpack(row.vector for row in rows), strict=True))


def photos_of_files(connection: sa.Connection, market: str, digests: Sequence[str]) -> dict[str, list[PhotoOfListing]]:
    """The oldest file first, and the oldest photo of each. A file that the market does not hold is left out."""
    # The market is checked here, because SQLite would sooner walk all its listings than look up the files.
    query = sa.select(photos.c.pk, photos.c.digest, photos.c.id, listings.c.id, listings.c.market).join(listings)
    rows = [row for some in chunks(digests) for row in connection.execute(query.where(photos.c.digest.in_(some)))]
    found = defaultdict(list)
    for _, digest, photo_id, listing_id, owner in sorted(rows):
        if owner == market:
            found[digest].append(PhotoOfListing(photo_id=photo_id, listing_id=listing_id))
    return dict(found)
