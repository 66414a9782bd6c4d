"""Signals: named, versioned values on a photo or a listing, through which services learn from each other."""

from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from fanlight.shared.catalogue.tables import listing_signals, listings, photo_signals, photos
from fanlight.shared.heads import ROOM, SCENE, SCENES_WITHOUT_ROOMS

PRICE_RESIDUAL = "price_residual"
"""The log of a home's price over what its facts predict, from a model that saw neither that sale nor any photo."""


def signal_label(name: str) -> sa.ScalarSelect[Any]:
    """A column for a query on `photos`, as are the next few. Null until the photo has been labelled."""
    return _of_photo(name, photo_signals.c.label)


def signal_score(name: str, label: str) -> sa.ScalarSelect[Any]:
    return _of_photo(name, photo_signals.c.scores[label].as_float())


def signal_scores(name: str) -> sa.ScalarSelect[Any]:
    return _of_photo(name, photo_signals.c.scores)


def stored_room(*, given: bool = False) -> sa.ColumnElement[Any]:
    """The photo's room, or its scene where that has no rooms. With `given`, null unless a user gave it."""
    scene, room = (signal_label(name).where(photo_signals.c.given if given else sa.true()) for name in (SCENE, ROOM))
    return sa.case((scene.in_(SCENES_WITHOUT_ROOMS), scene), else_=room)


def replace_listing_signals(
    connection: sa.Connection, market: str, name: str, version: str, by_listing_pk: Mapping[int, float]
) -> None:
    in_market = sa.select(listings.c.pk).where(listings.c.market == market)
    old = sa.delete(listing_signals).where(listing_signals.c.name == name, listing_signals.c.listing_pk.in_(in_market))
    connection.execute(old)
    # A listing may have been deleted while its signal was being worked out.
    kept = by_listing_pk.keys() & connection.scalars(in_market).all()
    if rows := [{"listing_pk": pk, "name": name, "version": version, "value": by_listing_pk[pk]} for pk in kept]:
        connection.execute(sa.insert(listing_signals), rows)


def _of_photo(name: str, column: sa.ColumnElement[Any]) -> sa.ScalarSelect[Any]:
    return (
        sa.select(column).where(photo_signals.c.photo_pk == photos.c.pk, photo_signals.c.name == name).scalar_subquery()
    )
