"""What an analysis reads from the catalogue: the home's own facts and photos, and the images to embed."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

from fanlight.shared import heads
from fanlight.shared.catalogue.listings import get_listing_pk
from fanlight.shared.catalogue.tables import listings, photo_signals, photos
from fanlight.shared.errors import InvalidInputError, NotFoundError
from fanlight.shared.fields import FACT_FIELDS
from fanlight.shared.renditions import Size, rendition
from fanlight.shared.service import Platform
from fanlight.valuation.answers.contributions import shown
from fanlight.valuation.answers.valuation import ComparablePhoto
from fanlight.valuation.catalogue import known_facts
from fanlight.valuation.cma.schemas import Home
from fanlight.valuation.schemas import Subject


def read_home(connection: sa.Connection, market: str, subject: Subject) -> Home:
    if subject.property is not None:
        return Home(listing_id=None, facts=_facts(dict(subject.property.without_impossible()[0])), photos=[])
    pk = get_listing_pk(connection, market, str(subject.listing_id))
    listing = connection.execute(sa.select(listings).where(listings.c.pk == pk)).mappings().one()
    return Home(listing_id=listing["id"], facts=_facts(dict(listing)), photos=_photos(connection, pk))


def _facts(record: Mapping[str, Any]) -> dict[str, Any]:
    """Named and shown as a comparable's are, since the two stand side by side."""
    facts = known_facts([record[field] for field in FACT_FIELDS], record["attributes"])
    return {name: shown(value) for name, value in facts.items() if name != "outline"}


def _photos(connection: sa.Connection, listing_pk: int) -> list[ComparablePhoto]:
    """The current photos that show the home, once they are labelled."""
    scene, room = photo_signals.alias(), photo_signals.alias()
    query = (
        sa.select(photos.c.id, room.c.label)
        .join(scene, sa.and_(scene.c.photo_pk == photos.c.pk, scene.c.name == heads.SCENE))
        .join(room, sa.and_(room.c.photo_pk == photos.c.pk, room.c.name == heads.ROOM))
        .where(photos.c.listing_pk == listing_pk, photos.c.past_sale_pk.is_(None))
        .where(scene.c.label.in_(["interior", "exterior"]))
        .order_by(photos.c.pk)
    )
    return [ComparablePhoto(id=photo_id, room=label) for photo_id, label in connection.execute(query)]


def read_jpegs(platform: Platform, market: str, sizes: Mapping[str, Size]) -> dict[str, bytes]:
    """The JPEG of each of these photos that still exists and can be drawn."""
    query = sa.select(photos.c.id, photos.c.digest).join(listings).where(listings.c.market == market)
    with platform.database.read() as connection:
        found = connection.execute(query.where(photos.c.id.in_(list(sizes)))).all()
    jpegs = {}
    for photo_id, digest in found:
        with suppress(NotFoundError, InvalidInputError):
            jpegs[photo_id] = rendition(platform.files, digest, sizes[photo_id])
    return jpegs
