"""The labels that users give, and the photos that most need one."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import sqlalchemy as sa

from fanlight.rooms.schemas import Label, StoredLabel
from fanlight.rooms.store.photos import in_market, write_signals
from fanlight.rooms.store.tables import photo_labels
from fanlight.shared import audit
from fanlight.shared.catalogue.signals import signal_confidence, signal_label, stored_room
from fanlight.shared.catalogue.tables import listings, photos
from fanlight.shared.database import chunks
from fanlight.shared.heads import ROOM, SCENE, SCENES_WITHOUT_ROOMS, Head
from fanlight.shared.schemas import Page

LABELLED = photos.c.pk.in_(sa.select(photo_labels.c.photo_pk).correlate(None))

_CANDIDATES_PER_PLACE = 5


def photo_pks(connection: sa.Connection, market: str, photo_ids: Collection[str]) -> dict[str, int]:
    query = sa.select(photos.c.id, photos.c.pk, listings.c.market).join_from(photos, listings)
    found = (connection.execute(query.where(photos.c.id.in_(some))) for some in chunks(list(photo_ids)))
    return {photo.id: photo.pk for rows in found for photo in rows if photo.market == market}


def photo_names(connection: sa.Connection, market: str) -> Sequence[sa.Row[str, str, str]]:
    """The id, the listing's id and the name of every photo."""
    query = sa.select(photos.c.id, listings.c.id, photos.c.name).join_from(photos, listings)
    return connection.execute(query.where(listings.c.market == market)).all()


def save_labels(
    connection: sa.Connection, heads: Mapping[str, Head], market: str, labels: Mapping[str, Label | None]
) -> set[str]:
    """By photo id. None takes a label back. Returns the ids of the photos that exist."""
    pks = photo_pks(connection, market, labels)
    replaced = sa.delete(photo_labels).where(photo_labels.c.photo_pk.in_(pks.values())).returning(photo_labels)
    before = {row["photo_pk"]: Label.model_validate(row) for row in connection.execute(replaced).mappings()}
    _audit(connection, market, {photo_id: (before.get(pk), labels[photo_id]) for photo_id, pk in pks.items()})
    if rows := [label.model_dump() | {"photo_pk": pk} for photo_id, pk in pks.items() if (label := labels[photo_id])]:
        connection.execute(sa.insert(photo_labels), rows)
    write_signals(connection, heads, photos.c.pk.in_(pks.values()))
    return set(pks)


def _audit(connection: sa.Connection, market: str, by_photo: Mapping[str, tuple[Label | None, Label | None]]) -> None:
    changes = {
        photo_id: {"before": before and before.model_dump(), "after": after and after.model_dump()}
        for photo_id, (before, after) in by_photo.items()
        if before != after
    }
    audit.record_each(connection, market, "label.changed", changes)


def page_labels(connection: sa.Connection, market: str, limit: int, after_pk: int) -> Page[StoredLabel]:
    query = sa.select(photo_labels, photos.c.id.label("photo_id")).select_from(photo_labels.join(photos).join(listings))
    query = query.where(listings.c.market == market)
    total = connection.execute(sa.select(sa.func.count()).select_from(query.subquery())).scalar_one()
    following = query.where(photos.c.pk > after_pk).order_by(photos.c.pk).limit(limit + 1)
    rows = connection.execute(following).mappings().all()
    items = [StoredLabel.model_validate(row) for row in rows[:limit]]
    return Page.keyed(items, total, [row["photo_pk"] for row in rows])


def most_worth_labelling(connection: sa.Connection, market: str, limit: int) -> list[str]:
    """Ids of the most doubtful photos, with the rooms taking turns. A file that listings share is asked about once."""
    has_no_room = signal_label(SCENE).in_(SCENES_WITHOUT_ROOMS)
    confidence = signal_confidence(SCENE) * sa.case((has_no_room, 1), else_=signal_confidence(ROOM))
    answered = sa.select(photos.c.digest).join(photo_labels).join(listings).where(in_market(market)).correlate(None)
    doubtful = (
        sa.select(sa.func.min(photos.c.id), sa.func.min(stored_room()))
        .join_from(photos, listings)
        .where(in_market(market), photos.c.digest.not_in(answered), signal_label(ROOM).is_not(None))
        .group_by(photos.c.digest)
        .order_by(sa.func.min(confidence), photos.c.digest)
    )
    turns: Counter[str] = Counter()
    turn_of = {}
    for photo_id, room in connection.execute(doubtful.limit(limit * _CANDIDATES_PER_PLACE)):
        turns[room] += 1
        turn_of[photo_id] = turns[room]
    return sorted(turn_of, key=turn_of.__getitem__)[:limit]
