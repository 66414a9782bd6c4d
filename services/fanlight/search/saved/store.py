import secrets
from typing import Any

import sqlalchemy as sa

from fanlight.search.saved.schemas import SavedSearch, SavedSearchRequest
from fanlight.search.schemas import Hit, SearchQuery, SearchResult
from fanlight.search.store import listing_summaries
from fanlight.shared.catalogue.tables import photos
from fanlight.shared.database import RowKey, Timestamp, metadata, now
from fanlight.shared.errors import NotFoundError
from fanlight.shared.schemas import Page

saved_searches = sa.Table(
    "saved_searches",
    metadata,
    sa.Column("pk", RowKey, primary_key=True),
    sa.Column("id", sa.String, nullable=False, unique=True),
    sa.Column("market", sa.ForeignKey("markets.id", ondelete="CASCADE"), nullable=False),
    sa.Column("owner", sa.String),
    sa.Column("name", sa.String, nullable=False),
    sa.Column("query", sa.JSON, nullable=False),
    sa.Column("refreshed_at", Timestamp, nullable=False),
    # Ids and scores only. A listing's facts are read afresh, so none outlives the listing here.
    sa.Column("hits", sa.JSON, nullable=False),
    sa.Column("new_listing_ids", sa.JSON, nullable=False),
    # A reduced JPEG without metadata. It is embedded at each run, so it outlasts a change of image model.
    sa.Column("photo", sa.LargeBinary),
    sa.Index(None, "market", "owner"),
    sqlite_autoincrement=True,
)

_WITHOUT_PHOTO = sa.select(
    *(column for column in saved_searches.c if column.name != "photo"),
    saved_searches.c.photo.is_not(None).label("has_photo"),
)


def create(
    connection: sa.Connection, market: str, request: SavedSearchRequest, photo: bytes | None, result: SearchResult
) -> SavedSearch:
    search_id = secrets.token_hex(12)
    row = {"id": search_id, "market": market, "photo": photo, **_columns(request, result, known=set())}
    connection.execute(sa.insert(saved_searches), row)
    return get(connection, market, search_id)


def update(
    connection: sa.Connection, market: str, search_id: str, request: SavedSearchRequest, result: SearchResult
) -> SavedSearch:
    known = _recommended(connection, market, search_id)
    connection.execute(sa.update(saved_searches).where(_one(market, search_id)), _columns(request, result, known))
    return get(connection, market, search_id)


def refresh(connection: sa.Connection, market: str, ran: SavedSearch, result: SearchResult) -> SavedSearch:
    """A change that was saved while the search ran stands, with its own recommendations."""
    if get(connection, market, ran.id).refreshed_at == ran.refreshed_at:
        update(connection, market, ran.id, SavedSearchRequest(name=ran.name, owner=ran.owner, query=ran.query), result)
    return get(connection, market, ran.id)


def get(connection: sa.Connection, market: str, search_id: str) -> SavedSearch:
    row = connection.execute(_WITHOUT_PHOTO.where(_one(market, search_id))).mappings().first()
    if row is None:
        raise NotFoundError(f"The market {market!r} has no saved search {search_id!r}.")
    return _saved_search(connection, row)


def get_photo(connection: sa.Connection, market: str, search_id: str) -> bytes | None:
    photo: bytes | None = connection.scalar(sa.select(saved_searches.c.photo).where(_one(market, search_id)))
    return photo


def page(connection: sa.Connection, market: str, owner: str | None, limit: int, after_pk: int) -> Page[SavedSearch]:
    wanted = (saved_searches.c.market == market) & (sa.true() if owner is None else saved_searches.c.owner == owner)
    total = connection.execute(sa.select(sa.func.count()).where(wanted)).scalar_one()
    following = _WITHOUT_PHOTO.where(wanted, saved_searches.c.pk > after_pk).order_by(saved_searches.c.pk)
    rows = connection.execute(following.limit(limit + 1)).mappings().all()
    return Page.keyed([_saved_search(connection, row) for row in rows[:limit]], total, [row["pk"] for row in rows])


def delete(connection: sa.Connection, market: str, search_id: str) -> None:
    get(connection, market, search_id)
    connection.execute(sa.delete(saved_searches).where(_one(market, search_id)))


def _one(market: str, search_id: str) -> sa.ColumnElement[bool]:
    return (saved_searches.c.market == market) & (saved_searches.c.id == search_id)


def _recommended(connection: sa.Connection, market: str, search_id: str) -> set[str]:
    """A home is not new again because the photo that matched was replaced."""
    hits = connection.scalar(sa.select(saved_searches.c.hits).where(_one(market, search_id)))
    return {hit["listing_id"] for hit in hits or ()}


def _columns(request: SavedSearchRequest, result: SearchResult, known: set[str]) -> dict[str, Any]:
    return request.model_dump() | {
        "refreshed_at": now(),
        "hits": [hit.model_dump(exclude={"listing"}) for hit in result.items],
        "new_listing_ids": [hit.listing_id for hit in result.items if hit.listing_id not in known],
    }


def _saved_search(connection: sa.Connection, row: sa.RowMapping) -> SavedSearch:
    """As it stands today: photos that have been deleted are neither recommended nor part of the taste."""
    query = SearchQuery.model_validate(row["query"])
    matched = (match["photo_id"] for hit in row["hits"] for match in (hit, *hit["rooms"]))
    kept = set(
        connection.scalars(sa.select(photos.c.id).where(photos.c.id.in_({*query.like, *query.unlike, *matched})))
    )
    query.like, query.unlike = ([photo for photo in ids if photo in kept] for ids in (query.like, query.unlike))
    hits = [
        hit | {"rooms": [match for match in hit["rooms"] if match["photo_id"] in kept]}
        for hit in row["hits"]
        if hit["photo_id"] in kept
    ]
    summaries = listing_summaries(connection, row["market"], [hit["listing_id"] for hit in hits])
    items = [Hit.model_validate(hit | {"listing": summaries[hit["listing_id"]]}) for hit in hits]
    new = [listing_id for listing_id in row["new_listing_ids"] if listing_id in summaries]
    return SavedSearch.model_validate({**row, "query": query, "items": items, "new_listing_ids": new})
