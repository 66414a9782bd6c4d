"""The labels that users give, and the photos that most need one."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import sqlalchemy as sa

from fanlight.rooms.schemas import Label, StoredLabel
from fanlight.rooms.store.photos import in_market, write_signals
from fanlight.rooms.store.tables import photo_labels
from fanlight.shared import audit
from fanlight.shared.catalogue.tables import listings, photo_signals, photos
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
    scene, room = photo_signals.alias("scene"), photo_signals.alias("room")
    has_no_room = scene.c.label.in_(SCENES_WITHOUT_ROOMS)
    confidence = scene.c.confidence * sa.case((has_no_room, 1), else_=room.c.confidence)
    doubtful = (
        sa.select(photos.c.id, photos.c.digest, sa.case((has_no_room, scene.c.label), else_=room.c.label))
        .join_from(photos, listings)
        .join(scene, (scene.c.photo_pk == photos.c.pk) & (scene.c.name == SCENE))
        .join(room, (room.c.photo_pk == photos.c.pk) & (room.c.name == ROOM))
        .where(in_market(market))
        .order_by(confidence, photos.c.digest, photos.c.id)
    )
    # Grouping by file in SQL takes longer than all the rest, and only the first few rows are wanted.
    answered = sa.select(photos.c.digest).join(photo_labels).join(listings).where(in_market(market))
    seen = set(connection.scalars(answered))
    turns: Counter[str] = Counter()
    turn_of: dict[str, int] = {}
    with connection.execute(doubtful.execution_options(yield_per=1000)) as rows:
        for photo_id, digest, shown in rows:
            if digest not in seen:
                seen.add(digest)
                turns[shown] += 1
                turn_of[photo_id] = turns[shown]
            if len(turn_of) == limit * _CANDIDATES_PER_PLACE:
                break
    return sorted(turn_of, key=turn_of.__getitem__)[:limit]
